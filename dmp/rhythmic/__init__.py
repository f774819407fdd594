"""Limit cycles: their equation, fitting, and finding a period.

`dmp` exports `Rhythmic` and `fit_rhythmic` from here.
"""
