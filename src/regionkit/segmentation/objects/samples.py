"""Samples on a lattice, which are the same however the image is cut into chunks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.box import Box

_MOST_SAMPLES = 1 << 16


class GreySamples(NamedTuple):
    """Valid pixels on a lattice."""

    pixels: Array
    """Flat indices in the image."""
    values: Array
    """(3, K): each pixel's left neighbour, itself and its right neighbour."""


def take_samples(values: Array, valid: Mask | None, window: Box, box: Box) -> GreySamples:
    """Sample a box from the (z, y, x) values of a window around it."""
    steps = _lattice_steps(box.image_shape)
    z, y, x = (
        np.arange(start + -start % step, stop, step) - corner
        for start, stop, step, corner in zip(box.start, box.stop, steps, window.start, strict=True)
    )
    width = window.shape[2]
    rows = ((z[:, None] * window.shape[1] + y) * width).reshape(-1, 1)
    places = (rows + np.clip([x - 1, x, x + 1], 0, width - 1)[:, None]).reshape(3, -1)
    if valid is not None:
        places = places[:, valid.reshape(-1)[places[1]]]
        places = np.where(valid.reshape(-1)[places], places, places[1])
    return GreySamples(window.to_image(places[1]), values.reshape(-1)[places])


def join_samples(parts: Sequence[GreySamples]) -> GreySamples:
    """Return the samples of the whole image, in the order in which one box would give them."""
    pixels, values = (np.concatenate(column, axis=-1) for column in zip(*parts, strict=True))
    order = np.argsort(pixels)
    return GreySamples(pixels[order], values[:, order])


def _lattice_steps(shape: tuple[int, ...]) -> list[int]:
    steps, counts = [1, 1, 1], list(shape)
    while math.prod(counts) > _MOST_SAMPLES:
        longest = counts.index(max(counts))
        steps[longest] += 1 + steps[longest] // 8
        counts[longest] = -(-shape[longest] // steps[longest])
    return steps
