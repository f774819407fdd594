"""Primitives of rotations and of poses. Importing them loads SciPy.

`dmp` exports `OrientationPrimitive` and `PosePrimitive` from here, with their motions,
`fit_orientation` and `fit_pose`.
"""
