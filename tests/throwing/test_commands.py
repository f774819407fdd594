import csv
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from adapt.experiments.comparison import error_table, finding, paired_difference
from adapt.experiments.evaluation import Evaluation, Terms
from adapt.experiments.runs import Run
from adapt.throwing.database import Database
from adapt.throwing.policy import Policy
from adapt.throwing.reports.results import write_experiment
from adapt.throwing.study import variants

ROOT = Path(__file__).parents[2]


def rows(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file))


def test_throw_writes_tables_that_agree_and_a_policy_that_replays(simadapt, policy):
    result = simadapt(
        "throw", "seeds=1", "budget=25", "domain=hard", "domain.landing_noise_m=0.002", "out=o"
    )
    assert result.status == 0 and result.err == ""
    curves, landings = rows("o/curves.csv"), rows("o/landings.csv")
    assert list(curves[0]) == ["method", "seed", "throws", "mean_error_m", "max_error_m", "misses"]
    assert [row["throws"] for row in curves if row["method"] == "rwpl"] == ["0", "9", "25"]
    assert (
        " ".join(row["throws"] for row in curves if row["method"] == "lazy") == "0 4 5 8 9 12 16 25"
    )
    points = np.array([list(row.values())[3:] for row in landings], float).reshape(
        len(curves), 64, 6
    )
    errors = np.linalg.norm(points[..., :3] - points[..., 3:], axis=2)
    assert errors.mean(1) == pytest.approx([float(row["mean_error_m"]) for row in curves])
    assert np.abs(points[..., 4]).max() < 1e-6  # true landings: the noise is not in them
    assert Path("o/report.html").read_text().count("data:image/png") == 4
    assert {"contours.png", "convergence.png", "bars.png", "config.yaml", "versions.json"} < {
        p.name for p in Path("o").iterdir()
    }

    replayed = simadapt("replay", "policy=o/policies/gauss_newton", "x=1.5", "z=0.2", "out=r")
    before, after = (float(word) for word in replayed.out.split()[3:6:2])
    assert before > 50 > 5 > after  # so it ran in `hard`, where the policy was adapted
    with Image.open("r/replay.gif") as animation:
        assert animation.n_frames > 30 and np.asarray(animation.convert("L")).std() > 10


def test_a_miss_is_counted_and_shown_and_text_stays_text(policy, tmp_path):
    targets = policy.workspace.targets.even(64)
    landings = targets + np.array([0.01, 0, 0])
    landings[:3] = np.nan
    curve = {0: Evaluation(targets, landings * np.nan), 9: Evaluation(targets, landings)}
    results = {"=cmd<b>": [Run(0, curve, policy, 2, np.array([], int), Terms())]}
    assert error_table(results)[1][1:3] == ["none / none (64 missed)", "10.0 / 10.0 (3 missed)"]
    write_experiment(results, tmp_path, config_text="<script>alert(1)</script>")
    last = rows(tmp_path / "curves.csv")[-1]
    assert (last["method"], last["misses"]) == ("'=cmd<b>", "3")
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page and "<b>" not in page and "&lt;script&gt;" in page


def test_paired_intervals_agree_with_scipy(policy):
    from scipy.stats import ttest_rel

    def runs(errors):
        origin = np.zeros((1, 3))
        return [
            Run(
                0,
                dict.fromkeys((0, 9), Evaluation(origin, np.array([[e, 0, 0]]))),
                policy,
                0,
                origin,
                Terms(),
            )
            for e in errors
        ]

    first, second = [0.010, 0.012, 0.011, 0.015], [0.020, 0.023, 0.019, 0.027]
    gap, interval = (
        paired_difference(runs(first), runs(second)),
        ttest_rel(first, second).confidence_interval(),
    )
    assert (gap.mean - gap.half_width, gap.mean + gap.half_width) == pytest.approx(interval)
    assert "lazy learning is better" in finding({"rwpl": runs(second), "lazy": runs(first)})


def test_an_interrupted_study_resumes(simadapt, policy, monkeypatch):
    real, started = variants.run_method, []

    def interrupted_once(*arguments):
        started.append(None)
        if len(started) == 4:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(variants, "run_method", interrupted_once)
    command = ("study", "seeds=1", "budget=2", "out=s")
    assert simadapt(*command).status == 130 and not list(Path().iterdir())
    result = simadapt(*command)
    assert len(started) == len(variants.VARIANTS) + 1
    assert "72 / 148" in result.out and "rwpl against retrain" in result.out
    assert {row["method"] for row in rows("s/curves.csv")} == set(variants.VARIANTS)


def test_database_writes_one_that_loads(simadapt):
    assert simadapt("database", "size=300", "tool=gripper", "out=d").status == 0
    assert Database.load(Path("d")).values.shape == (300, 67)


def test_a_users_own_method_and_domain_plug_in(simadapt, policy, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("own_method.py", "own_domain.py"):
        (ROOT / "examples" / name).copy_into(tmp_path)
        command = runpy.run_path(name)["__doc__"].split("simadapt")[-1].replace("\\\n", "")
        assert simadapt(*shlex.split(command), "seeds=1", "out=o").status == 0
        first, *_, last = (float(row["mean_error_m"]) for row in rows("o/curves.csv"))
        assert last < first / 3


def test_the_walk_to_a_first_accurate_throw(simadapt, six_joints, robot, tmp_path):
    """Runs each command of the docs page, with the stand-in robot as the reader's."""
    Path(six_joints.model).copy("arm.urdf")
    page = (ROOT / "docs" / "three-joints.md").read_text().replace("\\\n", "")
    commands = [
        shlex.split(line, comments=True)[1:]
        for line in page.splitlines()
        if line.startswith("simadapt ")
    ]
    assert len(commands) >= 8
    for command in commands:
        if "file=landings.csv" in command:
            names = sorted(file.stem for file in Path("my_robot/next").glob("throw_*.csv"))
            names.sort(key=len)
            landed = [robot(tmp_path / "my_robot" / "next", name)[0] for name in names]
            np.savetxt("landings.csv", landed, delimiter=",", header="x,y,z", comments="")
        elif command[:2] == ["tune", "tell"] and "missed=true" not in command:
            assert simadapt(*command).status == 0  # as printed, and then as this robot threw
            for step in ("undo", "ask"):
                simadapt("tune", step, "dir=my_robot")
            landed = robot(tmp_path / "my_robot" / "next")[0]
            command = [*command[:3], *(f"{k}={v}" for k, v in zip("xyz", landed, strict=True))]
        result = simadapt(*command)
        assert result.status == 0, (command, result.err)
    assert np.linalg.norm(np.subtract(*robot(tmp_path / "shot"))) < 0.002


def test_the_iiwa_throws_from_its_file_alone(simadapt, data_dir):
    robot = [
        "robot=custom",
        f"robot.model={data_dir}/arms/kuka_iiwa_14/scene.xml",
        "robot.joints=[joint2,joint4,joint6]",
        "robot.site=attachment_site",
        "robot.speed_limits=[1.48,1.31,2.36]",
    ]
    assert simadapt("throw", *robot, "methods=[gauss_newton]", "seeds=1", "out=o").status == 0
    last = rows("o/curves.csv")[-1]
    assert last["misses"] == "0" and float(last["mean_error_m"]) < 0.005


def test_the_codec_of_the_docs_plugs_in_and_is_stored_with_its_policy(simadapt, monkeypatch):
    page = (ROOT / "docs" / "extending.md").read_text()
    Path("my_codec.py").write_text(page.split("```python")[1].split("```")[0])
    monkeypatch.syspath_prepend(Path.cwd())
    own = "+own_codec._target_=my_codec.five_components"
    assert simadapt("tune", "new", "dir=r", own).status == 0
    assert simadapt("tune", "ask", "dir=r").status == 0
    assert Policy.load(Path("r/start")).mapper.sizes[-1] == 5
