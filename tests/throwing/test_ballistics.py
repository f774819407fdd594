import mujoco
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from adapt.throwing.ballistics import fly, launch_speed


def test_closed_form_flight_agrees_with_mujoco():
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><option integrator="RK4" timestep="0.0005"/><worldbody>'
        '<body><freejoint/><geom size="0.02"/></body></worldbody></mujoco>'
    )
    data = mujoco.MjData(model)
    start, velocity = np.array([-0.5, 0.1, 1.3]), np.array([3.5, 0.2, 2.0])
    data.qpos[:3], data.qvel[:3] = start, velocity
    mujoco.mj_step(model, data, 1400)
    assert fly(start, velocity, data.qpos[2]) == pytest.approx(data.qpos[:3], abs=1e-9)


@pytest.mark.parametrize("drag", [0.001, 0.03, 0.3, 1.0])
def test_flight_with_drag_agrees_with_an_adaptive_solver(drag):
    rng = np.random.default_rng(0)
    for _ in range(5):
        start, velocity = rng.uniform(1, 1.5, 3), rng.uniform([1, -1, -1], [6, 1, 4])

        def rates(_, s):
            return [*s[3:], *(np.array([0, 0, -9.81]) - drag * np.linalg.norm(s[3:]) * s[3:])]

        solved = solve_ivp(
            rates,
            (0, 9),
            [*start, *velocity],
            events=lambda _, s: s[2] - 0.2,
            rtol=1e-10,
            atol=1e-12,
        )
        assert fly(start, velocity, 0.2, drag) == pytest.approx(solved.y_events[0][0, :3], abs=5e-5)


@pytest.mark.parametrize("drag", [0, 0.03])
def test_a_height_that_the_ball_never_comes_down_through_is_a_miss(drag):
    start = np.tile([0.0, 1.0], (3, 1))
    landings = fly(
        start, np.array([[2, 2.0], [2, -3.0], [2, 2.0]]), np.array([1.3, 1.1, 1.1]), drag
    )
    assert np.isnan(landings[:2]).all()
    assert landings[2, 0] > 2 * 2 / 9.81  # past the apex


def test_the_launch_speed_hits_its_target():
    rng = np.random.default_rng(1)
    start, direction = rng.uniform(1, 1.2, (20, 2)), rng.uniform(0.3, 1, (20, 2))
    target = rng.uniform([2, 0], [4, 0.8], (20, 2))
    velocity = direction * launch_speed(start, direction, target)[:, None]
    assert fly(start, velocity, target[:, 1]) == pytest.approx(target)
