"""One demonstration, played to a batch of new goals and through a via point."""

import matplotlib.pyplot as plt
import numpy as np

import dmp

t = np.linspace(0, 2, 200)
s = 3 * (t / 2) ** 2 - 2 * (t / 2) ** 3
y = np.column_stack([s + 0.25 * np.sin(2 * np.pi * s), 0.5 * np.sin(np.pi * s)])
primitive = dmp.fit(t, y)

goals = np.array([[1.3, 0.3], [1.2, -0.2], [0.7, -0.3]])
motions = primitive.rollout(goal=goals)
detour = primitive.via(1.0, [0.5, 0.8]).rollout()

_, axes = plt.subplots(subplot_kw={"aspect": "equal", "xlabel": "x (m)", "ylabel": "y (m)"})
axes.plot(*y.T, color="0.7", linewidth=4, label="demonstration")
axes.plot(*motions.y.T, color="C0", label=["new goals", "_", "_"])
axes.plot(*detour.y.T, color="C1", label="via point")
axes.plot([*goals[:, 0], 0.5], [*goals[:, 1], 0.8], "k+")
axes.legend()
plt.show()
