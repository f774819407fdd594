import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import dmp


def tensors(*shapes):
    rng = np.random.default_rng(0)
    return [torch.tensor(rng.uniform(0.5, 1.5, shape), requires_grad=True) for shape in shapes]


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-9), (torch.float32, 1e-4)])
def test_one_tensor_makes_the_same_rollout_in_its_precision(t, wave, dtype, tolerance):
    primitive, goals = dmp.fit(t, wave(t)), np.eye(3)
    expected = primitive.rollout(goal=goals, duration=2.0)
    motion = primitive.rollout(goal=torch.tensor(goals, dtype=dtype), duration=2.0)
    for name, array in vars(expected).items():
        assert getattr(motion, name).dtype == dtype
        assert_allclose(getattr(motion, name), array, atol=tolerance * np.abs(array).max())


@pytest.mark.parametrize("duration_shape", [(), (2,)])
def test_gradients_of_every_field_and_of_time_match_finite_differences(duration_shape):
    def rollout(t, *fields):
        motion = dmp.Primitive(*fields).rollout(t * torch.tensor([0.1, 0.3, 2.0]))
        return motion.y, motion.yd, motion.ydd

    inputs = tensors((3,), (2, 1, 4), (1,), (2, 1), duration_shape, (2, 1), (1,))
    assert torch.autograd.gradcheck(rollout, inputs, atol=1e-4)


def test_gradients_through_retargeting_a_numpy_primitive():
    t = np.linspace(0, 1, 6)
    primitive = dmp.fit(t, np.sin(3 * t)[:, None], 5)
    assert torch.autograd.gradcheck(
        lambda goal, duration: primitive.rollout(goal=goal, duration=duration).yd, tensors((1,), ())
    )


def test_gradients_of_a_rollout_longer_than_one_block():
    def rollout(weights, duration):
        return dmp.Primitive(weights, [0], [1], duration).rollout(np.linspace(0, 2, 2500)).y[::499]

    assert torch.autograd.gradcheck(rollout, tensors((1, 3), ()))


def test_rhythmic_gradients():
    def rollout(amplitude, *fields):
        return dmp.Rhythmic(*fields).rollout([0.1, 0.7, 2.9], amplitude=amplitude).yd

    assert torch.autograd.gradcheck(rollout, tensors((), (1, 4), (1,), (), (1,), (1,)), atol=1e-4)


def test_a_diverged_tensor_is_refused():
    with pytest.raises(dmp.DMPError, match=r"weights\[0, 0\] is nan"):
        dmp.Primitive(torch.full((1, 5), torch.nan, requires_grad=True), [0], [1], 1.0)
