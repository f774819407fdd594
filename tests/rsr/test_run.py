import csv

import mujoco
import numpy as np
import pytest
from PIL import Image

from adapt.cli import configs
from adapt.rsr import pipeline
from adapt.rsr.evaluation import in_world
from adapt.rsr.learning.policy import Policy
from adapt.rsr.scene import Grid, Scene
from adapt.rsr.segmenters import training

BRIEF = ["ppo.steps=1", "ppo.copies=4", "ppo.rollout_steps=4", "ppo.batch_size=16"]
BRIEF += ["simulation.layouts=4", "episodes=2"]


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_a_run_writes_its_results_and_resumes_after_an_interruption(
    simadapt, tmp_path, monkeypatch
):
    command = ["rsr", "run", "task=manipulation", *BRIEF, "task.horizon=40", "fcn.steps=10"]
    command += ["world.training_images=4", "world.validation_images=2", "control.lost_s=0.3"]

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(in_world, "play", interrupt)
        assert simadapt(*command, "out=run").status == 130
    assert not (tmp_path / "run").exists()

    monkeypatch.setattr(pipeline, "train_policy", None)
    monkeypatch.setattr(training, "train_segmenter", None)
    result = simadapt(*command, "out=run")
    assert (result.status, result.err) == (0, "")

    out = tmp_path / "run"
    scores = table(out / "scores.csv")
    header = "method,seed,world,episodes,success,blocked_episodes,blocked_success,collisions"
    assert list(scores[0]) == [*header.split(","), "false_arrivals", "sudden_contacts"]
    rows = [("rsr", "real"), ("planner", "real"), ("straight", "real"), ("rsr", "training")]
    assert [(row["method"], row["world"]) for row in scores] == rows
    # So little training must fail, and the report must say why.
    failures = [row["failure"] for row in table(out / "episodes.csv") if row["method"] == "rsr"]
    assert float(scores[0]["success"]) == 0
    assert all(failures)
    assert failures[0][:20] in (out / "report.html").read_text()
    with Image.open(out / "episodes.webp") as animation:
        assert animation.n_frames > 1
    assert Policy.load(out).segmenter.classes[-1] == "lion"
    assert mujoco.MjModel.from_xml_path(str(out / "scene.xml")).ngeom > 1

    again = [*command, "policy=run", "methods=[rsr]", "world.troubles=[late_frames,miscalibration]"]
    assert "miscalibration" in simadapt(*again, "out=troubled").out
    played = table(tmp_path / "troubled" / "episodes.csv")[:2]
    assert [row["troubles"] for row in played] == ["late_frames", "miscalibration"]
    report = (tmp_path / "troubled" / "report.html").read_text()
    assert "frames are 400 ms old" in report
    assert report.count("data:image/jpeg") == sum(bool(row["failure"]) for row in played) > 0
    assert "add task=manipulation" in simadapt("rsr", "run", "policy=run").err


@pytest.fixture
def own_scene(tmp_path):
    grid = Grid.covering((10, 13), (-8, -5.5), 0.02)
    heights = np.zeros(grid.shape, np.float32)
    heights[50:70, 60:90] = 0.4
    Scene(grid, heights).save(tmp_path / "scene")
    return heights


def test_the_papers_settings_train_for_a_users_scene(simadapt, tmp_path, own_scene):
    overrides = ["scene=scene", "experiment=paper", *BRIEF, "task.horizon=20", "out=run"]
    assert simadapt("rsr", "run", *overrides).status == 0
    policy = Policy.load(tmp_path / "run")
    assert policy.actor.shape == (9, 240, 240)
    np.testing.assert_array_equal(policy.scene.heights, own_scene)
    assert [row["world"] for row in table(tmp_path / "run" / "scores.csv")] == ["training"]


@pytest.mark.parametrize(("name", "horizon"), [("navigation", 200), ("manipulation", 100)])
def test_experiment_paper_is_table_1(name, horizon):
    configs.load_command("rsr_run")
    config = configs.to_dataclass(configs.compose("rsr_run", [f"task={name}", "experiment=paper"]))
    ppo = config.ppo
    assert (ppo.policy_learning_rate, ppo.value_learning_rate, ppo.discount) == (3e-4, 1e-3, 0.99)
    assert (ppo.copies, ppo.rollout_steps, ppo.batch_size, ppo.clip) == (20, horizon, 32, 0.2)
    assert (config.simulation.reward, config.fcn.network) == ("paper", "vgg16")


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ("task=flying", "manipulation"),
        ("episodes=0", "episodes"),
        ("methods=[planner]", "rsr"),
        ("task.x=[2,1]", "task.x"),
        ("task.speed_m_s=9", "through obstacles"),
        ("simulation.view.kind=lidar", "polar"),
        ("ppo.accelerator=abacus", "ppo.accelerator"),
        ("world.troubles=[dark_obstacel]", "dark_obstacle"),
        ("world.troubles=[start_pose]", "cannot happen"),
        ("world.troubles=[low_box+narrow_door]", "late_frames"),
        ("world.camera.position=[1,2]", "[x,y,z]"),
        ("world.camera.looks_at=[0,0,9]", "lower than"),
        ("world.wheel_slip=1", "world.wheel_slip"),
        ("policy=nowhere", "nowhere"),
        ("scene=nowhere", "nowhere"),
        ("segmenter=nowhere", "nowhere"),
    ],
)
def test_a_mistake_gets_one_line(refusal, mistake, named):
    assert named in refusal("rsr", "run", mistake)
