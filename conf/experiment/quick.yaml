# @package _global_
# Real-Sim-Real at a fraction of the training and the episodes, to try things out.
episodes: 20
fcn:
  steps: 400
simulation:
  layouts: 256
ppo:
  steps: 300000
world:
  training_images: 100
  validation_images: 10
