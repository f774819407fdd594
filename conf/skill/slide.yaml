# @package _global_
skill:
  _target_: adapt.sliding.skill.SLIDE
world:
  _target_: adapt.sliding.table.strike
noise: 0.003
