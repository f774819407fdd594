import mujoco
import numpy as np
import pytest

from adapt.rsr.controller.pilots import PlannerPilot, PolicyPilot, guard, straight
from adapt.rsr.planning import FreeSpace, Planner
from adapt.rsr.scene import Ball, Grid, Scene, scene_to_mjcf
from adapt.rsr.simulation.layouts import random_layouts
from adapt.rsr.task import Manipulation, Navigation


def test_collisions_agree_with_mujoco(task):
    rng, radius, grid = np.random.default_rng(0), task.agent_radius_m, task.grid
    layouts = random_layouts(Scene(grid, np.zeros(grid.shape)), task, 8, rng)[1:]
    # All layouts share one batched space, as in training.
    space = FreeSpace(task, grid, layouts, radius)
    inset = np.array([radius + grid.cell_m] * 2 + [0] * (task.dims - 2))
    ours, gaps = [], []
    for index, heights in enumerate(layouts):
        agent = Ball(np.array([0, 0, radius]), radius, 2 * radius)
        model = mujoco.MjModel.from_xml_string(scene_to_mjcf(Scene(grid, heights, agent=agent)))
        model.geom_margin[:] = grid.cell_m
        model.geom("support").conaffinity = model.geom("support").contype = 0
        data = mujoco.MjData(model)
        points = rng.uniform(space.low + inset, space.high - inset, (400, task.dims))
        ours += list(space.clearance(points, index) < 0)
        for point in points:
            data.qpos[: task.dims] = point
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            gaps.append(data.contact.dist.min(initial=np.inf))
    ours, gaps = np.array(ours), np.array(gaps)
    assert 0.05 < ours.mean() < 0.6
    assert np.mean(ours == (gaps < 0)) > 0.97
    assert np.abs(gaps[ours != (gaps < 0)]).max() < grid.cell_m


@pytest.fixture
def trap():
    """A cup that opens towards the start, between it and the goal."""
    grid = Grid.covering((0, 4), (0, 4), 0.05)
    heights = np.zeros(grid.shape)
    heights[20:60, 30:52] = 1
    heights[23:57, 30:49] = 0
    return FreeSpace(Navigation(), grid, heights, 0.2), np.array([0.8, 2.0]), np.array([3.4, 2.0])


def follow(pilot, space, start, goal):
    path = [start]
    for _ in range(150):
        path.append(path[-1] + guard(space, path[-1], pilot(space, path[-1], goal)))
    return np.array(path)


def test_the_planner_goes_round_a_trap_by_a_short_way(trap):
    space, start, goal = trap
    path = follow(PlannerPilot(), *trap)
    np.testing.assert_allclose(path[-1], goal, atol=1e-6)
    assert space.clearance(path).min() > 0.03
    corners = np.array([start, [1.5, 3.2], [2.6, 3.2], goal])
    length, taut = (np.linalg.norm(np.diff(p, axis=0), axis=1).sum() for p in (path, corners))
    assert taut < length < 1.15 * taut


def test_there_is_no_route_through_a_gap_narrower_than_the_ball(trap):
    space, start, goal = trap
    for cells, passable in ((7, False), (10, True)):
        heights = np.zeros(space.grid.shape)
        heights[cells:, 40] = 1
        walled = FreeSpace(space.task, space.grid, heights, 0.2)
        assert (Planner(walled, goal).route(start) is not None) == passable


def test_in_space_the_planner_goes_over_a_wall():
    task = Manipulation()
    heights = np.zeros(task.grid.shape)
    heights[38:42] = 0.2
    space, goal = FreeSpace(task, task.grid, heights, 0.05), np.array([0.5, 0.25, 0.15])
    path = follow(PlannerPilot(), space, goal * (1, -1, 1), goal)
    np.testing.assert_allclose(path[-1], goal, atol=1e-6)
    assert path[np.abs(path[:, 1]) < 0.02, 2].min() >= 0.25


@pytest.mark.parametrize(("waypoints", "arrives"), [("never", False), ("stalled", True)])
def test_waypoints_free_a_greedy_policy_and_the_guard_keeps_it_clear(trap, waypoints, arrives):
    space, _, goal = trap

    def greedy(situation):
        return straight(space, situation.positions[0], situation.goals[0])[None]

    pilot = PolicyPilot(greedy, waypoints)
    path = follow(pilot, *trap)
    assert (np.linalg.norm(path[-1] - goal) < 0.01) == pilot.guided == arrives
    assert space.clearance(path).min() >= 0
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() <= space.task.step_m + 1e-9


def test_clearance_is_the_same_to_the_bit_wherever_arrays_are_allocated():
    task, ballast, seen = Navigation(), [], set()
    heights = np.random.default_rng(0).random(task.grid.shape) > 0.999
    for count in range(32):
        ballast.append(np.empty(28_000 + 16 * count, np.uint8))
        seen.add(FreeSpace(task, task.grid, heights, 0.2).clearance(task.grid.centers()).tobytes())
    assert len(seen) == 1
