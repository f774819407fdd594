from pathlib import Path

import mujoco
import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from scipy.spatial import KDTree

from adapt.rsr.controller.pilots import PlannerPilot, straight
from adapt.rsr.evaluation.contact import Solids
from adapt.rsr.evaluation.course import Course
from adapt.rsr.evaluation.ideal_robots import drive
from adapt.rsr.readers.maps import Map
from adapt.rsr.robots.base import BaseConfig
from adapt.rsr.scene import Ball, Grid, Scene, scene_to_mjcf
from adapt.rsr.task import Manipulation, Navigation

ORIGIN, YAW = complex(500_000, -40), 0.6


def in_map(x, y):
    point = ORIGIN + complex(x, y) * np.exp(1j * YAW)
    return np.array([point.real, point.imag])


def key(name, x, y):
    return f"{name}={in_map(x, y).tolist()}".replace(" ", "")


@pytest.fixture(scope="module")
def policy(navigator, tmp_path_factory):
    navigator.save(folder := tmp_path_factory.mktemp("policy"))
    return f"policy={folder}"


@pytest.fixture
def walls(tmp_path):
    """An 8 x 6 m map with a dead end that opens to the left, a sealed room and an unknown patch."""
    levels = np.full((120, 160), 254, np.uint8)
    levels[30:90, 100:103] = levels[30:33, 40:103] = levels[87:90, 40:103] = 0
    levels[96:, 130:132] = levels[96:98, 130:] = 0
    levels[:10, :10] = 205
    Image.fromarray(levels[::-1]).save(tmp_path / "m.pgm")
    keys = {"image": "m.pgm", "resolution": 0.05, "origin": [ORIGIN.real, ORIGIN.imag, YAW]}
    (tmp_path / "m.yaml").write_text(
        yaml.safe_dump(keys | {"occupied_thresh": 0.65, "free_thresh": 0.196})
    )
    return KDTree([in_map(*(cell[::-1] + 0.5) * 0.05) for cell in np.argwhere(levels == 0)])


def test_waypoints_lead_out_of_a_dead_end_where_the_policy_alone_stays(simadapt, policy, walls):
    ends = key("start", 4, 3), key("goal", 7, 3)
    result = simadapt("rsr", "evaluate", policy, "map=m.yaml", *ends, "out=e")
    assert (result.status, result.err) == (0, "")
    scores = pd.read_csv("e/scores.csv", index_col="method")
    assert scores.success.to_dict() == {"rsr": 1, "policy_alone": 0}
    assert scores.blocked_episodes.tolist() == [1, 1]
    path = pd.read_csv("e/path.csv")
    points = path[["x", "y"]].to_numpy()
    assert np.allclose(np.diff(path.t), 0.2)
    assert np.linalg.norm(points[[0, -1]] - [in_map(4, 3), in_map(7, 3)], axis=1).max() < 0.1
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).max() < 0.1001
    assert walls.query(points)[0].min() > 0.176 + 0.025
    assert Path("e/path.png").stat().st_size > 5000


@pytest.mark.parametrize(
    ("start", "goal", "cause"),
    [
        ((5.05, 3), (7, 3), "inside a wall"),
        ((4.9, 3), (7, 3), "robot's radius"),
        ((4, 3), (0.2, 0.2), "unknown space"),
        ((4, 3), (9, 3), "outside the known map"),
        ((4, 3), (7.3, 5.4), "no route"),
    ],
)
def test_an_impossible_course_is_explained(refusal, policy, walls, start, goal, cause):
    ends = key("start", *start), key("goal", *goal)
    assert cause in refusal("rsr", "evaluate", policy, "map=m.yaml", *ends)


def test_a_scenes_agent_and_target_are_the_default_ends(simadapt, refusal, policy, tmp_path):
    grid = Grid((0, 0), 0.02, (100, 150))
    agent, target = Ball(np.array([0.5, 1, 0.2]), 0.15, 0.4), Ball(np.array([2.5, 1.2, 0]), 0.1, 0)
    Scene(grid, np.zeros(grid.shape), None, agent, target).save(tmp_path / "s")
    assert simadapt("rsr", "evaluate", policy, "scene=s", "out=e").status == 0
    assert np.allclose(
        pd.read_csv("e/path.csv").iloc[[0, -1], 1:], [[0.5, 1], [2.5, 1.2]], atol=0.1
    )
    Scene(grid, np.zeros(grid.shape), None, agent).save(tmp_path / "s")
    assert "goal= is needed" in refusal("rsr", "evaluate", policy, "scene=s")


def test_contact_agrees_with_mujoco():
    rng, grid = np.random.default_rng(0), Grid((0.3, -0.2), 0.02, (20, 25))
    heights = rng.integers(2, 20, grid.shape) * 0.01 * (rng.random(grid.shape) < 0.03)
    scene = Scene(grid, heights, agent=Ball(np.zeros(3), 0.045, 0.09))
    model, solids = mujoco.MjModel.from_xml_string(scene_to_mjcf(scene)), Solids(scene, 0.045)
    data, verdicts = mujoco.MjData(model), []
    for data.qpos[:] in rng.uniform((0.2, -0.3, 0.05), (0.9, 0.3, 0.25), (500, 3)):
        mujoco.mj_forward(model, data)
        verdicts.append(data.ncon > 0)
        assert solids.touched_by(data.qpos) == verdicts[-1]
    assert 30 < sum(verdicts) < 470


@pytest.mark.parametrize(
    ("task", "start", "goal", "scale"),
    [
        (Navigation(), [0.5, 2], [3.5, 2], 1),
        (Manipulation(), [0.1, 0.4, 0.12], [0.7, 0.4, 0.12], 0.2),
    ],
)
def test_driving_through_a_block_counts_as_contact_and_around_it_as_success(
    task, start, goal, scale
):
    heights = np.zeros((80, 80), np.float32)
    heights[30:50, 38:42] = 0.15
    course = Course(Map(Scene(Grid((0, 0), 0.05 * scale, (80, 80)), heights)), task, start, goal)
    crash = drive(course, straight, BaseConfig(), guarded=False)
    assert crash.outcome.collided
    assert 0 < crash.path[-1, 0] + task.agent_radius_m - 1.9 * scale <= task.step_m
    assert not drive(course, PlannerPilot(), BaseConfig()).outcome.failure
