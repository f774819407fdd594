import json
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.methods.catalogue import METHODS
from adapt.throwing.export import aim
from adapt.throwing.tuning.folder import Tuner, TuningConfig, load_policy
from adapt.throwing.tuning.sheets import read_measurements
from adapt.throwing.tuning.status import tuning_status
from adapt.tuning.log import outcomes_of

COMMAND = [sys.executable, "-m", "adapt.cli", "tune"]


@pytest.fixture
def tuner(tmp_path, policy):
    return Tuner.create(tmp_path / "robot")


def play(tuner, robot, count, **physics):
    for _ in range(count):
        tuner.ask()
        x, y, z = robot(tuner.folder / "next", **physics)[0]
        tuner.tell(x, z, y)


def true_errors(policy, robot, folder, **physics):
    errors = []
    for x, y, z in policy.workspace.targets.scattered(12):
        aim(policy, x, z, y).save(folder)
        errors.append(np.linalg.norm(np.subtract(*robot(folder, **physics))))
    return np.array(errors)


def test_sixteen_noisy_throws_through_the_commands_reach_four_millimetres(
    simadapt, robot, tmp_path, policy
):
    rng = np.random.default_rng(3)
    assert simadapt("tune", "new", "dir=r", "budget=16").status == 0
    for _ in range(16):
        assert simadapt("tune", "ask", "dir=r").status == 0
        x, _, z = robot(tmp_path / "r" / "next")[0]
        assert (
            simadapt("tune", "tell", "dir=r", f"x={x + rng.normal(0, 0.003)}", f"z={z}").status == 0
        )
    assert "budget of 16 throws is spent" in simadapt("tune", "ask", "dir=r").err
    assert "Throws spent: 16 of 16" in simadapt("tune", "status", "dir=r").out
    assert (tmp_path / "r" / "status.png").stat().st_size > 10_000
    (tmp_path / "r").move(tmp_path / "moved")
    assert true_errors(load_policy(tmp_path / "moved"), robot, tmp_path).mean() < 0.004
    assert simadapt("aim", "policy=moved", "x=1.5", "z=0.2", "out=shot").status == 0
    assert (
        0 < json.loads((tmp_path / "shot" / "throw.json").read_text())["expected_error_m"] < 0.004
    )
    assert "Throw 17 of 20" in simadapt("tune", "ask", "dir=moved", "budget=20").out


def test_a_yaw_joint_learns_the_sideways_bias(six_joint_policy, robot, tmp_path):
    six_joint_policy.save(tmp_path / "start")
    tuner = Tuner.create(tmp_path / "robot", TuningConfig(start=str(tmp_path / "start")))
    tuner.ask()
    with pytest.raises(SimadaptError, match="needs y"):
        tuner.tell(2.7, 0.2)
    play(tuner, robot, 10, skew=0.03)
    assert true_errors(tuner.policy(), robot, tmp_path, skew=0.03).max() < 0.004


@pytest.mark.parametrize("method", METHODS)
def test_every_method_asks_the_same_until_told_and_can_be_undone(method, policy, robot, tmp_path):
    tuner = Tuner.create(tmp_path, TuningConfig(methods=[method]))
    play(tuner, robot, 2)
    asked = tuner.ask().q
    assert np.array_equal(Tuner(tmp_path).ask().q, asked)
    tuner.tell(missed=True)
    assert not (tmp_path / "next" / "throw.csv").exists()
    tuner.ask()
    tuner.undo()
    assert np.array_equal(tuner.ask().q, asked)
    assert (len(tuner.log.told), len(tuner.log.waiting), len(tuner.log.undone)) == (2, 1, 1)


def test_status_says_when_throws_stop_helping_and_names_a_wild_one(tuner, robot):
    assert tuning_status(tuner).more_would_help
    play(tuner, robot, 8)
    play(tuner, robot, 1, slow=0.85)
    play(tuner, robot, 3)
    status = tuning_status(tuner)
    assert status.doubted == [9] and not status.more_would_help


@pytest.mark.parametrize(
    ("landing", "cause"),
    [
        (["x=155", "z=0.25"], "x=155 cannot be right"),
        (["x=155", "z=25"], "centimetres"),
        (["x=1.55", "z=0.25", "y=4"], "y=4 cannot be right"),
        (["x=nan", "z=0"], "not a number"),
        (["x=far", "z=0"], "x: Value 'far'"),
        (["x=1.55"], "needs z"),
        (["x=1,55", "z=0"], "commas"),
        (["x=1.55", "z=0", "missed=true"], "not both"),
        ([], "needs x"),
    ],
)
def test_a_landing_that_cannot_be_right_changes_nothing(tuner, refusal, landing, cause):
    tuner.ask()
    before = (tuner.folder / "tuning.json").read_bytes()
    assert cause in refusal("tune", "tell", f"dir={tuner.folder}", *landing)
    assert (tuner.folder / "tuning.json").read_bytes() == before


def test_a_folder_is_not_made_twice_nor_told_without_a_throw(tuner, refusal):
    assert "already a tuning folder" in refusal("tune", "new", f"dir={tuner.folder}")
    assert "no throw is waiting" in refusal("tune", "tell", f"dir={tuner.folder}", "x=1.5", "z=0")
    assert "no landing to take back" in refusal("tune", "undo", f"dir={tuner.folder}")


@pytest.mark.parametrize(
    "sheet",
    [
        "x,z,missed\n{0},0,\n,,true\n{2},0,\n",
        "\ufeffLandings of Tuesday\r\n\r\nThrow;X (m);Z (m);Notes\r\n"
        "1;{c0};0;fine\r\n2;missed;;fell\r\n3;{c2};0;\r\n",
        "landing_x_cm\tlanding_z_cm\n{cm0}\t0\nmiss\t\n{cm2}\t0\n",
    ],
)
def test_a_spreadsheet_tells_several_throws_at_once(tuner, robot, tmp_path, sheet):
    assert len(tuner.ask_many(3)) == 3
    x = [round(robot(tuner.folder / "next", f"throw_{n}", height=0)[0][0], 3) for n in (1, 2, 3)]
    spelt = {f"c{n}": str(x[n]).replace(".", ",") for n in (0, 2)} | {
        f"cm{n}": 100 * x[n] for n in (0, 2)
    }
    (tmp_path / "landings.csv").write_bytes(sheet.format(*x, **spelt).encode())
    tuner.tell_many(read_measurements(tmp_path / "landings.csv"))
    landings = outcomes_of(tuner.log.told)
    assert landings[:, 0] == pytest.approx([x[0], np.nan, x[2]], nan_ok=True)
    with pytest.raises(SimadaptError, match="in the log already"):
        tuner.tell_many(read_measurements(tmp_path / "landings.csv"))


def test_a_spreadsheet_rebuilds_a_folder_but_a_bad_one_changes_nothing(tuner, robot, tmp_path):
    play(tuner, robot, 5)
    rows = [f"{entry.outcome[0]!r},{entry.outcome[2]!r}" for entry in tuner.log.told]
    twin, sheet = Tuner.create(tmp_path / "twin"), tmp_path / "sheet.csv"
    for bad, cause in (([*rows[:3], "150,0"], "line 5: x=150"), (rows[:1] * 5, "do not fit")):
        sheet.write_text("\n".join(["x,z", *bad]))
        with pytest.raises(SimadaptError, match=cause):
            twin.tell_many(read_measurements(sheet))
        assert not twin.log.told
    for count in (3, 5):  # the sheet grows, and is told again
        sheet.write_text("\n".join(["x,z", *rows[:count]]))
        twin.tell_many(read_measurements(sheet))
    assert twin.ask().q == pytest.approx(tuner.ask().q)


def test_of_two_commands_at_once_one_is_recorded_and_the_other_refused(tuner):
    tuner.ask()
    both = {
        x: subprocess.Popen([*COMMAND, "tell", f"dir={tuner.folder}", f"x={x}", "z=0"])
        for x in (1.5, 1.6)
    }
    statuses = {process.wait(): x for x, process in both.items()}
    assert sorted(statuses) == [0, 2]
    assert [entry.outcome[0] for entry in tuner.log.told] == [statuses[0]]


def test_a_full_disk_leaves_every_acknowledged_throw(tuner, robot):
    play(tuner, robot, 2)
    tuner.ask()

    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    command = [*COMMAND, "tell", f"dir={tuner.folder}", "missed=true"]
    result = subprocess.run(
        command, preexec_fn=no_room, capture_output=True, text=True, check=False
    )
    assert result.returncode == 2 and "Recorded" not in result.stdout
    assert len(tuner.log.told) == 2
    assert list(tuner.tell(missed=True)) == [3]


def test_being_killed_at_any_moment_loses_no_acknowledged_throw(tuner):
    # Nearly all of this loop's time goes to changing the log.
    script = (
        "import sys; from adapt.throwing.tuning.folder import Tuner\n"
        "tuner = Tuner(sys.argv[1]); tuner.ask_many(100, 20, budget=2000)\n"
        "while tuner.log.waiting: print(*tuner.tell(missed=True), flush=True)"
    )
    for delay in (0.0, 0.003, 0.011, 0.027):
        with subprocess.Popen(
            [sys.executable, "-c", script, tuner.folder], stdout=subprocess.PIPE
        ) as process:
            acknowledged = [int(process.stdout.readline())]
            time.sleep(delay)
            process.kill()
            acknowledged += map(int, process.stdout)
        assert len(tuner.log.told) - acknowledged[-1] in (0, 1)
