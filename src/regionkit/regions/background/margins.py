"""Blank margins: the padding of one value that stitching, shifting or rotating leaves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.box import Box
from regionkit.regions.background.lattice import lattice_of
from regionkit.regions.background.statistics import median, quantiles

# All chosen by trial.
_LARGE_FIELD = 0.5  # of the image; a smaller patch on a flat ground is an object,
_LEAST_FIELD = 0.1  # unless it is at least so large,
_LEAST_COVER = 0.005  # and so much of it
_OBJECT_STEPS = 10  # differs by so many times the usual step between samples
_DRAWN_FIELD = 0.85  # in a drawing, any wider stripe is part of it
_MOST_STRAYS = 0.002  # the share of a field that may have its margin's value by chance
_LEAST_WEDGES = 0.005  # of the image
_WEDGE_STRAYS = 0.1  # for each sample in the wedges
_ENDS = np.s_[:2, -2:]


class Margin(NamedTuple):
    """Padding, as the lattice sees it."""

    value: Array | None
    """One sample a band, or None if it may have any value."""
    samples: Mask
    """Which of the lattice's samples are padding."""

    def pixels(self, bands: Array, window: Box) -> Mask:
        """Tell which pixels of a window have the margin's value, and one of its samples nearby."""
        is_near = self.samples
        for axis, along in enumerate(lattice_of(window.image_shape)):
            places = np.arange(window.start[axis], window.stop[axis])
            before, after = along.searchsorted(places, "right") - 1, along.searchsorted(places)
            is_near = is_near.take(before, axis) | is_near.take(after, axis)
        if self.value is not None:
            for band, value in zip(np.moveaxis(bands, -1, 0), self.value, strict=True):
                is_near &= band == value
        return is_near


def find_margin(bands: Array, valid: Mask) -> Margin | None:
    """Find the padding around a field of view, in (C, Z, Y, X) samples.

    A background that is clipped to black or white is as flat as padding, but lies between the
    objects too, or around a few.
    """
    corners = bands[:, 0, [0, 0, -1, -1], [0, -1, 0, -1]].T
    for value in map(np.array, dict.fromkeys(map(tuple, corners))):
        is_blank = (bands == value[:, None, None, None]).all(axis=0) & valid
        if _lines_border(is_blank) and (padding := _padding(bands, is_blank, valid)) is not None:
            return Margin(value, padding & is_blank)
    return None


def _lines_border(is_blank: Mask) -> bool:
    """Tell whether blank samples fill most of a side, or a block in two corners."""
    blocks = (is_blank[0, rows, columns].all() for rows in _ENDS for columns in _ENDS)
    return bool(sum(blocks) >= 2) or any(side.mean() > 1 / 2 for side in _sides(is_blank, 1))


def _padding(bands: Array, is_blank: Mask, valid: Mask) -> Mask | None:
    """Return the wedges at the corners or the strips along the sides, if they hold a field."""
    is_void = is_blank | ~valid
    wedges = _runs_from_border(is_void, (1, 2))
    if _cut_corners(wedges, is_blank) and _is_field(bands, valid & ~wedges, is_blank):
        return wedges
    strips = np.zeros_like(is_void)
    for axis, across in enumerate([(1, 2), (0, 2), (0, 1)]):
        strips |= _runs_from_border(np.asarray(is_void.all(axis=across, keepdims=True)), [axis])
    is_padded = (strips & is_blank).any() and _is_field(bands, valid & ~strips, is_blank)
    return strips if is_padded else None


def _runs_from_border(is_void: Mask, axes: Sequence[int]) -> Mask:
    """Tell which samples a straight run of void ones joins to the border."""
    reached = np.zeros_like(is_void)
    for axis in axes:
        reached |= np.logical_and.accumulate(is_void, axis)
        reached |= np.flip(np.logical_and.accumulate(np.flip(is_void, axis), axis), axis)
    return reached


def _cut_corners(wedges: Mask, is_blank: Mask) -> bool:
    """Tell whether what the wedges leave spans the image, as a rotated or a round field does."""
    n_padding, n_strays = np.count_nonzero(is_blank & wedges), np.count_nonzero(is_blank & ~wedges)
    is_ample = n_padding > _LEAST_WEDGES * wedges.size and n_strays < _WEDGE_STRAYS * n_padding
    return bool(is_ample) and not any(side.all() for side in _sides(wedges, 2))


def _is_field(bands: Array, field: Mask, is_blank: Mask) -> bool:
    """Tell whether the samples within some padding are a picture, rather than an object."""
    # Pairs of neighbours in a row, away from the field's own edge.
    inner = field[..., :-3] & field[..., 3:]
    inner[:, 1:] &= field[:, :-1, 1:-2]
    inner[:, :-1] &= field[:, 1:, 1:-2]
    first, second = bands[..., 1:-2][:, inner], bands[..., 2:-1][:, inner]
    differs = (first != second).any(axis=0)
    differs_down = (bands[:, :, 1:] != bands[:, :, :-1]).any(axis=0) & field[:, 1:] & field[:, :-1]
    if not (differs.any() and differs_down.any()):  # it is flat, or stripes like the margin
        return False
    is_pure = is_blank[field].mean() <= _MOST_STRAYS
    is_framed = not any(side.any() for side in _sides(field, 1))
    if differs.mean() < 1 / 2:
        return bool(is_pure and not is_framed and field.mean() > _DRAWN_FIELD)
    if field.mean() > _LARGE_FIELD:
        return bool(is_pure or not is_framed)
    return bool(is_pure and field.mean() > _LEAST_FIELD and _shows_objects(first[0], second[0]))


def _shows_objects(values: Array, neighbours: Array) -> bool:
    """Tell whether some values range far beyond their noise."""
    low, high = quantiles(values, _LEAST_COVER, 1 - _LEAST_COVER)
    return high - low > _OBJECT_STEPS * median(np.abs(neighbours.astype(np.float64) - values))


def _sides(field: Mask, width: int) -> tuple[Mask, ...]:
    return field[:, :width], field[:, -width:], field[..., :width], field[..., -width:]
