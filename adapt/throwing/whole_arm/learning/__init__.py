"""A whole arm's policy, and how the methods of `adapt.methods` adapt it.

Others may use `policy.WholeArmPolicy`, `pretraining`, and `adaptation.WholeArmAdaptation`. `aiming`
and `belief` are its `Aiming` and `Belief`, and `primitives` gives the paper's methods a DMP for
each joint.
"""
