"""The folder of a throwing experiment."""

from pathlib import Path
from typing import Any

import numpy as np

from adapt.experiments import outputs, plots
from adapt.experiments.runs import Runs
from adapt.throwing.domains.config import DomainConfig, save_domain
from adapt.throwing.policy import Policy


def plot_latents(results: Runs, path: Path) -> None:
    """The surface of throws in the first seed's latent space, and each policy's part of it."""
    start = next(iter(results.values()))[0].policy.unadapted()
    if not isinstance(start, Policy):
        targets = start.workspace.targets

        def joints(policy: Any, goals: np.ndarray) -> np.ndarray:
            """Not every method has latent vectors, so the commands are shown."""
            latents = policy.latents(goals)
            drafts = policy.decode if policy.networks else policy.workspace.drafts
            return drafts(latents if policy.networks else latents[:, :3]).reshape(len(goals), -1)

        return plots.plot_latents(results, start, targets.goals.even(175), joints, "command", path)
    database = start.region.grid(25, 7).reshape(-1, 2)
    plots.plot_latents(results, start, database, Policy.latents, "latent value", path)


def write_policies(results: Runs, out: Path, domain: DomainConfig | None) -> None:
    """The policies, each with the `domain` that it was adapted in beside it, for `replay`."""

    def beside(folder: Path) -> None:
        if domain is not None:
            save_domain(domain, folder)

    outputs.write_policies(results, out, beside)


def write_experiment(
    results: Runs, out: Path, domain: DomainConfig | None = None, config_text: str = ""
) -> None:
    """All that `throw` writes."""
    write_policies(results, out, domain)
    outputs.write_summary(results, out, "Throwing", plot_latents, config_text)
