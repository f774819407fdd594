"""The commands that a new user runs, in a world that shares no code with the package."""

import numpy as np
import pytest
from office import MOUNT, WALLS, body
from raycaster import Eye
from walk import drive, prepare


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    prepare(folder := tmp_path_factory.mktemp("office"), 20, 150, 300_000)
    return folder


def test_its_camera_puts_things_where_they_are():
    rng = np.random.default_rng(0)
    eye = Eye(**MOUNT, fixed=WALLS, rng=rng)
    _, depth, label = eye.shoot(body(1 + 2j), rng)
    seen = ((label == 1) & (depth > 0)).ravel()
    x, y, z = (eye.position[:, None] + depth.ravel() * eye.rays)[:, seen]
    top = z > 0.245
    assert (x[top].mean(), y[top].mean(), np.median(z[top])) == pytest.approx(
        (1, 2, 0.27), abs=0.02
    )


def test_a_new_users_base_arrives_or_stops_as_it_should(office):
    """One test, so that only one worker trains. `walk.py` has the other troubles."""
    arrivals = ["none", "dark_obstacle", "low_box", "narrow_door", "moved_target", "late_commands"]
    expected = dict.fromkeys(arrivals, "arrived") | {"removed_target": "rightly stopped"}
    results = {trouble: drive(office, trouble, 0) for trouble in expected}
    assert {trouble: verdict for trouble, (verdict, _) in results.items()} == expected, results
