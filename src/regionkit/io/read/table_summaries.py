"""Find the rows of a table that summarise the rows above them, by redoing their arithmetic."""

import functools
import math
import re
from collections.abc import Callable, Iterable

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.notices import notice
from regionkit.io.read.table_cells import TableRow, cell_value, cell_words, name_pattern


def _deviations(values: Array) -> Array:
    return np.array([values.std(), values.std(ddof=min(1, len(values) - 1))])


# The words for each statistic, and the values that the usual definitions give it.
_STATISTICS: dict[str, Callable[[Array], Array | float]] = {
    "sum total totals subtotal": np.sum,
    "mean means average avg": np.mean,
    "median": np.median,
    "sd std stdev stddev stdv deviation error": _deviations,
    "se sem stderr error": lambda values: _deviations(values) / math.sqrt(len(values)),
    "var variance": lambda values: _deviations(values) ** 2,
    "cv rsd": lambda values: np.outer([1, 100], _deviations(values) / values.mean()),
    "min minimum": np.min,
    "max maximum": np.max,
    "range": np.ptp,
    "q1 q3 quartile": lambda values: np.percentile(values, [25, 75]),
    "n count": len,
}
_SUM, _MEAN = list(_STATISTICS)[:2]
_WORDS = set(" ".join(_STATISTICS).split())
_ASIDES = re.compile(r"\(.*\)|(?<=\b\w)\.")  # all but the SD of "S.D. (n=3)"
# Footers lie among this many last rows. Higher up, as many misfits end the search for subtotals.
_MOST_FOOTERS = 20
# A row of an unknown name is a summary if a point would fit so well by less than this chance.
_MOST_CHANCE = 0.02
_FEWEST_ROWS_FOR_UNKNOWN_NAME = 3


def without_summaries(
    rows: list[TableRow], columns: list[int], values: Array, decimal: str
) -> list[int]:
    """Return the positions of the rows that are points. ``values`` is NaN for other cells.

    A row's name says which statistic to try, and its numbers decide.
    """
    if not any(cell[:1].isalpha() for row in rows for cell in row.cells):
        return list(range(len(rows)))
    texts = [[cell for cell in row.cells if cell[:1].isalpha()] for row in rows]
    points: list[int] = []
    summaries: dict[int, str] = {}
    misfits: dict[int, str] = {}
    group = 0  # where the points since the last subtotal start
    for at, cells in enumerate(texts):
        name = next(filter(_statistics_named, cells), cells[0] if cells else "")
        is_low, follows = at >= len(rows) - _MOST_FOOTERS, at - 1 in summaries
        is_named = bool(_statistics_named(name))
        fits = False
        if (is_named and (is_low or len(misfits) < _MOST_FOOTERS)) or (name and is_low):
            units = np.array([_last_digit(rows[at].cell(column), decimal) for column in columns])
            unnamed = [it for it in points if it not in misfits] if is_low else []
            chance = min(
                _chance_of_fit(name, follows, units, values[at], values[above])
                for above in (points[group:], points if is_low else [], unnamed)
            )
            others = (name_pattern(cell) for it in points[-_MOST_FOOTERS:] for cell in texts[it])
            is_like_others = name_pattern(name) in others
            is_certain = (follows or chance < _MOST_CHANCE) and not is_like_others
            fits = chance <= 1 and (is_named or is_certain)
            is_named |= at == len(rows) - 1 and (follows or chance <= 1) and not is_like_others
        if fits:
            summaries[at] = name
            continue
        if is_named:
            misfits[at] = name
        elif follows:
            group = len(points)
        points.append(at)
    categories = set(misfits.values())  # such as the grade "average", which may fit by chance
    misfits |= {at: summaries.pop(at) for at in list(summaries) if summaries[at] in categories}
    if summaries:
        notice(f"left out as summaries of the rows above: {_listed(rows, summaries)}")
    if misfits:
        notice(f"read as points, though they may be summaries: {_listed(rows, misfits)}")
    return [at for at in range(len(rows)) if at not in summaries]


@functools.lru_cache(maxsize=1024)
def _statistics_named(cell: str) -> list[str]:
    words = _WORDS.intersection(cell_words(_ASIDES.sub("", cell)))
    return [names for names in _STATISTICS if words & set(names.split())] if words else []


def _chance_of_fit(name: str, follows: bool, units: Array, row: Array, above: Array) -> float:
    """Return how likely a point is to match a statistic so closely, or infinity if none fits."""
    statistics: Iterable[str] = _statistics_named(name)
    fewest = 1 if name.casefold().startswith("sub") else 2
    if not statistics:
        statistics = _STATISTICS if follows else (_SUM, _MEAN)
        fewest = _FEWEST_ROWS_FOR_UNKNOWN_NAME
    filled = np.flatnonzero(np.isfinite(row))
    if len(above) < fewest or not filled.size or not np.isfinite(above[:, filled]).all():
        return math.inf
    units, row, above = units[filled], row[filled], above[:, filled]
    with np.errstate(all="ignore"):
        for names in statistics:
            # The rounding errors of the terms add up, unless they are whole numbers.
            slack = np.where(units < 1, math.sqrt(len(above)), 1) if names == _SUM else 1
            allowed = slack * np.where(units < 1, 0.999 * units, units / 2)  # decimals may be cut
            errors = [
                np.abs(_STATISTICS[names](column) - value).min()
                for column, value in zip(above.T, row, strict=True)
            ]
            if (errors <= allowed + 1e-12 * np.abs(row)).all():
                spread = np.abs(row) if names == _SUM else np.ptp(above, axis=0)
                return float(np.fmin(1, units * slack / spread).prod())
    return math.inf


def _last_digit(cell: str, decimal: str) -> float:
    """Return the worth of a number's last printed digit."""
    digits, mark, exponent = cell.lower().partition("e")
    places = len(digits.partition(decimal)[2])
    return cell_value(f"1{mark}{exponent}") * 0.1**places


def _listed(rows: list[TableRow], names: dict[int, str]) -> str:
    first = [f"{name!r} on line {rows[at].line}" for at, name in list(names.items())[:5]]
    return ", ".join(first) + f" and {len(names) - len(first)} more" * (len(names) > len(first))
