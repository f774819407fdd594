"""The paper's comparison: one network on colour, on depth and on the synthetic image.

Others use `comparison.compare` with `config.CompareConfig`; `config.RECIPES` defines the methods.
"""
