"""The one form in which methods see an image, whatever the caller passed."""

import abc
import copy
import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.box import Box
from regionkit._core.checks import check_number
from regionkit.image.lattice import Lattice, read_lattice
from regionkit.image.missing import fill_gaps
from regionkit.image.outliers import (
    Outliers,
    Range,
    find_outliers,
    has_specks,
    is_beyond,
    remove_specks,
)
from regionkit.image.ranges import robust_range
from regionkit.image.scaling import Scaling, can_be_colours, scale_each, scale_together


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class RasterInfo(abc.ABC):
    """What is known of a checked image, whether it is in memory or a Dask array.

    A method checks its options and makes its plan from this alone.
    """

    bands: Array
    """(Z, H, W, C) as the caller gave them, without alpha. A 2-D image has one slice."""
    ndim: int
    """2 or 3: the number of axes that labels of this image have."""
    spacing: tuple[float, float, float]
    """(z, y, x). A 2-D image has 1 for z."""
    is_photo: bool
    """Whether the channels are RGB or one grey, rather than bands."""
    nodata: float | None
    is_lossy: bool = False
    speck_ranges: Mapping[int, Range] | None = None
    """If given, methods see no hot or dead pixels beyond the ranges of these bands."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of this image's labels."""
        return self.bands.shape[3 - self.ndim : 3]

    @property
    def n_channels(self) -> int:
        return int(self.bands.shape[3])

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.bands.dtype

    @property
    def holds_bytes(self) -> bool:
        """Whether the values are those of an 8-bit image, whatever the width of their type."""
        if self.dtype == np.uint8 or self.dtype.kind not in "iu":
            return self.dtype == np.uint8
        low, high = self.value_range
        return low >= 0 and high < 256

    @property
    @abc.abstractmethod
    def n_valid(self) -> int:
        """The number of pixels that are not missing."""

    @functools.cached_property
    def value_range(self) -> Range:
        """The least and greatest valid sample, blemishes aside. Defaults scale by it."""
        low, high = together = self._range_of(slice(None))
        for band, samples in enumerate(
            self.lattice.samples[..., ::4] if self.n_channels > 1 else ()
        ):
            # A whole band in other units is no blemish.
            if 2 * np.count_nonzero(is_beyond(samples, together)) > np.count_nonzero(
                samples == samples
            ):
                own = self._range_of(slice(band, band + 1))
                low, high = min(low, own[0]), max(high, own[1])
        return low, high

    @functools.cached_property
    def band_ranges(self) -> list[Range]:
        """The same for each band by itself."""
        if self.n_channels == 1:
            return [self.value_range]
        return [self._range_of(slice(at, at + 1)) for at in range(self.n_channels)]

    @functools.cached_property
    def scaling(self) -> Scaling:
        """One scale for a photograph's colours, and else one for each band.

        Three channels that count as RGB are bands all the same if their values say so.
        """
        if self.is_photo and can_be_colours(self.lattice, self.value_range):
            return scale_together(self.value_range, self.n_channels, is_photo=True)
        return scale_each(self.lattice, self.band_ranges)

    def without_specks(self) -> Self:
        """Return the image for a method that hot and dead pixels would mislead."""
        bands, is_photo = self.scaling.bands.tolist(), self.scaling.is_photo
        ranges = {at: self.value_range if is_photo else self.band_ranges[at] for at in bands}
        if not has_specks(self.lattice, ranges):
            return self
        cleaned = copy.copy(self)  # with what is known of it already
        vars(cleaned).update(speck_ranges=ranges)
        vars(cleaned).pop("samples", None)
        return cleaned

    @property
    @abc.abstractmethod
    def lattice(self) -> Lattice:
        """Evenly spread samples, which are the same in memory and on any chunks."""

    @abc.abstractmethod
    def outliers(self, bands: slice, limits: Range) -> Outliers:
        """Search all pixels of some bands for values beyond limits."""

    def _range_of(self, bands: slice) -> Range:
        return robust_range(self.lattice, bands, functools.partial(self.outliers, bands))


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Raster(RasterInfo):
    """A checked image in memory."""

    valid: Mask | None
    """(Z, H, W), ready for kernels, or None if no pixel is missing."""

    @functools.cached_property
    def n_valid(self) -> int:
        return math.prod(self.shape) if self.valid is None else int(np.count_nonzero(self.valid))

    @functools.cached_property
    def samples(self) -> Array:
        """(Z, H, W, C) for kernels: uint8, uint16, float32 or float64, with the same values.

        Valid pixels have a number in every band. Missing pixels hold anything, NaN included.
        """
        bands = fill_gaps(self.bands, self.nodata, self.valid)
        if self.speck_ranges:
            bands = remove_specks(bands, self.nodata, self.valid, self.speck_ranges)
        return frozen(bands, kernel_dtype(self.bands.dtype))

    @functools.cached_property
    def lattice(self) -> Lattice:
        whole = Box.of(self.bands.shape[:3])
        read = functools.partial(read_lattice, self.bands, self.nodata, self.valid, whole)
        return Lattice(lambda shift: read(shift)[1])

    def outliers(
        self, bands: slice, limits: Range, core: tuple[slice, ...] = np.s_[:, :, :]
    ) -> Outliers:
        return find_outliers(self.bands[..., bands], self.nodata, self.valid, core, limits)


def as_spacing(spacing: Sequence[float] | None, ndim: int) -> tuple[float, float, float]:
    """Check one pixel size an axis, and return them as (z, y, x)."""
    if spacing is None:
        return (1.0, 1.0, 1.0)
    if np.shape(spacing) != (ndim,):
        raise ValueError(f"spacing must give one size for each of {ndim} axes, not {spacing!r}")
    *_, z, y, x = [1.0, *(check_number("spacing", size, above=0) for size in spacing)]
    return z, y, x


def kernel_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the narrowest of the four sample types of kernels that holds a dtype's values."""
    for narrow in (np.uint8, np.uint16, np.float32):
        if np.can_cast(dtype, narrow):
            return np.dtype(narrow)
    return np.dtype(np.float64)
