defaults:
  - tune_tell_schema
  - _self_
