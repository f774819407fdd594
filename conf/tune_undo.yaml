defaults:
  - tune_undo_schema
  - _self_
