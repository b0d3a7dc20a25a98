"""Samples as float32 planes, the layout in which loops along a row vectorise."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from regionkit._core.arrays import Array, frozen
from regionkit._core.jit import kernel
from regionkit._core.threads import parallel_map, spans
from regionkit._core.workspace import Allocate
from regionkit.image.scaling import Scaling

Planes: TypeAlias = NDArray[np.float32]
"""(C, Z, H, W), C-ordered."""

# Squared differences of values this large still sum within float32, over thousands of bands.
_LARGEST_VALUE = 2.0**56
_LARGEST_PLAIN_OFFSET = 256
_LARGEST_PLAIN_EXPONENT = 24


class Units(NamedTuple):
    """How planes stand for samples: ``plane = (sample - offset) * gain``."""

    offset: float = 0.0
    gain: float = 1.0

    def for_bands(self, count: int) -> Scaling:
        return Scaling(np.arange(count), np.full(count, self.offset), np.full(count, self.gain))


def plane_units(value_range: tuple[float, float]) -> Units:
    """Return units in which float32 keeps the differences between samples of this range.

    Ordinary images, and all of 16 unsigned bits or fewer, keep their values. The gain is a power
    of two, and so rounds nothing.
    """
    low, high = value_range
    if low % 1 == high % 1 == 0 and 0 <= low <= high <= np.iinfo(np.uint16).max:
        return Units()
    half_width = high / 2 - low / 2 or abs(low)  # the full width may overflow
    exponent = math.frexp(half_width)[1]
    return Units(
        offset=low if abs(low) > _LARGEST_PLAIN_OFFSET * max(high - low, low == high) else 0.0,
        gain=2.0 ** min(-exponent, 1000) if abs(exponent) > _LARGEST_PLAIN_EXPONENT else 1.0,
    )


def to_planes(
    samples: Array,
    window: tuple[slice, ...] = np.s_[:, :, :],
    units: Units | Scaling | None = None,
    allocate: Allocate = np.empty,
) -> Planes:
    """Convert a (z, y, x) window of ``Raster.samples`` to planes, by default with equal values."""
    n_channels = samples.shape[3]
    scaling = units if isinstance(units, Scaling) else (units or Units()).for_bands(n_channels)
    per_plane = frozen(scaling.bands, np.int64), *(frozen(it, np.float64) for it in scaling[1:3])
    z, y, x = (range(size)[part] for size, part in zip(samples.shape[:3], window, strict=True))
    planes = allocate((len(scaling.bands), len(z), len(y), len(x)), np.float32)
    rows = frozen(samples).reshape(*samples.shape[:2], -1)
    # Knowing the stride between pixels lets the compiler split the channels with vector shuffles.
    convert = _CONVERTERS.get(n_channels, _CONVERTERS[0])
    corner = z.start, y.start, x.start
    parallel_map(
        lambda span: convert(rows, corner, n_channels, per_plane, span, planes),
        spans(len(z) * len(y), len(x), span_size=1 << 19),
    )
    return planes


def _converter(known_channels: int) -> Callable[..., None]:
    @kernel
    def convert(
        rows: Array,
        corner: tuple[int, int, int],
        any_channels: int,
        per_plane: tuple[Array, Array, Array],
        span: slice,
        planes: Planes,
    ) -> None:
        """Fill a span of the planes' rows from the window of samples that starts at a corner."""
        n_channels = known_channels or any_channels
        (height, width), (bands, offsets, gains) = planes.shape[2:], per_plane
        for row in range(span.start, span.stop):
            z, y = divmod(row, height)
            for plane in range(len(planes)):
                band, offset, gain = bands[plane], offsets[plane], gains[plane]
                source = rows[corner[0] + z, corner[1] + y, corner[2] * n_channels + band :]
                target = planes[plane, z, y]
                for x in range(width):
                    value = (source[np.uintp(x * n_channels)] - offset) * gain
                    target[x] = min(max(value, -_LARGEST_VALUE), _LARGEST_VALUE)

    return convert


_CONVERTERS = {channels: _converter(channels) for channels in (0, 1, 3)}
