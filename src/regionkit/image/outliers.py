"""Search all pixels for values beyond limits, and tell hot pixels among them from objects."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.threads import parallel_map, spans
from regionkit.image.lattice import SHIFTS, Lattice, Shift, as_floats, despeckled

Range: TypeAlias = tuple[float, float]
Result = TypeVar("Result")

_NOTABLE_SHARE = 3e-4  # of the samples; fewer hot ones do no harm that is worth a pass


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

    places: tuple[int | Array, ...]
    values: Array
    despeckled: Array


def find_outliers(
    bands: Array, nodata: float | None, valid: Mask | None, core: tuple[slice, ...], limits: Range
) -> Outliers:
    """Search the core of (Z, H, W, C) samples, which need a halo of one pixel."""

    def summarise(found: _Found) -> Outliers:
        of_objects = np.unique(found.despeckled[is_beyond(found.despeckled, limits)])
        return Outliers(of_objects, np.sort(found.values)[:: found.values.size - 1 or 1])

    return Outliers.join(_search(bands, nodata, valid, core, limits, summarise))


def has_specks(lattice: Lattice, ranges: Sequence[Range]) -> bool:
    """Tell whether an image has enough hot or dead pixels to disturb a method."""
    counts = (
        np.count_nonzero(_is_speck(samples, lattice.despeckled[band], ranges[band]))
        for band, samples in enumerate(lattice.samples)
        if is_beyond(samples, ranges[band]).any()
    )
    return bool(sum(counts) > _NOTABLE_SHARE * lattice.samples.size)


def remove_specks(
    bands: Array, nodata: float | None, valid: Mask | None, ranges: Sequence[Range]
) -> Array:
    """Return a copy of (Z, H, W, C) samples, with a neighbour's value in each hot or dead one."""
    cleaned = bands.copy()
    for at, limits in enumerate(ranges):
        band = np.s_[..., at : at + 1]

        def replace(found: _Found, target: Array = cleaned[band], limits: Range = limits) -> None:
            is_speck = _is_speck(found.values, found.despeckled, limits)
            target[found.places] = np.where(is_speck, found.despeckled, found.values)

        _search(bands[band], nodata, valid, np.s_[:, :, :], limits, replace)
    return cleaned


def is_beyond(values: Array, limits: Range) -> Mask:
    with np.errstate(over="ignore"):  # the limits may be too large for the samples' type
        beyond: Mask = (values < limits[0]) | (values > limits[1])
    return beyond


def _is_speck(values: Array, cleaned: Array, limits: Range) -> Mask:
    """A speck lies outside the range, and half its width from all but one of its neighbours."""
    with np.errstate(over="ignore"):
        is_apart: Mask = abs(values - cleaned) > limits[1] / 2 - limits[0] / 2
    return is_apart & is_beyond(values, limits)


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

        own = shifted(SHIFTS[0])
        return use(_Found((z, y, x, band), own, despeckled(own, map(shifted, SHIFTS[1:]))))

    strips = spans(len(rows), len(columns), span_size=1 << 18)
    return parallel_map(search_strip, [(z, strip) for z in depths for strip in strips])
