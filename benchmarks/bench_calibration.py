"""The errors of `rsr calibrate` in the test world, where the camera's true pose is known.

python benchmarks/bench_calibration.py navigation --episodes 20
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from adapt.rsr.calibration import calibrate
from adapt.rsr.calibration.overlay import draw_overlay
from adapt.rsr.painting import save_png
from adapt.rsr.robots.arm import ArmConfig
from adapt.rsr.robots.drive import Halt
from adapt.rsr.robots.kinds import DriveConfig
from adapt.rsr.task import Manipulation, Navigation
from adapt.rsr.worlds.config import CameraConfig, WorldConfig
from adapt.rsr.worlds.world import World


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=["navigation", "manipulation"])
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--width", type=int, default=240, help="of the camera's images")
    parser.add_argument("--arm", help="a model file, in place of the UR5")
    parser.add_argument("--troubles", nargs="*", default=[])
    parser.add_argument("--out", type=Path, help="a folder for the overlays")
    options = parser.parse_args()
    task = Navigation() if options.task == "navigation" else Manipulation()
    camera, arm = CameraConfig(options.width, options.width * 3 // 4), ArmConfig(model=options.arm)
    world = World(task, WorldConfig(camera, options.troubles, arm=arm), options.seed)
    errors, contacts = [], 0
    for index in range(options.episodes):
        robot, truth = (episode := world.episode(index)).begin()
        origin = np.eye(4)  # a base's odometry starts at zero
        if task.robot == "base":
            origin[:3, :3] = Rotation.from_euler("z", episode.machine.heading).as_matrix()
            origin[:2, 3] = episode.start
        true = np.linalg.inv(origin) @ world.mount.camera_to_robot
        try:
            found = calibrate(robot, task, DriveConfig(arm=arm))
        except Halt as halt:
            print(f"{index}: refused: {halt}", flush=True)
        else:
            pose = found.camera.camera_to_robot
            turn = Rotation.from_matrix(pose[:3, :3] @ true[:3, :3].T).magnitude()
            errors.append([1000 * np.linalg.norm((pose - true)[:3, 3]), np.degrees(turn)])
            print(
                f"{index}: {errors[-1][0]:.1f} mm and {errors[-1][1]:.3f} degrees; standard error "
                f"{1000 * found.position_error_m:.1f} mm, residual {1000 * found.residual_m:.1f} "
                f"mm, {found.stops} stops in {truth.data.time:.0f} s",
                flush=True,
            )
            if options.out:
                save_png(options.out / f"{task.name}_{index}.png", draw_overlay(found))
        contacts += truth.touched is not None
    print(f"{len(errors)} of {options.episodes} gave a pose, and {contacts} touched something")
    for name, summary in (("median", np.median), ("worst", np.max)) if errors else ():
        print("{}: {:.1f} mm, {:.3f} degrees".format(name, *summary(errors, axis=0)))


if __name__ == "__main__":
    main()
