"""The camera as Real-Sim-Real uses it: a frame, its small holes filled, becomes points.

:meth:`Camera.back_project` is the paper's map from pixels to the robot's frame.
"""

from adapt.cameras.camera import Camera, Frame, resize_nearest
from adapt.rsr.camera.holes import fill_small_holes

__all__ = ["Camera", "Frame", "fill_small_holes", "resize_nearest"]
