"""Work through many files on all cores, going on past those that fail."""

import collections
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import click

import regionkit as rk
from regionkit._core.notices import gathered_notices
from regionkit.cli.frame.messages import MISTAKES, condensed, count, describe, said_notices, say

Result = TypeVar("Result")

ERROR_COLUMN = "error"  # the last of a table in which some inputs failed


class Batch(NamedTuple, Generic[Result]):
    """What became of each file, in the order given."""

    results: dict[Path, Result]
    failures: dict[Path, str]

    def may_gather(self, path: Path) -> bool:
        """Tell whether to write a file of all results. A partial one replaces no whole one."""
        if self.failures and path.exists() and not _lists_failures(path):
            say(f"{path} is left as it was, since some inputs failed")
            return False
        return bool(self.results)

    def raise_failures(self) -> None:
        if self.failures:
            total = count(len(self.results) + len(self.failures), "file")
            by_cause = collections.defaultdict(list)
            for source, cause in self.failures.items():
                by_cause[cause].append(source)
            lines = [f"  {_said_of(sources, cause)}" for cause, sources in by_cause.items()]
            title = f"{len(self.failures)} of {total} failed:"
            raise click.ClickException("\n".join([title, *lines]))


def run_batch(
    tasks: Mapping[Path, Callable[[], Result]], at_once: int | None = None
) -> Batch[Result]:
    """Run each file's task, with a progress bar. A lone task's error is raised as it is."""
    if len(tasks) <= 1:
        with said_notices():
            return Batch({source: task() for source, task in tasks.items()}, {})
    from concurrent.futures import ThreadPoolExecutor

    from regionkit._core.progress import Progress

    batch: Batch[Result] = Batch({}, {})
    noticed_in = collections.defaultdict(list)
    pool = ThreadPoolExecutor(at_once or rk.get_threads())
    try:
        attempts = pool.map(_attempt, tasks.values())
        for source, (attempt, lines) in zip(
            tasks, Progress(attempts, total=len(tasks), unit="file"), strict=True
        ):
            for line in lines:
                noticed_in[line].append(source)
            if isinstance(attempt, _Failure):
                batch.failures[source] = attempt.cause
            else:
                batch.results[source] = attempt
    finally:
        pool.shutdown(cancel_futures=True)
    for line, alike in condensed(noticed_in).items():
        sources = dict.fromkeys(source for it in alike for source in noticed_in[it])
        say(_said_of([*sources], line))
    return batch


def _said_of(sources: list[Path], line: str) -> str:
    """Say a line once for all the files that it holds for."""
    first, *others = sources
    where = f"{first} and {count(len(others), 'other file')}" if others else str(first)
    return line if where in line else f"{where}: {line}"


def _lists_failures(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline().endswith(f",{ERROR_COLUMN}\n".encode())


class _Failure(NamedTuple):
    cause: str


def _attempt(task: Callable[[], Result]) -> tuple[Result | _Failure, list[str]]:
    """Keep only an error's message, since its traceback would keep the image in memory."""
    with gathered_notices() as lines:
        try:
            return task(), lines
        except MISTAKES as error:
            return _Failure(describe(error)), lines
