"""Adaptation methods. Each asks for trials, is told their outcomes, and yields a policy.

A method is built from the start policy, its budget of trials and a random generator, and sees
nothing else of the world. It works on every skill, through `adapt.skills.interfaces`.

Others may use the names below, and `catalogue`. Every other module is one method, and has its name.
"""

from adapt.methods.protocol import Method, MethodFactory, ModelMethod, Procedure, Steps

__all__ = ["Method", "MethodFactory", "ModelMethod", "Procedure", "Steps"]
