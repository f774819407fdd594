defaults:
  - measure_schema
  - _self_
