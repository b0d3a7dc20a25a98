"""Find where a table's data start, and its header, whose names may be numbers."""

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.notices import notice
from regionkit.io.read.table_cells import (
    BOUND,
    NO_VALUE,
    SAMPLE_ROWS,
    TableRow,
    cell_value,
    cell_words,
    check_width,
    is_comment,
    is_measurement,
    is_number,
    name_pattern,
)

_YEARS = range(1900, 2101)
# How far beyond all other values a row must lie to stand apart, in their range. Chosen by trial.
_APART_RANGES = 3


def part_header(
    rows: list[TableRow], numeric: list[int], header: bool | None
) -> tuple[list[str], list[TableRow]]:
    """Return the header's cells, if any, and the rows of data. ``header`` settles a doubt."""
    if (
        header is not False
        and rows[1:]
        and rows[0].cells == ["", *map(str, range(len(rows[0].cells) - 1))]
    ):
        return [""] * len(rows[0].cells), rows[1:]  # pandas numbers unnamed columns
    heads = [[row.cell(at) for at in numeric] for row in rows[:SAMPLE_ROWS]]
    counts = [sum(is_number(it) or bool(BOUND.fullmatch(it)) for it in cells) for cells in heads]
    if not any(counts):  # only now, since "400 nm" is more often a heading
        counts = [sum(map(is_measurement, cells)) for cells in heads]
    start = counts.index(max(counts))
    while start and counts[start - 1]:  # a damaged first row is still data, to be reported
        start -= 1
    data = [row for row in rows[start:] if not is_comment(row)]
    if not data:
        raise ValueError("every row with numbers is a comment")
    # A title has fewer cells than the header, and a row of units repeats itself or has brackets.
    for row in reversed(rows[:start]):
        cells = row.cells[row.cells[0] == "#" and len(row.cells) > len(data[0].cells) :]
        is_units = len(set(cells)) < len(cells) or cells[-1].startswith(("(", "["))
        if len(cells) > numeric[-1] and not is_units:
            return [cells[0].removeprefix("# "), *cells[1:]], data
    if data[1:] and (_is_header(data, numeric) if header is None else header):
        return data[0].cells, data[1:]
    if start and len(rows[start - 1].cells) > 1 and not is_comment(rows[start - 1]):
        check_width(data, rows[start - 1].cells)
    return [], data


def _is_header(rows: list[TableRow], numeric: list[int]) -> bool:
    """Tell whether a first row with numbers, such as ``compound,400,500``, is a header.

    One sign of a header may be chance, so it takes two, and a cell that heads the rows' names.
    """
    first, others = rows[0], rows[1:SAMPLE_ROWS]
    if len(first.cells) <= numeric[-1]:
        return False
    texts = {
        at: cell
        for at, cell in enumerate(first.cells)
        if not is_measurement(cell) and cell.lower() not in NO_VALUE - {""}
        if all(row.cell(at) != cell for row in others)
    }
    words = [at for at in numeric if texts.get(at)]
    is_titled = any(cell_words(cell)[-1:] in (["id"], ["name"]) for cell in texts.values())
    if is_titled or 2 * len(words) > len(numeric) or (texts.get(0) == "" and 0 not in numeric):
        return _take_header(first)

    columns = [at for at in numeric if is_number(first.cell(at))]
    values = np.array([[cell_value(row.cell(at)) for at in columns] for row in [first, *others]])
    steps = np.diff(values[0]) if np.isfinite(values[0]).all() else np.zeros(1)
    if len(columns) < 2 or not ((steps > 0).all() or (steps < 0).all()):
        return False
    signs, is_whole = _count_signs(values[0], values[1:]), (values[0] % 1 == 0).all()
    corner = texts.get(0, "")
    patterns = {name_pattern(row.cells[0]) for row in others}
    if corner and name_pattern(corner) in patterns:
        return False
    signs += bool(corner) and is_whole and len(patterns) == 1 < len(others)
    if corner and (signs > 1 or 0 in words):
        return _take_header(first)
    if signs > 1 or (signs and corner and len(columns) > 2):
        raise ValueError(
            f"line {first.line} may be a point, or a header whose names are numbers; "
            "say which with --no-header or --header"
        )
    if signs or (corner and is_whole):
        notice(f"line {first.line} is read as a point; if it is a header, say --header")
    return False


def _take_header(row: TableRow) -> bool:
    notice(f"line {row.line} is read as a header; if it is a point, say --no-header")
    return True


def _count_signs(series: Array, others: Array) -> int:
    """Count the ways in which rising or falling numbers differ from the rows below them."""
    if not (known := others[np.isfinite(others)]).size:
        return 0
    margin = _APART_RANGES * np.ptp(known)
    is_apart = ((series > known.max() + margin) | (series < known.min() - margin)).all()
    is_alone_even = _is_even(series) and not any(map(_is_even, others))
    are_years = np.isin(series, _YEARS).all() and not np.isin(known, _YEARS).all()
    is_yearly = are_years and abs(series[1] - series[0]) in (1, 5, 10)
    return int(is_apart) + int(is_alone_even) + int(are_years) + int(is_yearly)


def _is_even(values: Array) -> bool:
    """Tell whether there are three or more whole numbers at equal steps."""
    is_whole = all(float(value).is_integer() for value in values)
    return len(values) > 2 and is_whole and not np.diff(values, 2).any()
