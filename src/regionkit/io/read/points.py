"""Tables of points, as people and spreadsheets save them."""

import csv
import io
import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Points
from regionkit._core.checks import check_choice
from regionkit._core.notices import notice
from regionkit.io.read.table_cells import (
    GROUP_MARKS,
    NO_VALUE,
    NUMBER,
    SAMPLE_ROWS,
    TableRow,
    check_width,
    column_values,
    is_comment,
    is_measurement,
    is_number,
)
from regionkit.io.read.table_header import part_header
from regionkit.io.read.table_identifiers import is_identifier
from regionkit.io.read.table_summaries import without_summaries

# Among those that fit a file equally well the first wins, since a comma may be a decimal mark.
_DELIMITERS = ("\t", ";", "|", ",", " ")
_DELIMITER_HINT = re.compile(r'"?sep=(.)"?[\r\n]')


class PointTable(NamedTuple):
    """The numeric columns of a table."""

    points: Points
    """(N, D), all finite."""
    names: tuple[str, ...]
    """One a column: from the header, or else ``column_1`` and so on."""


def read_points(
    path: str | os.PathLike[str],
    *,
    columns: Sequence[str | int] | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    planar: bool = False,
) -> PointTable:
    """Read a table of points from a UTF-8 text file.

    Cells may be parted by commas, semicolons, tabs, bars or spaces. Blank rows, ``#`` comments and
    titles are skipped, as are rows that hold the sum, mean or the like of those above. The header
    is optional. Each row or column of numbers that is left out is logged.

    Parameters
    ----------
    path : path-like
    columns : sequence of str or int, optional
        The columns to read, by name or by position from 1. By default, all that hold numbers,
        except those that identify the rows, such as ``sample_id``.
    decimal : {".", ","}, optional
        The decimal mark, for a file whose numbers do not settle it.
    header : bool, optional
        Whether the first row is a header, for a table in which that row holds numbers.
    planar : bool
        Whether to read exactly two columns: those named x and y, unless ``columns`` is given.

    Returns
    -------
    PointTable
        ``points`` and the columns' ``names``.
    """
    if decimal is not None:
        check_choice("decimal", decimal, NUMBER)
    check_choice("header", header, (None, True, False))
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        return parse_points(text, columns=columns, decimal=decimal, header=header, planar=planar)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV in UTF-8") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse_points(
    text: str,
    *,
    columns: Sequence[str | int] | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    planar: bool = False,
) -> PointTable:
    """Parse the text of a table, as ``read_points`` describes."""
    hint = _DELIMITER_HINT.match(text)
    if hint and hint[1] in _DELIMITERS:
        delimiter, text = hint[1], text[hint.end() - 1 :]
    else:
        delimiter = find_delimiter(text, decimal)
    rows = split_rows(text, delimiter)
    numeric = _numeric_columns(rows)
    if not numeric:
        raise ValueError("no column holds numbers; each row should be one point, such as 1.5,2")
    headings, data = part_header(rows, numeric, header)
    if delimiter == "," and not (headings or decimal) and rows[0] is not data[0]:
        _refuse_lone_decimals(data)
    names = _column_names(headings, data)
    if columns is None and planar and {"x", "y"} <= {name.casefold() for name in names}:
        columns = "x", "y"
    if columns is None:
        chosen = _measured_columns(data, headings, names, numeric)
    else:
        chosen = [_find_column(names, column) for column in columns]
    if not chosen or (planar and len(chosen) != 2):
        found = ", ".join(names[column] for column in chosen) or "none"
        wanted = "two columns, x and y" if planar else "a column"
        raise ValueError(f"points need {wanted}, but found {found}; choose with --columns")
    decimal = decimal or find_decimal(data, chosen, delimiter)
    values = np.column_stack(
        [column_values([row.cell(at) for row in data], decimal) for at in chosen]
    )
    kept = without_summaries(data, chosen, values, decimal)
    for row, column in np.argwhere(~np.isfinite(values[kept]))[:1]:
        raise _bad_cell(data[kept[row]], chosen[column], names, decimal)
    return PointTable(values[kept], tuple(names[column] for column in chosen))


def split_rows(text: str, delimiter: str) -> list[TableRow]:
    """Return the rows that hold anything, without their trailing empty cells."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(TableRow(reader.line_num, cells))
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num} is not CSV: {error}") from None
    return rows


def find_delimiter(text: str, decimal: str | None) -> str:
    """Return the delimiter that most often parts the last lines into cells with numbers."""
    tail = "\n".join(text.rstrip().rsplit("\n", SAMPLE_ROWS)[-SAMPLE_ROWS:])

    def fit(delimiter: str) -> tuple[int, float]:
        parted = [row.cells for row in split_rows(tail, delimiter) if len(row.cells) > 1]
        shares = [sum(map(is_measurement, cells)) / sum(map(bool, cells)) for cells in parted]
        if not any(shares):  # one column, perhaps beside an empty one
            return 0, tail.endswith(delimiter)
        # Only in "1,5 2,5" must a space win over a comma: there it leaves more whole numbers.
        return sum(share > 0 for share in shares), sum(shares) if delimiter in ", " else math.inf

    return max((it for it in _DELIMITERS if it != decimal or '"' in tail), key=fit)


def _numeric_columns(rows: list[TableRow]) -> list[int]:
    """Return the columns in which measurements are at least as common as other text."""
    balance: Counter[int] = Counter()
    seen = set()
    for row in rows[-SAMPLE_ROWS:] + rows[: -SAMPLE_ROWS : max(1, len(rows) // SAMPLE_ROWS)]:
        numbers = {column for column, cell in enumerate(row.cells) if is_measurement(cell)}
        if numbers and not is_comment(row):
            seen |= numbers
            for column, cell in enumerate(row.cells):
                balance[column] += 1 if column in numbers else -(cell.lower() not in NO_VALUE)
    return sorted(column for column in seen if balance[column] >= 0)


def _refuse_lone_decimals(rows: list[TableRow]) -> None:
    """Under one heading, "1,5" is either two columns with a title, or one with a decimal comma."""
    if all(re.fullmatch(r"-?\d+,\d+", ",".join(row.cells)) for row in rows):
        raise ValueError(
            f"line {rows[0].line} has {','.join(rows[0].cells)} under a single heading, which may "
            "be two numbers or one; name both columns, or say --decimal . or --decimal ,"
        )


def _column_names(header: list[str], rows: list[TableRow]) -> list[str]:
    names = header or [""] * check_width(rows, header)
    check_width(rows, names)
    return [name or f"column_{at}" for at, name in enumerate(names, 1)]


def _measured_columns(
    rows: list[TableRow], headings: list[str], names: list[str], numeric: list[int]
) -> list[int]:
    """Return the columns to read by default, and name those with numbers that are left out."""
    plain = [at for at in range(len(names)) if any(is_number(row.cell(at)) for row in rows)]
    usable = [at for at in numeric if at in plain]
    if not usable:  # all are read, so that the first cell is reported
        return [at for at in numeric if at < len(names)]
    ids = [at for at in usable if headings and is_identifier(headings[at], rows, at, len(names))]
    measured = [at for at in usable if at not in ids] or usable
    for at, name in enumerate(names):
        if at in ids and at not in measured:
            notice(f"column {name} is left out as an identifier; to read it, choose with --columns")
        elif at in numeric and at not in plain:
            notice(f"column {name} is left out, as it holds no plain number")
        elif at in plain and at not in numeric:
            notice(f"column {name} is left out, as it holds more text than numbers")
    return measured


def _find_column(names: list[str], column: str | int) -> int:
    folded = [name.casefold() for name in names]
    if column in names:
        return names.index(str(column))
    if str(column).casefold() in folded:
        return folded.index(str(column).casefold())
    if str(column).isdecimal() and 1 <= int(column) <= len(names):
        return int(column) - 1
    raise ValueError(f"there is no column {column!r}; the columns are {', '.join(names)}")


def find_decimal(rows: list[TableRow], columns: list[int], delimiter: str) -> str:
    """Return the decimal mark that the numbers prove, or else the one usual for the delimiter."""
    doubtful = None
    usual = "," if delimiter == ";" else "."
    for row in rows:
        for cell in map(row.cell, columns):
            marks = [mark for mark, pattern in NUMBER.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
            if marks and GROUP_MARKS[usual][0] in cell:
                doubtful = doubtful or f"line {row.line} has {cell}"
    if doubtful:
        raise ValueError(
            f"{doubtful}, whose mark may stand before decimals or thousands; "
            "say which is the decimal mark with --decimal . or --decimal ,"
        )
    return usual


def _bad_cell(row: TableRow, column: int, names: list[str], decimal: str) -> ValueError:
    cell = row.cell(column)
    if NUMBER[decimal].fullmatch(cell):
        cause = "which is too large"
    elif is_number(cell):
        cause = f"but the decimal mark is {decimal!r} elsewhere"
    else:
        cause = "which is not a finite number; mend or remove the row, or choose with --columns"
    return ValueError(f"line {row.line} has {cell[:40]!r} for {names[column]}, {cause}")
