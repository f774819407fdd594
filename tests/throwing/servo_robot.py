"""A simulated robot that shares no code with simadapt. It plays throw.csv on a model's actuators.

Its controller runs at 1 kHz, a few milliseconds late, with gravity compensated and the commanded
speeds fed forward. Its gripper frees the ball late, and not always equally late.
"""

import csv
import json
from pathlib import Path

import mujoco
import numpy as np
from scipy.integrate import solve_ivp


def read_throw(folder):
    """The columns of throw.csv by name, and the facts of throw.json."""
    with Path(folder, "throw.csv").open() as file:
        header, *rows = csv.reader(file)
    facts = json.loads(Path(folder, "throw.json").read_text())
    return dict(zip(header, np.array(rows, float).T, strict=True)), facts


class ServoRobot:
    def __init__(
        self,
        model,
        site,
        offset,
        *,
        delay=0.068,
        jitter=0.0064,
        drag=0.02,
        late=0.004,
        stiffness=1.0,
        feeds_forward=True,
        seed=0,
    ):
        self.model = model = mujoco.MjModel.from_xml_path(str(model))
        model.opt.timestep = 0.001
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        model.actuator_gainprm[:, 0] *= stiffness
        model.actuator_biasprm[:, 1] *= stiffness
        model.actuator_ctrllimited[:] = False  # the speed that is fed forward goes in with it
        self.site, self.offset, self.feeds_forward = site, np.array(offset), feeds_forward
        self.delay, self.jitter, self.drag, self.late = delay, jitter, drag, late
        self.rng = np.random.default_rng(seed)

    def play(self, columns):
        """Run the rows. Keeps the times `t`, the joints `q`, and the held ball's `states`."""
        model, data, still = self.model, mujoco.MjData(self.model), mujoco.MjData(self.model)
        self.joints = [name.removesuffix("_pos") for name in columns if name.endswith("_pos")]
        ids = [model.joint(name).id for name in self.joints]
        servos = [model.actuator_trnid[:, 0].tolist().index(joint) for joint in ids]
        self.t = np.arange(0, columns["t"][-1] + 0.05, 0.001)
        q, qd = (
            np.transpose(
                [
                    np.interp(self.t - self.late, columns["t"], columns[f"{name}_{kind}"])
                    for name in self.joints
                ]
            )
            for kind in ("pos", "vel")
        )
        lead = model.actuator_biasprm[servos, 2] / model.actuator_biasprm[servos, 1]
        is_site = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_SITE, self.site) >= 0
        frame = data.site(self.site) if is_site else data.body(self.site)
        body = model.site_bodyid[frame.id] if is_site else frame.id
        data.qpos[ids], jacobian = q[0], np.zeros((3, model.nv))
        self.q, self.states = np.empty_like(q), np.empty((len(q), 6))
        for row, control in enumerate(q + self.feeds_forward * lead * qd):
            still.qpos = data.qpos
            mujoco.mj_kinematics(model, still)
            mujoco.mj_comPos(model, still)
            mujoco.mj_rne(model, still, 0, data.qfrc_applied)
            data.ctrl[servos] = control
            mujoco.mj_step1(model, data)
            ball = frame.xpos + frame.xmat.reshape(3, 3) @ self.offset
            mujoco.mj_jac(model, data, jacobian, None, ball, body)
            self.q[row], self.states[row] = data.qpos[ids], [*ball, *jacobian @ data.qvel]
            mujoco.mj_step2(model, data)

    def flight(self, opens, height, late=None):
        """The path (N, 3) of the ball of the last `play`, down to its landing at `height`."""
        freed = opens + self.delay + (self.rng.normal(0, self.jitter) if late is None else late)
        start = [np.interp(freed, self.t, column) for column in self.states.T]

        def rates(_, state):
            v = state[3:]
            return [*v, *([0, 0, -9.81] - self.drag * np.linalg.norm(v) * v)]

        def down(_, state):
            return state[2] - height

        down.terminal, down.direction = True, -1
        flown = solve_ivp(rates, (0, 5), start, events=down, rtol=1e-8, dense_output=True)
        return flown.sol(np.linspace(0, flown.t[-1], 200))[:3].T

    def throw(self, folder, count=1):
        """The true landings (count, 3) of the throw in `folder`, made `count` times."""
        columns, facts = read_throw(folder)
        self.play(columns)
        opens, height = facts["release_time_s"], facts["z"]
        return np.array([self.flight(opens, height)[-1] for _ in range(count)])

    def taped(self, landing, noise=0.007):
        return landing + self.rng.normal(0, noise, 3) * [1, 1, 0]

    def write_log(self, path, clock=0.0, every=2, noise=2e-5):
        """The encoders' readings in the last `play`."""
        rows = np.column_stack([self.t + clock, self.q + self.rng.normal(0, noise, self.q.shape)])
        header = ",".join(["t", *(f"{name}_pos" for name in self.joints)])
        np.savetxt(path, rows[::every], "%.6f", ",", header=header, comments="")


def largest_shares(columns, speed, acceleration, jerk):
    """The largest share of each limit that the rows use, by their differences from rest to rest."""
    q = np.transpose([values for name, values in columns.items() if name.endswith("_pos")])
    q, step = np.pad(q, ((3, 3), (0, 0)), mode="edge"), columns["t"][1] - columns["t"][0]
    return [
        float((np.abs(np.diff(q, order, axis=0)) / step**order / limit).max())
        for order, limit in enumerate((speed, acceleration, jerk), 1)
    ]
