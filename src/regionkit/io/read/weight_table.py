"""A square matrix as a table: with or without names along its sides, whole or as a triangle."""

import contextlib
import math

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.notices import notice
from regionkit.io.read.points import find_decimal, find_delimiter, split_rows
from regionkit.io.read.table_cells import (
    NO_VALUE,
    TableRow,
    cell_value,
    cell_words,
    is_comment,
    is_measurement,
    is_number,
)

_NO_TIE = {"", "-", "–", "—"}
_ABSENT = NO_VALUE - {"inf", "-inf"} | _NO_TIE | {"x", "×", "."}
_TOTALS = {"total", "totals", "sum", "all"}
_ROUNDING_OF_SUMS = 0.02
_CHARACTERS_SAMPLED = 200_000  # to find the delimiter; they hold a row of 8,000 weights
_CELLS_SAMPLED = 8  # of a row, to tell weights from a heading


def parse_weight_table(
    text: str, decimal: str | None, header: bool | None
) -> tuple[Array, list[str] | None]:
    """Return the weights and any names. ``header`` says whether a first row of numbers is names."""
    delimiter = find_delimiter(text[-_CHARACTERS_SAMPLED:], decimal)
    rows = split_rows(text, delimiter)
    heading, body = _find_body(_without_margin([row for row in rows if not is_comment(row)]))
    if heading is None and body[1:] and (_is_heading(body) if header is None else header):
        heading, body = body[0].cells, body[1:]
    if heading:
        heading, body = _without_extras(heading, body)
    row_names = None
    if _has_row_names(heading, body):
        row_names = [row.cells[0] for row in body]
        body = [TableRow(row.line, row.cells[1:]) for row in body]
    column_names = heading[-len(body) :] if heading and len(heading) >= len(body) else None
    body = _squared(body, heading, has_names=bool(row_names or column_names))
    body, names = _in_order_of_rows(body, row_names, column_names)
    marked = [row for row in body if not {".", ","}.isdisjoint("".join(row.cells))]
    decimal = decimal or find_decimal(marked, list(range(len(body))), delimiter)
    weights = _complete(np.array([_row_values(row, decimal) for row in body]), body)
    return weights, names


def _without_margin(rows: list[TableRow]) -> list[TableRow]:
    """Drop the empty columns to the left of the table, and not only of its heading."""
    indents = (
        next(at for at, cell in enumerate(row.cells) if cell) for row in rows if row.cells[1:]
    )
    margin = min(indents, default=0)
    # The rows of an upper triangle without its diagonal all start with an empty cell too.
    if len(rows) > 1 and all(len(row.cells) == len(rows) + 1 for row in rows):
        margin -= margin > 0 and not any(rows[-1].cells[:-1])
    return [TableRow(row.line, row.cells[margin:]) for row in rows if row.cells[margin:]]


def _holds_weights(row: TableRow) -> bool:
    cells = [cell for cell in row.cells[1:] if cell.lower() not in _ABSENT][:_CELLS_SAMPLED]
    return 2 * sum(map(is_measurement, cells)) >= len(cells) > 0 or (
        is_number(row.cells[0]) and len(cells) < 2
    )


def _find_body(rows: list[TableRow]) -> tuple[list[str] | None, list[TableRow]]:
    """Return the heading, if it holds text, and the rows of weights, without titles and notes."""
    filled = [at for at, row in enumerate(rows) if _holds_weights(row)]
    if not filled:
        raise ValueError("no row holds numbers; each row should hold the weights of one vertex")
    start, stop = filled[0], filled[-1] + 1
    # A title has fewer cells than the matrix has rows.
    wide = [row for row in rows[:start] if len(row.cells) >= max(stop - start, 2)]
    wide = [row for row in wide if any(cell.lower() not in _ABSENT for cell in row.cells[1:])]
    # A row of units, below the names, repeats itself.
    heading = (
        max(reversed(wide), key=lambda row: len(set(row.cells) - {""})).cells if wide else None
    )
    # A triangle's first or last row, or an isolated vertex's, may hold no number.
    known = set(heading or ()) - {""}

    def is_vertex(row: TableRow) -> bool:
        if not row.cells[0] and _is_text([rows[filled[0]].cells[0]]):
            return False  # the others have names
        is_bare = all(cell.lower() in _ABSENT for cell in row.cells[1:])
        return is_bare and (row.cells[0] in known or len(row.cells) > 1 or row.cells[0] in _ABSENT)

    while start and is_vertex(rows[start - 1]):
        start -= 1
    while stop < len(rows) and is_vertex(rows[stop]):
        stop += 1
    return heading, rows[start:stop]


def _is_heading(rows: list[TableRow]) -> bool:
    """Tell whether a first row of numbers names the columns."""
    top, side = rows[0].cells, [row.cells[0] for row in rows[1:]]
    names = top[-len(side) :]
    diagonal = [row.cell(at) for at, row in enumerate(rows)]
    if top == ["", *side] and side[1:] and all(side) and all(map(is_number, diagonal[1:])):
        notice(f"line {rows[0].line} is read as names; if it holds weights, say --no-header")
        return True  # of all the diagonal only the corner is empty
    if len(set(names)) < len(side) or not all(map(str.isdecimal, names)):
        return False
    if len(top) == len(side):  # no matrix has a row more than it has columns
        return all(len(row.cells) >= len(top) for row in rows)
    if sorted(names) != sorted(side):
        return False
    counts_up = names in ([str(n + first) for n in range(len(names))] for first in (0, 1))
    # A corner that is empty, like the rest of the diagonal, may be the first vertex's own.
    fits_diagonal = is_number(top[0]) or all(cell.lower() in _ABSENT for cell in diagonal)
    if not fits_diagonal or (counts_up and not is_number(top[0]) and len(names) > 2):
        return True
    if counts_up and len(names) > 2:
        raise ValueError(
            f"line {rows[0].line} may hold weights, or the numbers of the vertices; "
            "say which with --no-header or --header"
        )
    return False


def _without_extras(heading: list[str], rows: list[TableRow]) -> tuple[list[str], list[TableRow]]:
    """Put the rows' names first, and drop other text, unused columns and the margins' sums."""
    if _are_sums(rows[-1].cells[0], rows[-1].cells[1:], [row.cells[1:] for row in rows[:-1]]):
        notice(f"line {rows[-1].line} is left out, as it holds the sums of the rows above")
        rows = rows[:-1]
    if len(heading) < max(len(rows) + 1, *(len(row.cells) for row in rows)):
        return heading, rows
    columns = [[row.cell(at) for row in rows] for at in range(len(heading))]
    if _are_sums(heading[-1], columns[-1], columns[1:-1]):
        notice(f"column {heading[-1]} is left out, as it holds the sums of the others")
        columns.pop()
    texts = [at for at, cells in enumerate(columns) if _is_text(cells[:_CELLS_SAMPLED])]
    first = max(texts, key=lambda at: len(set(columns[at]) & set(heading)), default=0)
    kept = [at for at in range(len(columns)) if at != first and at not in texts]
    if len(kept) > len(rows):
        kept = [at for at in kept if any(columns[at])]
    if (kept := [first, *kept]) == list(range(len(heading))):
        return heading, rows
    rows = [TableRow(row.line, [row.cell(at) for at in kept]) for row in rows]
    return [heading[at] for at in kept], rows


def _are_sums(name: str, cells: list[str], others: list[list[str]]) -> bool:
    """Tell whether a row or column is a pivot table's margin."""
    if _TOTALS.isdisjoint(cell_words(name)) or not (cells and others):
        return False
    terms = [[cell_value(it[at]) for it in others if at < len(it)] for at in range(len(cells))]
    sums = [np.nansum(it) for it in terms]
    return np.allclose(np.nan_to_num([*map(cell_value, cells)]), sums, rtol=_ROUNDING_OF_SUMS)


def _is_text(cells: list[str]) -> bool:
    return 2 * sum(not is_measurement(it) and it.lower() not in _ABSENT for it in cells) > len(
        cells
    )


def _has_row_names(heading: list[str] | None, rows: list[TableRow]) -> bool:
    firsts = [row.cells[0] for row in rows]
    if _is_text(firsts) or heading == ["", *firsts]:
        return True
    width = max(len(heading or ()), *(len(row.cells) for row in rows))
    are_keys = len(set(firsts)) == len(rows) and (bool(heading) or all(map(str.isdecimal, firsts)))
    return width == len(rows) + 1 and are_keys


def _squared(rows: list[TableRow], heading: list[str] | None, has_names: bool) -> list[TableRow]:
    """Give each row one cell for each vertex."""
    count, lengths = len(rows), [len(row.cells) for row in rows]
    width = max(*lengths, len(heading or ()) - 1)
    # Spaces cannot mark the empty cells before an upper triangle.
    is_upper = lengths == list(range(width, width - count, -1)) and all(rows[0].cells)
    if not has_names and (is_upper or lengths == list(range(1, count + 1))):
        _check_diagonal([row.cells if is_upper else row.cells[::-1] for row in rows])
    if width > count or (width < count and not has_names) or min(lengths) == width < count - 1:
        hint = "; a list of edges or points is no matrix" * (width in (2, 3) and count > width)
        raise ValueError(
            f"the matrix must be square, but lines {rows[0].line} to {rows[-1].line} are "
            f"{count} rows of up to {width} weights{hint}"
        )
    return [
        TableRow(line, padding + cells if is_upper else cells + padding)
        for line, cells in rows
        for padding in [[""] * (count - len(cells))]
    ]


def _check_diagonal(rows: list[list[str]]) -> None:
    """Refuse a triangle whose rows may start beside the diagonal, and not on it."""
    are_largest = (cell_value(own) > cell_value(it) for own, *others in rows for it in others)
    if len({row[0] for row in rows}) > 1 and not all(are_largest):
        raise ValueError(
            "this triangle may or may not hold its diagonal; name the columns in a first row"
        )


def _in_order_of_rows(
    rows: list[TableRow], row_names: list[str] | None, column_names: list[str] | None
) -> tuple[list[TableRow], list[str] | None]:
    """Sort the columns as the rows are sorted, and return the vertices' names."""
    if not (row_names and column_names) or row_names == column_names:
        return rows, row_names or column_names
    places = {name: at for at, name in enumerate(column_names)}
    if all(places.get(name, at) == at for at, name in enumerate(row_names)):
        return rows, row_names  # R rewrites the names of columns
    for row, name in zip(rows, row_names, strict=True):
        if name not in places or row_names.count(name) > 1:
            raise ValueError(f"line {row.line} is named {name!r}, but has no column of its own")
    order = [places[name] for name in row_names]
    return [TableRow(line, [cells[at] for at in order]) for line, cells in rows], row_names


def _row_values(row: TableRow, decimal: str) -> Array:
    """Return a row's numbers, with NaN where there is none."""
    if decimal == ".":
        with contextlib.suppress(ValueError):
            return np.array(row.cells, np.float64)  # the usual case, and far faster
    values = np.array([cell_value(cell, decimal) if cell else math.nan for cell in row.cells])
    for at in np.flatnonzero(np.isnan(values)):
        if (cell := row.cells[at]).lower() not in _ABSENT:
            cause = f"the decimal mark is {decimal!r}" if is_number(cell) else "it is no number"
            raise ValueError(f"line {row.line} has {cell[:40]!r} for weight {at + 1}, but {cause}")
    return values


def _complete(weights: Array, rows: list[TableRow]) -> Array:
    """Give each cell without a number its mirror image's, or else 0 if it stands for no tie."""
    weights = np.where(np.isnan(weights), weights.T, weights)
    np.fill_diagonal(weights, np.nan_to_num(weights.diagonal(), posinf=np.inf))
    for row, is_unknown in zip(rows, np.isnan(weights), strict=True):
        for at in np.flatnonzero(is_unknown):
            if row.cells[at] not in _NO_TIE:
                raise ValueError(
                    f"line {row.line} has {row.cells[at]!r} for weight {at + 1}; "
                    "write 0 where two vertices have no tie"
                )
    return np.where(np.isnan(weights), 0, weights)
