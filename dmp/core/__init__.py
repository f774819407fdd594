"""What every kind of primitive is built from: the spring, curves, sampling and least squares.

Users need only `dmp.Motion` from here.
"""
