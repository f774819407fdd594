"""Robot arms, whatever they are used for: model files, limits and clearance.

Others may use:

- `limits`: `Limits`, and `first_violation`, the one check before any motion is exported.

Importing this package loads nothing, and `limits` needs NumPy alone.
"""
