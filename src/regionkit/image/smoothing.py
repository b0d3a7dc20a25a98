"""The one Gaussian: separable, blind to missing pixels, and the same on a tile as on the whole."""

import functools
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from regionkit._core.arrays import Mask, frozen
from regionkit._core.checks import check_number
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit._core.workspace import Allocate
from regionkit.image.planes import Planes

Samples: TypeAlias = NDArray[np.float32]

_MOST_SIGMA = 100
_SIGMAS_IN_RADIUS = 4
_TINY = np.finfo(np.float32).tiny
_ROUNDING_NOISE = np.float32(2.0**-19)


def check_sigma(sigma: float) -> float:
    """Check a blur in pixels."""
    return check_number("sigma", sigma, least=0, most=_MOST_SIGMA)


def gaussian(
    planes: Planes,
    sigmas: Sequence[float],
    valid: Mask | None = None,
    allocate: Allocate = np.empty,
) -> Planes:
    """Blur planes by a (z, y, x) sigma in pixels. Beyond the border, the edge pixels repeat.

    With ``valid``, each valid pixel becomes the weighted mean of the valid pixels around it, and
    the others become 0. Flat areas stay exactly flat. A pixel gets the same bits from any window
    that holds its surroundings up to ``halo(sigmas)``, or up to the image's border.
    The result may be ``planes`` itself, when there is nothing to do.
    """
    if valid is None or valid.all():
        return _blur(planes, sigmas, allocate)
    present = np.where(valid, planes, np.float32(0))
    if not any(halo(sigmas)):
        return present
    sums = _blur(present, sigmas, allocate)
    weights = _blur(valid[None].astype(np.float32), sigmas, allocate)
    for plane, original in zip(sums, present, strict=True):
        _normalise(
            plane.reshape(-1), original.reshape(-1), weights.reshape(-1), frozen(valid).ravel()
        )
    return sums


def halo(sigmas: Sequence[float]) -> tuple[int, ...]:
    """Return how many pixels the blur reaches along each axis."""
    return tuple(int(_SIGMAS_IN_RADIUS * sigma + 0.5) for sigma in sigmas)


def axis_sigmas(sigma: float, spacing: Sequence[float], ndim: int) -> tuple[float, float, float]:
    """Return the (z, y, x) sigmas of a blur that is round in space.

    ``sigma`` counts pixels along the finest axis.
    """
    finest = min(spacing[-ndim:])
    z, y, x = (sigma * (finest / size) for size in spacing)
    return z if ndim == 3 else 0.0, y, x


def _blur(planes: Planes, sigmas: Sequence[float], allocate: Allocate) -> Planes:
    z_taps, y_taps, x_taps = map(_side_taps, sigmas)
    n_channels, depth, height, width = shape = planes.shape
    if z_taps.size and depth > 1:
        planes = _blur_sheets(
            planes.reshape(n_channels, depth, -1), z_taps, _side_taps(0), allocate
        )
    if y_taps.size or x_taps.size:
        planes = _blur_sheets(planes.reshape(-1, height, width), y_taps, x_taps, allocate)
    return planes.reshape(shape)


@functools.lru_cache(maxsize=64)
def _side_taps(sigma: float) -> Samples:
    """Return the weights at distances 1, 2, and so on. The centre has what they leave of 1."""
    (radius,) = halo([sigma])
    taps = np.exp(-0.5 * (np.arange(1, radius + 1) / sigma) ** 2)
    return frozen(taps / (1 + 2 * taps.sum()), np.float32)


def _blur_sheets(sheets: Samples, down: Samples, across: Samples, allocate: Allocate) -> Samples:
    """Blur each of a stack of 2-D arrays."""
    sheets = frozen(sheets)
    blurred = allocate(sheets.shape, np.float32)
    count, height, width = sheets.shape

    def blur_span(span: slice) -> None:
        line = np.empty(width + 2 * across.size, np.float32)
        _blur_rows(sheets, down, across, span, line, blurred)

    work_per_row = width * (down.size + across.size)
    parallel_map(blur_span, spans(count * height, work_per_row, span_size=1 << 22))
    return blurred


@kernel
def _blur_rows(
    sheets: Samples, down: Samples, across: Samples, rows: slice, line: Samples, out: Samples
) -> None:
    """Fill some rows of ``out``: blur down the columns into ``line``, and then along it."""
    height, width = sheets.shape[1:]
    margin = across.size
    middle = line[margin : margin + width]
    for row in range(rows.start, rows.stop):
        index, y = divmod(row, height)
        sheet, target = sheets[index], out[index, y]
        _copy(sheet[y], middle)
        for step in range(1, down.size + 1):
            above, below = sheet[max(y - step, 0)], sheet[min(y + step, height - 1)]
            _add_tap(down[step - 1], above, sheet[y], below, middle)
        for x in range(margin):
            line[x], line[margin + width + x] = middle[0], middle[width - 1]
        _copy(middle, target)
        for step in range(1, margin + 1):
            _add_tap(across[step - 1], line[margin - step :], middle, line[margin + step :], target)


@inline
def _copy(source: Samples, target: Samples) -> None:
    for x in range(target.size):
        target[x] = source[x]


@inline
def _add_tap(
    tap: np.float32, before: Samples, centre: Samples, after: Samples, sums: Samples
) -> None:
    # Adding differences from the centre, not weighted values, is what keeps flat areas exact.
    for x in range(sums.size):
        sums[x] += tap * ((before[x] + after[x]) - (centre[x] + centre[x]))


@kernel
def _normalise(sums: Samples, original: Samples, weights: Samples, valid: Mask) -> None:
    """Divide the blurred sums by the weight of the valid pixels that went into them."""
    for i in range(sums.size):
        mean = sums[i] / max(weights[i], _TINY)  # far from valid pixels the weight is 0
        # Beside missing pixels, the division's rounding would roughen a flat area.
        is_noise = (weights[i] != 1) & (abs(mean - original[i]) <= _ROUNDING_NOISE * abs(mean))
        sums[i] = original[i] if is_noise | (not valid[i]) else mean
