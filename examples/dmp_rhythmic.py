"""A noisy wiping motion of unknown period, played wider and from rest somewhere else."""

import matplotlib.pyplot as plt
import numpy as np

import dmp

t = np.linspace(0, 4, 800)
angle = 2 * np.pi * t / 1.3
y = np.column_stack([0.2 * np.sin(angle), 0.08 * np.sin(2 * angle)])
y += np.random.default_rng(0).normal(0, 0.004, y.shape)
cycle = dmp.fit_rhythmic(t, y)

wider = cycle.rollout(cycles=3, amplitude=1.5, start=[-0.3, 0.25], start_velocity=0.0)

_, axes = plt.subplots(subplot_kw={"aspect": "equal", "xlabel": "x (m)", "ylabel": "y (m)"})
axes.plot(*y.T, ".", color="0.7", markersize=3, label=f"recording: period {cycle.period:.3f} s")
axes.plot(*wider.y.T, label="1.5 times as wide")
axes.legend()
plt.show()
