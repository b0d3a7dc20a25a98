"""What the command says on standard error."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from regionkit._core.notices import gathered_notices

# What a user's mistake can raise. Anything else is our fault, and keeps its traceback.
MISTAKES = (ValueError, TypeError, OSError, ImportError, MemoryError)
_MOST_FILES_LISTED = 8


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
            for line in lines:
                say(line)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def list_files(files: Sequence[Path]) -> str:
    if 0 < len(files) <= _MOST_FILES_LISTED:
        return ", ".join(map(str, files))
    return count(len(files), "file")
