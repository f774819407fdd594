defaults:
  - study_schema
  - robot: pa10
  - tool: spoon
  - domain: dynamic
  - _self_
