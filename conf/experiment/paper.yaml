# @package _global_
# Real-Sim-Real with the paper's networks, reward and Table 1. It needs a GPU to converge.
fcn:
  network: vgg16
  use_depth: false
  batch_size: 32
  accelerator: auto
simulation:
  reward: paper
  view:
    kind: image
    resolution: 240
ppo:
  copies: 20
  rollout_steps: ${task.horizon}
  batch_size: 32
  policy_learning_rate: 3.0e-4
  value_learning_rate: 1.0e-3
  decay: false
  discount: 0.99
  gae_lambda: 1.0 # equation 9
  accelerator: auto
