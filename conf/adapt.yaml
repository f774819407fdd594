defaults:
  - adapt_schema
  - skill: slide
  - _self_
