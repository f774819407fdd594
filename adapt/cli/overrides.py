"""Turn `key=value` as it was typed into overrides that Hydra reads the same way.

Hydra's grammar refuses most characters of a file name, and reads `2024_01` as a number. The type
of a key tells which values are text, and those are quoted before Hydra sees them.
"""

import dataclasses
import itertools
import os
import re
import types
import typing
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from adapt.errors import SimadaptError

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_SWEEP_FUNCTION = r"(choice|range|interval|glob|sort|shuffle|tag)\((.*)\)"
_MOST_COMMAS = 8  # in one file name of a list or a sweep
MAX_JOBS = 10_000


def as_typed(argument: str, schema: type, sweeping: bool) -> str:
    """The override that gives a key the value that the user typed.

    Args:
        argument: one `key=value` of the command line.
        schema: the command's `Config`, whose annotations say which keys hold text.
        sweeping: whether commas separate the values of a sweep, as they do with `--multirun`.
    """
    key, equals, value = argument.partition("=")
    kinds = _kinds(schema, key.lstrip("+~"))
    if not equals or not any(_holds_text(kind) for kind in kinds):
        return argument
    if not sweeping or key == "out":
        return f"{key}={_element(value, kinds)}"
    function = re.fullmatch(_SWEEP_FUNCTION, value)
    if function and not os.path.lexists(value):
        if function[1] != "choice":
            return argument
        value = function[2]  # Hydra's `choice` loses the quotes of its values
    return f"{key}={_elements(value, kinds)}"


def quoted(text: str) -> str:
    """`text` as a value in which neither Hydra nor OmegaConf finds any syntax."""
    escaped = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return QuotedString(escaped, Quote.single).with_quotes()


def expand_sweeps(overrides: list[str]) -> list[list[str]]:
    """The overrides of each job. An interval, which a sweeper samples, stands for its two ends."""
    choices = []
    for text in overrides:
        if not (override := _parsed(text)):
            raise SimadaptError(f"cannot read {text!r}: write key=value, or key=[a,b] for a list")
        key, value = override.get_key_element(), override.value()
        if override.is_interval_sweep():
            choices.append([f"{key}={getattr(value, end)}" for end in ("start", "end")])
        elif override.is_sweep_override():
            items = itertools.islice(override.sweep_string_iterator(), MAX_JOBS + 1)
            choices.append([f"{key}={item}" for item in items])
        else:
            choices.append([text])
    jobs = [list(job) for job in itertools.islice(itertools.product(*choices), MAX_JOBS + 1)]
    if not 1 <= len(jobs) <= MAX_JOBS:
        raise SimadaptError(f"a sweep must have from 1 to {MAX_JOBS:,} jobs")
    return jobs


def _parsed(override: str) -> Override | None:
    try:
        return OverridesParser.create().parse_override(override)
    except HydraException, RecursionError:
        return None


def _kinds(schema: type, key: str) -> list[Any]:
    """The types that a dotted key may have. What the schema leaves open is `Any`."""
    kinds: list[Any] = [schema]
    for name in key.split("."):
        kind = kinds[0]
        if dataclasses.is_dataclass(kind):
            kind = typing.get_type_hints(kind).get(name, Any)
        else:
            kind = typing.get_args(kind)[1] if typing.get_origin(kind) is dict else Any
        kinds = _members(kind)
    return kinds


def _members(kind: Any) -> list[Any]:
    members = typing.get_args(kind) if isinstance(kind, types.UnionType) else (kind,)
    return sorted(members, key=lambda member: member is types.NoneType)


def _items(kinds: list[Any]) -> list[Any]:
    """The types of the items, if a list is among `kinds`."""
    lists = [kind for kind in kinds if typing.get_origin(kind) in (list, tuple)]
    return _members(typing.get_args(lists[0])[0]) if lists else [Any] * (Any in kinds)


def _holds_text(kind: Any) -> bool:
    return kind in (str, Path, Any) or any(map(_holds_text, _items([kind])))


def _element(text: str, kinds: list[Any]) -> str:
    """One value: a list, text, or whatever else Hydra makes of it."""
    exists = os.path.lexists(text)
    if not exists and re.fullmatch(_QUOTED, text):
        return text
    if not exists and text.startswith("[") and text.endswith("]") and (items := _items(kinds)):
        return f"[{_elements(text[1:-1], items)}]" if text[1:-1].strip() else text
    if text.lower() == "null" and (types.NoneType in kinds or Any in kinds):
        return text
    override = _parsed(f"key={text}")
    if {str, Path} & set(kinds) and not {int, float, bool} & set(kinds):
        escaped = override and re.search(r"\\[][(){}:=, ]", text)  # Hydra's other way to quote
        is_text = exists or not escaped
    elif override:
        # The key may hold a number too, so only a file of this very name says that it is text.
        plain = not override.is_sweep_override() and str(override.value()) == text
        is_text = exists and (not plain or "${" in text)
    else:
        is_text = exists or not text.startswith(("{", "["))
    if not is_text:
        return text
    # A shell expands no `~` inside a list, and zsh none after `=`.
    return quoted(str(Path(text).expanduser()) if text[:2] == "~/" and not exists else text)


def _elements(text: str, kinds: list[Any]) -> str:
    """Values between commas. A comma within quotes, brackets or a file's name separates nothing."""
    pieces, done = text.split(","), []
    while pieces:
        runs, short = itertools.tee(itertools.accumulate(pieces, "{},{}".format))
        files = [run for run in itertools.islice(short, _MOST_COMMAS + 1) if os.path.lexists(run)]
        whole = files[-1] if files else next(filter(_is_closed, runs), pieces[0])
        del pieces[: whole.count(",") + 1]
        done.append(_element(whole if files else whole.strip(), kinds))
    return ",".join(done)


def _is_closed(text: str) -> bool:
    text = text.strip()
    if text.startswith(("'", '"')):
        return bool(re.fullmatch(_QUOTED, text))
    bare = re.sub(rf"\\.|(?<=[\[{{,:])\s*(?:{_QUOTED})", "", text)
    balanced = all(bare.count(left) == bare.count(right) for left, right in ("[]", "{}", "()"))
    return balanced and not bare.endswith("\\")
