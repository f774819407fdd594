"""How well `tune run` tunes a simulated arm through ROS 2, measured by camera, with nobody typing.

    source /opt/ros/jazzy/setup.bash
    export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_DOMAIN_ID=77
    python benchmarks/bench_tune_run.py [--seeds 0 1 2] [--domain dynamic] [KEYS OF `tune new`]

The arm and its camera are examples/ros2_arm.py. After ten throws, the tuned policy throws at new
targets in the same world, and the true landings are scored. Use a graph with no real robot on it.
"""

import argparse
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from adapt.cameras.poses import write_pose
from adapt.cli.main import main as simadapt
from adapt.report import format_table
from adapt.throwing.ballistics import fly
from adapt.throwing.export import aim
from adapt.throwing.tuning.folder import Tuner

EXAMPLES = Path(__file__).parents[1] / "examples"
sys.path.append(str(EXAMPLES))
from own_driver import MyDriver  # noqa: E402
from ros2_arm import DOMAINS  # noqa: E402

TARGETS = 20


def misses(driver: MyDriver, policy, targets: np.ndarray) -> np.ndarray:
    """(N,) metres from each target to where one throw at it truly comes down."""
    found, world = [], driver.world
    for x, y, z in targets:
        throw = aim(policy, x, z, y)
        world.data.qvel[:] = 0
        world.q[[world.joints.index(name) for name in throw.joints]] = throw.q[0]
        driver.load(None)
        track = driver.throw(throw).track
        path, velocity = track[:, 1:], np.gradient(track[:, 1:], track[:, 0], axis=0)
        # From just above the target, since the floor may be so near that samples miss the crossing.
        flown = np.linalg.norm(path[:, :2] - [x, y], axis=1) < 0.7
        k = np.argmax(flown & (path[:, 2] < z + 0.08) & (velocity[:, 2] < -1))
        landing = fly(path[k], velocity[k], np.array(z), world.domain.drag_per_m)
        found.append(np.linalg.norm(landing - [x, y, z]))
    return np.array(found)


def miscalibrated(pose: np.ndarray, mm: float, degrees: float, rng) -> np.ndarray:
    shift, turn = (v / np.linalg.norm(v) for v in rng.normal(size=(2, 3)))
    pose = pose.copy()
    pose[:3, :3] = Rotation.from_rotvec(degrees * turn, degrees=True).as_matrix() @ pose[:3, :3]
    pose[:3, 3] += 1e-3 * mm * shift
    return pose


def tuned(folder: Path, seed: int, options: argparse.Namespace) -> tuple:
    assert not simadapt(
        ["tune", "new", f"dir={folder}", "budget=10", f"seed={seed}", *options.keys]
    )
    driver, rng = MyDriver(str(folder), DOMAINS[options.domain], 0), np.random.default_rng(seed)
    pose = miscalibrated(driver.world.camera.camera_to_robot, *options.pose_error, rng)
    write_pose(folder / "pose.txt", pose)
    keys = [f"dir={folder}", "confirm=never", "stop_early=false", "move_speed_rad_s=2"]
    settings = {"use_sim_time": True, "load.name": "/load", "camera.pose": folder / "pose.txt"}
    settings |= {"connect_s": 120, "watchdog_s": 60}
    if driver.world.is_gripper:
        settings["open.name"] = "/gripper/open"
    keys += [f"driver.{key}={value}" for key, value in settings.items()]
    arguments = [folder, "--camera", f"--domain={options.domain}", f"--seed={seed}"]
    command = [sys.executable, EXAMPLES / "ros2_arm.py", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as node:
        try:
            assert not simadapt(["tune", "run", *keys])
        finally:
            node.send_signal(signal.SIGTERM)
    tuner = Tuner(folder)
    targets = rng.choice(tuner.start.workspace.targets.even(50 * TARGETS), TARGETS, replace=False)
    before, after = (1e3 * misses(driver, p, targets) for p in (tuner.start, tuner.policy()))
    attempts = len(list(folder.glob("runs/*")))
    return seed, attempts, f"{before.mean():.1f}", f"{after.mean():.1f}", f"{after.max():.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("keys", nargs="*", help="of `tune new`")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--domain", choices=DOMAINS, default="dynamic")
    parser.add_argument(
        "--pose-error", type=float, nargs=2, default=[1, 0.05], metavar=("MM", "DEGREES")
    )
    parser.add_argument("--out", help="where to keep the tuning folders")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            tuned(Path(options.out or scratch, str(seed)), seed, options) for seed in options.seeds
        ]
    print(format_table([("seed", "throws played", "mm before", "mm after", "worst"), *rows]))


if __name__ == "__main__":
    main()
