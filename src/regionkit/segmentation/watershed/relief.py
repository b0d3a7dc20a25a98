"""Tell a relief to flood from a grey picture: the markers of a relief lie in its basins.

From each marker, walk a few pixels both ways along each axis. Its *ascent* is the share of steps
that rise less the share that fall: near 1 in a basin, 0 on a slope, a plain or noise, and -1 on a
peak. Neither an offset nor the size of a step changes it.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.box import Box, Triple
from regionkit._core.ids import to_slots
from regionkit._core.jit import kernel
from regionkit._core.neighbours import strides_of
from regionkit._core.notices import notice
from regionkit.segmentation.watershed.weights import SmoothedImage

# Tuned on distance maps and images of nuclei, against photographs and noise with random markers.
WALK_LENGTH = 12  # pixels: a marker may be 8 off the bottom of its basin
_LOW_GROUND = 0.25  # the share of the range in which a marker needs no basin
_LEAST_ASCENT = 1 / 3
_CLEAR_ASCENT = 2 / 3  # dark nuclei in a noisy picture reach about 0.55
_EDGE_WIDTH = 3  # pixels
_SIZE, _HEIGHT, _WALKS, _STEPS, _RISES = range(5)


class _Ground(NamedTuple):
    heights: Array
    is_free: Mask
    """Valid, and not marked. Both arrays are flattened."""
    shape: Triple
    strides: Array
    top: float


def walk_from_markers(image: SmoothedImage, seeds: Labels, box: Box) -> tuple[Labels, Array]:
    """Return the ids of the markers in a box, and a row of sums for each. Nothing is blurred."""
    raster, is_marked = image.raster, seeds != 0
    is_free = ~is_marked if raster.valid is None else ~is_marked & raster.valid
    own = np.zeros_like(is_marked)
    own[box.within(image.box)] = True
    pixels = np.flatnonzero(is_marked & own)
    if pixels.size == 0:
        return np.empty(0, seeds.dtype), np.empty((0, 5))
    slots, ids = to_slots(seeds.reshape(-1)[pixels])
    heights, (_, top) = raster.samples.ravel(), raster.value_range
    ground = _Ground(heights, is_free.ravel(), seeds.shape, strides_of(seeds.shape), top)
    sums = np.zeros((len(ids), 5))
    _walk(ground, pixels, slots, sums)
    return ids[sums[:, _SIZE] > 0], sums[sums[:, _SIZE] > 0]


def choose_rule(
    parts: Sequence[tuple[Labels, Array]], value_range: tuple[float, float]
) -> Literal["relief", "contrast"]:
    """Choose the weights and say so, given ``walk_from_markers`` of each part of the image."""
    ids, rows = map(np.concatenate, zip(*parts, strict=True))
    markers = np.unique(ids, return_inverse=True)[1]
    sizes, totals, walks, steps, rises = (np.bincount(markers, column) for column in rows.T)
    heights, (low, high) = totals / sizes, value_range
    is_high = heights - low > _LOW_GROUND * (high - low)
    is_relief = not is_high.any() or rises[is_high].sum() > _LEAST_ASCENT * steps[is_high].sum()
    if not is_relief and len(heights) > 1:
        # The highest marker may be the background's. But dark objects in a picture are basins too,
        # so the others must be clear ones, whose slopes are wider than a flat floor and an edge.
        others = np.arange(len(heights)) != heights.argmax()
        ascent = (rises / np.maximum(steps, 1))[others].mean()
        width = ((rises - sizes) / np.maximum(walks, 1))[others].mean()
        is_relief = ascent >= _CLEAR_ASCENT and width >= _EDGE_WIDTH
    rule: Literal["relief", "contrast"] = "relief" if is_relief else "contrast"
    where = "lie" if is_relief else "do not all lie"
    notice(f"watershed weighs by {rule}, as the markers {where} in basins", routine=True)
    return rule


@kernel
def _walk(ground: _Ground, pixels: Array, slots: Labels, sums: Array) -> None:
    """Add each marked pixel, and the walks that start at it, to its marker's row of ``sums``."""
    heights, is_free, shape, strides, top = ground
    for i in range(pixels.size):
        row, start = sums[slots[i]], pixels[i]
        row[_SIZE] += 1
        row[_HEIGHT] += heights[start]
        for axis in range(3):
            for step in (-strides[axis], strides[axis]):
                # Most pixels of a large marker lie inside it, and are spared the divisions.
                if not (0 <= start + step < heights.size and is_free[start + step]):
                    continue
                at = start // strides[axis] % shape[axis]
                room = at if step < 0 else shape[axis] - 1 - at
                steps, ups, downs = 0, 0, 0
                for here in range(start, start + step * min(room, WALK_LENGTH), step):
                    if not is_free[here + step]:
                        break
                    before, after = heights[here], heights[here + step]
                    steps += 1
                    ups, downs = ups + (after > before), downs + (after < before)
                    if after >= top:  # a small basin ends within the walk
                        break
                if ups or downs:  # a level walk may run along the floor of a valley
                    row[_WALKS] += 1
                    row[_STEPS] += steps
                    row[_RISES] += ups - downs
