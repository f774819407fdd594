"""A whole arm's policy before any throw, and the paper's database and networks for it."""

import functools
from copy import replace
from dataclasses import asdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from adapt.cache import cached, source_fingerprint
from adapt.errors import SimadaptError
from adapt.learning.boxes import Box
from adapt.learning.pretraining import fit_codec, fit_mapper, outcome_metric
from adapt.storage import load_stored, save_stored
from adapt.throwing.ballistics import fly
from adapt.throwing.database import DatabaseConfig, code_version
from adapt.throwing.policy.pretraining import SkillConfig
from adapt.throwing.whole_arm.assembly import build_whole_arm
from adapt.throwing.whole_arm.learning import primitives
from adapt.throwing.whole_arm.learning.policy import FORMAT_VERSION, Networks, WholeArmPolicy
from adapt.throwing.whole_arm.planning.reach import work_out
from adapt.throwing.whole_arm.planning.release import Conditions
from adapt.throwing.whole_arm.planning.repertoire import Repertoire
from adapt.throwing.whole_arm.sector import polar
from adapt.throwing.whole_arm.servos import Servos

LATENT_SIZE = 3
_MAPPER_SAMPLES = 200
_MARGIN_M = 0.15  # a correction aims beyond the targets, so the database goes there too


def planned_policy(config: DatabaseConfig) -> WholeArmPolicy:
    """The policy that trusts the model. From the cache, or else planned now, in a few seconds."""
    arm, delay_s = build_whole_arm(config.robot, config.tool), config.tool.release_delay_s

    def build(folder: Path) -> None:
        with threadpool_limits(1):
            workspace = work_out(arm, config.targets, Conditions(delay_s))
        WholeArmPolicy(workspace, Servos.of(arm), Conditions(delay_s), delay_s).save(folder)

    return cached(
        "pretrained", [code_version(), asdict(arm), config.targets, delay_s], build, _load
    )


def with_networks(policy: WholeArmPolicy, skill: SkillConfig, seed: int) -> WholeArmPolicy:
    """`policy` with a codec and DNN2 that are trained on its throws. From the cache if it can."""

    def trained() -> WholeArmPolicy:
        with threadpool_limits(1):
            return replace(policy, networks=_pretrain(policy, skill, np.random.default_rng(seed)))

    if skill.own_codec:  # no key could tell when a user's code changes
        return trained()
    code = [code_version(), source_fingerprint("adapt.learning")]
    known = [policy.workspace.packed(), policy.servos, policy.conditions, policy.fields]
    settings = [code, known, policy.throws, skill.size, skill.codec, seed]
    return cached("pretrained", settings, lambda folder: trained().save(folder), _load)


def database(workspace: Repertoire, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`size` targets (N, 3) in and around the workspace's, the DMPs of the throws at them, and by
    how many radians (N,) each of those is then turned at the base."""
    targets = workspace.targets.points(_region(workspace).scattered(4 * size))
    distances, bearings = polar(targets, workspace.arm.pivot, workspace.bearing)
    kept = np.flatnonzero(distances == distances.clip(*workspace.distances[[0, -1]]))[:size]
    targets, turns = targets[kept], bearings[kept] - workspace.bearing
    commands = workspace.drafts(targets) - turns[:, None, None] * workspace.arm.turning
    return targets, primitives.encode(workspace.planner.spline, commands), turns


def save_database(workspace: Repertoire, size: int, folder: Path) -> int:
    """Write `database.json` and `database.npz`, and give the number of throws in them."""
    (meta, arrays), (targets, values, turns) = workspace.packed(), database(workspace, size)
    arrays |= {"targets": targets, "values": values, "turns": turns}
    save_stored(folder, "database", FORMAT_VERSION, meta, arrays)
    return len(targets)


def _load(folder: Path) -> WholeArmPolicy:
    return WholeArmPolicy.from_stored(*load_stored(folder, "policy", FORMAT_VERSION))


def _region(workspace: Repertoire) -> Box:
    goals, margin = workspace.targets.goals, np.array([_MARGIN_M, _MARGIN_M, 0])
    return Box(goals.low - margin, goals.high + margin)


def _pretrain(policy: WholeArmPolicy, skill: SkillConfig, rng: np.random.Generator) -> Networks:
    workspace, spline = policy.workspace, policy.workspace.planner.spline
    if not workspace.arm.turning.any() and workspace.targets.size[1]:
        raise SimadaptError(
            "methods: DNN2 can aim sideways only if the arm's first joint is a vertical hinge; "
            "choose methods=[gauss_newton]"
        )
    targets, values, turns = database(workspace, skill.size)
    codec = fit_codec(skill.own_codec or skill.codec, values, LATENT_SIZE, rng, skill.accelerator)
    latents = np.column_stack([codec.encode(values), turns / primitives.TURN_RAD])
    targets, latents = targets[:_MAPPER_SAMPLES], latents[:_MAPPER_SAMPLES]
    commands = functools.partial(primitives.commands_of, workspace, codec)

    def unlagged(latents: np.ndarray, at: np.ndarray) -> np.ndarray:
        return fly(*workspace.launches(commands(latents)), at[:, 2])[:, :2]

    # Labelled with where the decoded throw lands, DNN2 makes up for the codec and the DMPs.
    free, limited = (
        np.array([spline.free_s]),
        map(workspace.planner.within_limits, commands(latents)),
    )
    landed = np.vstack(
        [
            policy.motion(points).landings(free, height, policy.conditions)
            for points, height in zip(limited, targets[:, 2], strict=True)
        ]
    )
    hit, region = np.isfinite(landed[:, 0]), _region(workspace)
    goals = workspace.targets.goals_of(landed[hit])
    goals = workspace.targets.goals_of(landed[hit] - policy.shifts(goals))
    metric = outcome_metric(unlagged, latents[hit], targets[hit])
    mapper = fit_mapper(region.normalise(goals), latents[hit], metric, rng, skill.accelerator)
    return Networks(region, codec, mapper, mapper)
