import numpy as np
import pytest
import torch
from torch import nn

from adapt.errors import SimadaptError
from adapt.rsr.evaluation.in_simulation import evaluate_in_simulation
from adapt.rsr.evaluation.scores import Outcome, success_rate, with_interval
from adapt.rsr.learning.networks import Actor
from adapt.rsr.learning.policy import Policy
from adapt.rsr.learning.training import PpoConfig, train_policy
from adapt.rsr.scene import Scene
from adapt.rsr.simulation import SimulationConfig
from adapt.rsr.task import Manipulation

TASK = Manipulation()
EMPTY = Scene(TASK.grid, np.zeros(TASK.grid.shape, np.float32))
SIMULATION = SimulationConfig(layouts=64)


def brief(seed=0, **settings):
    return train_policy(
        EMPTY, TASK, SimulationConfig(layouts=2), PpoConfig(1, 8, 8, 1, 32, **settings), seed
    )


def weights(policy):
    return nn.utils.parameters_to_vector(policy.actor.parameters())


def test_ppo_learns_to_go_round_obstacles():
    policy = train_policy(EMPTY, TASK, SIMULATION, PpoConfig(250_000, 128, 16), 0)
    outcomes = evaluate_in_simulation(policy, SIMULATION, 200, seed=0)
    blocked = [outcome for outcome in outcomes if outcome.blocked]
    assert len(blocked) > 100
    assert success_rate(blocked) > 0.7  # heading straight for the goal scores 0


def test_the_seed_fixes_the_policy_and_each_network_has_its_own_rate():
    assert torch.equal(weights(brief()), weights(brief()))
    assert not torch.equal(weights(brief()), weights(brief(seed=1)))
    untrained = weights(brief(policy_learning_rate=0, value_learning_rate=0))
    assert torch.equal(weights(brief(policy_learning_rate=0)), untrained)
    assert not torch.equal(weights(brief(value_learning_rate=0)), untrained)


def test_a_policy_is_stored_without_pickles_and_can_be_moved(tmp_path):
    policy = brief()
    policy.save(tmp_path / "a")
    loaded = Policy.load((tmp_path / "a").rename(tmp_path / "b"))
    assert torch.equal(weights(loaded), weights(policy))
    assert loaded.digest() == policy.digest() != brief(seed=1).digest()
    assert {file.suffix for file in (tmp_path / "b").iterdir()} == {".json", ".npz"}
    stored = tmp_path / "b" / "rsr_policy.json"
    stored.write_text(stored.read_text().replace('"polar"', '"image"'))
    with pytest.raises(SimadaptError, match="damaged"):
        Policy.load(tmp_path / "b")


def test_the_image_network_is_the_papers_figure_3():
    actor = Actor((9, 48, 48), 3)
    convolutions = [layer for layer in actor.modules() if isinstance(layer, nn.Conv2d)]
    assert [(c.kernel_size, c.stride) for c in convolutions] == [((3, 3), (2, 2))] * 3
    assert sum(isinstance(layer, nn.Linear) for layer in actor.modules()) == 2
    gaussian = actor(torch.arange(2 * 9 * 48 * 48).reshape(2, 9, 48, 48).remainder(251).byte())
    assert gaussian.mean.shape == (2, 3)
    assert not torch.equal(*gaussian.stddev)


def test_the_interval_is_wilsons():
    outcomes = [Outcome(n, False, False, 0, 1, failure="late" * (n >= 196)) for n in range(200)]
    p, n, z = 0.98, 200, 1.959964
    half = z * np.sqrt(p * (1 - p) / n + z**2 / (4 * n**2))
    low, high = 100 * (p + z**2 / (2 * n) + np.array([-half, half])) / (1 + z**2 / n)
    assert with_interval(outcomes) == f"98.0 ({low:.1f}-{high:.1f})"
