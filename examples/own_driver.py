"""A driver of your own for `tune run`. This one drives a simulated arm, and has a tracker.

    simadapt tune new dir=my_robot budget=10
    PYTHONPATH=examples simadapt tune run dir=my_robot confirm=never \
        driver=own driver._target_=own_driver.MyDriver +driver.folder=my_robot
"""

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from simulated_arm import SimulatedArm

from adapt.throwing.driving import JointLog, Record


class MyDriver:
    def __init__(self, folder: str, domain=None, noise_m: float = 0.0005) -> None:
        self.world, self.noise_m = SimulatedArm(folder, domain), noise_m

    def positions(self) -> dict[str, float]:
        return dict(zip(self.world.joints, self.world.q.tolist(), strict=True))

    def move(self, trajectory) -> JointLog:
        return self.play(trajectory, 0.2).joints

    def load(self, by_hand) -> None:
        self.world.load()  # with no feeder, call by_hand() and then close the gripper

    def throw(self, throw) -> Record:
        return self.play(throw, 1.0, throw.release_time_s)

    def stop(self) -> None:
        """A real arm must be told to stop here. This one moves only within `play`."""

    def play(self, plan, after_s: float, release_s: float = np.inf) -> Record:
        world, rows = self.world, []
        columns = [world.joints.index(name) for name in plan.joints]
        t = np.arange(-0.2, plan.t[-1] + after_s, world.step_s)
        played = (t + world.step_s / 2 - world.domain.command_delay_s).clip(0, plan.t[-1])
        q, qd = np.tile(world.q, (len(t), 1)), np.zeros((len(t), len(world.q)))
        spline = CubicHermiteSpline(plan.t, plan.q, plan.qd)
        q[:, columns], qd[:, columns] = spline(played), spline(played, 1)
        for step, time_s in enumerate(t):
            if abs(time_s - release_s) < world.step_s / 2:
                world.open()
            if step % 4 == 0:
                rows.append([time_s, *world.ball, *world.q[columns], world.has_ball])
            world.step(q[step], qd[step])
        rows = np.array(rows)
        track = rows[rows[:, -1] == 1, :4]
        track[:, 1:] += world.rng.normal(0, self.noise_m, (len(track), 3))
        return Record(joints=JointLog(rows[:, 0], rows[:, 4:-1]), track=track)
