"""A TurtleBot 2 on two driven wheels and two casters."""

import mujoco
import numpy as np

from adapt.rsr.robots.base import advance

RADIUS_M, TRACK_M, WHEEL_RADIUS_M = 0.176, 0.23, 0.035
_LIMITS = np.array([0.7, np.pi])
_SLIP_CHANGES = 0.2  # in each control step
_TO_WHEELS = np.array([[1, -TRACK_M / 2], [1, TRACK_M / 2]]) / WHEEL_RADIUS_M


class TurtleBot:
    """Each wheel is up to 1% off its nominal size, so that odometry drifts.

    Args:
        slip: the mean share of its travel that each wheel loses, which its encoder still counts.
    """

    def __init__(self, rng: np.random.Generator, slip: float = 0.0) -> None:
        self.heading = rng.uniform(-np.pi, np.pi)
        self._wheel_radii = WHEEL_RADIUS_M * rng.uniform(0.99, 1.01, 2)
        self._wheel_angles, self._odometry = np.zeros(2), np.zeros(3)
        self._slip, self._grip, self._rng = slip, np.full(2, 1 - slip), rng.spawn(1)[0]

    def mjcf(self) -> tuple[str, str, str]:
        wheels = "".join(
            f"""<body name="robot/{side}" pos="0 {y} {radius}">
              <joint name="{side}" axis="0 1 0" armature="0.001"/>
              <geom type="sphere" size="{radius}" mass="0.1" group="3"/></body>"""
            for side, y, radius in zip(
                ("left", "right"), (TRACK_M / 2, -TRACK_M / 2), self._wheel_radii, strict=True
            )
        )
        casters = "".join(
            f'<geom type="sphere" size="0.015" pos="{x} 0 0.0155" mass="0" condim="1" '
            'priority="1" group="3"/>'
            for x in (0.14, -0.14)
        )
        dark, seen_only = 'rgba="0.13 0.13 0.14 1"', 'mass="0" contype="0"'
        poles = "".join(
            f'<geom type="box" size="0.006 0.006 0.16" pos="{x} {y} 0.25" {seen_only}/>'
            for x in (-0.1, 0.1)
            for y in (-0.1, 0.1)
        )
        body = f"""<body name="robot/base"><freejoint/><site name="agent" group="3"/>
          <inertial pos="0 0 0.08" mass="6.1" diaginertia="0.12 0.12 0.09"/>
          <geom type="cylinder" size="{RADIUS_M} 0.2" pos="0 0 0.22" group="3"/>
          <geom type="cylinder" size="{RADIUS_M} 0.04" pos="0 0 0.06" {dark} {seen_only}/>
          <geom type="cylinder" size="0.165 0.004" pos="0 0 0.22" {dark} {seen_only}/>
          <geom type="cylinder" size="0.165 0.004" pos="0 0 0.41" {dark} {seen_only}/>
          <geom type="box" size="0.07 0.1 0.003" pos="-0.02 0 0.417" rgba="0.7 0.7 0.72 1"
                {seen_only}/>
          {poles}{casters}{wheels}</body>"""
        motors = "".join(
            f'<velocity joint="{side}" kv="0.5" forcerange="-0.4 0.4"/>'
            for side in ("left", "right")
        )
        return body, motors, ""

    def place(self, data: mujoco.MjData, position: np.ndarray) -> None:
        half = self.heading / 2
        data.qpos[:7] = *position, 0, np.cos(half), 0, 0, np.sin(half)

    def actuate(self, data: mujoco.MjData, command: np.ndarray | None) -> None:
        data.ctrl[:] = 0 if command is None else _TO_WHEELS @ np.clip(command, -_LIMITS, _LIMITS)
        data.ctrl[:] *= self._grip

    def state(self, data: mujoco.MjData) -> np.ndarray:
        turned, self._wheel_angles = data.qpos[7:] - self._wheel_angles, data.qpos[7:].copy()
        arc = np.linalg.solve(_TO_WHEELS, turned / self._grip)
        drawn = 1 - self._slip * self._rng.uniform(0.5, 1.5, 2)
        self._grip = np.where(self._rng.random(2) < _SLIP_CHANGES, drawn, self._grip)
        self._odometry = np.append(*advance(self._odometry[:2], self._odometry[2], arc, 1))
        return self._odometry
