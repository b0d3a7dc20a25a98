"""Tell labels from a picture by their values alone. The width of the integers plays no part."""

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.notices import notice
from regionkit.regions.components.method import components

# In a label image nearly all pixels equal their neighbours, and nearly every value fills a block.
_FLAT_SHARE = 0.6
_SOLID_SHARE = 0.9
_ROWS_SAMPLED = 64
# Ids that count regions leave few gaps, unlike the grey levels of a drawing.
_LARGEST_ID_A_REGION = 4
# Fewer grey levels than this often appear in ascending order by chance.
_FEWEST_ORDERED_IDS = 4
_MOST_PIECES_A_REGION = 2
# A smooth picture has many levels, and nearly every change is to the next one.
_FEWEST_SLOPE_LEVELS = 8
_NEXT_LEVEL_SHARE = 0.9


def looks_like_labels(values: Array, *, any_ids: bool = False) -> bool:
    """Tell whether a 2-D array of integers holds several regions, rather than grey levels.

    Labels are flat patches whose ids count from 1, or ascend in raster order as ours do. Two or
    three other values are labels if their patches lie apart on a ground of 0. With ``any_ids``,
    flat patches of three or more values are enough.
    """
    if values.dtype.kind not in "iu":
        return False
    rows = values[:: max(1, len(values) // _ROWS_SAMPLED)]
    is_flat = np.count_nonzero(rows[:, 1:] == rows[:, :-1]) >= _FLAT_SHARE * rows[:, 1:].size
    if not (is_flat or _is_ordered(values[0])):
        return False
    pixels = values.ravel()
    starts = np.r_[0, np.flatnonzero(pixels[1:] != pixels[:-1]) + 1]
    runs = pixels[starts]
    if (least := runs.min()) < 0 or ((runs == 0) | (runs == runs.max())).all():
        return False
    levels = np.unique(runs)
    n_ids = len(levels) - int(least == 0)
    is_counted = int(levels[-1]) <= _LARGEST_ID_A_REGION * n_ids
    is_ours = (is_counted or n_ids >= _FEWEST_ORDERED_IDS) and _is_ordered(runs)
    are_ids = is_counted or (any_ids and len(levels) > 2)
    if not (are_ids or is_ours or (least == 0 and n_ids < _FEWEST_ORDERED_IDS)):
        return False
    is_solid = is_flat and _count_solid(values, starts) >= _SOLID_SHARE * len(levels)
    if not (is_solid or is_ours):
        return False
    lower, upper = _levels_across_edges(values, levels)
    if not (are_ids or is_ours) and lower.any():
        notice("the values are taken for greys; for regions, pass labels=True", routine=True)
        return False
    # Nested greys ascend in raster order too, but each borders only on the next.
    is_slope = (upper - lower == 1).mean() > _NEXT_LEVEL_SHARE and lower.any()
    if is_slope and (len(levels) >= _FEWEST_SLOPE_LEVELS or not are_ids):
        return False
    return bool(is_solid or components(values).max() <= _MOST_PIECES_A_REGION * n_ids)


def _is_ordered(values: Array) -> bool:
    """Tell whether each positive value first appears after all smaller ones."""
    records = np.unique(np.maximum.accumulate(values))
    return bool(np.isin(values[values > 0], records).all())


def _levels_across_edges(values: Array, levels: Array) -> tuple[Array, Array]:
    """Return the ranks of the lower and the higher value, for all neighbours that differ."""
    pairs = []
    for before, after in ((values[:-1], values[1:]), (values[:, :-1], values[:, 1:])):
        differs = before != after
        pairs.append(levels.searchsorted([before[differs], after[differs]]))
    ranks = np.hstack(pairs)
    return ranks.min(axis=0), ranks.max(axis=0)


def _count_solid(values: Array, run_starts: Array) -> int:
    """Return how many values fill a block of 2 × 2 pixels somewhere.

    If a value does, then also where a run of it begins in one of the block's rows.
    """
    pixels, width = values.ravel(), values.shape[1]
    starts = np.r_[run_starts, 0 : len(pixels) : width]
    starts = starts[starts % width < width - 1]
    blocks = np.r_[starts[starts >= width] - width, starts[starts < len(pixels) - width]]
    for step in 1, width, width + 1:
        blocks = blocks[pixels[blocks + step] == pixels[blocks]]
    return len(np.unique(pixels[blocks]))
