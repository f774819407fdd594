"""The policy that the kinematic database alone gives: a codec, and DNN2 on top of it."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from adapt.cache import cached, source_fingerprint
from adapt.errors import check_choice
from adapt.learning.codecs import CODECS
from adapt.learning.pretraining import CodecFactory, fit_codec, fit_mapper
from adapt.throwing.database import Database, DatabaseConfig, code_version
from adapt.throwing.policy.landings import kinematic_landings, landing_metric
from adapt.throwing.policy.policy import Policy

LATENT_SIZE = 3
_MAPPER_SAMPLES = 200


@dataclass
class SkillConfig(DatabaseConfig):
    """All that a pretrained policy depends on but its seed."""

    codec: str = "autoencoder"
    own_codec: Any = None
    """In place of `codec`: a `CodecFactory`, or on the command line the `_target_` of one."""
    accelerator: str = "cpu"
    """Lightning's, for pretraining."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("codec", self.codec, CODECS)
        check_choice("accelerator", self.accelerator, ("cpu", "cuda", "gpu", "auto"))


def pretrained_policy(skill: SkillConfig, seed: int = 0) -> Policy:
    """From the cache, or else trained now, which takes a few seconds."""
    database = skill.database()
    if skill.own_codec:  # no key could tell when a user's code changes
        return pretrain(database, skill.own_codec, seed, skill.accelerator)
    code = [code_version(), source_fingerprint("adapt.learning")]
    return cached(
        "pretrained",
        [code, asdict(database.workspace), skill.size, skill.codec, seed],
        build=lambda folder: pretrain(database, skill.codec, seed, skill.accelerator).save(folder),
        load=Policy.load,
    )


def pretrain(
    database: Database, kind: str | CodecFactory, seed: int, accelerator: str = "cpu"
) -> Policy:
    """Train a codec of this `kind`, and DNN2, on `database`."""
    rng = np.random.default_rng(seed)
    # One thread is faster on matrices this small, and gives one result on any number of cores.
    with threadpool_limits(1):
        codec = fit_codec(kind, database.values, LATENT_SIZE, rng, accelerator)
        # The database is a smooth surface, which its first, evenly spread throws pin down.
        latents = codec.encode(database.values[:_MAPPER_SAMPLES])
        targets = database.targets[:_MAPPER_SAMPLES]
        # Labelled with where the decoded throw lands, DNN2 makes up for the codec and the DMP.
        landed = kinematic_landings(codec, latents, targets[:, 1])
        inputs = database.workspace.region.normalise(np.column_stack([landed, targets[:, 1]]))
        mapper = fit_mapper(
            inputs, latents, landing_metric(codec, latents, targets), rng, accelerator
        )
    return Policy(database.workspace, codec, mapper, mapper)
