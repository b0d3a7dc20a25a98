"""The heaviest one-to-one matching of a sparse table, by the Hungarian method.

Each row in turn takes the cheapest augmenting path, which Dijkstra's search finds. A row may also
stay unmatched, so the search ends near it, and touches only the columns that it reaches. SciPy's
solver visits every column for each row, which takes quadratic time.
"""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit._core.tournament import NEVER, Tournament, cheapest, empty_tournament, set_cost

_NONE = -1
_ROWS_PER_CALL = 1 << 12  # short kernel calls let Ctrl-C through


class _Table(NamedTuple):
    """Compressed rows."""

    starts: Array
    columns: Array
    weights: Array


class _Matching(NamedTuple):
    """No cell weighs more than the prices of its row and column, and a matched one as much."""

    row_cells: Array
    column_rows: Array
    row_prices: Array
    column_prices: Array


class _Search(NamedTuple):
    """For each column, its distance, the row and cell that lead to it, and its place in a list."""

    distances: Array
    via_rows: Array
    via_cells: Array
    places: Array
    reached: Array
    """A list of the columns whose distance is set."""
    queue: Tournament
    """Its items are places in that list, so that among ties the search goes breadth first."""


def heaviest_matching(rows: Array, columns: Array, weights: Array) -> float:
    """Return the greatest sum of cells that share no row or column. Weights are whole numbers."""
    if rows.max() > columns.max():  # the fewer side does the searching
        rows, columns = columns, rows
    order = np.argsort(rows, kind="stable")
    starts = np.r_[0, np.cumsum(np.bincount(rows))]
    table = _Table(starts, columns[order].astype(np.int64), weights[order].astype(np.float64))
    n_rows, n_columns = len(starts) - 1, int(columns.max()) + 1
    matching = _Matching(
        np.full(n_rows, _NONE), np.full(n_columns, _NONE), np.zeros(n_rows), np.zeros(n_columns)
    )
    via_rows, via_cells, places, reached = np.empty((4, n_columns), np.int64)
    search = _Search(
        np.full(n_columns, NEVER), via_rows, via_cells, places, reached, empty_tournament(n_columns)
    )
    for first in range(0, n_rows, _ROWS_PER_CALL):
        _match_rows(table, first, min(first + _ROWS_PER_CALL, n_rows), matching, search)
    return float(table.weights[matching.row_cells[matching.row_cells != _NONE]].sum())


@kernel
def _match_rows(table: _Table, first: int, stop: int, matching: _Matching, search: _Search) -> None:
    """Add some rows to the matching, which stays the heaviest of the rows so far."""
    row_cells, column_rows, row_prices, column_prices = matching
    for start in range(first, stop):
        length, column, dropped, n_reached = _shortest_path(table, start, matching, search)
        row_prices[start] = -length
        for reached in search.reached[:n_reached]:
            rise = length - search.distances[reached]
            if rise > 0:
                column_prices[reached] += rise
                row_prices[column_rows[reached]] -= rise
            search.distances[reached] = NEVER
            set_cost(search.queue, np.uint32(search.places[reached]), NEVER)
        if column == _NONE and dropped != start:
            column, row_cells[dropped] = table.columns[row_cells[dropped]], _NONE
        while column != _NONE:
            row = search.via_rows[column]
            left, row_cells[row], column_rows[column] = (
                row_cells[row],
                search.via_cells[column],
                row,
            )
            column = _NONE if left == _NONE else table.columns[left]


@inline
def _shortest_path(
    table: _Table, start: int, matching: _Matching, search: _Search
) -> tuple[float, int, int, int]:
    """Search from a new row, whose price is still 0, so that lengths are at most 0.

    Return the path's length, the free column in which it ends or else the row that it leaves
    unmatched, and how many columns were reached.
    """
    length, end, dropped, n_reached = 0.0, _NONE, start, 0
    row, distance = start, 0.0
    while True:
        base = distance + matching.row_prices[row]
        if base < length:
            length, end, dropped = base, _NONE, row
        for cell in range(table.starts[row], table.starts[row + 1]):
            column = table.columns[cell]
            through = base + matching.column_prices[column] - table.weights[cell]
            if through < length and through < search.distances[column]:
                if search.distances[column] == NEVER:
                    search.reached[n_reached], search.places[column] = column, n_reached
                    n_reached += 1
                search.distances[column] = through
                search.via_rows[column], search.via_cells[column] = row, cell
                if matching.column_rows[column] == _NONE:
                    length, end = through, column
                else:
                    set_cost(search.queue, np.uint32(search.places[column]), through)
        nearest = cheapest(search.queue)
        if nearest >= len(search.distances) or not search.queue.costs[nearest] < length:
            return length, end, dropped, n_reached
        column = search.reached[nearest]
        row, distance = matching.column_rows[column], search.distances[column]
        set_cost(search.queue, nearest, NEVER)
