"""The one conversion between sRGB and CIELAB (D65), and the planes that methods compare."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.image.planes import Planes, to_planes
from regionkit.image.raster import Raster
from regionkit.image.scaling import scale_together

LIGHTNESS_RANGE = 100.0

_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_TO_XYZ /= _TO_XYZ.sum(axis=1, keepdims=True)  # relative to white
_MIX = _TO_XYZ.astype(np.float32)
_GAMMA_KNEE = 0.04045
_LAB_KNEE = 6 / 29
# No feature goes further than this many ranges beyond the range, so hot pixels cannot swamp sums.
_HEADROOM = 4.0

# Powers do not vectorise, so Chebyshev interpolants stand in for them, highest term first:
# ((v + 0.055) / 1.055) ** 2.4 from the gamma's knee to 1, and v ** (4 / 3) from 0.3 to 1.
_GAMMA = np.array(
    [0.05065664, -0.2351761, 0.4819667, -0.6167091, 0.7859929, 0.4980812, 0.03430786, 0.0008807194],
    np.float32,
)
_FOUR_THIRDS = np.array(
    [-0.06304309, 0.2803502, -0.5634318, 0.8567927, 0.503608, -0.01427835], np.float32
)


def feature_planes(
    raster: Raster,
    window: tuple[slice, ...] = np.s_[:, :, :],
    value_range: tuple[float, float] | None = None,
) -> Planes:
    """Return a (z, y, x) window as planes in which the image's range spans a distance of 100.

    RGB becomes CIELAB. Grey and bands are only scaled, so that equal bands count as one grey.
    Missing pixels are 0. A piece of a larger image takes the ``value_range`` of the whole.
    """
    scaling = scale_together(value_range or raster.value_range, raster.n_channels)
    planes = to_planes(raster.samples, window, scaling)
    if raster.valid is not None:
        np.copyto(planes, 0, where=~raster.valid[window])
    return to_features(planes, is_photo=raster.is_photo)


def to_features(planes: Planes, *, is_photo: bool) -> Planes:
    """Turn planes whose range is 0 to 1 into the features of `feature_planes`, in place."""
    if is_photo and len(planes) == 3:
        return to_lab(planes)
    np.clip(planes, -_HEADROOM, 1 + _HEADROOM, out=planes)
    planes *= np.float32(LIGHTNESS_RANGE / math.sqrt(len(planes)))
    return planes


def to_lab(planes: Planes) -> Planes:
    """Turn three C-ordered planes of any shape from sRGB, with white at 1, into CIELAB, in place.

    A colour brighter than white is scaled down to fit, and its result scaled up again. NaN stays.
    """
    red, green, blue = planes.reshape(3, -1, copy=False)
    parallel_map(
        lambda span: _to_lab(red[span], green[span], blue[span]), spans(red.size, span_size=1 << 18)
    )
    return planes


def points_to_lab(rgb: ArrayLike) -> NDArray[np.float64]:
    """Convert (N, 3) rows of sRGB, with white at 1, to CIELAB."""
    planes = np.array(np.transpose(rgb), np.float32, order="C")
    return np.array(to_lab(planes).T, np.float64, order="C")


def points_from_lab(lab: ArrayLike) -> NDArray[np.float64]:
    """Convert (N, 3) rows of CIELAB to sRGB, clipped to the range 0 to 1."""
    lightness, a, b = np.asarray(lab, np.float64).T
    middle = (lightness + 16) / 116
    roots = np.array([middle + a / 500, middle, middle - b / 200])
    xyz = np.where(roots > _LAB_KNEE, roots**3, 3 * _LAB_KNEE**2 * (roots - 4 / 29))
    linear = np.linalg.solve(_TO_XYZ, xyz).T.clip(0, 1)
    is_dark = linear <= _GAMMA_KNEE / 12.92
    rgb: Array = np.where(is_dark, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return rgb


@kernel
def _to_lab(first: Planes, second: Planes, third: Planes) -> None:
    """Overwrite red, green and blue with L*, a* and b*."""
    one = np.float32(1)
    for i in range(first.size):
        excess = max(max(first[i], second[i]), max(third[i], one))
        fit = one / excess
        red = _linear(first[i] * fit)
        green = _linear(second[i] * fit)
        blue = _linear(third[i] * fit)
        # Mixing differences from green gives a grey exactly no chroma.
        red, blue = red - green, blue - green
        x = _root(green + _MIX[0, 0] * red + _MIX[0, 2] * blue)
        y = _root(green + _MIX[1, 0] * red + _MIX[1, 2] * blue)
        z = _root(green + _MIX[2, 0] * red + _MIX[2, 2] * blue)
        gain = min(excess, np.float32(1 + _HEADROOM))
        first[i] = gain * (np.float32(116) * y - np.float32(16))
        second[i] = gain * np.float32(500) * (x - y)
        third[i] = gain * np.float32(200) * (y - z)


@inline
def _linear(value: np.float32) -> np.float32:
    curved = (_quintic(_GAMMA, value) * value + _GAMMA[6]) * value + _GAMMA[7]
    straight = max(value, np.float32(-_HEADROOM)) * np.float32(1 / 12.92)
    return curved if value > np.float32(_GAMMA_KNEE) else straight


@inline
def _root(value: np.float32) -> np.float32:
    curved = _quintic(_FOUR_THIRDS, np.sqrt(np.sqrt(abs(value))))
    straight = value * np.float32(1 / (3 * _LAB_KNEE**2)) + np.float32(4 / 29)
    return curved if value > np.float32(_LAB_KNEE**3) else straight


@inline
def _quintic(terms: Planes, v: np.float32) -> np.float32:
    """Evaluate the first six terms, written out because an inner loop would not vectorise."""
    quadratic: np.float32 = (terms[0] * v + terms[1]) * v + terms[2]
    total: np.float32 = ((quadratic * v + terms[3]) * v + terms[4]) * v + terms[5]
    return total
