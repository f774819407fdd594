defaults:
  - database_schema
  - robot: pa10
  - tool: spoon
  - _self_
