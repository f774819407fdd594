"""A robot that shares no code with the project: it reads the exported files, and throws badly."""

import csv
import json

import numpy as np
from scipy.integrate import solve_ivp


def throw(folder, name="throw", height=None, late_s=0.012, slow=0.96, drag=0.02, skew=0.0):
    """Where the ball comes down through the target's height; also the target."""
    facts = json.loads((folder / f"{name}.json").read_text())
    with (folder / f"{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    t = [float(row["t"]) for row in rows]
    x, y, z, vx, vy, vz = (
        np.interp(facts["release_time_s"] + late_s, t, [float(row[f"tool_{key}"]) for row in rows])
        for key in ("x", "y", "z", "vx", "vy", "vz")
    )
    height = facts["z"] if height is None else height

    def rates(_, state):
        velocity = state[3:]
        return [*velocity, *(np.array([0, 0, -9.81]) - drag * np.linalg.norm(velocity) * velocity)]

    start = [x, y, z, slow * (vx - skew * vy), slow * (vy + skew * vx), slow * vz]
    flight = solve_ivp(rates, (0, 3), start, events=lambda _, state: state[2] - height, rtol=1e-9)
    return np.array([*flight.y_events[0][-1, :2], height]), np.array([facts[key] for key in "xyz"])
