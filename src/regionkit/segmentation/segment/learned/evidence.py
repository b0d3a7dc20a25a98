"""The sums that the learned cost reads: maps of a tile of the view, pooled over its leaves."""

from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen
from regionkit._core.ids import to_slots
from regionkit._core.jit import kernel
from regionkit.cluster.kmeans.nearest import find_nearest, scratch_space
from regionkit.network.forward import LAB_UNIT, MID_GREY, Network, describe, predict
from regionkit.regions.graph.boundaries import find_boundaries
from regionkit.segmentation.segment.graph import Part

# The first column of each group in a region's row. From COLOUR to SQUARES stand the network's
# inputs and outputs, with the chance of a boundary in place of its log-odds.
AREA, COLOUR, CHROMA, DARKNESS, CONTRAST, CHANCE, IDENTITY, SQUARES = 0, 1, 2, 4, 5, 9, 10, 17
GRAIN, PERIMETER, STRENGTH, TEXTURES, PALETTE, BANDS, N_COLUMNS = 21, 22, 23, 24, 48, 112, 115
"""SQUARES has those of lightness, chroma, identity and grain, which is the mean contrast. BANDS
alone are summed over the image itself."""

_N_COLOURS = BANDS - PALETTE
_COLOUR_WEIGHTS = np.array([1, 1.5, 1.5])
_PALETTE_SAMPLES = 1600
_PALETTE_ROUNDS = 4
_GRAIN_STEPS = 6


class Maps(NamedTuple):
    """What the model makes of each 2×2 block of pixels."""

    values: Array
    """The columns of a region's row before PERIMETER."""
    bins: Array
    """The block's column among the TEXTURES, and in the PALETTE."""
    along_boundaries: Array
    """The log-odds of a boundary, and the grain."""


def palette_samples(lab: Any) -> Any:
    """Pick the colours that a palette is made from. The view may be a Dask array."""
    _, height, width = lab.shape
    step = max(round((height * width / _PALETTE_SAMPLES) ** 0.5), 1)
    return lab[:, min(step, height) // 2 :: step, min(step, width) // 2 :: step]


def choose_palette(samples: Array) -> Array:
    """Return the colours of a few rounds of k-means, in the units of the network's inputs."""
    known = samples.reshape(3, -1)[:, ~np.isnan(samples[0].ravel())]
    if known.size == 0:
        return np.zeros((1, 3))
    points = np.ascontiguousarray((known.T - [MID_GREY, 0, 0]) / LAB_UNIT * _COLOUR_WEIGHTS)
    colours: Array = points[np.linspace(0, len(points) - 1, _N_COLOURS).astype(int)]
    for _ in range(_PALETTE_ROUNDS):
        nearest = _nearest(points, colours)
        counts = np.bincount(nearest, minlength=_N_COLOURS)[:, None]
        sums = np.column_stack([np.bincount(nearest, axis, _N_COLOURS) for axis in points.T])
        np.divide(sums, counts, out=colours, where=counts > 0)
    return colours


def read_maps(network: Network, palette: Array, lab: Array) -> Maps:
    """Run the network on a tile of the view."""
    inputs = describe(_filled(lab))
    outputs = predict(network, inputs)
    values = np.empty((PERIMETER, *outputs.shape[1:]), np.float32)
    values[AREA] = 1
    values[COLOUR:CHANCE] = inputs[:, 1:-1, 1:-1]
    values[CHANCE] = chance_of(outputs[0])
    values[IDENTITY:SQUARES] = outputs[1:]
    values[GRAIN] = values[CONTRAST:CHANCE].mean(axis=0)
    groups = (COLOUR, CHROMA), (CHROMA, DARKNESS), (IDENTITY, SQUARES), (GRAIN, GRAIN + 1)
    for squares, (start, stop) in zip(values[SQUARES:GRAIN], groups, strict=True):
        np.einsum("cyx,cyx->yx", values[start:stop], values[start:stop], out=squares)
    points = np.empty((values[0].size, 3))
    np.multiply(values[COLOUR:DARKNESS].reshape(3, -1), _COLOUR_WEIGHTS[:, None], out=points.T)
    colours = PALETTE + _nearest(points, palette).reshape(values[0].shape)
    bins = np.array([_textures(values), colours], np.uint8)
    return Maps(values, bins, np.array([outputs[0], values[GRAIN]]))


def pool(maps: Maps, leaves: Labels, core: tuple[slice, ...]) -> Part:
    """Sum a tile's maps over the leaves in its core."""
    rows, columns = core
    slots, ids = to_slots(leaves[: rows.stop, : columns.stop])
    regions = np.zeros((len(ids), N_COLUMNS), np.float32)
    _pool(slots, rows.start, columns.start, maps.values, maps.bins, regions)
    planes = maps.along_boundaries.repeat(2, axis=2).repeat(2, axis=1)
    planes = np.ascontiguousarray(planes[:, : rows.stop, : columns.stop])
    start = (0, rows.start, columns.start)
    return Part(ids, regions, find_boundaries(slots, len(ids), planes, start=start))


def chance_of(log_odds: Array) -> Array:
    chances: Array = 0.5 + 0.5 * np.tanh(log_odds / 2)
    return chances


def _filled(lab: Array) -> Array:
    """Give missing pixels the nearest colour, so that a mask's edge does not look like one."""
    missing = np.isnan(lab[0])
    if not missing.any():
        return lab
    if missing.all():
        return np.zeros_like(lab)
    from scipy import ndimage

    y, x = ndimage.distance_transform_edt(missing, return_distances=False, return_indices=True)
    return np.ascontiguousarray(lab[:, y, x])


def _nearest(points: Array, colours: Array) -> Array:
    nearest = np.empty(len(points), np.int32)
    find_nearest(frozen(points), colours, nearest, np.empty(len(points)), scratch_space(3))
    return nearest


def _textures(values: Array) -> Array:
    """Bin each block by its grain, and by the direction in which it is strongest."""
    across, down, falling, rising = values[CONTRAST:CHANCE]
    straight, slanted = across - down, falling - rising
    is_slanted = abs(slanted) > abs(straight)
    is_second = (is_slanted & (slanted < 0)) | (~is_slanted & (straight < 0))
    strength = (3 * values[GRAIN] + 1.8).clip(0, _GRAIN_STEPS - 1).astype(np.uint8)
    bins: Array = TEXTURES + 4 * strength + 2 * is_slanted.view(np.uint8) + is_second
    return bins


@kernel
def _pool(slots: Labels, top: int, left: int, values: Array, bins: Array, regions: Array) -> None:
    height, width = slots.shape
    for y in range(top, height, 2):
        for x in range(left, width, 2):
            bottom, right = min(y + 2, height), min(x + 2, width)
            pixels, slot = (bottom - y) * (right - x), slots[y, x]
            is_one_leaf = slot == slots[y, right - 1] == slots[bottom - 1, x]
            is_one_leaf &= slot == slots[bottom - 1, right - 1]
            weight = np.float32(pixels if is_one_leaf else 1)
            i, j = np.uintp(y // 2), np.uintp(x // 2)
            for row in range(y, y + 1 if is_one_leaf else bottom):
                for column in range(x, x + 1 if is_one_leaf else right):
                    sums = regions[np.uintp(slots[row, column])]
                    for channel in range(PERIMETER):
                        sums[channel] += weight * values[channel, i, j]
                    sums[bins[0, i, j]] += weight
                    sums[bins[1, i, j]] += weight
