# @package _global_
seeds: 1
curve_episodes: 2
episodes: 10
learner:
  resolution: 64
  frames: 1200
  updates: 400
