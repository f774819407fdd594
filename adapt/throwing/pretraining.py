"""The policy that the kinematic database alone gives: a codec, and DNN2 on top of it."""

from dataclasses import asdict, dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from adapt.cache import cached
from adapt.errors import check_choice
from adapt.throwing.codecs import CODECS, Codec, identity_codec, pca_codec
from adapt.throwing.database import Database, DatabaseConfig, code_version
from adapt.throwing.policy import Policy, kinematic_landings, landing_metric

_MAPPER_SAMPLES = 200


@dataclass
class SkillConfig(DatabaseConfig):
    """All that a pretrained policy depends on but its seed."""

    codec: str = "autoencoder"
    accelerator: str = "cpu"
    """Lightning's, for pretraining."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("codec", self.codec, CODECS)
        check_choice("accelerator", self.accelerator, ("cpu", "cuda", "gpu", "auto"))


def pretrained_policy(skill: SkillConfig, seed: int = 0) -> Policy:
    """From the cache, or else trained now, which takes a few seconds."""
    database = skill.database()
    return cached(
        "pretrained",
        [code_version(), asdict(database.workspace), skill.size, skill.codec, seed],
        build=lambda folder: pretrain(database, skill.codec, seed, skill.accelerator).save(folder),
        load=Policy.load,
    )


def pretrain(database: Database, codec_name: str, seed: int, accelerator: str = "cpu") -> Policy:
    from adapt.throwing.mapper import train_mapper

    rng = np.random.default_rng(seed)
    # One thread is faster on matrices this small, and gives one result on any number of cores.
    with threadpool_limits(1):
        codec = _fit_codec(codec_name, database.values, rng, accelerator)
        region = database.workspace.region
        # The database is a smooth surface, which its first, evenly spread throws pin down.
        latents = codec.encode(database.values[:_MAPPER_SAMPLES])
        heights = database.targets[:_MAPPER_SAMPLES, 1]
        # Labelled with where the decoded throw lands, DNN2 makes up for the codec and the DMP.
        landings = np.column_stack([kinematic_landings(codec, latents, heights), heights])
        metric = landing_metric(codec, latents, heights)
        mapper = train_mapper(region.normalise(landings), latents, metric, rng, accelerator)
    return Policy(database.workspace, codec, mapper, mapper)


def _fit_codec(name: str, values: np.ndarray, rng: np.random.Generator, accelerator: str) -> Codec:
    from adapt.throwing.autoencoder import train_autoencoder

    if name == "autoencoder":
        return train_autoencoder(values, rng, accelerator)
    return pca_codec(values) if name == "pca" else identity_codec(values)
