import json

import mujoco
import numpy as np
import pytest

from adapt.errors import SimadaptError
from adapt.rsr.scene import Ball, Grid, Scene, scene_to_mjcf

AWKWARD = 'a"/><geom size="9"/> & 猫'


@pytest.fixture
def scene():
    grid = Grid.covering((1.0, 3.0), (-1.0, 0.5), 0.05)
    heights, unseen = np.zeros((2, *grid.shape), np.float32)
    heights[4:10, 2:6] = 0.3
    heights[20:26, 20:30] = 0.5
    heights[22:26, 22:28] = 0  # a U
    unseen[10:12, 2:6] = 0.2
    agent = Ball(np.array([2.5, -0.7, 0.2]), 0.18, 0.4, "robot")
    target = Ball(np.array([1.5, 0.2, 0.0]), 0.1, 0.0, AWKWARD)
    return Scene(grid, heights, unseen, agent, target, ("background", "robot", AWKWARD))


def test_json_lists_obstacles_and_reads_back(scene, tmp_path):
    scene.save(tmp_path)
    stored = json.loads((tmp_path / "scene.json").read_text())
    assert [o["height_m"] for o in stored["obstacles"]] == pytest.approx([0.5, 0.3])
    assert stored["obstacles"][1]["center_m"] == pytest.approx([1.2, -0.65, 0.15])
    loaded = Scene.load(tmp_path)
    assert scene_to_mjcf(loaded) == scene_to_mjcf(scene)


def test_a_damaged_scene_is_named(scene, tmp_path):
    scene.save(tmp_path)
    file = tmp_path / "scene.json"
    file.write_text(file.read_text().replace("radius_m", "radius"))
    with pytest.raises(SimadaptError, match="damaged"):
        Scene.load(tmp_path)


def test_mujoco_measures_the_same_heights_and_names_stay_text(scene):
    model = mujoco.MjModel.from_xml_string(scene_to_mjcf(scene))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    down, agent = np.array([0, 0, -1.0]), model.body("agent").id
    measured = [
        2 - mujoco.mj_ray(model, data, np.append(xy, 2), down, None, True, agent, None)
        for xy in scene.grid.centers().reshape(-1, 2)
    ]
    np.testing.assert_allclose(measured, scene.blocked.ravel(), atol=1e-6)
    assert model.ngeom == 7  # the plane, the agent, a box, the U's three, the shadow
    assert AWKWARD.encode() in model.text_data
    np.testing.assert_allclose(data.qpos, scene.agent.center_m)


def test_an_empty_scene_compiles():
    grid = Grid.covering((0, 1), (0, 1), 0.1)
    assert mujoco.MjModel.from_xml_string(scene_to_mjcf(Scene(grid, np.zeros(grid.shape)))).nq == 0


def test_resampling_keeps_a_thin_obstacle():
    grid = Grid.covering((0, 1), (0, 1), 0.005)
    heights = np.zeros(grid.shape, np.float32)
    heights[31, 152] = 0.4
    (obstacle,) = Scene(grid, heights).resampled(0.05).obstacles
    assert obstacle.center_m == pytest.approx([0.775, 0.175, 0.2])
