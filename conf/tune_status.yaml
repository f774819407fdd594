defaults:
  - tune_status_schema
  - _self_
