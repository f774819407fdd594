"""A control loop that follows a moving goal and keeps clear of two obstacles."""

import matplotlib.pyplot as plt
import numpy as np

import dmp

reach = dmp.Primitive(weights=np.zeros((2, 20)), start=[0, 0], goal=[1, 0], duration=2.0)
centers, radii = [[0.35, 0.0], [0.72, 0.22]], [0.1, 0.08]
obstacles = dmp.Obstacles(centers, radii)

stepper, path = dmp.Stepper(reach), []
while stepper.state.t < 3.0:
    goal = [1.0, 0.2 * min(stepper.state.t, 1.5)]  # As a camera would report it.
    path.append(stepper.step(0.002, goal=goal, coupling=obstacles).y)

_, axes = plt.subplots(subplot_kw={"aspect": "equal", "xlabel": "x (m)", "ylabel": "y (m)"})
for center, radius in zip(centers, radii, strict=True):
    axes.add_patch(plt.Circle(center, radius, color="0.8"))
axes.plot([1, 1], [0, 0.3], "k:", label="goal")
axes.plot(*np.transpose(path), label="motion")
axes.legend()
plt.show()
