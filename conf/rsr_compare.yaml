defaults:
  - rsr_compare_schema
  - task: navigation
  - _self_
  - experiment: default
  - optional compare: ${experiment} # what an experiment adds for this command alone
