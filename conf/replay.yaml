defaults:
  - replay_schema
  - domain: null
  - _self_
