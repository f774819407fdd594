"""Compose a command's config with Hydra, refusing the mistakes that Hydra lets through."""

import contextlib
import dataclasses
import difflib
import importlib
import re
import sys
import tempfile
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from types import ModuleType
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from adapt.cli.overrides import quoted
from adapt.errors import SimadaptError

CONFIG_MODULE = "adapt.conf"


def load_command(name: str) -> ModuleType:
    """The module of a command such as `rsr_run`, with its `Config` known to Hydra."""
    command = importlib.import_module(f"adapt.cli.commands.{name}")
    ConfigStore.instance().store(name=f"{name}_schema", node=command.Config, replace=True)
    return command


def check_config_dir(folder: Path) -> None:
    """Hydra lets a built-in config hide a user's of the same name, without a word."""
    if not folder.is_dir():
        raise SimadaptError(f"--config-dir {folder} is not a folder")
    for file in folder.rglob("*.yaml"):
        if resources.files(CONFIG_MODULE).joinpath(str(file.relative_to(folder))).is_file():
            raise SimadaptError(f"{file} is named like a built-in config: rename it")


@contextlib.contextmanager
def path_for_hydra(folder: Path) -> Iterator[Path]:
    """The folder's absolute path, or a link to it if Hydra would find an interpolation there."""
    folder = folder.resolve()
    if "${" not in str(folder):
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="simadapt-") as scratch:
        link = Path(scratch, "folder")
        link.symlink_to(folder)
        yield link


def compose(
    config_name: str, overrides: list[str], folder: Path | None = None, with_hydra: bool = False
) -> DictConfig:
    """The config of one job.

    Args:
        config_name: the primary config, a command's or one in `folder`.
        overrides: in Hydra's grammar, with no sweep.
        folder: the user's own configs, as `path_for_hydra` gives it.
        with_hydra: whether to keep Hydra's own keys, such as `hydra.launcher`.
    """
    # Hydra looks for the primary config in one place only; the other joins its search path.
    own = folder and primary_file(config_name, folder).is_file()
    if folder is not None:
        other = f"pkg://{CONFIG_MODULE}" if own else f"file://{folder}"
        overrides = [*overrides, f"hydra.searchpath=[{quoted(other)}]"]
    try:
        with (
            hydra.initialize_config_dir(str(folder))
            if own
            else hydra.initialize_config_module(CONFIG_MODULE)
        ):
            return hydra.compose(config_name, overrides, return_hydra_config=with_hydra)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise SimadaptError(_explain(error)) from error
    except (ValueError, RecursionError) as error:  # not UTF-8, not a mapping, or too deep
        raise SimadaptError(f"cannot read the configs of {config_name}: {error}") from error


def primary_file(config_name: str, folder: Path) -> Path:
    """Where a user's own config of this name would be."""
    return folder / f"{config_name.removesuffix('.yaml')}.yaml"


def to_dataclass(config: DictConfig) -> Any:
    """The typed config. Building it runs the checks of every `__post_init__`."""
    try:
        _refuse_added_keys(config, "")
        return OmegaConf.to_object(config)
    except OmegaConfBaseException as error:
        raise SimadaptError(_explain(error)) from error


def plug_in(key: str, node: Any) -> Any:
    """The user's own class or function that `_target_` names, with the other keys bound to it.

    Args:
        key: names the node in messages.
        node: a dictionary of `_target_` and keyword arguments.
    """
    if not isinstance(node, dict) or "_target_" not in node:
        raise SimadaptError(f"{key} needs _target_, the import path of your class")
    if "" not in sys.path:
        sys.path.append("")  # as for `python`, modules of the current folder can be imported
    try:
        # The user named this code themselves. No `_target_` ever comes from a stored file.
        unrestricted = hydra.utils.UNSAFE_DISABLE_EXECUTION_CHECKS
        return hydra.utils.instantiate(
            node, _partial_=True, _convert_="all", _execution_whitelist_=unrestricted
        )
    except HydraException as error:
        raise SimadaptError(f"{key}: cannot import {node['_target_']}") from error


def _refuse_added_keys(node: DictConfig, prefix: str) -> None:
    """`+budgte=3` adds a key that nothing reads."""
    schema = OmegaConf.get_type(node)
    for key in node:
        if dataclasses.is_dataclass(schema) and key not in _keys(schema):
            raise SimadaptError(_unknown_key(f"{prefix}{key!s}", schema))
        if not OmegaConf.is_missing(node, key) and isinstance(child := node[key], DictConfig):
            _refuse_added_keys(child, f"{prefix}{key!s}.")


def _keys(schema: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(schema)]


def _unknown_key(key: str, schema: Any) -> str:
    close = difflib.get_close_matches(key.rpartition(".")[2], _keys(schema), n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(_keys(schema))}"
    return f"there is no key {key!r}; {hint}"


def _explain(error: BaseException) -> str:
    """One line from Hydra's and OmegaConf's several."""
    cause = error.__cause__ or error.__context__ if isinstance(error, HydraException) else error
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        mark, problem = error.problem_mark, str(error.problem).partition(" See http")[0]
        return f"{mark.name}, line {mark.line + 1}: {problem}"
    if isinstance(error, MissingConfigException) and error.options:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        return f"{group}: there is no {option!r}; choose from {', '.join(error.options)}"
    if isinstance(cause, MissingMandatoryValue):
        return f"{cause.full_key}= is needed"
    if isinstance(cause, OmegaConfBaseException) and cause.full_key:
        schema = cause.object_type
        if dataclasses.is_dataclass(schema) and cause.key not in _keys(schema):
            return _unknown_key(cause.full_key, schema)
        if "ListConfig" in str(cause) or "list or tuple" in str(cause):
            return f"{cause.full_key} is a list: write {cause.full_key}=[a,b], even for one item"
        return f"{cause.full_key}: {str(cause).splitlines()[0]}"
    if isinstance(cause, OmegaConfBaseException) and cause is not error:
        return f"{str(error).splitlines()[0]}: {str(cause).splitlines()[0]}"
    return re.split(r"\n\s*\n|\nConfig search path", str(error))[0]
