"""Check the box and the clicks, and bring them into whole pixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask
from regionkit.image.foreign import without_tensor
from regionkit.image.raster import Raster


class Rectangle(NamedTuple):
    """The columns from left up to right, in the rows from top up to bottom."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, pixels: Array) -> "Rectangle":
        """Return the bounds of (N, 2) pixels."""
        return cls(*pixels.min(axis=0).tolist(), *(pixels.max(axis=0) + 1).tolist())

    @classmethod
    def of_mask(cls, mask: Mask) -> "Rectangle | None":
        rows = np.flatnonzero(mask.any(axis=1))
        if not len(rows):
            return None
        columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
        return cls(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def corners(self) -> Array:
        """The first and the last (x, y)."""
        return np.reshape(self, (2, 2))

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def grown(self, margin: int, shape: tuple[int, ...]) -> "Rectangle":
        """Return it with a margin, which ends at the border of an image of this shape."""
        corners = (self.corners + np.array([[-margin], [margin]])).clip(0, shape[::-1])
        return Rectangle(*corners.ravel().tolist())

    def holds(self, pixels: Array) -> Mask:
        first, last = self.corners
        return np.asarray(((pixels >= first) & (pixels < last)).all(axis=1))


class Prompts(NamedTuple):
    """Clicks are (N, 2) whole pixels, as (x, y)."""

    box: Rectangle | None
    points: Array
    background: Array


def check_prompts(
    raster: Raster, box: ArrayLike | None, points: ArrayLike | None, background: ArrayLike | None
) -> Prompts:
    rectangle = None if box is None else _check_box(box, raster)
    on, off = (
        _check_clicks("points", points, raster),
        _check_clicks("background", background, raster),
    )
    keys = (1, raster.shape[1])
    if (is_both := np.isin(on @ keys, off @ keys)).any():
        raise ValueError(
            f"the clicks contradict each other: pixel {_shown(on[is_both][0])} is both on the "
            "object and in the background"
        )
    if rectangle and not (is_inside := rectangle.holds(on)).all():
        raise ValueError(
            f"the prompts contradict each other: the point {_shown(on[~is_inside][0])} is on the "
            f"object, but outside its box {_shown(rectangle)}"
        )
    if raster.valid is not None:
        valid = raster.valid[0]
        if not (is_valid := valid[on[:, 1], on[:, 0]]).all():
            raise ValueError(
                f"the point {_shown(on[~is_valid][0])} lies on a missing pixel (transparent, "
                "nodata or masked), which cannot be part of an object"
            )
        off = off[valid[off[:, 1], off[:, 0]]]
        if rectangle and not valid[rectangle.slices].any():
            raise ValueError(
                f"the box {_shown(rectangle)} holds only missing pixels (transparent, nodata or "
                "masked)"
            )
    return Prompts(rectangle, on, off)


def _check_box(box: ArrayLike, raster: Raster) -> Rectangle:
    """Return the image's pixels whose centres lie in a box."""
    numbers = _finite("box", box, "four numbers (x0, y0, x1, y1)").ravel()
    if len(numbers) != 4:
        raise ValueError(f"box must be four numbers (x0, y0, x1, y1), not {len(numbers)}")
    first, last = corners = numbers.reshape(2, 2)
    if (last <= first).any():
        raise ValueError(
            f"the box {_shown(numbers)} must have x0 < x1 and y0 < y1: it is two corners, "
            "not a corner and a size"
        )
    if (last <= 0).any() or (first >= raster.shape[::-1]).any():
        raise ValueError(f"the box {_shown(numbers)} lies outside {_picture(raster)}")
    first, last = pixels = np.ceil(corners - 0.5).clip(0, raster.shape[::-1]).astype(int)
    are_shares = (corners >= 0).all() and (corners <= 1).all() and (corners % 1).any()
    if are_shares or (last <= first).any():
        raise ValueError(f"the box {_shown(numbers)} holds no whole pixel; give it in pixels")
    return Rectangle(*pixels.ravel().tolist())


def _check_clicks(name: str, clicks: ArrayLike | None, raster: Raster) -> Array:
    wanted = "one (x, y) or a list of them"
    places = _finite(name, [] if clicks is None else clicks, wanted)
    if places.size and (places.ndim not in (1, 2) or places.shape[-1] != 2):
        raise ValueError(f"{name} must be {wanted}, not of shape {places.shape}")
    places = places.reshape(-1, 2)
    if (is_outside := ((places < 0) | (places >= raster.shape[::-1])).any(axis=1)).any():
        kind = "point" if name == "points" else "background point"
        raise ValueError(
            f"the {kind} {_shown(places[is_outside][0])} lies outside {_picture(raster)}"
        )
    return places.astype(np.intp)


def _finite(name: str, values: ArrayLike, wanted: str) -> Array:
    try:
        numbers = np.asarray(without_tensor(values), np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be {wanted}, not {values!r:.80}") from None
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} must be finite, but holds {numbers[~np.isfinite(numbers)][0]}")
    return numbers


def _picture(raster: Raster) -> str:
    height, width = raster.shape
    return f"the picture, whose x runs from 0 to {width} and y from 0 to {height}"


def _shown(numbers: Array | Rectangle) -> str:
    return f"({', '.join(f'{it:.10g}' for it in numbers)})"
