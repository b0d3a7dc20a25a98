"""The one form in which methods see an image, whatever the caller passed."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.checks import check_number
from regionkit._core.memory import check_fits
from regionkit._core.notices import notice
from regionkit.image.foreign import ChannelAxis as ChannelAxis
from regionkit.image.foreign import as_array as as_array
from regionkit.image.foreign import is_dask, native, native_labels
from regionkit.image.image import Image, ImageLike
from regionkit.image.missing import fill_gaps, missing_samples, valid_pixels
from regionkit.image.same_place import check_same_place

_MOST_BARE_CHANNELS = 16
_RANGE_SAMPLE_SIZE = 1 << 14
_OUTLIER_SHARE = 0.005
_FEWEST_TO_TRIM = 100
# Generous for most methods that work in memory.
_WORKING_BYTES_A_PIXEL = 64
_WORKING_BYTES_A_SAMPLE = 16


@dataclasses.dataclass(frozen=True, eq=False)
class Raster:
    """A checked image with three spatial axes and a channel axis. A flat image has one slice."""

    bands: Array
    """(Z, H, W, C) as the caller gave them, without alpha."""
    valid: Mask | None
    """(Z, H, W), ready for kernels, or None if no pixel is missing."""
    ndim: int
    """2 or 3: the number of axes that labels of this image have."""
    spacing: tuple[float, float, float]
    """(z, y, x). A flat image has 1 for z."""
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
    def holds_bytes(self) -> bool:
        """Whether the values are those of an 8-bit image, whatever the width of their type."""
        if self.bands.dtype == np.uint8:
            return True
        return (
            self.bands.dtype.kind in "iu" and 0 <= self.value_range[0] <= self.value_range[1] < 256
        )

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
        """The least and greatest valid sample, hot and dead pixels aside. Defaults scale by it."""
        for lattice in (sample_lattice(self.bands.shape[:3]), np.s_[:, :, :]):
            bands = self.bands[lattice]
            values = bands if self.valid is None else bands[self.valid[lattice]]
            missing = missing_samples(values, self.nodata)
            low, high = robust_range(values if missing is None else values[~missing])
            if low < high:  # else the lattice may have missed a small object
                break
        return low, high


def as_raster(
    image: ImageLike,
    *,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Raster:
    """Check an image argument with its usual options, and bring it into one form."""
    image = as_image(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    check_loadable("image", image.bands, image.bands.shape[-1])
    bands = np.asarray(image.bands)
    declared = image.declared_mask
    valid = valid_pixels(bands, image.nodata, None if declared is None else np.asarray(declared))
    ndim = bands.ndim - 1
    bands = bands if ndim == 3 else bands[None]
    return Raster(
        bands=bands,
        valid=None if valid is None else frozen(valid).reshape(bands.shape[:3]),
        ndim=ndim,
        spacing=as_spacing(image.spacing, ndim),
        is_photo=image.channels == "colour" and bands.shape[3] in (1, 3),
        nodata=image.nodata,
    )


def as_image(
    image: ImageLike,
    *,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Image:
    """Check an image argument and fold its options into one ``Image``. Dask arrays stay lazy."""
    image = native(image, channel_axis)
    if not isinstance(image, Image):
        image = _wrap(image, channel_axis)
    if image.pixels.dtype.kind not in "biuf":
        raise TypeError(f"image must hold real numbers, not {image.pixels.dtype}")
    if image.pixels.size == 0:
        raise ValueError(f"image must have pixels, but its shape is {image.shape}")
    if "T" in image.axes:
        raise ValueError(
            f"image has {image.shape[0]} time points; pick one with image.select(time=0), "
            "or --time 0 on the command line"
        )
    if mask is not None:
        mask = native_labels(mask)
        check_same_place("mask", mask, image)
        valid = as_mask(mask, image.bands.shape[:-1])
        stored = image.stored_mask
        image = dataclasses.replace(image, stored_mask=valid if stored is None else valid & stored)
    if spacing is not None:
        ndim = image.bands.ndim - 1
        image = dataclasses.replace(image, spacing=as_spacing(spacing, ndim)[-ndim:])
    return image


def as_mask(mask: ArrayLike, shape: tuple[int, ...]) -> Mask:
    """Check a mask against its image's shape. Any value but 0, black or missing is valid."""
    mask = native_labels(mask)
    array = _lit_pixels(mask) if isinstance(mask, Image) else as_array(mask)
    if array.shape != shape:
        raise ValueError(f"mask must have the image's shape {shape}, not {array.shape}")
    if array.dtype.kind not in "biuf":
        raise TypeError(f"mask must be Boolean, True where valid, not {array.dtype}")
    return array if array.dtype == np.bool_ else (array > 0) | (array < 0)


def silhouette(image: object) -> Image | None:
    """Return the opacity of a drawing in one colour on a transparent background, or else None.

    Around a map, transparency is never a background.
    """
    if not isinstance(image, Image) or not image.has_alpha or image.transform:
        return None
    opacity = image.pixels[..., -1]
    visible, bands = opacity != 0, np.moveaxis(image.bands, -1, 0)
    if visible.all() or any(((band != (band * visible).max()) & visible).any() for band in bands):
        return None
    axes = image.axes.removesuffix("C")
    return dataclasses.replace(image, pixels=opacity, axes=axes, has_alpha=False, indices=None)


def as_spacing(spacing: Sequence[float] | None, ndim: int) -> tuple[float, float, float]:
    """Check one pixel size an axis, and return them as (z, y, x)."""
    if spacing is None:
        return (1.0, 1.0, 1.0)
    if np.shape(spacing) != (ndim,):
        raise ValueError(f"spacing must give one size for each of {ndim} axes, not {spacing!r}")
    *_, z, y, x = [1.0, *(check_number("spacing", size, above=0) for size in spacing)]
    return z, y, x


def check_loadable(name: str, values: Any, n_channels: int = 1) -> None:
    """Refuse a Dask array that is too large for a function which must hold all of it."""
    if is_dask(values) and not math.isnan(values.size):
        n_bytes = values.size * (_WORKING_BYTES_A_PIXEL // n_channels + _WORKING_BYTES_A_SAMPLE)
        check_fits(
            n_bytes,
            f"this function cannot work chunk by chunk, and holding all of {name} "
            f"({' × '.join(map(str, values.shape))})",
        )


def check_not_a_batch(name: str, values: object, *, may_be_planes: bool = False) -> None:
    """Refuse a list of images, which NumPy would stack into one volume."""
    if not isinstance(values, list | tuple) or not values:
        return
    first = native(values[0])
    if len(getattr(first, "shape", ())) < 2:
        return
    if isinstance(first, Image) or first.ndim > 2 or not may_be_planes:
        raise ValueError(
            f"{name} must be one image, not a list of {len(values)}; pass each in turn, "
            "or np.stack them if they are the slices or bands of one"
        )


def notice_averaging(action: str, n_channels: int, is_photo: bool) -> None:
    """Say that a method takes several bands as one. For a photograph that goes without saying."""
    if n_channels > 1 and not is_photo:
        notice(
            f"{action} the {n_channels} channels; pick one with select(channel=0), "
            "or --channel 0 on the command line",
            routine=True,
        )


def kernel_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the narrowest of the four sample types of kernels that holds a dtype's values."""
    for narrow in (np.uint8, np.uint16, np.float32):
        if np.can_cast(dtype, narrow):
            return np.dtype(narrow)
    return np.dtype(np.float64)


def sample_lattice(shape: Sequence[int]) -> tuple[slice, ...]:
    """Return slices that pick some thousands of pixels evenly from an image of this shape."""
    wanted = float(_RANGE_SAMPLE_SIZE)
    steps = [1] * len(shape)
    for done, axis in enumerate(np.argsort(shape)):  # short axes leave their share to the long ones
        steps[axis] = math.ceil(shape[axis] / wanted ** (1 / (len(shape) - done)))
        wanted /= math.ceil(shape[axis] / steps[axis])
    return tuple(slice(step // 2, None, step) for step in steps)


def robust_range(values: Array, counts: Array | None = None) -> tuple[float, float]:
    """Return the range of finite values, less those a whole range beyond the bulk of them.

    With ``counts``, the values ascend, and each stands for that many samples.
    """
    if values.size == 0:
        return 0.0, 0.0
    by_radix = values.dtype.kind != "f" and values.itemsize <= 2  # "stable" then means a radix sort
    ordered = np.sort(values, axis=None, kind="stable" if by_radix else None)
    ordered = ordered.astype(np.promote_types(values.dtype, np.float32), copy=False)
    total = ordered.size if counts is None else int(counts.sum())
    trimmed = math.ceil(_OUTLIER_SHARE * total) if total > _FEWEST_TO_TRIM else 0
    ranks = np.array([trimmed, total - 1 - trimmed])
    bulk = ranks if counts is None else np.searchsorted(np.cumsum(counts), ranks, "right")
    low, high = ordered[bulk].tolist()
    if low < high:
        reach = high - low
        start = np.searchsorted(ordered, low - reach, "left")
        ordered = ordered[start : np.searchsorted(ordered, high + reach, "right")]
    return float(ordered[0]), float(ordered[-1])


def _lit_pixels(mask: Image) -> Array:
    if mask.is_lossy:  # compression scatters faint values over the black
        return as_array(mask.bands.max(axis=-1) > mask.bands.max() / 2)
    mask = silhouette(mask) or mask
    lit, valid = (mask.bands != 0).any(axis=-1), mask.mask
    if mask.indices is not None and lit.all() == lit.any() and mask.indices.any():
        lit = mask.indices != 0  # a palette of classes, in which black does not stand out
    return as_array(lit if valid is None else lit & valid)


def _advice(shape: tuple[int, ...]) -> str:
    """Say what a shape whose last axis is long may mean, the likeliest first."""
    if len(shape) == 3:
        if shape[0] <= _MOST_BARE_CHANNELS:
            return (
                "pass channel_axis=0 if its channels come first, or channel_axis=None for a volume"
            )
        axis = 0 if shape[0] < shape[-1] else -1
        return (
            "pass channel_axis=None for a volume, or the axis that holds its bands, "
            f"such as channel_axis={axis}"
        )
    if shape[1] <= _MOST_BARE_CHANNELS:
        return (
            "if it is a batch (N, C, H, W), pass each image in turn with channel_axis=0; "
            "for one volume, pass the axis that holds its channels, such as channel_axis=1"
        )
    axis = 0 if shape[0] <= _MOST_BARE_CHANNELS else -1
    return f"for a volume, pass the axis that holds its channels, such as channel_axis={axis}"


def _wrap(values: ArrayLike, channel_axis: ChannelAxis) -> Image:
    check_not_a_batch("image", values, may_be_planes=channel_axis != "auto")
    pixels = as_array(values)
    if pixels.dtype.kind in "OSU":
        raise TypeError(
            f"image must be an array or an Image, not {type(values).__name__}; "
            "regionkit.read opens a file"
        )
    if channel_axis == "auto":
        if pixels.ndim in (3, 4) and pixels.shape[-1] > _MOST_BARE_CHANNELS:
            raise ValueError(
                f"an image of shape {pixels.shape} is ambiguous: {_advice(pixels.shape)}"
            )
        channel_axis = -1 if pixels.ndim > 2 else None
    if pixels.ndim - (channel_axis is not None) not in (2, 3):
        raise ValueError(
            "image must have shape (H, W), (H, W, C), (Z, H, W) or (Z, H, W, C), "
            f"not {pixels.shape} with channel_axis={channel_axis}"
            + "; pass the images of a batch in turn"
            * (pixels.ndim > 3)
        )
    hidden = np.ma.getmaskarray(values) if isinstance(values, np.ma.MaskedArray) else None
    if channel_axis is None:
        axes = "ZYX"[-pixels.ndim :]
        return Image(pixels, axes, stored_mask=None if hidden is None else ~hidden)
    if (
        not isinstance(channel_axis, int | np.integer)
        or not -pixels.ndim <= channel_axis < pixels.ndim
    ):
        raise ValueError(
            f"channel_axis must be None or an axis of shape {pixels.shape}, not {channel_axis!r}"
        )
    if hidden is not None:  # NaN can mark a sample that is missing in one band only
        pixels = np.where(hidden, np.float32(np.nan), pixels)
    pixels = np.moveaxis(pixels, channel_axis, -1)
    channels: Literal["colour", "bands"] = "colour" if pixels.shape[-1] in (1, 3) else "bands"
    return Image(pixels, "ZYXC"[-pixels.ndim :], channels=channels)
