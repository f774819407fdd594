import mujoco
import numpy as np
import pytest
import torch

from adapt.cache import cache_folder
from adapt.learning.network import Network, levenberg_marquardt
from adapt.throwing.ballistics import fly
from adapt.throwing.database import DatabaseConfig
from adapt.throwing.database.encoding import decode, encode
from adapt.throwing.database.releases import plan_releases
from adapt.throwing.domains.kinematic import KinematicDomain
from adapt.throwing.policy.pretraining import pretrain
from adapt.throwing.safety import faults


def test_the_database_has_the_papers_shape_and_every_throw_hits(policy):
    database = DatabaseConfig().database()
    assert database.values.shape == (3247, 67)
    motions = decode(database.workspace.arm, database.values)
    landings = KinematicDomain().throw(motions, database.targets[:, 1]).points
    assert np.abs(landings[:, 0] - database.targets[:, 0]).max() < 1e-4
    assert not any(faults(motions[:100]))
    targets, region = policy.workspace.planar_targets, policy.workspace.region
    assert (targets.size >= [0.6, 0.5]).all()
    assert (region.low < targets.low).all() and (targets.high < region.high).all()


def test_releases_are_exact_continuous_and_slower_than_least_squares(policy, arm):
    targets = policy.workspace.region.grid(400, 1)[:, 0]
    planned = plan_releases(arm, targets)
    pose, rate = arm.chain.forward(planned.q, planned.qd)
    assert fly(pose[:, :2], rate[:, :2], targets[:, 1]) == pytest.approx(targets)
    assert np.degrees(np.abs(np.diff(planned.q, axis=0))).max() < 0.1

    data, jacobian = mujoco.MjData(arm.model), np.zeros((3, 7))
    data.qpos[arm.throwing] = planned.q[200]
    mujoco.mj_forward(arm.model, data)
    mujoco.mj_jacBody(arm.model, data, jacobian, None, arm.model.body("tool").id)
    scaled = jacobian[::2, arm.throwing] * arm.speed_limits
    shares = planned.qd[200] / arm.speed_limits
    assert scaled @ shares == pytest.approx(rate[200, :2], abs=1e-5)
    assert np.abs(shares).max() < np.abs(np.linalg.pinv(scaled) @ rate[200, :2]).max()


def test_speeds_are_the_derivative_of_positions_and_end_at_rest(policy, arm):
    motions = decode(arm, encode(arm, plan_releases(arm, policy.workspace.region.scattered(5))))
    t = np.tile(np.linspace(-0.05, 0.7, 700), (5, 1))
    ahead, behind = motions.sample(t + 1e-6)[0], motions.sample(t - 1e-6)[0]
    assert motions.sample(t)[1] == pytest.approx((ahead - behind) / 2e-6, abs=1e-4)
    step = motions.duration[:, None, None] / 110
    assert np.gradient(motions.q, axis=1) / step == pytest.approx(motions.qd, abs=0.03)
    assert np.abs(motions.qd[:, [0, -1]]).max() < 1e-12


def test_the_networks_have_the_papers_sizes_and_hit_held_out_targets(policy):
    assert policy.codec.encoder.sizes + policy.codec.decoder.sizes[1:] == (67, 15, 3, 15, 67)
    assert policy.mapper.sizes == (2, 3, 15, 5, 3)
    targets = policy.workspace.targets.at(np.random.default_rng(0).random((300, 3)))
    landings = KinematicDomain().throw(policy.motions(targets), targets[:, 2]).points
    errors = np.linalg.norm(landings - targets, axis=1)
    assert errors.mean() < 0.002 and errors.max() < 0.005

    codec, held_out = policy.codec, DatabaseConfig().database().values
    assert np.abs(codec.encode(held_out)).max() == pytest.approx(1)
    lost = codec.values.normalise(codec.decode(codec.encode(held_out))) - codec.values.normalise(
        held_out
    )
    assert lost.std() < 0.005


def test_one_seed_pretrains_one_policy(policy):
    again = pretrain(DatabaseConfig().database(), "autoencoder", 0)
    assert np.array_equal(again.mapper.parameters, policy.mapper.parameters)


def test_the_jacobian_matches_finite_differences_and_torch():
    rng = np.random.default_rng(0)
    network, x = Network.random((2, 3, 15, 5, 3), rng, 1.0), rng.normal(size=(4, 2))
    jacobian = network.jacobian(network.activations(x), np.tile(np.eye(3), (4, 1, 1)))
    nudged = [network.with_parameters(network.parameters + h)(x) for h in 1e-7 * np.eye(167)]
    assert jacobian == pytest.approx(np.stack(nudged - network(x), -1) / 1e-7, abs=1e-5)
    automatic = torch.autograd.functional.jacobian(
        lambda p: network.with_parameters(p)(torch.tensor(x)), torch.tensor(network.parameters)
    )
    assert jacobian == pytest.approx(automatic.numpy())


@pytest.mark.parametrize("samples", [2, 40])
def test_an_undamped_step_solves_a_linear_layer(samples):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(samples, 4)), rng.normal(size=(samples, 2))
    metric = np.tile(np.eye(2), (samples, 1, 1))
    fitted, _ = levenberg_marquardt(Network((4, 2), np.zeros(10)), x, y, metric, 1e-10)
    solution = np.linalg.lstsq(np.c_[x, np.ones(samples)], y)[0]
    assert fitted.layers[0] == pytest.approx(solution, abs=1e-6)


@pytest.mark.parametrize("damage", [b"", b"PK\x03\x04 not a zip"])
def test_a_damaged_cache_is_rebuilt(damage, tmp_path, monkeypatch):
    monkeypatch.setenv("SIMADAPT_CACHE", str(tmp_path))
    first = DatabaseConfig(size=200).database()
    (file,) = cache_folder("databases").rglob("*.npz")
    file.write_bytes(damage)
    assert np.array_equal(DatabaseConfig(size=200).database().values, first.values)
    assert file.stat().st_size > 100_000
