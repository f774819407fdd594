"""What is asked of the person at the robot."""

import contextlib
import sys

from adapt.errors import SimadaptError
from adapt.throwing.driving import Record, Spoiled


class Declined(Exception):
    """The person chose to end the session."""


def confirm(question: str) -> None:
    """Return only on a yes."""
    if _answer(f"{question} [y/N] ") not in ("y", "yes"):
        raise Declined


def ask_for_ball() -> None:
    """Wait until a ball is in the tool."""
    confirm("Put the ball in the tool; a gripper will close on it. Is it there?")


def ask_for_landing() -> Record:
    """A landing that a person has taped."""
    while True:
        answer = _answer("Where did it land? Give x y z in metres, `missed`, or `again`: ")
        if answer == "again":
            raise Spoiled("it is to be thrown again")
        if answer == "missed":
            return Record(missed=True)
        with contextlib.suppress(ValueError):
            x, y, z = (float(word.rstrip(",")) for word in answer.split())
            return Record(landing=(x, y, z))


def _answer(question: str) -> str:
    if sys.stdin.isatty():
        import termios

        # What was typed while the arm moved must not answer a question that nobody has read.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    try:
        return input(question).strip().lower()
    except EOFError:
        print()
        raise SimadaptError(
            "nobody is there to answer: run this in a terminal, or set confirm=never and give the "
            "driver a way to load and to measure"
        ) from None
