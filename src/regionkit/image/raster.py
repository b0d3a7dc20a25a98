"""The one form in which methods see an image, whatever the caller passed."""

import abc
import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.checks import check_number
from regionkit._core.sampling import sample_lattice
from regionkit.image.missing import fill_gaps, missing_samples
from regionkit.image.ranges import robust_range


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

    @property
    @abc.abstractmethod
    def value_range(self) -> tuple[float, float]:
        """The least and greatest valid sample, hot and dead pixels aside. Defaults scale by it."""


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
        return frozen(
            fill_gaps(self.bands, self.nodata, self.valid), kernel_dtype(self.bands.dtype)
        )

    @functools.cached_property
    def value_range(self) -> tuple[float, float]:
        for lattice in (sample_lattice(self.bands.shape[:3]), np.s_[:, :, :]):
            bands = self.bands[lattice]
            values = bands if self.valid is None else bands[self.valid[lattice]]
            missing = missing_samples(values, self.nodata)
            low, high = robust_range(values if missing is None else values[~missing])
            if low < high:  # else the lattice may have missed a small object
                break
        return low, high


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
