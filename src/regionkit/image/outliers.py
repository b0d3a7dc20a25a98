"""Search all pixels for values beyond limits, and tell hot pixels among them from objects."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.threads import parallel_map, spans
from regionkit.image.lattice import SHIFTS, Lattice, Shift, as_floats, despeckled

Range: TypeAlias = tuple[float, float]
Result = TypeVar("Result")

_NOTABLE_SHARE = 5e-4  # of the samples; fewer hot ones do no harm that is worth a pass
_LEAST_ORDINARY = 5  # of its eight neighbours, as in a clump of four or a line


class Outliers(NamedTuple):
    """The distinct values beyond some limits."""

    of_objects: Array
    of_pixels: Array
    """Only the extremes, but of hot pixels too."""

    @staticmethod
    def join(parts: Iterable["Outliers"]) -> "Outliers":
        return Outliers(*(np.unique(np.concatenate(it)) for it in zip(*parts, strict=True)))


class _Found(NamedTuple):
    """The samples of one strip that lie beyond the limits."""

    places: tuple[int, Array, Array, Array]
    values: Array
    neighbours: Array
    """(8, N)"""


def find_outliers(
    bands: Array, nodata: float | None, valid: Mask | None, core: tuple[slice, ...], limits: Range
) -> Outliers:
    """Search the core of (Z, H, W, C) samples, which need a halo of one pixel."""

    def summarise(found: _Found) -> Outliers:
        solid = despeckled(found.values, found.neighbours)
        of_objects = np.unique(solid[is_beyond(solid, limits)])
        return Outliers(of_objects, np.sort(found.values)[:: found.values.size - 1 or 1])

    return Outliers.join(_search(bands, nodata, valid, core, limits, summarise))


def has_specks(lattice: Lattice, ranges: Mapping[int, Range]) -> bool:
    """Tell whether the bands with these ranges have enough hot or dead pixels to matter."""
    count = 0
    for band, limits in ranges.items():
        samples = lattice.samples[band]
        if (is_far := is_beyond(samples, limits)).any():
            neighbours = np.array([lattice.shifted(it)[band][is_far] for it in SHIFTS[1:]])
            count += len(_find_specks(samples[is_far], neighbours, limits)[0])
    return bool(count > _NOTABLE_SHARE * len(ranges) * lattice.samples[0].size)


def remove_specks(
    bands: Array, nodata: float | None, valid: Mask | None, ranges: Mapping[int, Range]
) -> Array:
    """Return a copy of (Z, H, W, C) samples, with a neighbour's value in each hot or dead one."""
    cleaned = bands.copy()
    for at, limits in ranges.items():
        band = np.s_[..., at : at + 1]

        def replace(found: _Found, target: Array = cleaned[band], limits: Range = limits) -> None:
            specks, medians = _find_specks(found.values, found.neighbours, limits)
            z, y, x, _ = found.places
            target[z, y[specks], x[specks], 0] = medians

        _search(bands[band], nodata, valid, np.s_[:, :, :], limits, replace)
    return cleaned


def is_beyond(values: Array, limits: Range) -> Mask:
    with np.errstate(over="ignore"):  # the limits may be too large for the samples' type
        beyond: Mask = (values < limits[0]) | (values > limits[1])
    return beyond


def _find_specks(values: Array, neighbours: Array, limits: Range) -> tuple[Array, Array]:
    """Return which values beyond a range are specks, and the medians of their ordinary neighbours.

    A speck lies half the range's width from that median, and most of its neighbours are in range.
    """
    ordinary = np.where(is_beyond(neighbours, limits), np.nan, neighbours)
    counts = np.count_nonzero(ordinary == ordinary, axis=0)
    (rows,) = np.nonzero(counts >= _LEAST_ORDINARY)
    medians = np.sort(ordinary[:, rows], axis=0)[counts[rows] // 2, np.arange(len(rows))]
    is_apart = abs(values[rows] / 2 - medians / 2) > np.float64(limits[1] / 4 - limits[0] / 4)
    return rows[is_apart], medians[is_apart]


def _search(
    bands: Array,
    nodata: float | None,
    valid: Mask | None,
    core: tuple[slice, ...],
    limits: Range,
    use: Callable[[_Found], Result],
) -> list[Result]:
    _, height, width, _ = bands.shape
    depths, rows, columns = (range(size)[it] for size, it in zip(bands.shape, core, strict=False))

    def search_strip(part: tuple[int, slice]) -> Result:
        z, strip = part[0], rows[part[1]]
        window = np.s_[z, strip.start : strip.stop, core[2]]
        samples = as_floats(bands[window], nodata, None if valid is None else valid[window])
        band, y, x = np.unravel_index(np.flatnonzero(is_beyond(samples, limits)), samples.shape)
        y, x = y + strip.start, x + columns.start

        def shifted(shift: Shift) -> Array:
            at = z, (y + shift[0]).clip(0, height - 1), (x + shift[1]).clip(0, width - 1)
            picked = as_floats(bands[*at, band, None], nodata, None if valid is None else valid[at])
            return picked.ravel()

        own, *neighbours = map(shifted, SHIFTS)
        return use(_Found((z, y, x, band), own, np.array(neighbours)))

    strips = spans(len(rows), len(columns), span_size=1 << 18)
    return parallel_map(search_strip, [(z, strip) for z in depths for strip in strips])
