"""The two kinds of policy, and what they have in common.

Three parallel joints throw in a plane (`policy.Policy`), or a whole arm throws (`WholeArmPolicy`).
Each has `workspace.arm` and `workspace.targets`, `plane_y`, `launches`, `expected_error`, `throws`,
`unadapted` and `save`. That is all that a tuning folder asks of them. The functions here choose
between the two, and load a whole arm's code only when one is met.
"""

from copy import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adapt.methods import MethodFactory
from adapt.storage import load_stored
from adapt.throwing.methods import Check, ThrowAdaptation
from adapt.throwing.policy.policy import FORMAT_VERSION, Policy
from adapt.throwing.safety import kinematic_faults

if TYPE_CHECKING:
    from adapt.throwing.whole_arm.learning.adaptation import WholeArmAdaptation
    from adapt.throwing.whole_arm.learning.policy import WholeArmPolicy

type AnyPolicy = Policy | WholeArmPolicy
type AnyAdaptation = ThrowAdaptation | WholeArmAdaptation


def load_saved(folder: Path) -> AnyPolicy:
    """The policy that `save` stored in `folder`."""
    meta, arrays = load_stored(folder, "policy", FORMAT_VERSION)
    if "whole_arm" not in meta and "commands" not in arrays:
        return Policy.from_stored(meta, arrays)
    from adapt.throwing.whole_arm.learning.policy import WholeArmPolicy

    return WholeArmPolicy.from_stored(meta, arrays)


def with_arm(policy: Any, arm: Any) -> AnyPolicy:
    """`policy` on an `arm` that differs from its own only by limits or obstacles."""
    return replace(policy, workspace=replace(policy.workspace, arm=arm))


def adaptation_of(
    factory: MethodFactory,
    start: AnyPolicy,
    budget: int,
    seed: int,
    check: Check = kinematic_faults,
) -> AnyAdaptation:
    """The loop for `start`. `check` is for throws in a plane: a whole arm's are always checked."""
    if isinstance(start, Policy):
        return ThrowAdaptation(factory, start, budget, seed, check)
    from adapt.throwing.whole_arm.learning.adaptation import WholeArmAdaptation

    return WholeArmAdaptation(factory, start, budget, seed)
