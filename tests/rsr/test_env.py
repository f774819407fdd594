import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import PPO

from adapt.errors import SimadaptError
from adapt.rsr.learning.ppo import ActorCritic
from adapt.rsr.learning.vec_env import BatchedEnv
from adapt.rsr.planning import FreeSpace
from adapt.rsr.scene import Grid, Scene
from adapt.rsr.simulation import Problems, Simulation, SimulationConfig, Situation
from adapt.rsr.simulation.observation import ImageView, PolarView, ViewConfig, moves
from adapt.rsr.task import Navigation


def one_problem(start, goal, copies=1, horizon=200, **settings):
    """A 4 m room with a block from x = 2 to 2.5, y = 1 to 2, and a ball of radius 0.2."""
    grid = Grid.covering((0, 4), (0, 4), 0.05)
    heights = np.zeros(grid.shape)
    heights[20:40, 40:50] = 0.5
    space = FreeSpace(Navigation(horizon=horizon), grid, heights, 0.2)
    pool = Problems(space, np.zeros(1, int), np.array([start]), np.array([goal]), np.zeros(1, bool))
    config = SimulationConfig(**{"slip": 0} | settings)
    return Simulation(pool, config, copies, np.random.default_rng(0))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("view", ["polar", "image"])
def test_the_registered_environment_passes_check_env(task, view):
    config = SimulationConfig(ViewConfig(view, 32), layouts=8)
    name = f"adapt.rsr.env:simadapt/{task.name.title()}-v0"
    env = gymnasium.make(name, config=config, render_mode="rgb_array")
    check_env(env.unwrapped)
    assert env.action_space.shape == (task.dims,)


def test_equation_6_and_a_collision_only_blocks():
    forward = np.array([[1.0, 0.0]])
    simulation = one_problem((1.65, 1.5), (3.0, 1.5), reward="paper")
    assert simulation.step(forward)[0] == pytest.approx([-1.25])
    reward, arrived, cut = simulation.step(forward)
    assert (reward[0], arrived[0], cut[0]) == (-10, False, False)
    assert simulation.situation.positions[0] == pytest.approx([1.75, 1.5])

    reward, arrived, _ = one_problem((1.0, 1.0), (1.0, 1.07), reward="paper").step(forward)
    assert (reward[0], arrived[0]) == (0, True)


def test_an_episode_cut_by_its_horizon_is_bootstrapped_and_nothing_leaks():
    torch.manual_seed(0)
    settings = {"horizon": 3, "view": ViewConfig("image", 32), "reward": "paper"}
    problem = ((1.0, 3.0), (3.0, 3.0))
    env = BatchedEnv(one_problem(*problem, **settings))
    ppo = PPO(ActorCritic, env, 0.0, 6, 6, 1, gamma=0.9, policy_kwargs={"rates": [0, 0]}, seed=0)
    ppo.learn(6)
    buffer = ppo.rollout_buffer
    observations, actions = buffer.observations.reshape(6, 9, 32, 32), buffer.actions.reshape(6, 2)

    twin = one_problem(*problem, **settings)
    rewards = [twin.step(action[None])[0][0] for action in actions[:3]]
    value = ppo.policy.predict_values(torch.from_numpy(twin.observe())).item()
    assert abs(value) > 1e-3
    assert buffer.rewards[:3, 0] == pytest.approx([*rewards[:2], rewards[2] + 0.9 * value])
    assert buffer.returns.ravel()[2] == pytest.approx(buffer.rewards[2, 0])
    assert (observations[2] != observations[0]).any()
    np.testing.assert_array_equal(observations[3], observations[0])


def test_the_image_shows_agent_target_and_obstacle_where_they_are():
    simulation = one_problem((1.0, 3.0), (3.0, 0.5))
    simulation.step(np.array([[1.0, 0.0]]))
    image = ImageView(160).observe(simulation.situation)[0]

    def center(channel):
        row, column = np.argwhere(image[channel]).mean(axis=0) + 0.5
        return np.array([column, 160 - row]) / 40

    newest = simulation.situation.positions[0]
    for channel, place in enumerate([newest, (3, 0.5), (2.25, 1.5), (1, 3)]):
        assert center(channel) == pytest.approx(place, abs=0.015)


def test_the_polar_view_is_the_same_in_a_turned_room():
    rng, view = np.random.default_rng(0), PolarView()
    situation = one_problem((1.2, 1.3), (3.1, 2.2)).situation
    situation.trails[:, 1] += (0.05, 0.02)

    def turn(points):  # by a quarter, about the middle of the room
        return np.stack([4 - points[..., 1], points[..., 0]], axis=-1)

    space = situation.space
    turned_space = FreeSpace(space.task, space.grid, np.rot90(space.heights[0], -1), 0.2)
    turned = Situation(
        turned_space, situation.layouts, turn(situation.trails), turn(situation.goals)
    )
    np.testing.assert_allclose(view.observe(turned), view.observe(situation), atol=1e-3)
    action = rng.uniform(-1, 1, (1, 2))
    ends = [s.positions + moves(view, s, action) for s in (situation, turned)]
    np.testing.assert_allclose(turn(ends[0]), ends[1])


def test_problems_keep_the_scene_vary_it_and_start_free(task):
    heights = np.zeros(task.grid.shape, np.float32)
    heights[30:40, 20:30] = 0.15
    pool = Problems.around(Scene(task.grid, heights), task, 32, np.random.default_rng(0))
    np.testing.assert_array_equal(pool.space.heights[0], heights)
    assert len({layout.tobytes() for layout in pool.space.heights}) > 27
    assert pool.space.clearance(np.stack([pool.starts, pool.goals]), pool.layouts).min() >= 0
    drawn = pool.draw(np.arange(1000) < 500, np.random.default_rng(0))
    assert pool.blocked[drawn[:500]].all()
    assert not pool.blocked[drawn[500:]].all()


@pytest.mark.parametrize("delay", [0, 3])
def test_slip_stays_unknown_to_the_policy_while_its_moves_are_in_flight(delay):
    simulation = one_problem((0.5, 3.0), (3.5, 3.0), copies=200, slip=0.2, delay_steps=delay)
    simulation.step(np.tile([1.0, 0.0], (200, 1)))
    assert simulation.situation.positions.std(axis=0) == pytest.approx([0.02, 0.02], rel=0.2)
    for step in range(4):
        truth = simulation.view.observe(simulation.situation)
        misled = (simulation.observe() != truth).any(axis=1).mean()
        assert misled == pytest.approx(max(0, delay - step) / 4, abs=0.1)
        simulation.step(np.zeros((200, 2)))


def test_obstacles_come_and_go_but_never_onto_the_agent_or_its_goal(task):
    rng = np.random.default_rng(0)
    pool = Problems.around(Scene.empty(task.grid), task, 16, rng)
    simulation = Simulation(pool, SimulationConfig(changes=1), 300, rng)
    before = pool.space.heights[simulation.situation.layouts]
    simulation.step(np.zeros((300, task.dims)))
    now = simulation.situation
    change = pool.space.heights[now.layouts] - before
    grown, shrunk = (change > 0).any(axis=(1, 2)), (change < 0).any(axis=(1, 2))
    assert min(grown.mean(), shrunk.mean()) > 0.15
    assert not (grown & shrunk).any()
    assert pool.space.clearance(np.stack([now.positions, now.goals]), now.layouts).min() >= 0


def test_a_scene_too_small_for_the_agent_is_refused():
    grid = Grid.covering((0, 0.4), (0, 0.3), 0.005)
    with pytest.raises(SimadaptError, match="no room to move"):
        Problems.around(
            Scene(grid, np.zeros(grid.shape)), Navigation(), 4, np.random.default_rng(0)
        )
