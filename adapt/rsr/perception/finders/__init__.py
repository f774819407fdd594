"""Where the agent and the target are in a view. Neither finder has a say in what is free.

The agent is found by its label or by its shape, and the `Target` is a labelled thing or a list of
places. Any of the one goes with any of the other.
"""

from adapt.rsr.perception.finders.agents import BaseFinder, shape_near
from adapt.rsr.perception.finders.targets import LabelledTarget, Places, Target
from adapt.rsr.perception.finders.tracking import Sight

__all__ = ["BaseFinder", "LabelledTarget", "Places", "Sight", "Target", "shape_near"]
