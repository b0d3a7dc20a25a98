"""The features at the anchors, each the mean of a few pixels."""

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.box import Box, Triple
from regionkit._core.jit import kernel
from regionkit._core.lanes import store, total
from regionkit._core.threads import parallel_map, spans
from regionkit.image.raster import Raster
from regionkit.segmentation.superpixels.quick.features import Features, count_groups, four_features
from regionkit.segmentation.superpixels.quick.plan import QuickPlan

_NOTHING_MISSING = frozen(np.empty(0, np.bool_))
_EDGE = 0.2  # of the range; a blend across an edge would put the anchor on the wrong side of it


def tap_reach(plan: QuickPlan) -> tuple[int, int, int]:
    """Return how far from an anchor its pixels lie."""
    _, y, x = plan.strides[-1]
    return 0, (y + 2) // 4, (x + 2) // 4


def sample_anchors(raster: Raster, window: Box, plan: QuickPlan, anchors: Box) -> Array:
    """Return (Z, H, W, F) float32 features from a window of the image, NaN where it is missing."""
    z, y, x = (
        np.minimum(np.arange(start, stop) * stride, size - 1) - origin
        for start, stop, stride, size, origin in zip(
            anchors.start, anchors.stop, plan.strides[-1], plan.shape, window.start, strict=True
        )
    )
    values = np.empty((*anchors.shape, 4 * count_groups(plan.features)), np.float32)
    _, down, across = tap_reach(plan)
    taps = (-down, -across), (down, across)  # more are slower, and no more accurate
    samples, valid = flat_pixels(raster)
    parallel_map(
        lambda rows: _average(
            samples,
            valid,
            window.shape,
            (z, y, x),
            taps,
            plan.features,
            rows.start,
            rows.stop,
            values,
        ),
        spans(len(z) * len(y), len(x), span_size=1 << 15),
    )
    return values


def flat_pixels(raster: Raster) -> tuple[Array, Mask]:
    """Return (pixels, C) samples, and which are valid. That is empty if all are."""
    valid = _NOTHING_MISSING if raster.valid is None else raster.valid.reshape(-1)
    return raster.samples.reshape(-1, raster.n_channels), valid


@kernel
def _average(
    samples: Array,
    valid: Mask,
    shape: Triple,
    places: tuple[Array, Array, Array],
    taps: tuple[tuple[int, int], ...],
    features: Features,
    start: int,
    stop: int,
    values: Array,
) -> None:
    """Fill some rows of ``values``. The anchor stands in for missing pixels at its taps."""
    (_, height, width), (zs, ys, xs), n_groups = shape, places, count_groups(features)
    for row in range(start, stop):
        sheet, y = zs[row // len(ys)] * height, ys[row % len(ys)]
        for column in range(len(xs)):
            x = xs[column]
            own = (sheet + y) * width + x
            share = np.float32(1 / (1 + len(taps)) if not len(valid) or valid[own] else np.nan)
            for group in range(n_groups):
                middle = sums = four_features(samples, own, features, group)
                for down, across in taps:
                    beside = min(max(x + across, 0), width - 1)
                    pixel = (sheet + min(max(y + down, 0), height - 1)) * width + beside
                    pixel = pixel if not len(valid) or valid[pixel] else own
                    step = four_features(samples, pixel, features, group) - middle
                    sums = sums + middle + step * np.float32(total(step * step) < _EDGE**2)
                store(values, 4 * ((row * len(xs) + column) * n_groups + group), sums * share)
