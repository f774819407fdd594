defaults:
  - rsr_run_schema
  - task: navigation
  - _self_
  - experiment: default
