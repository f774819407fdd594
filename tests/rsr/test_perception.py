import mujoco
import numpy as np
import pytest
from scipy import ndimage

from adapt.rsr.perception.balls import centre_base, choose_agent, find_balls
from adapt.rsr.scene import Ball
from adapt.rsr.survey.config import SurveyConfig
from adapt.rsr.survey.survey import survey_frame
from adapt.rsr.worlds.sensor import Mount


def build_scene(frame, camera, segmenter, roles, task):
    keys = SurveyConfig(roles.agent, roles.target, x=task.x, y=task.y, cell_m=task.cell_m)
    keys.ignore = [name for name in segmenter.classes[3:] if name != roles.target]
    return survey_frame(frame, camera, camera.camera_to_robot, segmenter, keys).scene


def find_ball(points, region, flat_m):
    return next(iter(find_balls(points, region, flat_m)), None)


def test_one_frame_gives_the_agent_the_target_and_the_obstacles(world, task, true_masks):
    radius = task.agent_radius_m
    for index in (1, 3, 5):
        episode = world.episode(index)
        robot, truth = episode.begin()
        frame, segmenter = robot.read().frame, true_masks(world, episode, truth)
        scene = build_scene(frame, robot.camera, segmenter, episode.roles, task)
        goal = (scene.target.center_m + np.array([0, 0, task.goal_height_m]))[: task.dims]
        assert np.linalg.norm(goal - episode.goal) < task.tolerance_m
        assert np.linalg.norm(scene.agent.center_m[:2] - episode.start[:2]) < 0.6 * radius
        assert 0.5 * radius < scene.agent.radius_m < 1.2 * radius  # the far side may be hidden

        tops = _true_heights(truth, task.grid)
        near = np.ones((5, 5), bool)
        assert not scene.heights[~ndimage.binary_dilation(tops > 0, near)].any()  # no clutter
        tops = ndimage.minimum_filter(tops, footprint=ndimage.generate_binary_structure(2, 1))
        solid = tops > 1.5 * task.blind_m  # a cell inside each edge, a step's too
        assert (scene.blocked[solid] > 0.8 * tops[solid]).all()


def _true_heights(truth, grid):
    model, down = truth.model, np.array([0, 0, -1.0])
    groups = model.geom_group.copy()
    model.geom_group[:] = [truth.label(g) == "obstacle" for g in range(model.ngeom)]
    only = np.array([0, 1, 0, 0, 0, 0], np.uint8)
    reach = np.array([
        mujoco.mj_ray(model, truth.data, np.append(xy, 2), down, only, True, -1, None)
        for xy in grid.centers().reshape(-1, 2)
    ])  # fmt: skip
    model.geom_group[:] = groups
    return np.where(reach < 0, 0, 2 - reach).reshape(grid.shape)


def test_holes_at_the_targets_centre_do_not_move_it(worlds, true_masks):
    world = worlds["navigation"]
    episode = world.episode(1)
    robot, truth = episode.begin()
    frame, segmenter = robot.read().frame, true_masks(world, episode, truth)
    u, v = robot.camera.project(np.append(episode.goal, 0)).round().astype(int)
    for hole in (0, np.nan):
        frame.depth[v - 2 : v + 3, u - 2 : u + 3] = hole
        scene = build_scene(frame, robot.camera, segmenter, episode.roles, world.task)
        assert np.linalg.norm(scene.target.center_m[:2] - episode.goal) < 0.05


def test_a_ball_ignores_specks_and_pixels_that_spill_onto_something_nearer():
    y, x = np.mgrid[-20:21, -20:21] / 100
    points = np.dstack([x + 1, y + 2, np.full_like(x, 0.05)])
    region = np.hypot(x, y) <= 0.1
    region[0, :3] = region[20, 31:33] = True
    points[20, 31:33] += (0.2, 0, 0.3)
    ball = find_ball(points, region, flat_m=0.02)
    assert ball.center_m == pytest.approx([1, 2, 0.025], abs=1e-3)
    assert ball.radius_m == pytest.approx(0.1, rel=0.03)
    assert find_ball(points * np.nan, region, 0.02) is None


@pytest.mark.parametrize("fault", ["spills", "misses"])
def test_a_base_is_centred_though_its_mask_spills_onto_a_wall_or_misses_its_far_side(fault):
    y, x = np.mgrid[-60:61, -60:61] / 100
    base, wall = np.hypot(x, y) <= 0.18, y > 0.2
    points = np.dstack([x + 1, y + 2, 0.4 * (base | wall)])
    region = base | ((np.abs(x) < 0.1) & (y > 0) & (y < 0.4))
    region = region if fault == "spills" else base & (y < 0.06)
    ball = find_ball(points, region, flat_m=0.1)
    assert abs(ball.center_m[1] - 2) > 0.045
    assert centre_base(ball, 0.18, points, region).center_m == pytest.approx([1, 2, 0.2], abs=0.03)


def test_a_generous_radius_does_not_push_a_base_into_its_shadow():
    y, x = np.mgrid[-60:61, -60:61] / 100
    base = np.hypot(x, y) <= 0.1
    points = np.dstack([x, y, 0.4 * base])
    points[~base & (np.hypot(x, y - 0.15) < 0.2)] = np.nan
    ball = centre_base(find_ball(points, base, flat_m=0.1), 0.25, points, base)
    assert ball.center_m == pytest.approx([0, 0, 0.2], abs=0.02)


def test_size_and_place_tell_the_agent_from_a_larger_look_alike():
    robot, crate = Ball(np.zeros(3), 0.16, 0.43), Ball(np.ones(3), 0.23, 0.38)
    assert choose_agent([crate, robot], like=Ball(np.ones(3), 0.17, 0.42), near=None) is robot
    assert choose_agent([crate, robot], like=crate, near=np.array([0.1, 0])) is robot
    assert choose_agent([], like=robot, near=None) is None


@pytest.mark.parametrize("top_m", [0.12, 0.4])
def test_a_low_camera_does_not_draw_a_base_towards_itself(top_m):
    camera, center = Mount((0, -4, 2.5), (0, 0, 0), 50).camera(320, 240), np.array([0.3, 0.2])
    rays, offset = camera.rays.astype(float), camera.position[:2] - center
    floor, top = ((z - camera.position[2]) / rays[..., 2] for z in (0, top_m))
    a, b = (rays[..., :2] ** 2).sum(-1), rays[..., :2] @ offset
    root = np.sqrt(np.maximum(b**2 - a * (offset @ offset - 0.175**2), 0))
    enters, leaves = np.maximum((-b - root) / a, top), np.minimum((-b + root) / a, floor)
    region = enters < leaves
    depth = np.where(region, enters, floor) + np.random.default_rng(0).normal(0, 0.03, a.shape)
    points = camera.back_project(depth)
    ball = centre_base(find_ball(points, region, flat_m=0.1), 0.176, points, region)
    assert ball.center_m[:2] == pytest.approx(center, abs=0.015)
