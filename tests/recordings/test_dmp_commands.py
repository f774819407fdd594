from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import dmp
from adapt.recordings import ReadOptions, fit_recordings

T = np.linspace(0, 1, 60)
Y = np.column_stack([np.sin(3 * T), T**2])


def read(path):
    return Path(path).read_text().split("\n")[0], np.loadtxt(path, delimiter=",", skiprows=1)


def test_fit_then_play(simadapt, table):
    fitted = simadapt("dmp", "fit", f"input={table('Time,z,x', T + 5, Y)}", "out=fit")
    header, rows = read("fit/reproduction.csv")
    assert header == "t,z,x"
    assert_allclose(rows, np.c_[T, Y], atol=1e-3)
    assert_allclose(dmp.load("fit/dmp.json").rollout().y, rows[:, 1:])
    printed = next(line for line in fitted.out.splitlines() if line.startswith("z ")).split()
    assert float(printed[1]) == pytest.approx(np.sqrt(np.mean((rows[:, 1] - Y[:, 0]) ** 2)), 0.01)
    assert np.asarray(Image.open("fit/fit.png")).std() > 0

    changes = ("start=[1,0]", "goal={x:-2}", "duration=2.99", "dt=0.01")
    assert simadapt("dmp", "play", "model=fit/dmp.json", *changes, "out=play").status == 0
    header, rows = read("play/trajectory.csv")
    assert np.asarray(Image.open("play/trajectory.png")).std() > 0
    assert (header, len(rows)) == ("t,z,x", 300)
    assert_allclose(rows[[0, -1]], [[0, 1, 0], [2.99, np.sin(3), -2]], atol=1e-9)


def test_at_rest_and_names_that_look_like_formulas(simadapt, table):
    path = table("=1+1,$\\frac$ 位置", Y)
    result = simadapt("dmp", "fit", f"input={path}", "dt=0.1", "at_rest=true", "out=fit")
    assert (result.status, result.err) == (0, "")
    assert read("fit/reproduction.csv")[0] == "t,'=1+1,$\\frac$ 位置"
    assert_allclose(dmp.load("fit/dmp.json").rollout().yd[[0, -1]], 0, atol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit", "input= is needed"),
        ("fit input=nowhere.csv", "cannot read nowhere.csv"),
        ("fit input=demo.csv n_weights=100000", "n_weights must be from 2 to 500"),
        ("fit input=demo.csv dt=0", "dt must be a positive"),
        ("fit input=demo.csv time_unit=days", "choose from s, ms"),
        ("fit input=demo.csv orientation=[x,x,z]", "different columns"),
        ("play model=nowhere.json", "there is no nowhere.json"),
        ("play model=demo.csv", "not a saved primitive"),
        ("play model=demo.csv duration=-1", "duration must be"),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(refusal, table, arguments, message):
    table("t,x,z", T, Y)
    assert message in refusal("dmp", *arguments.split(), "out=result")
    assert not Path("result").exists()


@pytest.mark.parametrize(
    ("name", "dt", "orientation", "error"),
    [
        ("baxter_training_data.txt", None, None, 0.005),
        ("dmpbbo_recorded_3d.txt", None, None, 0.05),
        ("sdu_ur_pose_rotvec.dat", 0.002, [3, 4, 5], 0.025),
        ("clfd_pouring.npy", 0.01, [3, 4, 5, 6], 3),  # Nine demonstrations, centimetres apart.
    ],
)
def test_public_recordings(data_dir, name, dt, orientation, error):
    result = fit_recordings(data_dir / "demos" / name, ReadOptions(dt=dt))
    assert [each.indices for each in result.skill.orientations] == [orientation] * bool(orientation)
    assert np.sqrt(np.mean(result.errors**2, axis=0)).max() < error
