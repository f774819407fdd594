defaults:
  - throw_schema
  - robot: pa10
  - tool: spoon
  - domain: dynamic
  - _self_
