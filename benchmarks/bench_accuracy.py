"""The accuracy figures of throwing that the study does not give, in millimetres.

python benchmarks/bench_accuracy.py
"""

import runpy
import tempfile
from pathlib import Path

import numpy as np

from adapt.report import format_table
from adapt.throwing.arms.config import ToolConfig
from adapt.throwing.domains.config import DomainConfig
from adapt.throwing.domains.dynamic import MujocoDomain
from adapt.throwing.domains.kinematic import KinematicDomain
from adapt.throwing.evaluation import evaluate
from adapt.throwing.export import aim
from adapt.throwing.policy.pretraining import SkillConfig, pretrained_policy
from adapt.throwing.tuning.folder import Tuner, TuningConfig

SEEDS = range(3)
ROBOT = runpy.run_path(str(Path(__file__).parents[1] / "tests/throwing/stand_in_robot.py"))["throw"]


def kinematic(seed):
    return evaluate(pretrained_policy(SkillConfig(), seed), KinematicDomain()).errors


def half_step(seed):
    policy = pretrained_policy(SkillConfig(), seed)
    domains = (
        MujocoDomain(policy.workspace.arm, DomainConfig(timestep_s=dt)) for dt in (1e-3, 5e-4)
    )
    coarse, fine = (evaluate(policy, domain).outcomes for domain in domains)
    return np.linalg.norm(coarse - fine, axis=1)


def stand_in(seed, tool):
    """Sixteen throws of a robot that reads the exported files, measured with 3 mm of noise."""
    rng, errors = np.random.default_rng(seed), []
    with tempfile.TemporaryDirectory() as scratch:
        tuner = Tuner.create(scratch, TuningConfig(tool=ToolConfig(tool), seed=seed))
        for _ in range(16):
            tuner.ask()
            x, _, z = ROBOT(tuner.folder / "next")[0]
            tuner.tell(x + rng.normal(0, 0.003), z)
        policy = tuner.policy()
        for x, _, z in policy.workspace.targets.even(64):
            aim(policy, x, z).save(tuner.folder)
            errors.append(np.linalg.norm(np.subtract(*ROBOT(tuner.folder))))
    return errors


if __name__ == "__main__":
    measures = {
        "kinematic domain": kinematic,
        "halving the time step": half_step,
        "stand-in robot, spoon": lambda seed: stand_in(seed, "spoon"),
        "stand-in robot, gripper": lambda seed: stand_in(seed, "gripper"),
    }
    rows = [["", "mean", "max"]]
    for name, measure in measures.items():
        errors = 1000 * np.array([measure(seed) for seed in SEEDS])
        rows.append([name, f"{errors.mean():.2f}", f"{errors.max(1).mean():.2f}"])
    print(format_table(rows))
