"""The command line that gives one input's regions and table again, for the interactive page."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from regionkit.cli.frame.options import is_given, section_of
from regionkit.cli.frame.paths import OUTPUT_PATH

if TYPE_CHECKING:
    from regionkit.cli.frame.job import Job, Outcome
    from regionkit.cli.frame.plan import Files

_OF_ONE_RUN = ("quality", "rgb", "skip_existing", "scheduler")
_OF_TABLES = ("properties", "named_columns", "categories", "class_names", "ignore")
_OF_ONE_CUT = ("--n-regions=", "--level=", "--region-size=", "--class-names=", "--ignore=")


def typed_words(context: click.Context, arguments: Sequence[str]) -> Iterator[str]:
    """Yield the options that shape regions and tables, with their values as they were typed."""
    typed, _, _ = context.command.make_parser(context).parse_args(list(arguments))
    for option in context.command.params:
        name = str(option.name)
        if not (isinstance(option, click.Option) and is_given(context, name) and _matters(option)):
            continue
        flag = max(option.opts, key=len)
        if option.is_flag:
            yield flag if typed[name] or not option.secondary_opts else option.secondary_opts[-1]
            continue
        for value in typed[name] if option.multiple else [typed[name]]:
            if option.nargs > 1:
                yield from (flag, *value)
            else:
                yield from [f"{flag}={value}"] if flag.startswith("--") else [flag, value]


def command_line(job: "Job", files: "Files", time: int | None, outcome: "Outcome") -> str:
    """Return the command, to be run in the current folder. That of a hierarchy lacks its cut."""
    sources: Sequence[Path] = job.inputs if job.as_bands else files.bands or [files.source]
    settings = list(outcome.settings)
    if "labels" in files.companions:  # one file of features for a folder of pictures
        sources, settings = [files.companions["labels"]], [*settings, f"--image={files.source}"]
    elif job.method.reads_labels:
        sources = [files.source]
    elif outcome.classes is not None:  # they were learnt from all inputs and time points
        sources, time = job.inputs, None
    settings += [] if time is None else [f"--time={time}"]
    if job.lazy and "--lazy" not in job.words:  # as --scheduler implies
        settings.append("--lazy")
    replaced = tuple(f"{setting.partition('=')[0]}=" for setting in settings)
    replaced += _OF_ONE_CUT if outcome.hierarchy else ()
    words = [
        "regionkit",
        job.method.name,
        *("./" * str(source).startswith("-") + str(source) for source in sources),
        *(word for word in job.words if not word.startswith(replaced)),
        *settings,
    ]
    return _quoted(list(map(click.format_filename, words)))


def _matters(option: click.Option) -> bool:
    if section_of(option).argument == "export":
        return option.name in _OF_TABLES
    return option.type is not OUTPUT_PATH and option.name not in _OF_ONE_RUN


def _quoted(words: list[str]) -> str:
    if os.name != "nt":
        return shlex.join(words)
    import subprocess

    return subprocess.list2cmdline(words)
