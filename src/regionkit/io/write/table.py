"""Tables as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, TextIO

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit._core.threads import spans
from regionkit.io.write.export import Export

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_measurements(path: Path, export: Export) -> None:
    save_csv(path, export.tables())


def save_csv(path: Path, tables: Iterable[Mapping[str, ArrayLike]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, tables)


def write_csv(file: TextIO, tables: Iterable[Mapping[str, ArrayLike]]) -> None:
    """Write the tables under one header. NaN is an empty cell, and text is never a formula."""
    writer = csv.writer(_Lines(file))
    for index, table in enumerate(tables):
        if index == 0:
            writer.writerow(map(_as_text, table))
        columns = [np.asarray(column) for column in table.values()]
        for rows in spans(len(columns[0]), len(columns)):
            first, *others = part = [column[rows] for column in columns]
            are_numbers = others and all(map(_are_json_numbers, others))
            if are_numbers and _are_json_numbers(first):
                file.write(_number_rows(part))
            elif are_numbers and first.dtype.kind == "U" and len({*first.tolist()}) == 1:
                file.write(_titled(str(first[0]), _number_rows(others)))
            else:
                writer.writerows(zip(*map(_cells, part), strict=True))


class _Lines(NamedTuple):
    """End rows with LF. Told to do so itself, ``csv`` may leave a CR unquoted."""

    file: TextIO

    def write(self, row: str) -> None:
        self.file.write(row.removesuffix("\r\n") + "\n")


def _are_json_numbers(column: Array) -> bool:
    return column.dtype.kind in "iu" or (column.dtype.kind == "f" and not np.isinf(column).any())


def _titled(title: str, lines: str) -> str:
    """Begin each line with the same cell of text, such as the name of an image."""
    start = io.StringIO()
    csv.writer(_Lines(start)).writerow([_as_text(title), ""])
    return "".join(map(start.getvalue().removesuffix("\n").__add__, lines.splitlines(True)))


def _number_rows(columns: list[Array]) -> str:
    """Format numbers through JSON, which msgspec does many times faster than ``csv`` does."""
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    text = msgspec.json.encode(rows)
    return text[2:-1].replace(b",[", b"").replace(b"]", b"\n").replace(b"null", b"").decode()


def _cells(column: Array) -> list[object]:
    if column.dtype.kind in "OU":
        return [_as_text(cell) if isinstance(cell, str) else cell for cell in column.tolist()]
    if column.dtype.kind == "f" and np.isnan(column).any():
        column = np.where(np.isnan(column), "", column.astype(object))
    cells: list[object] = column.tolist()
    return cells


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell
