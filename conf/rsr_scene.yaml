defaults:
  - rsr_scene_schema
  - _self_
