"""What the command says on standard error."""

import collections
import contextlib
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import click

from regionkit._core.notices import gathered_notices

# What a user's mistake can raise. Anything else is our fault, and keeps its traceback.
MISTAKES = (ValueError, TypeError, OSError, ImportError, MemoryError)
_MOST_FILES_LISTED = 8
_MOST_ALIKE_LINES = 4
_NUMBER = r"[-+]?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_FIGURE = re.compile(rf"(?<= )({_NUMBER}(?: to {_NUMBER})?)(?![^ ,;])")


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".strip()
    return str(error)


def say(message: str) -> None:
    click.echo(message, err=True)


@contextlib.contextmanager
def said_notices() -> Iterator[None]:
    """Say the library's notices at the end, whether or not the work succeeds."""
    with gathered_notices() as lines:
        try:
            yield
        finally:
            for line in condensed(lines):
                say(line)


def condensed(lines: Collection[str]) -> dict[str, list[str]]:
    """Make one line, with ranges, of many that differ only in figures. Map each to its sources."""
    alike = collections.defaultdict(list)
    for line in lines:
        alike[tuple(_FIGURE.split(line)[::2])].append(line)
    said: dict[str, list[str]] = {}
    for words, group in alike.items():
        if len(group) <= _MOST_ALIKE_LINES:
            said |= {line: [line] for line in group}
        else:
            ranges = map(_range_of, zip(*map(_FIGURE.findall, group), strict=True))
            said["".join(map(str.__add__, words, [*ranges, ""]))] = group
    return said


def _range_of(figures: Sequence[str]) -> str:
    numbers = sorted((number for it in figures for number in it.split(" to ")), key=float)
    return " to ".join(dict.fromkeys([numbers[0], numbers[-1]]))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def list_files(files: Sequence[Path]) -> str:
    if 0 < len(files) <= _MOST_FILES_LISTED:
        return ", ".join(map(str, files))
    return count(len(files), "file")
