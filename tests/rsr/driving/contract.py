"""What every `Robot` must do. The ROS robots meet it in scenarios.py, a process of their own."""

import numpy as np

from adapt.rsr.robots.kinds import DRIVES, DriveConfig


def check_robot(robot, task):
    drive = DRIVES[task.robot](task, DriveConfig(), task.agent_radius_m)
    robot.stop()  # at any time, and more than once
    robot.stop()
    first, size = robot.read(), (robot.camera.height, robot.camera.width)
    assert (first.frame.rgb.shape, first.frame.rgb.dtype) == ((*size, 3), np.uint8)
    assert (first.frame.depth.shape, first.frame.depth.dtype) == (size, np.float32)
    assert first.state.shape == (len(drive.state_names),)
    assert np.isfinite(first.state).all()
    assert abs(np.nanmedian(robot.camera.heights(first.frame.depth))) < 0.05

    state = first.state.copy()
    robot.send(state + 0.2 if task.knows_position else np.array([0.2, 0.2]))
    robot.stop()  # which forgets that command
    *_, last = (robot.read() for _ in range(4))
    assert last.time_s - first.time_s > 2 * task.period_s
    assert last.frame.time_s >= first.frame.time_s
    np.testing.assert_allclose(last.state, state, atol=0.01)
    np.testing.assert_array_equal(first.state, state)
