"""Hand a sweep to one of Hydra's launchers, so that no job's failure costs another's results."""

import contextlib
import math
import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from adapt.cli.configs import CONFIG_MODULE, path_for_hydra
from adapt.cli.overrides import quoted
from adapt.cli.resume import Marks
from adapt.cores import available_cores
from adapt.errors import SimadaptError
from adapt.results import Stage, set_aside, staged_results, timestamp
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
    run: Callable[[DictConfig, Path, Stage], Any],
    config_name: str,
    arguments: list[str],
    out: Path,
    jobs: int,
    launcher: DictConfig,
    marks: Marks,
) -> None:
    """Run every job that has no mark, and then raise `SimadaptError` if any has failed.

    Args:
        run: runs one job, given its config, its folder and what stages results for that folder.
            It gives a sweeper its metric.
        config_name: the primary config.
        arguments: overrides in Hydra's grammar, and `--config-dir`.
        out: job N writes to `out/N`.
        jobs: how many there are, which bounds the number of workers.
        launcher: the config at `hydra.launcher`.
        marks: those in `out`.
    """
    from unittest import mock  # slow to import, and only a sweep needs it

    failure = f"failed_{timestamp()}.txt"
    defaults, environment = _launcher_defaults(arguments, jobs)
    environment["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises, and does not print and exit.
    out.mkdir(parents=True, exist_ok=True)
    set_aside(list(out.glob("multirun.yaml")))  # Hydra would write over it
    try:
        with _workspace(launcher, out) as (folder, stage):
            job = _Job(run, stage, out.resolve(), Path.cwd(), marks, failure)
            fixed = ["hydra/job_logging=disabled", "hydra.output_subdir=null"]
            fixed.append(f"hydra.sweep.dir={quoted(str(folder))}")
            # Hydra reads its arguments from `sys.argv` alone, and of two that clash takes the last.
            line = ["simadapt", "--multirun", *defaults, *arguments, *fixed]
            with mock.patch.object(sys, "argv", line), mock.patch.dict(os.environ, environment):
                hydra.main(f"pkg://{CONFIG_MODULE}", config_name)(lambda config: job(config))()
    except Exception as error:  # Jobs catch their own, so this is a launcher's or a sweeper's.
        cause = str(error).strip().partition("\n\n")[0][:500]
        raise SimadaptError(
            f"the sweep in {out} stopped, and the same command runs the jobs that are left. "
            f"{type(error).__name__}: {cause}"
        ) from error
    marks.clear()
    if failed := sorted(out.glob(f"*/{failure}")):
        numbers = ", ".join(file.parent.name for file in failed)
        cause = failed[0].read_text().partition("\n\n")[0]
        raise SimadaptError(f"in {out}, job {numbers} failed: {cause}")


@dataclass(frozen=True)
class _Job:
    """What a launcher's worker calls. It leaves a mark or the cause of its failure in a file."""

    run: Callable[[DictConfig, Path, Stage], Any]
    stage: Stage
    out: Path
    working_folder: Path
    marks: Marks
    failure: str

    def __call__(self, composed: DictConfig) -> Any:
        settings = HydraConfig.get()
        folder = self.out / os.path.relpath(settings.runtime.output_dir, settings.sweep.dir)
        mark = self.marks.name(OmegaConf.to_yaml(composed, resolve=True))
        if (folder.name, mark) in self.marks.metrics:
            print(f"Keeping {folder}, which finished before the sweep was cut short")
            return self.marks.metrics[folder.name, mark]
        try:
            with self._in_working_folder():
                metric = self.run(composed, folder, self.stage)
            name, text = mark, self.marks.content(metric)
        except Exception as error:
            metric, name, text = math.nan, self.failure, str(error)
            if not isinstance(error, SimadaptError):
                text = f"{type(error).__name__}: {error}\n\n{traceback.format_exc()}"
        with self.stage(folder) as scratch:
            write_atomically(scratch / name, text)
        return metric

    @contextlib.contextmanager
    def _in_working_folder(self) -> Iterator[None]:
        """A node's workers start in a folder of their own, where a name may mean another file."""
        with (
            tempfile.TemporaryDirectory(prefix="simadapt-") as empty,
            contextlib.chdir(self.working_folder if self.working_folder.is_dir() else empty),
        ):
            yield


@contextlib.contextmanager
def _workspace(launcher: DictConfig, out: Path) -> Iterator[tuple[Path, Stage]]:
    """The folder that Hydra is given, and how a job's results reach `out`."""
    with contextlib.ExitStack() as stack:
        stage: Stage = staged_results
        if launcher._target_.endswith(".RayLauncher"):
            from adapt.cli.ray_cluster import connected

            init: Any = OmegaConf.to_container(launcher.ray.init, resolve=True)
            stage = stack.enter_context(connected(init))
        if stage is staged_results:
            yield stack.enter_context(path_for_hydra(out)), stage
            return
        # Hydra makes a folder for each job on its node, where `out` may not be allowed.
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="simadapt-")))
        try:
            yield scratch, stage
        finally:
            for file in scratch.glob("*.yaml"):  # A sweeper's records.
                file.copy_into(out)


def _launcher_defaults(arguments: list[str], jobs: int) -> tuple[list[str], dict[str, str]]:
    """Overrides and environment variables that keep a launcher within the cores.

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
    return [], {}
