"""Where the shape commands' results go: CSV or JSON, on the terminal or in files, and figures."""

import dataclasses
import functools
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeAlias

import click

from regionkit.cli.figure_files import check_figure, write_figure
from regionkit.cli.inputs import with_options
from regionkit.cli.messages import list_files, say
from regionkit.cli.paths import OUTPUT_PATH, check_outputs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row: TypeAlias = dict[str, Any]
"""Numbers, text, or None for an empty cell. All rows of a result have the same keys."""

_TABLE_SUFFIXES = (".csv", ".json")
_DIGITS = 12


@dataclasses.dataclass(frozen=True)
class Report:
    """Writes a command's rows and its figure as the command line asks."""

    outputs: tuple[Path, ...]
    as_json: bool

    @property
    def figures(self) -> list[Path]:
        return [path for path in self.outputs if path.suffix.lower() not in _TABLE_SUFFIXES]

    def check(self, inputs: Iterable[Path | None]) -> None:
        """Refuse outputs that could not be written, before any work."""
        from regionkit.io.write.drafts import check_writable

        check_outputs(filter(None, inputs), self.outputs)
        for path in self.figures:
            try:
                check_figure(path)
            except ValueError as error:
                raise ValueError(f"a table must end in .csv or .json, and {error}") from None
        for path in self.outputs:
            check_writable(path)

    def write(
        self,
        rows: list[Row],
        draw: Callable[["Figure"], object],
        size: tuple[float, float] = (7, 6),
    ) -> None:
        from regionkit.io.write.drafts import atomic_paths

        rows = [{name: _rounded(cell) for name, cell in row.items()} for row in rows]
        with atomic_paths(self.outputs) as drafts:
            for path, draft in drafts.items():
                if path in self.figures:
                    write_figure(draft, draw, size)
                    continue
                with draft.open("w", encoding="utf-8", newline="") as file:
                    _write_rows(file, rows, as_json=path.suffix.lower() == ".json")
        if len(self.figures) == len(self.outputs):
            _write_rows(sys.stdout, rows, self.as_json)
        if self.outputs:
            say(f"wrote {list_files(self.outputs)}")


def report_options(callback: Callable[..., Any]) -> Callable[..., Any]:
    """Add ``-o`` and ``--json`` to a command, which receives them as ``report``."""

    @functools.wraps(callback)
    def with_report(outputs: tuple[Path, ...], as_json: bool, **options: Any) -> Any:
        return callback(report=Report(outputs, as_json), **options)

    return with_options(
        click.option(
            "-o",
            "--output",
            "outputs",
            multiple=True,
            type=OUTPUT_PATH,
            help="A table (.csv .json) to write in place of printing it, or a figure (.png .svg "
            ".pdf). May be repeated.",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print JSON, not CSV."),
    )(with_report)


def _rounded(cell: Any) -> Any:
    return float(f"{cell:.{_DIGITS}g}") + 0.0 if isinstance(cell, float) else cell


def _write_rows(file: TextIO, rows: list[Row], as_json: bool) -> None:
    from regionkit.io.write.table import write_csv

    if as_json:
        file.write("[\n" + ",\n".join(json.dumps(row, allow_nan=False) for row in rows) + "\n]\n")
    else:
        write_csv(file, [{name: [row[name] for row in rows] for name in rows[0]}])
