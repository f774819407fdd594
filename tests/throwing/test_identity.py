"""A landing belongs to one numbered throw, however a person keeps the sheet."""

import json
from pathlib import Path

import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.throwing.arms.config import ToolConfig
from adapt.throwing.export import aim
from adapt.throwing.tuning.folder import Tuner, TuningConfig
from adapt.throwing.tuning.sheets import read_measurements
from adapt.throwing.tuning.status import tuning_status

CONFIG = TuningConfig(tool=ToolConfig("gripper"), rate_hz=250)


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    tuner = Tuner.create(tmp_path_factory.mktemp("asked") / "r", CONFIG)
    tuner.ask_many(8)
    return tuner.folder


@pytest.fixture
def tuner(asked, tmp_path):
    return Tuner(asked.copy(tmp_path / "r"))


@pytest.fixture(params=[None, 0.02], ids=["at the targets' heights", "on the floor"])
def rows(request, asked, robot):
    """(8, 2) x and z, with a large common bias and 5 mm of noise."""
    landed = [robot(asked / "next", f"throw_{n}", request.param, slow=0.93)[0] for n in range(1, 9)]
    noise = np.random.default_rng(0).normal(0, 0.005, (8, 1)) * [1, 0]
    return (np.array(landed)[:, ::2] + noise).round(3)


def tell(tuner, rows, header="x,z"):
    lines = [row if isinstance(row, str) else ",".join(map(str, row)) for row in rows]
    (sheet := tuner.folder.with_name("sheet.csv")).write_text("\n".join([header, *lines]))
    return list(tuner.tell_many(read_measurements(sheet)))


def logged(tuner):
    return {entry.number: entry.outcome and entry.outcome[0] for entry in tuner.log.told}


def refused(tuner, rows, cause, header="x,z"):
    before = (tuner.folder / "tuning.json").read_bytes()
    with pytest.raises(SimadaptError, match=cause):
        tell(tuner, rows, header)
    assert (tuner.folder / "tuning.json").read_bytes() == before


@pytest.mark.parametrize("miss", [0, 2, 5])
def test_a_growing_sheet_with_a_miss_records_each_throw_once(tuner, rows, miss):
    sheet = ["missed," if index == miss else row for index, row in enumerate(rows)]
    assert tell(tuner, sheet[:6]) == [1, 2, 3, 4, 5, 6]
    refused(tuner, sheet[:6], "in the log already")
    refused(tuner, sheet[:4], "in the log already")
    assert tell(tuner, sheet) == [7, 8]
    assert logged(tuner) == {n + 1: None if n == miss else x for n, x in enumerate(rows[:, 0])}


def test_an_edited_sheet_corrects_and_never_adds(tuner, rows):
    tell(tuner, rows[:5])
    refused(tuner, rows[:5].round(2), "in the log already")
    rows[1, 0] += 0.004
    assert tell(tuner, rows[:5]) == [2]
    assert tell(tuner, rows[:7].round(2)) == [6, 7]
    assert list(logged(tuner).values())[:5] == pytest.approx(rows[:5, 0])
    rows[3, 0] += 0.1
    refused(tuner, rows, "line 5: throw 4 is recorded already.*tune undo throw=4")
    refused(tuner, rows[np.argsort(rows[:, 0])], "line")


def test_a_single_corrected_row_is_never_a_new_throw(tuner, rows):
    tell(tuner, rows[:1])
    rows[0, 0] += 0.004
    refused(tuner, rows[:1], "may be throw 1 again")
    assert tell(tuner, rows) == list(range(1, 9))


@pytest.mark.parametrize("left_out", range(7))
@pytest.mark.parametrize("blank", [[], [","]])
def test_a_row_left_out_is_named(tuner, rows, left_out, blank):
    sheet = [*rows[:left_out], *blank, *rows[left_out + 1 :]]
    refused(tuner, sheet, f"line {left_out + 2 + len(blank)}: .*if it is throw {left_out + 2}")


def test_rows_in_another_order_are_refused_and_the_right_ones_taken(tuner, rows):
    for order in (np.argsort(rows[:, 0]), np.argsort(-rows[:, 0]), np.arange(8)[::-1]):
        refused(tuner, rows[order], "fits far better")
    refused(tuner, rows[[1, 0, *range(2, 8)]], "line 2")
    rows[5, 0] += 0.15  # a wild one is no matter of order
    assert tell(tuner, [*rows[:3], "", *rows[3:]]) == list(range(1, 9))


@pytest.mark.parametrize("name", ["Throw #", "trial", "No.", "attempt_nr"])
def test_numbered_rows_come_in_any_order_and_may_be_missing(tuner, rows, name):
    sheet = [(n + 1, *rows[n], "") for n in (6, 0, 7, 3)] + ["2,,,yes", "5,,,"]
    assert tell(tuner, sheet, f"{name},x,z,miss") == [1, 2, 4, 7, 8]
    assert logged(tuner) == {2: None} | {n + 1: rows[n, 0] for n in (0, 3, 6, 7)}
    assert [entry.number for entry in tuner.log.waiting] == [3, 5, 6]
    refused(tuner, [(3, *rows[2]), (3, *rows[4])], "has a row already", f"{name},x,z")
    refused(tuner, [(12, *rows[2])], "no throw 12", f"{name},x,z")


def test_no_column_is_dropped_in_silence(tuner, rows, caplog):
    refused(tuner, [(n, *rows[n]) for n in (2, 0, 1)], "'Wurf' may number", "Wurf,x,z")
    tell(tuner, [(*(100 * row), "cm", 21.5) for row in rows], "x,z,unit,temperature")
    assert list(logged(tuner).values()) == pytest.approx(rows[:, 0])
    assert "not used: temperature" in caplog.text


def test_units_may_stand_in_a_row_of_their_own(tuner, rows):
    tell(tuner, ["[mm],[cm]", *(rows * [1000, 100])])
    assert np.array([entry.outcome[::2] for entry in tuner.log.told]) == pytest.approx(rows)


def test_the_same_command_twice_counts_once(tuner, simadapt, refusal):
    for number, landing in ((2, ["x=1.55", "z=0"]), (4, ["missed=true"])):
        command = ["tune", "tell", "dir=r", *landing]
        assert simadapt(*command).status == 0
        assert f"add throw={number}" in refusal(*command)
        assert simadapt(*command, f"throw={number}").status == 0
        assert "recorded already" in refusal(*command, f"throw={number}")
    simadapt("tune", "undo", "dir=r", "throw=1")
    assert list(tuner.tell(1.5, 0, throw=7)) == [7]
    assert list(tuner.tell(1.56, 0)) == [1]


def test_a_users_files_are_never_removed_or_replaced(tuner, simadapt, refusal):
    mine = [tuner.folder / "next" / name for name in ("throw_1_photo.txt", "throw_99.csv")]
    for file in mine:
        file.write_text("mine")
    tuner.tell(1.5, 0)
    assert all(file.exists() for file in mine)
    assert not (tuner.folder / "next" / "throw_1.csv").exists()
    Path("lab/start").mkdir(parents=True)
    assert "start is in the way" in refusal("tune", "new", "dir=lab")
    assert simadapt("aim", "policy=r", "x=1.5", "z=0", "out=shot").status == 0
    assert np.loadtxt("shot/throw.csv", delimiter=",", skiprows=1)[1, 0] == 1 / 250


@pytest.mark.parametrize("seed", range(2))
def test_a_changed_ball_is_noticed_and_learned(tmp_path, robot, seed):
    tuner, rng = Tuner.create(tmp_path / "r", CONFIG), np.random.default_rng(seed)

    def play(count, drag):
        for _ in range(count):
            tuner.ask()
            x, _, z = robot(tuner.folder / "next", drag=drag)[0]
            tuner.tell(x + rng.normal(0, 0.005), z)
        errors, policy = [], tuner.policy()
        for x, _, z in policy.workspace.targets.scattered(8):
            (throw := aim(policy, x, z)).save(tmp_path)
            missed_by = np.linalg.norm(np.subtract(*robot(tmp_path, drag=drag)))
            errors.append([missed_by, throw.expected_error_m])
        return np.mean(errors, axis=0)

    play(12, 0.03)
    assert tuner.news() is None
    true, expected = play(1, 0.12)
    assert "Throw 13 fits no others" in tuner.news() and 0.5 < true / expected < 2
    true, expected = play(3, 0.12)
    assert "changed since throw 13" in str(tuning_status(tuner))
    assert true < 0.02 and true < 2 * expected < 0.04


def test_a_folder_runs_a_users_own_method_which_it_never_stores(simadapt, refusal, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    own = "+own_methods.shift._target_=own_method.Shift"
    assert simadapt("tune", "new", "dir=r", "methods=[shift]", own).status == 0
    assert "own_method." not in Path("r/tuning.json").read_text()
    assert "+own_methods.shift._target_=" in refusal("tune", "ask", "dir=r")
    for command in (["ask"], ["tell", "x=1.5", "z=0"], ["status"]):
        assert simadapt("tune", *command, "dir=r", own).status == 0
    assert simadapt("aim", "policy=r", "x=1.5", "z=0", own).status == 0


@pytest.mark.parametrize("file", ["tuning.json", "start/policy.json"])
@pytest.mark.parametrize("released", [False, True])
def test_a_damaged_key_is_named_with_its_file(tuner, tmp_path, file, released):
    stored = Path(__file__).with_name("stored") / "version_1" / "tuning"
    path = (folder := stored.copy(tmp_path / "old") if released else tuner.folder) / file
    content = json.loads(path.read_text())
    for key in content.keys() - {"format"}:
        for damaged in ({k: v for k, v in content.items() if k != key}, content | {key: [[]]}):
            path.write_text(json.dumps(damaged))
            with pytest.raises(SimadaptError, match=f"{path.name} is damaged: .*{key}"):
                Tuner(folder).ask()
