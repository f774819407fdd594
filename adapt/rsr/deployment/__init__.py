"""Driving a robot through one episode, and stopping it whatever happens.

`deploy` is the one episode loop, for real, simulated and ideal robots alike. `session` adds what
`rsr deploy` does around it: loading the policy, connecting, and logging.
"""

from adapt.rsr.deployment.loop import Decider, deploy

__all__ = ["Decider", "deploy"]
