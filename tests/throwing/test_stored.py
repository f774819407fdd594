"""Folders as released versions wrote them. Never make them again: every version opens them."""

from pathlib import Path

import numpy as np
import pytest

from adapt.throwing.database import Database
from adapt.throwing.database.encoding import decode
from adapt.throwing.domains.config import DomainConfig, load_domain
from adapt.throwing.domains.kinematic import KinematicDomain
from adapt.throwing.export import aim
from adapt.throwing.tuning.folder import Tuner, load_policy

STORED = Path(__file__).with_name("stored") / "version_1"


def test_a_stored_policy_gives_the_throw_that_it_gave():
    throw = aim(load_policy(STORED / "policy"), 1.5, 0.2)
    assert throw.q[150, [1, 3, 5]] == pytest.approx(
        [0.15295123, -0.66367227, -0.03474795], abs=1e-7
    )
    assert throw.expected_error_m == pytest.approx(0.00036685, abs=1e-8)


def test_a_stored_database_still_hits_its_targets():
    database = Database.load(STORED / "database")
    motions = decode(database.workspace.arm, database.values)
    landings = KinematicDomain().throw(motions, database.targets[:, 1]).points
    assert landings[:, ::2] == pytest.approx(database.targets, abs=1e-4)


def test_a_stored_tuning_folder_opens_whole_and_goes_on(tmp_path, robot):
    tuner = Tuner((STORED / "tuning").copy(tmp_path / "robot"))
    log = tuner.log
    assert [entry.outcome is None for entry in log.told] == [False] * 6 + [True]
    assert (len(log.waiting), log.undone[0].outcome) == (1, [1.5, 0, 0])
    assert tuner.ask().target == pytest.approx(log.waiting[0].goal)
    aim(tuner.policy(), 1.5, 0.2).save(tmp_path)
    assert np.linalg.norm(np.subtract(*robot(tmp_path))) < 0.002


def test_the_domain_stored_beside_a_policy_opens():
    config = load_domain(STORED / "policy")
    assert config == DomainConfig()
