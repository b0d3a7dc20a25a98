"""The windows in which objects are cut out.

They come in few sizes and places, so that like prompts get the same one and share its work. Which
they get depends on the prompts alone, and so does the result.
"""

import math
from typing import NamedTuple

import numpy as np

from regionkit.segmentation.cutout.prompts import Rectangle

_SMALLEST_SIDE = 32


class Zoom(NamedTuple):
    """How closely a window is fitted to an object."""

    room: float
    """The least ratio of the window's side to the object's."""
    growth: float
    """From one size of window to the next."""
    n_places: int
    """Of a window, within its own length."""
    largest_share: float
    """Of the image. In place of a larger window, all of the image is taken."""


# Chosen by trial. Clicks change the object's bounds each time, and should seldom change the window.
KNOWN_BOUNDS = Zoom(room=1.5, growth=math.sqrt(2), n_places=8, largest_share=0.35)
GUESSED_BOUNDS = Zoom(room=2.0, growth=2, n_places=4, largest_share=0.2)


def whole(shape: tuple[int, ...]) -> Rectangle:
    return Rectangle(0, 0, shape[1], shape[0])


def window_around(bounds: Rectangle, shape: tuple[int, ...], zoom: Zoom) -> Rectangle:
    """Return a square that holds some bounds with room to spare, as far as the image goes."""
    wanted = max(zoom.room * max(bounds.shape) / _SMALLEST_SIDE, 1)
    side = round(_SMALLEST_SIDE * zoom.growth ** math.ceil(math.log(wanted, zoom.growth)))
    size = np.minimum(side, shape[::-1])
    if size.prod() > zoom.largest_share * math.prod(shape):
        return whole(shape)
    stride = side // zoom.n_places
    first = stride * np.rint((bounds.corners.mean(axis=0) - side / 2) / stride).astype(int)
    first = first.clip(0, shape[::-1] - size)
    return Rectangle(*first.tolist(), *(first + size).tolist())
