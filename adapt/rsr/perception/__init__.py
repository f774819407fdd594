"""What a frame shows: the support plane, the agent, the target and the obstacles.

A drive keeps its map up with `Perception`, and looks for the agent and the target with `finders`.
`Roles` says what each class of a mask means.
`survey` builds a scene from the same parts: `denoising`, `support`, `balls` and `height_memory`.
"""

from adapt.rsr.perception.perception import Perception
from adapt.rsr.perception.roles import RoleConfig, Roles, of_classes

__all__ = ["Perception", "RoleConfig", "Roles", "of_classes"]
