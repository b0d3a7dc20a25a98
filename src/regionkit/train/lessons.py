"""An image and its targets at several scales, from which crops are cut at any angle and zoom."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.jit import kernel
from regionkit.train.targets import FULL, make_targets

_N_PLACES = 512
_ON_OBJECT = 0.6  # the share of the crops that hold an object for certain
_MOST_STEP = 1.5  # a level's pixels from one of a crop's to the next; longer steps would alias
_OVERHANG = 0.1  # of a crop's side, by which it may reach beyond the image


class Level(NamedTuple):
    """(y, x, maps) at one scale, so that the maps of a pixel lie together in memory."""

    planes: Array
    targets: Array


class Lesson(NamedTuple):
    levels: dict[int, Level]
    """By how many times each is smaller than the image."""
    shape: tuple[int, ...]
    places: Array
    """(N, 2) known pixels, around which crops are cut."""
    diameter: float
    zoom: float
    """At which ``objects`` would see the image."""

    def crop(self, rng: np.random.Generator, steps: Array, side: int) -> tuple[Array, Array]:
        """Return the planes and the targets of a random square, as (maps, side, side).

        The columns of ``steps`` are how far one of its rows and one of its columns lead in the
        image. Whatever lies beyond the image is missing.
        """
        span = math.sqrt(abs(np.linalg.det(steps)))
        shrinking = next((it for it in self.levels if span <= _MOST_STEP * it), max(self.levels))
        room = np.minimum((0.5 - _OVERHANG) * side * span, np.divide(self.shape, 2))
        centre = self.places[rng.integers(_N_PLACES)] + rng.uniform(-1, 1, 2) * room
        centre = np.rint(centre.clip(room, self.shape - room))
        first = (centre - steps.sum(axis=1) * (side - 1) / 2) / shrinking - 0.5
        motion = np.column_stack([steps / shrinking, first])
        planes, targets = self.levels[shrinking]
        return _warped(planes, motion, side, 1), _warped(targets, motion, side, 1 / FULL)


def make_lesson(
    planes: Array, labels: Labels, known: Mask, diameter: float, zoom: float, zooms: Array
) -> Lesson:
    """Prepare `Exposure.planes` and their labels for crops between the least and most ``zooms``."""
    level = Level(np.moveaxis(planes, 0, -1).copy(), make_targets(labels, known, diameter))
    levels, shrinking = {}, 1
    while _MOST_STEP * shrinking < 1 / min(zooms) and min(level.planes.shape[:2]) > 1:
        if _MOST_STEP * shrinking >= 1 / max(zooms):
            levels[shrinking] = level
        level, shrinking = Level(*map(_halved, level)), 2 * shrinking
    levels[shrinking] = level
    n_on_objects = round(_ON_OBJECT * _N_PLACES) if labels.any() else 0
    places = np.r_[_spread(labels > 0, n_on_objects), _spread(known, _N_PLACES - n_on_objects)]
    return Lesson(levels, labels.shape, places, diameter, zoom)


def _spread(where: Mask, count: int) -> Array:
    pixels = np.random.default_rng(0).choice(np.flatnonzero(where), count)
    return np.column_stack(np.divmod(pixels, where.shape[1]))


def _halved(maps: Array) -> Array:
    even = maps[: len(maps) // 2 * 2, : maps.shape[1] // 2 * 2]
    rows = np.add(even[::2], even[1::2], dtype=np.float32)
    halved: Array = ((rows[:, ::2] + rows[:, 1::2]) / 4).astype(maps.dtype)
    return halved


def _warped(maps: Array, motion: Array, side: int, gain: float) -> Array:
    warped = np.zeros((maps.shape[2], side, side), np.float32)
    _warp(maps, motion, np.float32(gain), warped)
    return warped


@kernel
def _warp(maps: Array, motion: Array, gain: np.float32, warped: Array) -> None:
    """Fill each pixel of ``warped`` whose place ``motion @ (row, column, 1)`` lies in the maps."""
    height, width, n_maps = maps.shape
    for row in range(warped.shape[1]):
        for column in range(warped.shape[2]):
            y = motion[0, 0] * row + motion[0, 1] * column + motion[0, 2]
            x = motion[1, 0] * row + motion[1, 1] * column + motion[1, 2]
            if -0.5 <= y < height - 0.5 and -0.5 <= x < width - 0.5:
                y, x = max(y, 0.0), max(x, 0.0)
                top, left = np.uintp(y), np.uintp(x)
                bottom, right = np.uintp(min(y + 1, height - 1)), np.uintp(min(x + 1, width - 1))
                down, across = np.float32(y - top), np.float32(x - left)
                for at in range(n_maps):
                    a, b = np.float32(maps[top, left, at]), np.float32(maps[top, right, at])
                    c, d = np.float32(maps[bottom, left, at]), np.float32(maps[bottom, right, at])
                    upper, lower = a + across * (b - a), c + across * (d - c)
                    warped[at, row, column] = gain * (upper + down * (lower - upper))
