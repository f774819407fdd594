"""Cameras, and the files and messages that they come in. It knows no skill and no robot.

Others may use these modules:

- ``camera``: `Camera` and `Frame`, and the map between pixels and points.
- ``calibration`` and ``intrinsics``: calibration files, and what their keys mean.
- ``poses``: the camera's pose in a text file, and a hand's poses in a table.
- ``images``: colour and depth files.
- ``depth``: the unit of stored depth.
- ``rgbd``: a frame from colour, depth and a calibration, and the registration of depth.
- ``footage``: images in time, from a video or a list of frames.
- ``boards`` and ``locating``: a printed board, and the camera's pose from pictures of it.
- ``messages`` and ``bags``: the same from ROS 1 and ROS 2, with no ROS installed.
"""
