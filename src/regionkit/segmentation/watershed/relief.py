"""Tell a relief to flood from a grey picture, by where its markers lie and how it slopes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit._core.ids import to_slots
from regionkit._core.sampling import sample_lattice
from regionkit.regions.sums import sum_by_slot
from regionkit.segmentation.watershed.weights import Scene

SLOPE_REACH = 3
"""How many steps out of a marker show whether it lies in a basin."""
_VALLEY_DEPTH = 0.25  # of the range of values
_LEAST_RISING, _MOST_FALLING = 0.6, 0.1  # shares of the steps
_MOST_FALLS_A_RISE = 3  # a marker on a slope has one of each
# In a distance map the steps along all axes sum to between 1 and √3 times the largest.
_LEAST_EVENNESS = 0.75
_FEWEST_STEPS_DEEP = 2.5
_SIZE, _HEIGHT, _STEPS, _RISING, _FALLING = range(5)


class Slopes(NamedTuple):
    """The steps between neighbouring pixels, except on the plateau of the highest value."""

    total: float
    """Their sum, times the number of axes."""
    n_steps: int
    largest: float


def survey_markers(scene: Scene, seeds: Labels, box: Box) -> tuple[Labels, Array]:
    """Return the ids of the markers in a box of a scene, and a column of sums for each."""
    own, heights = box.within(scene.box), scene.raster.samples[..., 0]
    is_marked = np.zeros(seeds.shape, np.bool_)
    is_marked[own] = seeds[own] != 0
    if not is_marked.any():
        return np.empty(0, seeds.dtype), np.empty((5, 0))
    slots, ids = to_slots(seeds[is_marked])
    sums = np.zeros((5, len(ids)))
    sizes, totals = sum_by_slot(slots, len(ids), heights[is_marked].astype(np.float64)[:, None])
    sums[_SIZE], sums[_HEIGHT] = sizes, totals[:, 0]

    is_open = seeds == 0 if scene.raster.valid is None else (seeds == 0) & scene.raster.valid
    ndim = scene.raster.ndim
    frame = [(0, 0)] * (3 - ndim) + [(1, 1)] * ndim  # which ends the walks at the border
    is_open, heights = np.pad(is_open, frame), np.pad(heights, frame).ravel()
    top = scene.value_range[1]
    starts = np.flatnonzero(np.pad(is_marked, frame))
    for step in np.outer(is_open.strides[-ndim:], (1, -1)).ravel():
        walkers, here = slots, starts
        for taken in range(1, SLOPE_REACH + 1):
            goes_on = np.flatnonzero(is_open.ravel()[here + step])
            walkers, here = walkers[goes_on], here[goes_on] + step
            after, before = heights[here], heights[here - step]
            # A small basin ends within the walk, on the plateau around it.
            is_out = (after == before) & (after >= top) & (heights[here - taken * step] < top)
            for row, counted in enumerate(
                (None, (after > before) | is_out, after < before), _STEPS
            ):
                sums[row] += np.bincount(walkers, counted, len(ids))
    return ids[sizes > 0], sums[:, sizes > 0]


def survey_slopes(scene: Scene, box: Box) -> Slopes:
    """Measure the steps between neighbours along a box's part of some hundreds of lines."""
    raster, own = scene.raster, box.within(scene.box)
    lattice = [
        slice(part.start + (whole.start - start) % whole.step, part.stop, whole.step)
        for whole, start, part in zip(sample_lattice(box.image_shape), box.start, own, strict=True)
    ]
    total, count, largest = 0.0, 0, 0.0
    for axis in range(3 - raster.ndim, 3):
        lines = (*lattice[:axis], slice(own[axis].start, own[axis].stop + 1), *lattice[axis + 1 :])
        heights = np.moveaxis(raster.samples[..., 0][lines], axis, 0).astype(np.float64)
        if raster.valid is not None:
            heights[~np.moveaxis(raster.valid[lines], axis, 0)] = np.nan
        is_below_top = np.minimum(heights[1:], heights[:-1]) < scene.value_range[1]
        steps = np.abs(np.diff(heights, axis=0)[is_below_top])
        total, count = total + steps.sum(), count + steps.size
        largest = max(largest, steps.max(initial=0))
    return Slopes(total * raster.ndim, count, largest)


def is_relief(
    ids: Labels,
    sums: Array,
    slopes: Callable[[], Sequence[Slopes]],
    value_range: tuple[float, float],
) -> bool:
    """Tell whether the markers lie low, or in basins, or on a distance map.

    A marker may have several columns. Only differences of values count, so an offset does not.
    """
    columns, (low, high) = np.unique(ids, return_inverse=True)[1], value_range
    sums = np.array([np.bincount(columns, row) for row in sums])
    is_high = sums[_HEIGHT] / sums[_SIZE] - low > _VALLEY_DEPTH * (high - low)
    steps, rising, falling = sums[_STEPS:, is_high].sum(axis=1)
    if rising >= _LEAST_RISING * steps and falling <= _MOST_FALLING * steps:
        return True
    is_on_hills = falling > _MOST_FALLS_A_RISE * rising
    return not is_on_hills and _is_distance_map(slopes(), high - low)


def _is_distance_map(parts: Sequence[Slopes], depth: float) -> bool:
    """Tell whether an image slopes evenly everywhere, so that it has no edge to be cut at."""
    totals, counts, largests = zip(*parts, strict=True)
    steepest = max(largests)
    is_even = sum(totals) >= _LEAST_EVENNESS * steepest * sum(counts)
    return bool(is_even and 0 < _FEWEST_STEPS_DEEP * steepest <= depth)
