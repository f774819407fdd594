defaults:
  - calibrate_schema
  - _self_
