"""Fill in the pixels between the anchors, by halving the stride along one axis at a time."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen
from regionkit._core.bits import ALL_BITS, ONE, WORD, count_bits, equal_bits, up_to_lowest_bit
from regionkit._core.box import Box, Triple
from regionkit._core.jit import inline, kernel
from regionkit._core.lanes import load_4, pack, total
from regionkit._core.threads import parallel_map, spans
from regionkit.image.raster import Raster
from regionkit.segmentation.superpixels.quick.anchors import flat_pixels
from regionkit.segmentation.superpixels.quick.clusters import MEANS, PENALTY, PRECISION
from regionkit.segmentation.superpixels.quick.features import Features, count_groups, four_features
from regionkit.segmentation.superpixels.quick.plan import QuickPlan, grid_shape

HALO = 3
"""Anchors. A window's labels are those of the whole image, but for this many at its edge."""


class _Pixels(NamedTuple):
    samples: Array
    valid: Mask
    window_shape: Triple
    window_start: Triple
    """Where the samples lie in the image."""
    start: Triple
    shape: Triple
    """The same for the labels."""
    features: Features
    models: Array
    space: Array
    """The anchors' strides, then the weights of distance: each for z, y, x and a spare."""
    smoothness: np.float32


def fill_in(
    anchors: Labels, models: Array, raster: Raster, window: Box, plan: QuickPlan, box: Box
) -> Labels:
    """Return a box's labels from those of the anchors that span it, given a window round it."""
    space = np.zeros((2, 4), np.float32)
    space[:, :3] = plan.strides[-1], plan.space_weights
    pixels = _Pixels(
        *flat_pixels(raster),
        window.shape,
        window.start,
        box.start,
        box.shape,
        plan.features,
        frozen(models),
        space,
        np.float32(plan.smoothness),
    )
    labels, strides = anchors, list(plan.strides[-1])
    for finer in plan.strides[-2::-1]:
        for axis in range(2, -1, -1):
            if finer[axis] < strides[axis]:
                strides[axis] = finer[axis]
                labels = _halved(labels, pixels, tuple(strides), axis)
    return labels


def _halved(coarse: Labels, pixels: _Pixels, strides: tuple[int, ...], axis: int) -> Labels:
    fine = np.empty(grid_shape(pixels.shape, strides), np.int32)
    flat = frozen(coarse).reshape(-1)
    parallel_map(
        lambda rows: _fill_rows(
            flat, coarse.shape, pixels, strides, axis, rows.start, rows.stop, fine
        ),
        spans(fine.shape[0] * fine.shape[1], fine.shape[2], span_size=1 << 18),
    )
    return fine


@kernel
def _fill_rows(
    coarse: Labels,
    shape: tuple[int, int, int],
    pixels: _Pixels,
    strides: Triple,
    axis: int,
    start: int,
    stop: int,
    fine: Labels,
) -> None:
    """Fill some rows of ``fine``, which has a new place between each two of ``coarse``."""
    (_, height, width), (depth, n_rows, n_columns) = shape, fine.shape
    front, top, left = pixels.window_start
    step = 1 if axis == 2 else width if axis == 1 else height * width
    for row in range(start, stop):
        z, y = divmod(row, n_rows)
        target = fine[z, y]
        old_z, is_new_sheet = _before(z, depth) if axis == 0 else (z, False)
        old_y, is_new_row = _before(y, n_rows) if axis == 1 else (y, False)
        first = (old_z * height + old_y) * width
        source = coarse[first : first + width]
        if axis == 2:
            for x in range(n_columns // 2):
                target[np.uintp(2 * x)] = target[np.uintp(2 * x + 1)] = source[x]
            target[-1], count = source[-1], (n_columns - 1) // 2
        else:
            for x in range(width):
                target[x] = source[x]
            count = width if is_new_sheet or is_new_row else 0
        place_z = pixels.start[0] + min(z * strides[0], pixels.shape[0] - 1)
        place_y = pixels.start[1] + min(y * strides[1], pixels.shape[1] - 1)
        line = (place_z - front) * pixels.window_shape[1] + place_y - top
        line = line * pixels.window_shape[2] - left
        for word in range(0, count, WORD):
            bits = ~equal_bits(coarse, first + word, coarse, first + word + step)
            bits = (ALL_BITS if len(pixels.valid) else bits) & ALL_BITS >> np.uint64(
                max(word + WORD - count, 0)
            )
            while bits:
                old_x = word + count_bits(up_to_lowest_bit(bits)) - 1
                bits &= bits - ONE
                x = 2 * old_x + 1 if axis == 2 else old_x
                place_x = pixels.start[2] + min(x * strides[2], pixels.shape[2] - 1)
                if axis == 2:
                    back, ahead = width * (old_y > 0), width * (old_y < height - 1)
                else:
                    back, ahead = int(old_x > 0), int(old_x < width - 1)
                place = place_z, place_y, place_x
                label = _choose(
                    coarse, first + old_x, step, back, ahead, pixels, line + place_x, place
                )
                target[np.uintp(x)] = label


@inline
def _before(index: int, count: int) -> tuple[int, bool]:
    """Return the old place at or before a place, and whether it is new. The last is always old."""
    if index == count - 1:
        return (index + 1) // 2, False
    return index // 2, index % 2 == 1


@inline
def _choose(
    coarse: Labels,
    at: int,
    step: int,
    back: int,
    ahead: int,
    pixels: _Pixels,
    pixel: int,
    place: tuple[int, int, int],
) -> np.int32:
    """Return the better of the labels at ``at`` and a step on, given those beside them too."""
    models, stride = pixels.models, pixels.models.shape[1]
    a, b = coarse[np.uintp(at)], coarse[np.uintp(at + step)]
    if len(pixels.valid):
        if not pixels.valid[pixel]:
            return np.int32(0)
        if a == b:
            return a if a else np.int32(len(models) - 1)
    votes = 0
    for beside in (at - back, at + ahead, at + step - back, at + step + ahead):
        label = coarse[np.uintp(beside)]
        votes += int(label == a) - int(label == b)
    here = pack((np.float32(place[0]), np.float32(place[1]), np.float32(place[2]), np.float32(0)))
    strides, weights = load_4(pixels.space, 0), load_4(pixels.space, 4)
    row_a, row_b = np.uintp(a), np.uintp(b)
    to_a, to_b = (
        load_4(models, a * stride) * strides - here,
        load_4(models, b * stride) * strides - here,
    )
    excess = (to_a * to_a - to_b * to_b) * weights
    for group in range(count_groups(pixels.features)):
        values = four_features(pixels.samples, pixel, pixels.features, group)
        from_a = values - load_4(models, a * stride + MEANS + 4 * group)
        from_b = values - load_4(models, b * stride + MEANS + 4 * group)
        excess = (
            excess
            + from_a * from_a * models[row_a, PRECISION]
            - from_b * from_b * models[row_b, PRECISION]
        )
    margin = models[row_b, PENALTY] - models[row_a, PENALTY] + pixels.smoothness * np.float32(votes)
    return np.int32(a + (b - a) * np.int32(total(excess) > margin))  # a branch would mispredict
