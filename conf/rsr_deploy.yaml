defaults:
  - rsr_deploy_schema
  - robot: ros
  - _self_
