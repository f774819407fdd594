"""Set each trouble up: in the settings of an episode, in its calibration, or in its layout."""

from collections.abc import Callable, Iterator, Sequence
from copy import replace

import numpy as np

from adapt.rsr.camera import Camera
from adapt.rsr.worlds.config import WorldConfig
from adapt.rsr.worlds.physics import Physics
from adapt.rsr.worlds.sensor import displaced
from adapt.rsr.worlds.troubles import obstacles, targets
from adapt.rsr.worlds.troubles.catalogue import TROUBLES
from adapt.rsr.worlds.troubles.draft import Draft, apart, until_near

# Upright, as a UR is delivered and homed; and two with the elbow bent and the tool level or askew.
_START_POSES = np.radians(
    [[0, -90, 0, -90, 0, 0], [180, -110, 100, -170, -90, 0], [160, -100, 80, -40, -60, 0]]
)


def bumped_camera(draft: Draft, rng: np.random.Generator) -> bool:
    """The camera stays where it was knocked to, and the calibration does not follow."""
    near_m = rng.uniform(0.4, 0.85) * apart(draft.start, draft.goal)
    knock = displaced(np.eye(4), 0.03, np.radians(rng.uniform(3, 6)), rng)

    def script(physics: Physics) -> Iterator[None]:
        yield from until_near(physics, draft.goal, near_m)
        physics.knock_camera(knock)

    draft.scripts.append(script)
    return True


def start_pose(draft: Draft, rng: np.random.Generator) -> bool:
    """The gripper is then outside the workspace, and may be outside the camera's view."""
    if not draft.config.arm.model:
        draft.joints = rng.choice(_START_POSES)
        return True
    arm = draft.config.arm.load()
    draft.joints = joints = rng.normal(arm.home, 0.5).clip(arm.low + 0.1, arm.high - 0.1)
    return bool(arm.own_gap(joints) >= arm.clearance_m and arm.tool(joints)[0][2] > draft.task.z[0])


_STAGED: dict[str, Callable[[Draft, np.random.Generator], bool]] = {
    "dark_obstacle": obstacles.dark_obstacle,
    "new_obstacle": obstacles.new_obstacle,
    "low_box": obstacles.low_box,
    "removed_obstacle": obstacles.removed_obstacle,
    "narrow_door": obstacles.narrow_door,
    "blocked_way": obstacles.blocked_way,
    "hidden_robot": obstacles.hidden_robot,
    "moved_target": targets.moved_target,
    "look_alike": targets.look_alike,
    "removed_target": targets.removed_target,
    "bumped_camera": bumped_camera,
    "start_pose": start_pose,
}


def needs_distance(troubles: Sequence[str]) -> bool:
    """Whether something happens on the way, so that the drive must be long enough for it."""
    return any(name in _STAGED for name in troubles)


def stage(troubles: Sequence[str], draft: Draft, rng: np.random.Generator) -> bool:
    """Add these troubles' props and events to `draft`, and say whether they fit it."""
    return all(_STAGED[name](draft, rng) for name in troubles if name in _STAGED)


def troubled_config(troubles: Sequence[str], config: WorldConfig) -> WorldConfig:
    """`config`, with each key at least as bad as these troubles make it."""

    def worse(settings: object, least: dict[str, float]) -> dict:
        return {key: max(value, getattr(settings, key)) for key, value in least.items()}

    for trouble in (TROUBLES[name] for name in troubles):
        camera = replace(config.camera, **worse(config.camera, trouble.camera))
        config = replace(config, camera=camera, **worse(config, trouble.world))
    return config


def troubled_calibration(
    troubles: Sequence[str],
    usual: Camera,
    true: Camera,
    config: WorldConfig,
    rng: np.random.Generator,
) -> Camera:
    """The camera as the controller is told of it. `config` is what `troubled_config` gave."""
    pose, errors = usual.camera_to_robot, config.camera
    if "miscalibration" in troubles:
        pose = displaced(true.camera_to_robot, errors.position_error_m, errors.angle_error_rad, rng)
    if "wrong_frame" in troubles:  # a UR's `base_link` is half a turn from its `base`
        pose = np.diag([-1, -1, 1, 1]) @ pose
    return usual if pose is usual.camera_to_robot else usual.placed(pose)
