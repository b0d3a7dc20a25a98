"""Tables of numbers, into and out of a command."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from regionkit.cli.frame.options import Option, Section

if TYPE_CHECKING:
    from regionkit.io.read.points import PointTable


class TableReader(NamedTuple):
    """Reads tables of points as the command line asks."""

    columns: list[str] | None
    decimal: str | None
    header: bool | None

    def read(self, path: Path, *, planar: bool = False) -> "PointTable":
        from regionkit.io.read.points import read_points

        return read_points(path, planar=planar, **self._asdict())


TABLE_OPTIONS = Section("Reading tables", "tables", TableReader).of(
    Option(
        "--columns",
        metavar="A,B",
        callback=lambda _, __, text: text and [*map(str.strip, text.split(","))],
        help="The table's columns to read, by name or by position from 1.",
    ),
    Option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The table's decimal mark, if its numbers do not show it.",
    ),
    Option(
        "--header/--no-header",
        default=None,
        help="Whether the first row is a header, if it holds numbers.",
    ),
)


def write_table(path: Path | None, columns: Mapping[str, Any]) -> None:
    """Write CSV to a file, or else to standard output."""
    from regionkit.io.write.table import save_csv, write_csv

    if path:
        save_csv(path, [columns])
    else:
        write_csv(sys.stdout, [columns])
