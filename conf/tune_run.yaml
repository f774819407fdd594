defaults:
  - tune_run_schema
  - driver: ros2
  - _self_
