defaults:
  - rsr_evaluate_schema
  - _self_
