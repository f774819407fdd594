defaults:
  - tune_ask_schema
  - _self_
