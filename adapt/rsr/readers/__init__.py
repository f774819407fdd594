"""Readers of what users bring to Real-Sim-Real. `adapt.cameras` reads the camera's own files.

Others may use these modules:

- ``frames``: one RGB-D frame, from image files and a calibration.
- ``labels`` and ``labelme``: class names and masks.
- ``dataset``: a folder of labelled frames.
- ``maps``: occupancy maps, as ROS's map_server reads them.
"""
