"""What a measurement is given, and the steps that it fills in."""

import abc
import dataclasses
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np

from regionkit._core.arrays import Array, Labels, Table
from regionkit._core.box import Triple
from regionkit.regions.measure.row_runs import RowScan
from regionkit.regions.measure.spreads import Spread


class MeasureOptions(NamedTuple):
    """What to measure, and in which units."""

    groups: frozenset[str]
    spacing: Array
    """One pixel size for each axis of the labels."""
    shape: tuple[int, ...]
    """That of the whole image."""
    band_names: tuple[str, ...] = ()
    """What the columns call each band."""
    transform: tuple[float, ...] | None = None
    globe_radius: float | None = None
    """Set if the transform gives degrees, so that pixels narrow towards the poles."""


class Strip(NamedTuple):
    """Some rows of a block of labels, which is the image or one of its chunks."""

    scan: RowScan
    n_slots: int
    used: Array
    """The slots that have pixels in these rows, ascending. Sums are wanted for these alone."""
    ndim: int
    origin: Triple
    """Where the block begins in the image."""
    framed: Labels
    """The block's (Z, H, W) slots with their neighbours, on the sides where the image goes on."""
    margin: Triple
    """Where the block begins in ``framed``."""
    values: Array | None
    """The block's (Z, H, W, C) samples, if some measurement needs the image."""
    known: Array | None
    """Like ``values``: 1 where a sample is not missing. None if none is."""
    options: MeasureOptions


class RegionGeometry(NamedTuple):
    """What is known of whole regions, whatever was asked for."""

    coordinates: Spread
    """Of the pixels' indices along each axis."""
    pixel_sizes: Array
    """(axes, 1), or on a globe (2, regions)."""
    areas: Array
    options: MeasureOptions


@dataclasses.dataclass(frozen=True, eq=False)
class Measurement(abc.ABC):
    """One kind of sums for some regions. By default there are none, and any that there are add."""

    sums: Array
    """(..., regions)."""
    groups: ClassVar[tuple[str, ...]]
    """The names in ``properties`` that ask for it."""
    is_optional: ClassVar[bool] = False
    """Whether a table has it only on request."""
    needs_image: ClassVar[bool] = False
    needs_second_moments: ClassVar[bool] = False

    @classmethod
    def total(cls, strip: Strip) -> Self:
        """Take the sums of the regions in a strip."""
        return cls(np.empty((0, len(strip.used))))

    @classmethod
    def merge(cls, parts: Sequence[Self], rows: Array, n_rows: int) -> Self:
        """Combine parts. ``rows`` gives the merged position of each of their regions in turn."""
        joined = np.hstack([part.sums for part in parts])
        merged = np.zeros((len(joined), n_rows), joined.dtype)
        for total, terms in zip(merged, joined, strict=True):
            np.add.at(total, rows, terms)
        return cls(merged)

    def take(self, rows: Array) -> Self:
        """Keep the regions at these ascending positions."""
        return type(self)(self.sums.take(rows, axis=-1))

    @abc.abstractmethod
    def report(self, geometry: RegionGeometry) -> Table:
        """Return the columns of whole regions."""


def by_axis(name: str, values: Array) -> Table:
    """Name rows in array order by their axes, x first."""
    return {f"{name}_{axis}": row for axis, row in zip("xyz", values[::-1], strict=False)}


def by_band(statistics: Mapping[str, Sequence[Array] | Array], options: MeasureOptions) -> Table:
    """Name each statistic's rows by their bands, and put the columns of one band together."""
    return {
        f"{name}_{band}": rows[at]
        for at, band in enumerate(options.band_names)
        for name, rows in statistics.items()
    }
