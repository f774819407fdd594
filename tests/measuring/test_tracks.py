import json
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from adapt.cameras.poses import write_pose
from adapt.throwing.measuring import NoFlightError, PlannedRelease, measure_track, read_track
from adapt.throwing.measuring.flight import Flights


@pytest.fixture(scope="module")
def throw(filmed):
    return filmed.Throw(0)


def miss(landing, throw):
    return np.linalg.norm(landing.point - throw.landing)


def save(times, points, header="t,x,y,z", name="track.csv"):
    np.savetxt(name, np.c_[times, points], "%.6f", ",", header=header, comments="")


def test_flights_agree_with_a_general_integrator():
    values = np.array([[0, 0, 1, 6, 1, 2, 0.13, 0.3, -1, 0.5, *[0] * 6]])

    def rates(_, state):
        v = state[3:]
        return [*v, *([0, 0, -9.81] - 0.13 * np.linalg.norm(v) * v + np.cross([0.3, -1, 0.5], v))]

    for end in (-0.27, 0.9):
        expected = solve_ivp(rates, (0, end), values[0, :6], rtol=1e-9).y[:, -1]
        state = np.ravel(Flights(5.0, values).states(np.array([5 + end])))
        assert state == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("rate", [30, 120, 1000])
def test_the_first_flight_is_found_between_the_swing_and_the_bounces(throw, rate):
    landing = measure_track(*throw.track(rate), throw.radius)
    assert miss(landing, throw) < min(0.003, 2 * landing.error_m)
    assert landing.time_s == pytest.approx(throw.landing_s, abs=0.002)


def test_the_error_is_honest_for_flights_that_end_early(filmed):
    ratios = []
    for seed in range(20):
        throw = filmed.Throw(seed)
        track = throw.track(noise=0.002, end=throw.landing_s - 0.25, seed=seed)
        landing = measure_track(*track, throw.radius)
        ratios.append(miss(landing, throw) / landing.error_m)
    assert np.mean(np.array(ratios) < 2) >= 0.9
    assert np.median(ratios) > 0.25


def test_gaps_strays_and_a_clock_that_skips_a_frame_do_no_harm(throw):
    times, points = throw.track()
    points[70:76], points[90:108], points[[80, 112, 120]] = 0, np.nan, [1, 1, 1]
    times[116:] += 1 / 120
    landing = measure_track(times + 1.8e9, points, throw.radius)
    assert miss(landing, throw) < 0.003
    assert np.ptp(landing.seen[0].times) > 0.5


def test_a_second_marker_may_share_the_times(throw):
    times, points = throw.track()
    other = np.column_stack([1 + np.sin(3 * times), np.cos(3 * times), 0.5 + 0 * times])
    landing = measure_track(np.r_[times, times], np.r_[other, points], throw.radius)
    assert miss(landing, throw) < 0.003


def test_a_brief_first_flight_is_told_from_the_long_one_after_its_bounce(throw):
    times, points = throw.track()
    late = times > throw.landing_s - 0.07
    assert miss(measure_track(times[late], points[late], throw.radius), throw) < 0.004


def test_what_does_not_fly_as_planned_is_refused(throw):
    times, points = throw.track()
    with pytest.raises(NoFlightError, match="nothing in it falls"):
        measure_track(times[:58], points[:58], 0)
    with pytest.raises(NoFlightError, match="does not come down through z=2"):
        measure_track(times, points, 2)
    with pytest.raises(NoFlightError, match="planned throw"):
        measure_track(times, points, 0, PlannedRelease(throw.position, -throw.velocity))


def test_measure_writes_the_landing_in_the_frame_of_the_pose(simadapt, throw):
    times, points = throw.track()
    save(1000 * times, 1000 * points[:, [1, 2, 0]], "Time (ms),X [mm],Y [mm],Z [mm]")
    write_pose(Path("pose.txt"), np.eye(4)[[2, 0, 1, 3]])
    result = simadapt("measure", "track=track.csv", "pose=pose.txt", f"z={throw.radius}", "out=o")
    assert result.status == 0, result.err
    landing = json.loads(Path("o/landing.json").read_text())
    assert [landing[axis] for axis in "xyz"] == pytest.approx(throw.landing, abs=0.002)
    assert 0.001 < landing["error_m"] < 0.004
    assert Path("o/fit.png").stat().st_size > 10_000


def test_a_pose_exported_from_ros_gives_its_position(tmp_path):
    names = [f"field.pose.{part}.{axis}" for part in ("orientation", "position") for axis in "xyz"]
    (tmp_path / "a.csv").write_text(",".join(["time", *names]) + "\n0,1,2,3,4,5,6\n1,1,2,3,,,\n")
    assert read_track(tmp_path / "a.csv")[1][0].tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t, p: save(t, 1000 * p), "millimetres"),
        (lambda t, p: save(1000 * t, p), "milliseconds"),
        (lambda t, p: save(t, p[:, [1, 2, 0]]), "y seems to point up"),
        (lambda t, p: save(t, p, "t,x,y,height"), "no column z"),
        (lambda t, p: save(t, p[:, :2], ""), "3 columns and no header"),
        (lambda t, p: save(t[:3], p[:3]), "needs five"),
        (lambda t, p: Path("track.csv").write_text("t,x,y,z\n0,1,2,3\n1,2,oh,4\n"), "line 3"),
    ],
)
def test_a_slip_in_a_track_is_named(refusal, throw, spoil, cause):
    spoil(*throw.track())
    assert cause in refusal("measure", "track=track.csv", "z=0.03")
