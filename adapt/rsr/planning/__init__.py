"""Where the agent's ball can be, and how it gets from one place to another.

Others use `FreeSpace` for clearance, and `Planner` and `waypoint` for routes.
"""

from adapt.rsr.planning.free_space import FreeSpace, ball_radius
from adapt.rsr.planning.planner import Planner, waypoint

__all__ = ["FreeSpace", "Planner", "ball_radius", "waypoint"]
