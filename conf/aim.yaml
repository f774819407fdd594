defaults:
  - aim_schema
  - _self_
