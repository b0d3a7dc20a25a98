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
from regionkit.io.read.table_words import (
    ROW_NAMES,
    is_heading,
    names_a_statistic,
    names_a_total,
    names_an_identifier,
)

# Among those that fit a file equally well the first wins, since a comma may be a decimal mark.
_DELIMITERS = ("\t", ";", "|", ",", " ")
_SAMPLE_ROWS = 200
_DELIMITER_HINT = re.compile(r'"?sep=(.)"?[\r\n]')
_GROUP_MARKS = {".": ",' \u00a0\u202f’", ",": ".' \u00a0\u202f’"}
_NUMBER = {
    decimal: re.compile(
        rf"[-+−]?(?:(?:[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        r"(?:[eE][-+−]?\d+)?"
    )
    for decimal, groups in _GROUP_MARKS.items()
}
_TO_PYTHON = {
    decimal: str.maketrans(decimal + "−", ".-", groups) for decimal, groups in _GROUP_MARKS.items()
}
_NO_VALUE = {"", "nan", "na", "n/a", "#n/a", "null", "inf", "-inf", "-", "?", "nd", "n.d.", "bdl"}
_DIGITS = r"[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"
# Measurements that are no plain numbers: <0.1 and (2), and then $5, 12%, 3 mm and 7 ± 1.
_BOUND = re.compile(rf"[<>≤≥~≈]=? ?{_DIGITS}|\({_DIGITS}\)")
_QUANTITY = re.compile(
    rf"(?:[-(]?[$€£¥'] ?)?{_DIGITS}"
    rf"(?: ?(?:[-%‰$€£¥*)]+|°[CF]?|[kcmµμun]?[mgs]|px|± ?{_DIGITS})| [^\W\d]{{1,4}}(?:/\w+)?)?"
)
_DATE = re.compile(r"\d+(?:\.\d+){2,}")
_FEWEST_IN_A_SERIES = 3


class PointTable(NamedTuple):
    """The numeric columns of a table."""

    points: Points
    """(N, D), all finite."""
    names: tuple[str, ...]
    """One a column: from the header, or else ``column_1`` and so on."""


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_points(
    path: str | os.PathLike[str],
    *,
    columns: Sequence[str | int] | None = None,
    decimal: str | None = None,
    planar: bool = False,
) -> PointTable:
    """Read a table of points from a UTF-8 text file.

    Cells may be parted by commas, semicolons, tabs, bars or spaces. Blank rows, ``#`` comments and
    titles are skipped, as are totals and last rows such as "Mean". The header is optional.

    Parameters
    ----------
    path : path-like
    columns : sequence of str or int, optional
        The columns to read, by name or by position from 1. By default, all that hold numbers,
        except those that identify the rows, such as ``sample_id``.
    decimal : {".", ","}, optional
        The decimal mark, for a file whose numbers do not settle it.
    planar : bool
        Whether to read exactly two columns: those named x and y, unless ``columns`` is given.

    Returns
    -------
    PointTable
        ``points`` and the columns' ``names``.
    """
    if decimal is not None:
        check_choice("decimal", decimal, _NUMBER)
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        return parse_points(text, columns=columns, decimal=decimal, planar=planar)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV in UTF-8") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse_points(
    text: str,
    *,
    columns: Sequence[str | int] | None = None,
    decimal: str | None = None,
    planar: bool = False,
) -> PointTable:
    """Parse the text of a table, as ``read_points`` describes."""
    hint = _DELIMITER_HINT.match(text)
    if hint and hint[1] in _DELIMITERS:
        delimiter, text = hint[1], text[hint.end() - 1 :]
    else:
        delimiter = _find_delimiter(text, decimal)
    rows = _split(text, delimiter)
    numeric = _numeric_columns(rows)
    if not numeric:
        raise ValueError("no column holds numbers; each row should be one point, such as 1.5,2")
    header, data = _part_header(rows, numeric)
    if delimiter == "," and not (header or decimal) and rows[0] is not data[0]:
        _refuse_lone_decimals(data)
    rows = _without_summaries(data)
    names = _column_names(header, rows)
    measured = [at for at in numeric if not _is_identifier(header, rows, at)] or numeric
    chosen = _choose_columns(names, measured, columns, planar)
    if columns is None and not planar:
        _notice_mixed_columns(rows, names, numeric)
    decimal = decimal or _find_decimal(rows, chosen, delimiter)
    values = [[_number(row, column, names, decimal) for column in chosen] for row in rows]
    points = np.array(values)
    if not header:
        _refuse_numbers_as_headings(rows[0], points)
    return PointTable(points, tuple(names[column] for column in chosen))


def _split(text: str, delimiter: str) -> list[_Row]:
    """Return the rows that hold anything, without their trailing empty cells."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(_Row(reader.line_num, cells))
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num} is not CSV: {error}") from None
    return rows


def _find_delimiter(text: str, decimal: str | None) -> str:
    """Return the delimiter that most often parts the last lines into cells with numbers."""
    tail = "\n".join(text.rstrip().rsplit("\n", _SAMPLE_ROWS)[-_SAMPLE_ROWS:])

    def fit(delimiter: str) -> tuple[int, float]:
        parted = [row.cells for row in _split(tail, delimiter) if len(row.cells) > 1]
        shares = [sum(map(_is_measurement, cells)) / sum(map(bool, cells)) for cells in parted]
        if not any(shares):  # one column, perhaps beside an empty one
            return 0, tail.endswith(delimiter)
        # Only in "1,5 2,5" must a space win over a comma: there it leaves more whole numbers.
        return sum(share > 0 for share in shares), sum(shares) if delimiter in ", " else math.inf

    return max((it for it in _DELIMITERS if it != decimal or '"' in tail), key=fit)


def _is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def _is_measurement(cell: str) -> bool:
    """Tell whether a cell is meant as a number, though it may be none that can be used."""
    if _is_number(cell):
        return True
    return bool(_BOUND.fullmatch(cell) or (_QUANTITY.fullmatch(cell) and not _DATE.fullmatch(cell)))


def _is_comment(row: _Row) -> bool:
    return row.cells[0].startswith(("# ", "##", "```")) or row.cells[0] == "#"


def _numeric_columns(rows: list[_Row]) -> list[int]:
    """Return the columns in which measurements are at least as common as other text."""
    balance: Counter[int] = Counter()
    seen = set()
    for row in rows[-_SAMPLE_ROWS:] + rows[: -_SAMPLE_ROWS : max(1, len(rows) // _SAMPLE_ROWS)]:
        numbers = {column for column, cell in enumerate(row.cells) if _is_measurement(cell)}
        if numbers and not _is_comment(row):
            seen |= numbers
            for column, cell in enumerate(row.cells):
                balance[column] += 1 if column in numbers else -(cell.lower() not in _NO_VALUE)
    return sorted(column for column in seen if balance[column] >= 0)


def _part_header(rows: list[_Row], numeric: list[int]) -> tuple[list[str], list[_Row]]:
    """Return the header's cells, if there is one, and the rows of data."""
    if rows[1:] and rows[0].cells == ["", *map(str, range(len(rows[0].cells) - 1))]:
        return [""] * len(rows[0].cells), rows[1:]  # pandas numbers unnamed columns
    heads = [[row.cell(at) for at in numeric] for row in rows[:_SAMPLE_ROWS]]
    counts = [sum(_is_number(it) or bool(_BOUND.fullmatch(it)) for it in cells) for cells in heads]
    if not any(counts):  # only now, since "400 nm" is more often a heading
        counts = [sum(map(_is_measurement, cells)) for cells in heads]
    start = counts.index(max(counts))
    while start and counts[start - 1]:  # a damaged first row is still data, to be reported
        start -= 1
    data = [row for row in rows[start:] if not _is_comment(row)]
    if not data:
        raise ValueError("every row with numbers is a comment")
    # A title has fewer cells than the header, and a row of units repeats itself or has brackets.
    for row in reversed(rows[:start]):
        cells = row.cells[row.cells[0] == "#" and len(row.cells) > len(data[0].cells) :]
        is_units = len(set(cells)) < len(cells) or cells[-1].startswith(("(", "["))
        if len(cells) > numeric[-1] and not is_units:
            return [cells[0].removeprefix("# "), *cells[1:]], data
    if data[1:] and _is_header_with_numbers(data, numeric):
        return data[0].cells, data[1:]
    if start and len(rows[start - 1].cells) > 1 and not _is_comment(rows[start - 1]):
        _check_width(data, rows[start - 1].cells)
    return [], data


def _is_header_with_numbers(rows: list[_Row], numeric: list[int]) -> bool:
    """Tell whether the first row is a header such as ``name,400,500``, by the words in it."""
    first, others = rows[0], rows[1:_SAMPLE_ROWS]
    if len(first.cells) <= numeric[-1]:
        return False
    if not first.cells[0] and 0 not in numeric and all(row.cells[0] for row in others):
        return True  # the corner above the names of the rows
    words = {
        at: cell
        for at, cell in enumerate(first.cells)
        if not _is_measurement(cell) and cell.lower() not in _NO_VALUE
        if all(row.cell(at) != cell for row in others)
    }
    if 2 * len(words.keys() & numeric) > len(numeric):
        return True
    # A lone letter may be the first of the rows x, y and z.
    return any(is_heading(cell) and (len(cell) > 1 or at in numeric) for at, cell in words.items())


def _refuse_numbers_as_headings(first: _Row, points: Points) -> None:
    """Refuse a first row that is a series, such as wavelengths or years, unlike the other rows."""
    head, rest = points[0], points[1:]
    is_named = len(first.cells) > len(head)
    if len(head) + is_named < _FEWEST_IN_A_SERIES or len(rest) < _FEWEST_IN_A_SERIES:
        return
    steps, reach = np.diff(head), np.ptp(rest)
    is_apart = ((head > rest.max() + 3 * reach) | (head < rest.min() - 3 * reach)).all()
    is_even = len(steps) > 1 and (steps == steps[0]).all() and (head % 1 == 0).all()
    is_years = steps[0] == 1 and 1900 <= head[0] <= 2100 and (np.diff(rest) != 1).any()
    stands_out = is_apart or (is_even and (is_years or (rest % 1 != 0).mean() > 0.75))
    if stands_out and ((steps > 0).all() or (steps < 0).all()):
        raise ValueError(
            f"line {first.line} may be a point, or a header whose names are numbers; if it is a "
            "header, remove it or start it with '# ', and otherwise add a header above it"
        )


def _without_summaries(rows: list[_Row]) -> list[_Row]:
    """Leave out totals, and the last rows if they are called "Mean", "SD" and the like."""
    rows = [row for row in rows if not names_a_total(_name_of(row))] or rows
    names = [_name_of(row) for row in rows]
    end = len(rows)
    while end > 1 and names_a_statistic(names[end - 1], or_short=True):
        end -= 1
    footers = names[end:]
    is_category = not set(footers).isdisjoint(names[:end])  # as "average" is, among grades
    if not is_category and (len(set(footers)) > 1 or any(map(names_a_statistic, footers))):
        notice(f"the last rows are no points: {', '.join(footers)}", routine=True)
        return rows[:end]
    for at, name in enumerate(names):
        if at >= end or names_a_statistic(name):
            notice(f"line {rows[at].line} is read as a point; remove it if {name!r} is a summary")
            break
    return rows


def _name_of(row: _Row) -> str:
    return next((cell for cell in row.cells if cell[:1].isalpha()), "")


def _is_identifier(header: list[str], rows: list[_Row], column: int) -> bool:
    if column >= len(header):
        return False
    if column == 0 and header[0].casefold() in ROW_NAMES:
        return True
    return names_an_identifier(header[column]) and not any(
        re.search(r"[.,]\d*[1-9]", row.cell(column)) for row in rows
    )


def _notice_mixed_columns(rows: list[_Row], names: list[str], numeric: list[int]) -> None:
    for at, name in enumerate(names):
        if at not in numeric and any(_is_number(row.cell(at)) for row in rows):
            notice(f"column {name} is left out, as it holds more text than numbers")


def _refuse_lone_decimals(rows: list[_Row]) -> None:
    """Under one heading, "1,5" is either two columns with a title, or one with a decimal comma."""
    if all(re.fullmatch(r"-?\d+,\d+", ",".join(row.cells)) for row in rows):
        raise ValueError(
            f"line {rows[0].line} has {','.join(rows[0].cells)} under a single heading, which may "
            "be two numbers or one; name both columns, or say --decimal . or --decimal ,"
        )


def _check_width(rows: list[_Row], header: list[str]) -> int:
    """Return the table's number of columns, which no row may exceed."""
    width = len(header) or Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    for row in rows:
        if len(row.cells) > width:
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells, but the table has {width} columns; "
                "if commas are decimal marks, part the cells with semicolons"
            )
    return width


def _column_names(header: list[str], rows: list[_Row]) -> list[str]:
    names = header or [""] * _check_width(rows, header)
    _check_width(rows, names)
    return [name or f"column_{at}" for at, name in enumerate(names, 1)]


def _choose_columns(
    names: list[str], numeric: list[int], columns: Sequence[str | int] | None, planar: bool
) -> list[int]:
    folded = [name.casefold() for name in names]
    if columns is None and planar and {"x", "y"} <= set(folded):
        columns = "x", "y"
    chosen = [column for column in numeric if column < len(names)] if columns is None else []
    for column in columns or ():
        if column in names:
            chosen.append(names.index(str(column)))
        elif str(column).casefold() in folded:
            chosen.append(folded.index(str(column).casefold()))
        elif str(column).isdecimal() and 1 <= int(column) <= len(names):
            chosen.append(int(column) - 1)
        else:
            raise ValueError(f"there is no column {column!r}; the columns are {', '.join(names)}")
    if not chosen or (planar and len(chosen) != 2):
        found = ", ".join(names[column] for column in chosen) or "none"
        wanted = "two columns, x and y" if planar else "a column"
        raise ValueError(f"points need {wanted}, but found {found}; choose with --columns")
    return chosen


def _find_decimal(rows: list[_Row], columns: list[int], delimiter: str) -> str:
    """Return the decimal mark that the numbers prove, or else the one usual for the delimiter."""
    doubtful = None
    usual = "," if delimiter == ";" else "."
    for row in rows:
        for cell in map(row.cell, columns):
            marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
            if marks and _GROUP_MARKS[usual][0] in cell:
                doubtful = doubtful or f"line {row.line} has {cell}"
    if doubtful:
        raise ValueError(
            f"{doubtful}, whose mark may stand before decimals or thousands; "
            "say which is the decimal mark with --decimal . or --decimal ,"
        )
    return usual


def _number(row: _Row, column: int, names: list[str], decimal: str) -> float:
    cell = row.cell(column)
    if _NUMBER[decimal].fullmatch(cell):
        if math.isfinite(value := float(cell.translate(_TO_PYTHON[decimal]))):
            return value
        cause = "which is too large"
    elif _is_number(cell):
        cause = f"but the decimal mark is {decimal!r} elsewhere"
    else:
        cause = "which is not a finite number; mend or remove the row, or choose with --columns"
    raise ValueError(f"line {row.line} has {cell[:40]!r} for {names[column]}, {cause}")
