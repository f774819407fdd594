"""Point-to-point primitives: their equation, fitting, via points and limits.

`dmp` exports `Primitive`, `fit`, `fit_many` and `shortest_duration` from here.
"""
