"""What a caller asks of a decoder, and how a decoder hands over samples that it has yet to read."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from regionkit._core.arrays import Array
from regionkit._core.notices import notice
from regionkit.image.image import Image
from regionkit.image.regridding import MapGrid
from regionkit.io.errors import DamagedError, RefusedError, TooLargeError, reading
from regionkit.io.limits import MAX_PIXELS

Window: TypeAlias = tuple[slice, ...]

_CHANNELS_PER_PIXEL = 4
_MOST_SERIES_LISTED = 8


class Header(NamedTuple):
    """The size of an image, known before it is decoded."""

    shape: tuple[int, ...]
    axes: str
    """One of T, Z, Y, X and C an axis, in any order. C may repeat."""
    dtype: np.dtype[Any]

    def lengths(self, axes: str) -> tuple[int, ...]:
        """Return the lengths of those of some axes that the image has, in the order given."""
        pairs = list(zip(self.axes, self.shape, strict=True))
        return tuple(length for wanted in axes for axis, length in pairs if axis == wanted)

    @property
    def n_channels(self) -> int:
        return math.prod(self.lengths("C"))

    @property
    def n_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


class Uncalibrated(NamedTuple):
    """What a decoder returns if the stored samples stand for other, physical values."""

    image: Image
    calibrate: Callable[[Image], Image]


@dataclasses.dataclass(frozen=True)
class FileArray:
    """Samples in a file, which can be read window by window, from any thread or process."""

    path: Path
    read: Callable[[Window], Array]
    """Takes a slice with a start and a stop for each axis. It must survive pickling."""
    header: Header
    blocks: tuple[int, ...]
    """The shape of the tiles, strips or chunks that are decoded as a whole."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.header.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.header.dtype.newbyteorder("=")

    def __getitem__(self, window: Window) -> Array:
        with reading(self.path):
            return self.decode(window)

    def decode(self, window: Window = ()) -> Array:
        """Read a window, or all, into memory. Errors are left as the decoder raises them."""
        window += (slice(None),) * (self.ndim - len(window))
        spans = [range(length)[part] for length, part in zip(self.shape, window, strict=True)]
        if not all(spans):
            return np.empty(tuple(map(len, spans)), self.dtype)
        dense = self.read(tuple(slice(min(span), max(span) + 1) for span in spans))
        part = dense[tuple(slice(None, None, span.step) for span in spans)]
        is_view = isinstance(part, np.memmap) or part.size < dense.size
        return np.array(part, self.dtype, copy=is_view or None)


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    """How to read a file. :func:`regionkit.read` documents the options that it shares."""

    max_pixels: int = MAX_PIXELS
    series: int | str | None = None
    nodata: float | None = None
    raw: bool = False
    needed: MapGrid | None = None
    """A decoder may leave out what lies off this grid."""
    window: Callable[[MapGrid], tuple[range, range]] | None = None
    """Picks the rows and columns that are wanted of a grid. A decoder may leave out the rest."""
    fits: Callable[[Header], bool] | None = None
    """Tells whether an image may be decoded into memory."""
    in_chunks: Callable[[FileArray], Any] | None = None
    """Makes the Dask array of a lazy read."""

    def check_size(self, shape: Sequence[int], axes: str, dtype: DTypeLike) -> None:
        """Refuse an image that is empty or too large, before it is decoded whole."""
        header = Header(tuple(shape), axes, np.dtype(dtype))
        _check_limit(
            header, min(self.max_pixels, MAX_PIXELS) if self.in_chunks else self.max_pixels
        )
        if self.fits and not self.fits(header):
            raise TooLargeError("the work on it may not fit in memory")

    def load(self, array: FileArray) -> Array:
        """Check the size of some samples, and return them in memory or as a Dask array."""
        if self.in_chunks is None:
            self.check_size(*array.header)
            return array.decode()
        _check_limit(array.header, self.max_pixels)
        lazy: Array = self.in_chunks(array)
        return lazy

    def pick_series(self, path: Path, names: Sequence[str], default: int = 0) -> int:
        """Return which of a file's images to read, and say so if that is our own choice.

        ``names`` has an entry for each image, which is empty if it has no name.
        """
        titles = [f"{at} ({name})" if name else str(at) for at, name in enumerate(names)]
        listed = ", ".join(
            titles[:_MOST_SERIES_LISTED] + ["…"] * (len(names) > _MOST_SERIES_LISTED)
        )
        if self.series is None:
            if len(names) > 1:
                notice(
                    f"{path} holds {len(names)} images; read series {titles[default]}. "
                    "Pick another with --series or series="
                )
            return default
        if isinstance(self.series, str) and self.series and self.series in names:
            return names.index(self.series)
        if isinstance(self.series, int) and self.series < len(names):
            return self.series
        raise RefusedError(f"it has no series {self.series!r}, only {listed}")


def _check_limit(header: Header, max_pixels: int) -> None:
    """Beyond four channels, each further four count as another pixel."""
    space, n_channels = header.lengths("TZYX"), header.n_channels
    pixels = math.prod(space) * math.ceil(n_channels / _CHANNELS_PER_PIXEL)
    if pixels == 0:
        raise DamagedError("it has no pixels")
    if pixels > max_pixels:
        raise TooLargeError(
            f"its {' × '.join(map(str, space))} pixels in {n_channels} channel(s) are past the "
            f"limit of {max_pixels:,}; raise it with max_pixels, or --max-pixels"
        )
