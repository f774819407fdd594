"""`simadapt COMMAND key=value ...`: find the command, and turn a mistake into one line."""

import ast
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from adapt.errors import SimadaptError

_COMMANDS = Path(__file__).with_name("commands")
_USAGE = """\
usage: simadapt COMMAND [key=value ...] [--multirun] [--config-dir DIR] [--config-name NAME]

Move a robot skill from a cheap simulation to a costly world in few trials.

{commands}

`simadapt COMMAND --help` shows its main keys and an example, and `--cfg job` all of its keys."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. The exit status is 0, 2 after a user's mistake, or 130 after Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a user's names, in any locale
    try:
        _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        print("simadapt: interrupted", file=sys.stderr)
        return 130
    except (SimadaptError, OSError) as error:
        print("simadapt:", " ".join(str(error).split()), file=sys.stderr)
        return 2
    return 0


def _dispatch(arguments: list[str]) -> None:
    commands = {file.stem.replace("_", " "): file for file in sorted(_COMMANDS.glob("[a-z]*.py"))}
    wants_help = bool({"-h", "--help"} & set(arguments))
    for name, file in commands.items():
        words = name.split()
        if arguments[: len(words)] != words:
            continue
        if wants_help:
            print(f"usage: simadapt {name} [key=value ...]\n\n{_help(file)}")
        else:
            from adapt.cli.launch import launch

            launch(file.stem, arguments[len(words) :])
        return
    family = [name for name in commands if name.split()[:1] == arguments[:1]] or list(commands)
    if arguments and not wants_help:
        typed = " ".join(word for word in arguments[:2] if "=" not in word)
        raise SimadaptError(f"there is no command {typed!r}; choose from {', '.join(family)}")
    lines = (f"  {name:<15}{_help(commands[name]).splitlines()[0]}" for name in family)
    print(_USAGE.format(commands="\n".join(lines)))


def _help(command: Path) -> str:
    """Read without importing the command, which keeps help instant."""
    return ast.get_docstring(ast.parse(command.read_bytes())) or ""
