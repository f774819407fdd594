"""The cheap simulation in which a policy is trained: balls in variations of one scene.

Others use `Simulation` and its `SimulationConfig`, the `Problems` that it draws episodes from, and
the `Situation` that a policy is shown. `observation` and `synthetic` turn one into an input.
"""

from adapt.rsr.simulation.problems import Problems
from adapt.rsr.simulation.simulation import Simulation, SimulationConfig
from adapt.rsr.simulation.synthetic import STACKED_FRAMES, Situation

__all__ = ["STACKED_FRAMES", "Problems", "Simulation", "SimulationConfig", "Situation"]
