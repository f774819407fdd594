"""Check every job of a command line, then run the one job or hand the sweep to Hydra."""

import argparse
import contextlib
import io
import os
from collections.abc import Iterator
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn

from omegaconf import DictConfig, OmegaConf

from adapt.cli import configs
from adapt.cli.overrides import as_typed, expand_sweeps
from adapt.cli.resume import Marks
from adapt.cli.sweep import check_launcher, sweep
from adapt.errors import SimadaptError
from adapt.results import Stage, staged_results, timestamp
from adapt.storage import write_atomically, write_json

_RECORDED = ("simadapt", "numpy", "scipy", "mujoco", "torch", "pytorch-lightning", "hydra-core",
             "scikit-learn", "stable-baselines3")  # fmt: skip


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SimadaptError(message)


def launch(name: str, arguments: list[str]) -> None:
    """Run the command `name`, such as `rsr_run`, with the arguments that follow it."""
    parser = _Parser(add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=Path)
    parser.add_argument("-cn", "--config-name", default=name)
    parser.add_argument("-c", "--cfg", nargs="?", const="job", choices=["job"])
    options = parser.parse_intermixed_args(arguments)
    with contextlib.ExitStack() as stack:
        if options.config_dir:
            configs.check_config_dir(options.config_dir)
            options.config_dir = stack.enter_context(configs.path_for_hydra(options.config_dir))
        _launch(name, options)


def _launch(name: str, options: argparse.Namespace) -> None:
    check_launcher(options.overrides)
    command = configs.load_command(name)
    overrides = [as_typed(text, command.Config, options.multirun) for text in options.overrides]
    lines = expand_sweeps(overrides)
    jobs = [configs.compose(options.config_name, line, options.config_dir) for line in lines]
    if OmegaConf.get_type(jobs[0]) is not command.Config:
        raise SimadaptError(f"{options.config_name} must start with `defaults: [{name}, _self_]`")
    if options.cfg:
        print(OmegaConf.to_yaml(jobs[0]), end="")
        return
    for job in jobs:
        configs.to_dataclass(job)
    default_out = Path("outputs", name, timestamp())
    out = Path(jobs[0].get("out") or default_out)
    own = [configs.primary_file(options.config_name, options.config_dir or Path())]
    run = partial(_run, name, own if options.config_dir else [])
    if options.multirun:
        folder = [f"--config-dir={options.config_dir}"] if options.config_dir else []
        first = configs.compose(options.config_name, lines[0], options.config_dir, with_hydra=True)
        marks = Marks(out, _versions(), (path for job in jobs for path in _inputs(job)))
        arguments = [*folder, *overrides]
        sweep(run, options.config_name, arguments, out, len(jobs), first.hydra.launcher, marks)
    elif len(jobs) > 1:
        raise SimadaptError("a value with commas is a sweep: add --multirun, or write [a,b]")
    else:
        run(jobs[0], out, staged_results)


def _run(name: str, config_files: list[Path], composed: DictConfig, out: Path, stage: Stage) -> Any:
    command = configs.load_command(name)
    config = configs.to_dataclass(composed)
    if not hasattr(config, "out"):
        return command.run(config)
    config.out = str(out)
    inputs = [*config_files, *_inputs(composed)]
    printed = io.StringIO()

    # What the command prints waits until its results are safe: `| head` must not cost them.
    def report(folder: Path) -> None:
        print(f"{printed.getvalue()}Results are in {folder}")

    with stage(out, inputs, report) as folder, contextlib.redirect_stdout(printed):
        write_atomically(folder / "config.yaml", OmegaConf.to_yaml(composed, resolve=True))
        write_json(folder / "versions.json", _versions())
        return command.run(config, folder)


def _versions() -> dict[str, str]:
    return {package: metadata.version(package) for package in _RECORDED}


def _inputs(composed: DictConfig) -> Iterator[Path]:
    return _named_paths(OmegaConf.to_container(composed, resolve=True))


def _named_paths(node: Any) -> Iterator[Path]:
    """Every file or folder that a value of a config names, and the user's own modules."""
    if isinstance(node, dict):
        module = str(node.get("_target_", "")).partition(".")[0]
        node = [child for key, child in node.items() if key != "out"]
        node += [module, f"{module}.py"] if module else []
    if isinstance(node, list | tuple):
        for child in node:
            yield from _named_paths(child)
    elif isinstance(node, str) and os.path.lexists(node):
        yield Path(node)
