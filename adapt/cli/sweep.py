"""Hand a sweep to one of Hydra's launchers, so that no job's failure costs another's results."""

import math
import os
import sys
import traceback
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from adapt.cli.configs import CONFIG_MODULE, path_for_hydra
from adapt.cli.overrides import quoted
from adapt.cores import available_cores
from adapt.errors import SimadaptError
from adapt.results import set_aside, timestamp
from adapt.storage import write_atomically

_EXTRAS = {
    "joblib": "joblib",
    "submitit_local": "submitit",
    "submitit_slurm": "submitit",
    "ray": "ray",
}


def check_launcher(overrides: list[str]) -> None:
    """Name what a launcher that is not installed needs; Hydra would only list the others."""
    for launcher, extra in _EXTRAS.items():
        if f"hydra/launcher={launcher}" not in overrides:
            continue
        if find_spec("hydra_plugins") and find_spec(f"hydra_plugins.hydra_{extra}_launcher"):
            return
        if extra == "ray" and sys.version_info >= (3, 15):
            raise SimadaptError(
                "hydra/launcher=ray needs Ray, which has no build for Python 3.15 or newer: "
                "use Python 3.14, or hydra/launcher=joblib"
            )
        raise SimadaptError(f"hydra/launcher={launcher} needs simadapt's extra [{extra}]")


def sweep(
    run: Callable[[DictConfig, Path], Any],
    config_name: str,
    arguments: list[str],
    out: Path,
    jobs: int,
) -> None:
    """Run every job, and then raise `SimadaptError` if any has failed.

    Args:
        run: runs one job, given its config and its folder, and gives a sweeper its metric.
        config_name: the primary config.
        arguments: overrides in Hydra's grammar, and `--config-dir`.
        out: job N writes to `out/N`.
        jobs: how many there are, which bounds the number of workers.
    """
    from unittest import mock  # slow to import, and only a sweep needs it

    failure = f"failed_{timestamp()}.txt"

    def job(composed: DictConfig) -> Any:
        """A failure is left in a file, which reaches this process from any launcher's worker."""
        folder = Path(HydraConfig.get().runtime.output_dir).resolve()
        try:
            return run(composed, folder)
        except SimadaptError as error:
            write_atomically(folder / failure, str(error))
        except Exception as error:
            write_atomically(
                folder / failure, f"{type(error).__name__}: {error}\n\n{traceback.format_exc()}"
            )
        return math.nan

    defaults, environment = _launcher_defaults(arguments, jobs)
    out.mkdir(parents=True, exist_ok=True)
    set_aside(list(out.glob("multirun.yaml")))  # Hydra would write over it
    with path_for_hydra(out) as folder:
        fixed = ["hydra/job_logging=disabled", "hydra.output_subdir=null"]
        fixed.append(f"hydra.sweep.dir={quoted(str(folder))}")
        # Hydra reads its arguments from `sys.argv` alone, and of two that clash takes the later.
        line = ["simadapt", "--multirun", *defaults, *arguments, *fixed]
        with mock.patch.object(sys, "argv", line), mock.patch.dict(os.environ, environment):
            hydra.main(f"pkg://{CONFIG_MODULE}", config_name)(job)()
    if failed := sorted(out.glob(f"*/{failure}")):
        numbers = ", ".join(file.parent.name for file in failed)
        cause = failed[0].read_text().partition("\n\n")[0]
        raise SimadaptError(f"in {out}, job {numbers} failed: {cause}")


def _launcher_defaults(arguments: list[str], jobs: int) -> tuple[list[str], dict[str, str]]:
    """Overrides and environment variables that keep a launcher within the cores, and quiet.

    Ray gives each worker its share of the cores in `OMP_NUM_THREADS` itself.
    """
    cores = available_cores()
    workers = min(cores, jobs)
    if "hydra/launcher=joblib" in arguments:
        return [f"hydra.launcher.n_jobs={workers}"], {"OMP_NUM_THREADS": str(cores // workers)}
    if "hydra/launcher=submitit_local" in arguments:
        # It starts all the jobs of a batch at once. Other sweepers size their own batches.
        plain = not any(argument.startswith("hydra/sweeper=") for argument in arguments)
        batches = [f"hydra.sweeper.max_batch_size={workers}"] * plain
        return batches, {"OMP_NUM_THREADS": str(cores // workers)}
    if "hydra/launcher=ray" in arguments:
        quiet = ["++hydra.launcher.ray.init.include_dashboard=false"]
        return quiet, {"RAY_USAGE_STATS_ENABLED": "0"}
    return [], {}
