"""A throwing policy, and how the methods of `adapt.methods` see it.

Others may use `Policy` and `kinematic_landings`, `pretraining`, and `turning`. `aiming` and
`landing_model` are throwing's `Aiming` and `Belief`, which a policy hands to the methods.
"""

from adapt.throwing.policy.landings import kinematic_landings
from adapt.throwing.policy.policy import Policy

__all__ = ["Policy", "kinematic_landings"]
