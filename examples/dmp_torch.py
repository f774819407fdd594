"""Gradient descent through a rollout: the gentlest reach that clears a wall."""

import matplotlib.pyplot as plt
import torch

import dmp

weights = torch.zeros(2, 10, requires_grad=True)
optimizer = torch.optim.LBFGS([weights], max_iter=60, line_search_fn="strong_wolfe")


def rollout() -> dmp.Motion:
    return dmp.Primitive(weights, start=[0, 0], goal=[1, 0], duration=1.0).rollout()


def loss() -> torch.Tensor:
    weights.grad = None
    motion = rollout()
    too_low = torch.relu(0.3 - motion.y[40:61, 1]).square().mean()
    arrival = (motion.y[-1] - torch.tensor([1, 0])).square().sum() + motion.yd[-1].square().sum()
    total = 1e-5 * motion.ydd.square().mean() + too_low + 0.1 * arrival
    total.backward()
    return total.detach()


optimizer.step(loss)
path = rollout().y.detach()

_, axes = plt.subplots(subplot_kw={"aspect": "equal", "xlabel": "x (m)", "ylabel": "z (m)"})
axes.bar(0.5, 0.25, width=0.2, color="0.8")
axes.plot(*path.T)
plt.show()
