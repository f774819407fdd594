from copy import replace

import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.rsr.camera import Frame


@pytest.mark.parametrize("noise_m", [0.001, 0.025])
def test_a_low_box_is_an_obstacle_and_a_mat_is_not(overhead, noise_m):
    box, mat = (1, 0, 0.15, 0.04), (-1, 0, 0.4, 0.01)
    for _ in range(8):
        blocked = overhead.map(box, mat, noise_m=noise_m)
        away = np.linalg.norm(overhead.perception.grid.centers() - (1, 0), axis=-1)
        assert not blocked[away > 0.25].any()
    assert 0.035 < overhead.at(blocked, 1, 0) < 0.045 + 2 * noise_m
    assert overhead.at(blocked, 1.13, 0) > 0


@pytest.mark.parametrize("height_m", [0.3, 0.05, np.nan, -0.4], ids=["tall", "low", "dark", "pit"])
def test_the_map_follows_what_is_put_down_and_taken_away(overhead, height_m):
    assert not overhead.map(frames=5).any()
    assert overhead.at(overhead.map((0.5, 0.5, 0.15, height_m), frames=2), 0.5, 0.5) > 0
    assert not overhead.map(frames=4).any()


def test_floor_that_someone_hides_is_no_longer_free(overhead):
    overhead.map(frames=3)
    blocked = overhead.map((0.8, 0, 0.2, 1.8))
    assert overhead.perception.backdrop.entered.any()
    assert overhead.at(blocked, 1.4, 0) > 0


@pytest.mark.parametrize("height_m", [0.08, np.nan])
def test_the_robot_is_no_obstacle_and_what_it_hides_is_remembered(overhead, height_m):
    thing = (1.75, 0, 0.06, height_m)
    overhead.map(frames=2, robot=(1.0, 0))
    overhead.map(thing, frames=3, robot=(1.0, 0))
    for x in (1.1, 1.2, 1.3, 1.4, 1.45, 1.45, 1.45):
        blocked = overhead.map(thing, robot=(x, 0))
    assert overhead.perception.backdrop.own[80, 170]
    assert overhead.at(blocked, 1.75, 0) > 0
    away = np.linalg.norm(overhead.perception.grid.centers() - (1.75, 0), axis=-1)
    assert not blocked[away > 0.2].any()


def test_stray_readings_are_no_obstacle_and_a_pole_one_pixel_wide_is(overhead):
    frame = overhead.frame()
    frame.depth[10::17, 10::17] = 2.5
    frame.depth[80, 130:136] = np.linspace(3.9, 3.3, 6)
    overhead.perception.update(overhead.view(frame), np.empty(0, int))
    rows, columns = np.nonzero(overhead.perception.memory.heights)
    assert len(rows)
    assert np.abs(overhead.perception.grid.centers()[rows, columns] - (0.75, 0)).max() < 0.1


def test_a_pan_of_the_camera_is_noticed_but_not_a_person_nor_the_lights(overhead):
    def seems_moved(frame):
        overhead.perception.update(overhead.view(frame), np.empty(0, int))
        return overhead.perception.camera_moved

    assert not seems_moved(frame := overhead.frame())
    assert not seems_moved(overhead.frame((0, 0, 0.8, 1.7, (200, 30, 30))))
    assert not seems_moved(replace(frame, rgb=frame.rgb // 2))
    assert seems_moved(replace(frame, rgb=np.roll(frame.rgb, 2, axis=1)))


def test_a_tilt_is_noticed_on_a_floor_with_no_pattern(overhead):
    overhead.floor[:] = 100
    overhead.map()
    frame = overhead.frame()
    tilted = frame.depth * np.linspace(0.98, 1.02, 200, dtype=np.float32)
    overhead.perception.update(overhead.view(replace(frame, depth=tilted)), np.empty(0, int))
    assert overhead.perception.camera_moved


def test_a_frame_of_another_size_is_named(overhead):
    frame = Frame(np.zeros((480, 640, 3), np.uint8), np.ones((480, 640), np.float32))
    with pytest.raises(SimadaptError, match=r"640 x 480.*200 x 160"):
        overhead.view(frame)


def test_a_flat_thing_is_an_obstacle_for_as_long_as_it_is_labelled_as_one(overhead):
    marked = np.zeros((160, 200), bool)
    marked[70:90, 90:110] = True
    overhead.perception.update(overhead.view(overhead.frame()), np.empty(0, int), marked)
    assert overhead.at(overhead.perception.memory.blocked, 0, 0) > 0
    assert not overhead.map().any()
