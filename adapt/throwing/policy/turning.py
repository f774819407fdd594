"""What turning the plane does to a landing, learned beside any method when there is a yaw joint."""

import numpy as np

from adapt.learning.change import regress_in_time
from adapt.throwing.database.workspace import Workspace
from adapt.throwing.targets import Field

# Standard deviations in metres for the terms of `_terms`; the last two vary with the yaw.
_SIDEWAYS = np.array(
    [
        [0.05, trend, trend / 3, curve, curve, curve, turn, turn / 3]
        for trend, curve in ((0.002, 0.0002), (0.02, 0.0005), (0.02, 0.005))
        for turn in (0.0003, 0.01)
    ]
)
_AHEAD = np.array(
    [[0.3, 0.1, 0.05, 0.02, 0.02, 0.02, turn, turn / 3] for turn in (1e-4, 0.003, 0.02)]
)


def turning_fields(
    workspace: Workspace, targets: np.ndarray, errors: np.ndarray
) -> dict[str, Field]:
    """From throws at (x, y, z) `targets`, and their `errors` (N, 2) along and across the plane.

    All of the error across the plane is corrected here. Of that along it, only the part that
    varies with the yaw is; the method, which works in the plane, corrects the rest.
    """
    box = workspace.targets
    grid = box.grid(9, 9, 3)
    seen, everywhere = _terms(workspace, targets), _terms(workspace, grid.reshape(-1, 3))
    turned = everywhere * (np.arange(seen.shape[1]) >= seen.shape[1] - 2)
    ahead, sideways = (
        regress_in_time(seen[:, None], error[:, None], priors, priors[-1:]).posterior
        for error, priors in zip(errors.T, (_AHEAD, _SIDEWAYS), strict=True)
    )
    doubt = np.hypot(ahead.deviation(turned), sideways.deviation(everywhere))
    values = {
        "ahead": turned @ ahead.mean,
        "sideways": everywhere @ sideways.mean,
        "turning_error": np.sqrt(2 / np.pi) * doubt,
    }
    return {name: Field(box, value.reshape(grid.shape[:-1])) for name, value in values.items()}


def _terms(workspace: Workspace, targets: np.ndarray) -> np.ndarray:
    planar, yaw = workspace.arm.facing(targets)
    middle, middle_yaw = workspace.arm.facing(workspace.targets.at(np.full((1, 3), 0.5)))
    (x, z), turn = ((planar - middle) / 0.4).T, (yaw - middle_yaw) / 0.25
    return np.column_stack([np.ones_like(x), x, z, x * x, x * z, z * z, turn, turn * x])
