defaults:
  - dmp_play_schema
  - _self_
