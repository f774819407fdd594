defaults:
  - tune_new_schema
  - robot: pa10
  - tool: spoon
  - _self_
