import numpy as np
import pytest
from scipy.integrate import solve_ivp


@pytest.fixture(params=range(4))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def wave(rng):
    """A random smooth 3-D function of time, or its derivative of any order."""
    sizes, rates, phases = rng.normal(size=(3, 3)), *rng.uniform(1, 6, (2, 3, 3))

    def evaluate(t, order=0):
        angles = np.asarray(t)[..., None, None] * rates + phases + order * np.pi / 2
        return (sizes * rates**order * np.sin(angles)).sum(-1)

    return evaluate


@pytest.fixture
def t(rng):
    """Uneven times from 0 to 1.5 s."""
    steps = np.concatenate([[0], rng.uniform(0.2, 1, 150)]).cumsum()
    return steps / steps[-1] * 1.5


@pytest.fixture(scope="session")
def integrate():
    """Solve y'' = acceleration(t, y, y') numerically; gives y and y'."""

    def solve(acceleration, y0, yd0, times):
        def rates(t, state):
            y, yd = np.split(state, 2)
            return np.concatenate([yd, acceleration(t, y, yd)])

        span, first = (times[0], times[-1]), np.concatenate([y0, yd0])
        solution = solve_ivp(rates, span, first, "DOP853", times, rtol=1e-10, atol=1e-11)
        return np.split(solution.y.T, 2, axis=1)

    return solve
