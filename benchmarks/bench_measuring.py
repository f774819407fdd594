"""The figures of docs/measuring.md: python benchmarks/bench_measuring.py [PART ...]

The parts are flights (which needs SIMADAPT_DATA), throws, boards and speed.
"""

import contextlib
import io
import json
import os
import runpy
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import RigidTransform, Rotation

from adapt.cameras.boards import read_board
from adapt.cameras.calibration import read_calibration
from adapt.cameras.footage import Footage, read_video
from adapt.cameras.locating import View, locate
from adapt.cameras.poses import write_pose
from adapt.cli.main import main
from adapt.throwing.measuring import (
    NoFlightError,
    PlannedRelease,
    measure_footage,
    measure_track,
    read_track,
)

FILMED = runpy.run_path(str(Path(__file__).parents[1] / "tests/measuring/filmed.py"))
Throw, Studio, looking, write_video = map(FILMED.get, ("Throw", "Studio", "looking", "write_video"))
SEEDS = range(100, 106)


def score(truth, measure, *arguments, **keys):
    """The miss and the stated error. A refusal is an endless miss."""
    try:
        landing = measure(*arguments, **keys)
    except NoFlightError:
        return np.inf, np.nan
    return np.linalg.norm(landing.point - truth), landing.error_m


def show(name, scores):
    misses, errors = 1000 * np.transpose(scores)
    print(
        f"{name:<24} median {np.median(misses):.1f} mm, worst {misses[misses < np.inf].max():.1f}, "
        f"stated {np.nanmedian(errors):.1f}; within twice that {(misses < 2 * errors).sum()} of "
        f"{len(misses)}, refused {np.isinf(misses).sum()}",
        flush=True,
    )


def flights():
    """Each first flight, cut a fifth short. The truth is a line through its last five points."""
    files = sorted(Path(os.environ["SIMADAPT_DATA"], "flights").glob("*.csv"))
    for name, half in (("flights used to develop", files[::2]), ("other flights", files[1::2])):
        scores = []
        for times, points in map(read_track, half):
            z, onward = points[:, 2], np.sign(np.diff(points[:, 1]))
            bounces = (z[1:-1] < 0.03) & (z[1:-1] <= z[:-2]) & (z[1:-1] < z[2:])
            end = min([len(z), *np.flatnonzero(bounces | (onward != onward[0])[:-1]) + 1])
            if end < 12:
                continue
            velocity, place = np.polyfit(
                times[end - 5 : end] - times[end - 2], points[end - 5 : end], 1
            )
            if velocity[2] < -0.5:
                truth = place + velocity * (z[end - 2] - place[2]) / velocity[2]
                seen = times <= times[0] + 0.8 * (times[end - 2] - times[0])
                scores.append(score(truth, measure_track, times[seen], points[seen], z[end - 2]))
        show(name, scores)


def saved(camera, name):
    keys = {"K": camera.matrix.tolist(), "D": camera.distortion.tolist()}
    Path(f"{name}.json").write_text(json.dumps(keys))
    write_pose(Path(f"{name}.txt"), camera.camera_to_robot)


def throws():
    """640 x 480 at 60 Hz. All but RGB-D go through MPEG-4 files."""
    scores = {}
    for seed in SEEDS:
        throw, rng = Throw(seed), np.random.default_rng(seed)
        eyes = rng.normal([[1, -2, 1.1], [2.8, -1.2, 1.2]], 0.15)
        near, far = (Studio(looking(eye, [1, 0, 0.45]), throw, seed) for eye in eyes)
        frames = near.frames(0.2)
        write_video("0.mp4", [frame.rgb for frame in frames])
        write_video("1.mp4", [f.rgb for f in far.frames(rng.uniform(0.2, 0.4), depth=False)])
        saved(near.camera, "0")

        def video(index, cameras=(near.camera, far.camera)):
            footage = read_video(f"{index}.mp4", read_calibration("0.json"))
            return footage.placed(cameras[index].camera_to_robot)

        plan = PlannedRelease(rng.normal(throw.position, 0.01), rng.normal(throw.velocity, 0.06))
        for name, footage, keys in (
            ("RGB-D", Footage.of_frames(frames, near.camera), {}),
            ("two cameras", [video(0), video(1)], {}),
            ("one camera and floor=", video(0), {"floor": 0}),
            ("one camera and the plan", video(0), {"plan": plan}),
            ("one camera", video(0), {}),
        ):
            found = score(throw.landing, measure_footage, footage, throw.radius, **keys)
            scores.setdefault(name, []).append(found)
    for name, found in scores.items():
        show(name, found)


def boards():
    """An A3 board at 1280 x 720: one picture from 1 to 1.6 m, or ten in a hand from about 1.2 m."""
    board, offs = read_board("a3"), {False: [], True: []}
    board.draw("a3", Path())
    page = cv2.imread("board.png", cv2.IMREAD_GRAYSCALE)
    for seed in range(100, 108):
        rng, held = np.random.default_rng(seed), seed >= 106
        distance = 1.2 if held else rng.uniform(1, 1.6)
        camera = looking([1, 0, 0] + distance * np.array([0.2, -0.64, 0.74]), [1, 0, 0], 1280, 720)
        views, grip = [], RigidTransform.from_exp_coords(rng.normal(0, [1] * 3 + [0.05] * 3) * held)
        for _ in range(10 if held else 1):
            angles = rng.uniform([10 * held, -25 * held, -40], [60 * held, 25 * held, 40])
            place = rng.uniform([0.6, -0.3, 0], [1.1, 0, 0.2 * held])
            pose = RigidTransform.from_components(place, Rotation.from_euler("xyz", angles, True))
            grey = FILMED["photograph"](camera, page, 0.05, pose.as_matrix(), rng)
            wrong = RigidTransform.from_exp_coords(rng.normal(0, 0.0003, 6) * held)
            if len((found := board.find(np.dstack([grey] * 3)))[0]):
                views.append(View("", *found, pose * grip.inv() * wrong))
        found = locate(camera.placed(np.eye(4)), views, held).camera.camera_to_robot
        off = RigidTransform.from_matrix(np.linalg.inv(camera.camera_to_robot) @ found)
        offs[held].append(
            [1000 * np.linalg.norm(off.translation), np.degrees(off.rotation.magnitude())]
        )
    for held, found in offs.items():
        print("held" if held else "lying", "mm and degrees: median", np.median(found, 0).round(3),
              "worst", np.max(found, 0).round(3), flush=True)  # fmt: skip


def speed():
    """CPU time for a 720p clip of four seconds, in a process that has run the command before."""
    throw = Throw(100)
    studio = Studio(looking([1, -2, 1.1], [1, 0, 0.45], 1280, 720), throw, 100)
    saved(studio.camera, "0")
    images = [studio.rgb(time_s) for time_s in np.arange(-1, 3, 1 / 60)]
    for rate in (30, 60):
        write_video("0.mp4", images[:: 60 // rate], rate)

        def measure():
            footage = read_video("0.mp4", read_calibration("0.json"))
            return measure_footage(footage.placed(studio.camera.camera_to_robot), throw.radius)

        def decode():
            return sum(1 for _ in read_video("0.mp4", read_calibration("0.json")).images)

        def command():
            with contextlib.redirect_stdout(io.StringIO()):
                assert not main(["measure", "video=0.mp4", "camera=0.json", "pose=0.txt", "z=0.03"])

        for part in (decode, measure, command):
            spent = []
            for _ in range(3):
                began = time.process_time()
                part()
                spent.append(time.process_time() - began)
            print(f"{rate} Hz, {part.__name__}: {4 / min(spent):.1f} times real time", flush=True)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for part in sys.argv[1:] or ["flights", "throws", "boards", "speed"]:
            {f.__name__: f for f in (flights, throws, boards, speed)}[part]()
