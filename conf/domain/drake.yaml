# The physics of `realistic`, in Drake: pip install 'simadapt[drake]'
defaults:
  - realistic
  - _self_

engine: drake
timestep_s: 0.002
