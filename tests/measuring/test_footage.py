import csv
import json
from copy import replace
from pathlib import Path

import numpy as np
import pytest
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore

from adapt.cameras.footage import DepthFootage, Footage
from adapt.cameras.poses import write_pose
from adapt.throwing.measuring import NoFlightError, PlannedRelease, measure_footage


@pytest.fixture(scope="module")
def throw(filmed):
    return filmed.Throw(1)


@pytest.fixture(scope="module")
def studio(filmed, throw):
    return filmed.Studio(filmed.looking([1, -2, 1.1], [1, 0, 0.45]), throw, 1)


@pytest.fixture(scope="module")
def frames(studio):
    return studio.frames(start=0.3)


def colour(frames, camera):
    return Footage([(frame.time_s, frame.rgb) for frame in frames], camera)


def miss(landing, throw):
    return np.linalg.norm(landing.point - throw.landing)


def save_camera(camera, name):
    keys = {"width": camera.width, "height": camera.height, "K": camera.matrix.tolist()}
    lens = {} if camera.distortion is None else {"D": camera.distortion.tolist()}
    Path(f"{name}.json").write_text(json.dumps(keys | lens))
    write_pose(Path(f"{name}.txt"), camera.camera_to_robot)


def measured(simadapt, throw, *keys):
    """How far the command's landing is from the true one, and its stated error."""
    result = simadapt("measure", *keys, f"z={throw.radius}", "out=o")
    assert result.status == 0, result.err
    landing = json.loads(Path("o/landing.json").read_text())
    return np.linalg.norm([landing[axis] for axis in "xyz"] - throw.landing), landing["error_m"]


def test_the_ball_is_told_from_its_shadow_the_arm_and_a_swinging_weight(throw, studio, frames):
    landing = measure_footage(Footage.of_frames(frames, studio.camera), throw.radius)
    seen = landing.seen[0]
    truth = studio.camera.project([throw.at(time) for time in seen.times])
    assert len(seen) > 30 and np.abs(seen.pixels - truth).max() < 1
    assert miss(landing, throw) < 0.003 < landing.error_m < 0.006


def test_depth_may_come_from_another_place_at_other_times(filmed, throw, studio, frames):
    other = filmed.Studio(filmed.looking([1.06, -2, 1.1], [1, 0, 0.4], 424, 240, None), throw)
    pose = np.linalg.inv(studio.camera.camera_to_robot) @ other.camera.camera_to_robot

    def between(start, end):
        return ((time, other.depth(time)) for time in np.arange(start + 0.008, end, 1 / 30))

    depth = DepthFootage(between, other.camera.placed(pose))
    landing = measure_footage(replace(colour(frames, studio.camera), depth=depth), throw.radius)
    assert len(landing.seen[1]) > 12 and miss(landing, throw) < 0.005


def test_one_camera_is_unsure_until_it_has_the_floor(throw, studio, frames):
    alone = measure_footage(colour(frames, studio.camera), throw.radius)
    assert alone.error_m > 0.015 and miss(alone, throw) < 2 * alone.error_m
    assert "floor=" in alone.remarks()[-1]
    with_floor = measure_footage(colour(frames, studio.camera), throw.radius, floor=0)
    assert miss(with_floor, throw) < 0.005 and with_floor.error_m < alone.error_m / 2


def test_the_plan_helps_where_the_flight_leaves_the_view(throw, studio, frames):
    early = colour(frames[:38], studio.camera)
    plan = PlannedRelease(throw.position + 0.005, 1.1 * throw.velocity)
    alone, planned = (measure_footage(early, throw.radius, given) for given in (None, plan))
    assert miss(planned, throw) < 2 * planned.error_m < 1.6 * alone.error_m
    assert "were not seen" in planned.remarks()[0]


def test_two_videos_that_start_apart_and_drop_frames(simadapt, filmed, throw, studio, frames):
    images = [frame.rgb for frame in frames]
    images[24], images[25] = images[23], images[23]  # frames that were repeated
    del images[33]  # and one that is simply gone
    other = filmed.Studio(filmed.looking([2.8, -1.2, 1.2], [1, 0, 0.45]), throw, 1)
    filmed.write_video("a.mp4", images)
    filmed.write_video("b.mp4", [f.rgb for f in other.frames(0.107, rate=30, depth=False)], 30)
    save_camera(studio.camera, "a")
    save_camera(other.camera, "b")
    keys = ["video=[a.mp4,b.mp4]", "camera=a.json"]
    off, error = measured(simadapt, throw, *keys, "pose=[a.txt,b.txt]")
    assert off < 0.004 and error < 0.005
    assert len(Path("o/flight.csv").read_text().splitlines()) > 45
    swapped = simadapt("measure", *keys, "pose=[b.txt,a.txt]", "z=0")
    assert swapped.status == 2


def test_a_bag(simadapt, throw, studio, frames):
    store, camera = get_typestore(Stores.ROS2_HUMBLE), studio.camera

    def make(name, *fields):
        return store.types[name.replace("/", "/msg/")](*fields)

    def image(header, pixels, encoding):
        layout = 480, 640, encoding, 0, pixels[0].nbytes, pixels.view(np.uint8).ravel()
        return make("sensor_msgs/Image", header, *layout)

    lens = 480, 640, "plumb_bob", camera.distortion, camera.matrix.ravel(), np.zeros(9)
    rest = np.zeros(12), 0, 0, make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    with rosbag2.Writer("bag", version=9) as writer:
        connections = {}
        for frame in frames[8:56]:
            ns = 1_800_000_000 * 10**9 + round(frame.time_s * 1e9)
            header = make(
                "std_msgs/Header", make("builtin_interfaces/Time", *divmod(ns, 10**9)), "c"
            )
            messages = {
                "/color/image": image(header, frame.rgb, "rgb8"),
                "/depth/image": image(header, (1000 * frame.depth).round().astype("u2"), "16UC1"),
                "/color/camera_info": make("sensor_msgs/CameraInfo", header, *lens, *rest),
            }
            for topic, message in messages.items():
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                writer.write(connections[topic], ns, store.serialize_cdr(message, kind))
    save_camera(camera, "a")
    assert measured(simadapt, throw, "bag=bag", "pose=a.txt")[0] < 0.003


def test_a_swing_with_no_throw_is_no_flight(studio):
    with pytest.raises(NoFlightError, match="saw no flight"):
        measure_footage(colour(studio.frames(end=0.48, depth=False), studio.camera), 0)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ([], "track=, video= or bag="),
        (["video=a.mp4", "track=a.csv"], "give one of"),
        (["video=a.mp4", "camera=a.json"], "pose="),
        (["video=a.mp4", "pose=a.txt"], "camera="),
        (["video=a.mp4", "pose=a.txt", "camera=a.json"], "does not exist"),
        (["video=a.json", "pose=a.txt", "camera=a.json"], "no video"),
    ],
)
def test_mistakes_are_named(refusal, studio, keys, cause):
    save_camera(studio.camera, "a")
    assert cause in refusal("measure", *keys, "z=0")


def test_a_real_toss_is_followed_to_two_pixels(simadapt, filmed, data_dir):
    save_camera(filmed.looking([0, -2, 1], [0, 0, 1], distortion=None), "a")
    video = data_dir / "video/ball_toss.mp4"
    assert (
        simadapt("measure", f"video={video}", "camera=a.json", "pose=a.txt", "z=0", "out=o").status
        == 0
    )
    with Path("o/flight.csv").open() as file:
        found = [[float(row[key]) for key in ("frame", "u", "v")] for row in csv.DictReader(file)]
    marks = np.loadtxt(data_dir / "video/ball_toss_marks.csv", delimiter=",", skiprows=1)
    assert np.linalg.norm(found - marks, axis=1).max() < 2
