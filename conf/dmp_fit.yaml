defaults:
  - dmp_fit_schema
  - _self_
