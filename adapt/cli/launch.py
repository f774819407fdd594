"""Check every job of a command line, then run the one job or hand the sweep to Hydra."""

import argparse
import contextlib
import io
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn

from omegaconf import DictConfig, OmegaConf

from adapt.cli import configs
from adapt.cli.sweep import check_launcher, sweep
from adapt.errors import SimadaptError
from adapt.results import staged_results, timestamp
from adapt.storage import write_atomically, write_json

_RECORDED = ("simadapt", "numpy", "scipy", "mujoco", "torch", "pytorch-lightning", "hydra-core",
             "scikit-learn", "stable-baselines3")  # fmt: skip


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SimadaptError(message)


def launch(name: str, arguments: list[str]) -> None:
    parser = _Parser(add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=Path)
    parser.add_argument("-cn", "--config-name", default=name)
    parser.add_argument("-c", "--cfg", nargs="?", const="job", choices=["job"])
    options = parser.parse_intermixed_args(arguments)
    overrides = list(options.overrides)
    if options.config_dir:
        configs.check_config_dir(options.config_dir)

    check_launcher(overrides)
    command = configs.load_command(name)
    jobs = [
        configs.compose(options.config_name, job, options.config_dir)
        for job in configs.expand_sweeps(overrides)
    ]
    if OmegaConf.get_type(jobs[0]) is not command.Config:
        raise SimadaptError(f"{options.config_name} must start with `defaults: [{name}, _self_]`")
    if options.cfg:
        print(OmegaConf.to_yaml(jobs[0]), end="")
        return
    for job in jobs:
        configs.to_dataclass(job)
    default_out = Path("outputs", name, timestamp())
    out = Path(jobs[0].get("out") or default_out)
    if options.multirun:
        folder = [f"--config-dir={options.config_dir}"] if options.config_dir else []
        sweep(partial(_run, name), options.config_name, [*folder, *overrides], out, len(jobs))
    elif len(jobs) > 1:
        raise SimadaptError("a value with commas is a sweep: add --multirun, or write [a,b]")
    else:
        _run(name, jobs[0], out)


def _run(name: str, composed: DictConfig, out: Path) -> Any:
    command = configs.load_command(name)
    config = configs.to_dataclass(composed)
    if not hasattr(config, "out"):
        return command.run(config)
    config.out = str(out)
    # What the command prints waits until its results are safe: `| head` must not cost them.
    with staged_results(out) as folder, contextlib.redirect_stdout(io.StringIO()) as printed:
        write_atomically(folder / "config.yaml", OmegaConf.to_yaml(composed, resolve=True))
        write_json(folder / "versions.json", {p: metadata.version(p) for p in _RECORDED})
        metric = command.run(config, folder)
    print(f"{printed.getvalue()}Results are in {out}")
    return metric
