"""Sort footprints into layers within which none overlap, by greedy colouring."""

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.jit import kernel
from regionkit.regions.footprints.result import Footprints


def assign_layers(footprints: Footprints) -> Array:
    """Return each geometry's layer, from 0: the first in which all its pixels are free."""
    layers = np.zeros(len(footprints.order), np.int64)
    row_starts = footprints.rows * footprints.shape[1]
    starts, stops = row_starts + footprints.starts, row_starts + footprints.stops
    if (np.sort(starts)[1:] >= np.sort(stops)[:-1]).all():
        return layers
    # The stretches between all the runs' ends stand in for the pixels, which may be far more.
    ends, places = np.unique(np.concatenate([starts, stops]), return_inverse=True)
    firsts, lasts = map(frozen, np.split(places, 2))
    waiting, layer = footprints.order, 0
    while len(waiting):
        layers[waiting], is_left = layer, np.zeros(len(waiting), np.bool_)
        is_taken = np.zeros(len(ends), np.bool_)
        _fill_layer(frozen(waiting), frozen(footprints.offsets), firsts, lasts, is_taken, is_left)
        waiting, layer = waiting[is_left], layer + 1
    return layers


@kernel
def _fill_layer(
    waiting: Array, offsets: Array, firsts: Array, lasts: Array, is_taken: Mask, is_left: Mask
) -> None:
    """Let each waiting geometry take its stretches if all are free, and mark it otherwise."""
    for at, owner in enumerate(waiting):
        for run in range(offsets[owner], offsets[owner + 1]):
            for stretch in range(firsts[run], lasts[run]):
                is_left[at] |= is_taken[stretch]
            if is_left[at]:
                break
        if not is_left[at]:
            for run in range(offsets[owner], offsets[owner + 1]):
                is_taken[firsts[run] : lasts[run]] = True
