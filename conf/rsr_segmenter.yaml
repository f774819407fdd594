defaults:
  - rsr_segmenter_schema
  - _self_
