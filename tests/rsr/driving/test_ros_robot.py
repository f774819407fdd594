import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="module")
def results(ros):
    script = Path(__file__).with_name("scenarios.py")
    output = subprocess.check_output([sys.executable, script], env=ros[0], timeout=200)
    return json.loads(output)


def test_faults_stop_a_moving_base(results):
    causes = {
        "stale frames": "frames are stale",
        "stale odometry": "/odom is stale",
        "lost agent": "agent is lost",
        "exception": "division by zero",
        "hang": "",
        "shutdown": "shut down",
    }
    for name, cause in causes.items():
        assert cause in results[name]["error"], name
        assert np.any(results[name]["heard"]), name
        assert results[name]["heard"][-1] == [0, 0], name


def test_a_base_is_clamped_on_its_arc_and_never_sent_nan(results):
    assert results["too fast"]["heard"][-1] == pytest.approx([0.25, -0.2])
    assert "not finite" in results["not finite"]["error"]
    assert not np.any(results["not finite"]["heard"])


def test_an_arm_gets_the_time_that_its_speed_limit_needs_and_then_an_empty_trajectory(results):
    assert results["arm"]["heard"][-2:] == [[[5, 4, 3, 2, 1, 1, 2]], []]


def test_silent_topics_are_named(results):
    assert "nothing came on /elsewhere" in results["silent"]["error"]
    assert "nothing listens on /nobody" in results["silent"]["error"]
