# @package _global_
learner:
  kind: ppo
  resolution: ${simulation.view.resolution}
  frames: ${ppo.steps}
