"""Pouring, demonstrated as poses, then played into another cup with a deeper tilt."""

import matplotlib.pyplot as plt
import numpy as np
from scipy.spatial.transform import Rotation

import dmp

t = np.linspace(0, 3, 300)
s = (1 - np.cos(np.pi * t / 3)) / 2
positions = np.column_stack([0.4 * s, 0 * s, 0.1 * s + 0.15 * np.sin(np.pi * s)])
rotations = Rotation.from_euler("yz", np.column_stack([1.5 * s**4, 0.5 * s]))
pose = dmp.fit_pose(t, positions, rotations)

tilt = Rotation.from_euler("yz", [2.1, 0.0])
poured = pose.rollout(goal=[0.6, 0.0, 0.2], goal_rotation=tilt)

_, axes = plt.subplots(subplot_kw={"aspect": "equal", "xlabel": "x (m)", "ylabel": "z (m)"})
for motion, color, label in ((pose.rollout(), "0.6", "demonstration"), (poured, "C0", "new goal")):
    points, up = motion.y[:, ::2], motion.rotation.apply([0, 0, 1])[:, ::2]
    axes.plot(*points.T, color=color, label=label)
    axes.quiver(*points[::23].T, *up[::23].T, color=color, width=0.004)
axes.margins(0.2)
axes.legend(loc="lower right")
plt.show()
