defaults:
  - rsr_calibrate_schema
  - task: navigation
  - robot: ros
  - _self_
