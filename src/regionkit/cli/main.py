"""The entry point: finds commands, and turns mistakes and interruptions into short messages."""

import atexit
import gc
import importlib
import io
import itertools
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any, NoReturn

import click

from regionkit.cli import commands
from regionkit.cli.frame.messages import MISTAKES, describe, said_notices
from regionkit.cli.frame.options import Command

_COLLECT_GARBAGE_AFTER = 100_000  # new objects; importing Numba makes about that many


class _Commands(click.Group):
    """The group of all commands, whose files are imported only until the wanted one is found."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [str(command.name) for _, command in _commands_by_job()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("_", "-")
        return next((command for _, command in _commands_by_job() if command.name == name), None)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        room = formatter.width - width - 6  # as Click leaves for indent and gap
        for job, listed in itertools.groupby(_commands_by_job(), lambda pair: pair[0]):
            rows = [(f"{it.name:{width}}", it.get_short_help_str(room)) for _, it in listed]
            with formatter.section(job):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with said_notices():
                result = super().invoke(ctx)
            if sys.stdout:
                sys.stdout.flush()  # a full disk shows only now, if the output is short
            return result
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of our output has left
        except MISTAKES as error:
            raise click.ClickException(describe(error)) from error


def _commands_by_job() -> Iterator[tuple[str, Command]]:
    for job, families in commands.FAMILIES.items():
        for family in families:
            members = vars(importlib.import_module(f"{commands.__name__}.{family}")).values()
            yield from ((job, member) for member in members if isinstance(member, Command))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="regionkit")
def cli() -> None:
    """Turn pixels into regions, and regions into shapes.

    Start with `regionkit segment photo.jpg`.
    """


def main() -> NoReturn:
    """Run the command on a thread of its own, so that Ctrl-C never waits for compiled code."""
    # Our matrices are small, and BLAS's waiting threads would spin on the cores that ours need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_COLLECT_GARBAGE_AFTER)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    _set_up_output()
    status = 1

    def run() -> None:
        nonlocal status
        try:
            cli(prog_name="regionkit")
        except SystemExit as end:
            status = int(end.code or 0)

    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, _stop)
    worker = threading.Thread(target=run)
    worker.start()
    while worker.is_alive():
        worker.join(0.2)  # a signal that lands on another thread does not end the wait
    _exit(status)


def _set_up_output() -> None:
    """Give a file or pipe the bytes that ``-o`` would write, and a terminal what it can show."""
    if not isinstance(sys.stdout, io.TextIOWrapper):
        return
    if sys.stdout.isatty():
        sys.stdout.reconfigure(errors="backslashreplace")
    else:  # an ASCII locale decodes file names to surrogates, which stand for their own bytes
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")


def _stop(number: int, _: object) -> None:
    os.write(2, b"\nInterrupted.\n")
    _exit(128 + number)


def _exit(status: int) -> NoReturn:
    """Remove drafts and leave, without waiting for other threads or unloading modules."""
    try:
        atexit._run_exitfuncs()
        sys.stdout.flush()
    finally:
        os._exit(status)
