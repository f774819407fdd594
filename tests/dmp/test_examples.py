"""Each example runs, and ends with the result that its picture claims."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def clearance(v):
    return (np.linalg.norm(np.array(v["path"])[:, None] - v["centers"], axis=-1) - v["radii"]).min()


CLAIMS = {
    "dmp_new_goals": lambda v: np.allclose(v["motions"].y[:, -1], v["goals"]),
    "dmp_control_loop": lambda v: clearance(v) > 0 and np.allclose(v["path"][-1], [1, 0.3], 0.01),
    "dmp_pose": lambda v: v["poured"].rotation[-1].approx_equal(v["tilt"]),
    "dmp_rhythmic": lambda v: abs(v["cycle"].period - 1.3) < 1e-3,
    "dmp_torch": lambda v: v["path"][40:61, 1].min() > 0.25 and abs(v["path"][-1, 0] - 1) < 0.01,
}


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("dmp_*.py")), ids=lambda path: path.stem)
def test_example(path, monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: plt.gcf().canvas.draw() or plt.close())
    assert CLAIMS[path.stem](runpy.run_path(str(path)))
