"""Whether the samples within some limits show anything, or only an empty ground."""

import functools

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.image.lattice import Lattice
from regionkit.image.outliers import Range, is_beyond

_BLOCK_SIDE = 8  # samples, so that an image has about 16 × 16 blocks
# Gradients at the 99th percentile, in median ones. Noise has 2.5 to 4, however blurred or striped,
# and photographs and scenes 5 or more.
_DETAIL = 4.5
_FEWEST_GRADIENTS = 100
# Both chosen by trial. White noise spans about 3 of its usual steps in a block.
_BUSY_STEPS = 6
_SHAPE_SPAN = 2.2  # of the median block's


class Content:
    """Some bands of a lattice, without the samples beyond limits."""

    def __init__(self, lattice: Lattice, bands: slice, limits: Range, least_step: float) -> None:
        self._lattice, self._bands, self._limits = lattice, bands, limits
        self._least_step = least_step

    def is_flat(self) -> bool:
        """Tell whether most pixels equal their neighbours in every band, as in a drawing."""
        steepest = np.fmax.reduce(self._gradients)
        return bool(2 * np.count_nonzero(steepest == 0) > np.count_nonzero(steepest >= 0))

    def has_detail(self, blocks: Mask | slice = np.s_[:]) -> bool:
        """Tell whether any band has many edges, far steeper than is usual in it."""
        for band in self._gradients[:, blocks]:
            known = np.sort(band[np.isfinite(band)])
            if len(known) >= _FEWEST_GRADIENTS:
                usual = max(known[len(known) // 2], self._least_step)
                if known[int(0.99 * len(known))] > _DETAIL * usual:
                    return True
        return False

    def has_shapes(self) -> bool:
        """Tell whether some blocks vary far more than most do, and not by a far object's rim."""
        samples = self._lattice.despeckled[self._bands]
        is_clear = ~(_in_blocks(np.where(is_beyond(samples, self._limits), 1.0, 0)) > 0).any(
            axis=(0, 2)
        )
        blocks = is_clear if is_clear.mean() > 0.5 else np.s_[:]
        spans = [band[band >= 0] for band in self._spans[:, blocks]]
        return any(band.max() > _SHAPE_SPAN * np.median(band) for band in spans if band.size)

    def busy_share(self) -> float:
        """Return the share of the blocks that show more than noise."""
        noise = np.maximum(self._lattice.noise[self._bands], self._least_step)
        steps = np.fmax.reduce(self._spans / noise[:, None])
        return float(np.mean(steps[steps >= 0] > _BUSY_STEPS))

    @functools.cached_property
    def blocks(self) -> Array:
        """(C, blocks, samples), despeckled and in ascending order, with NaN for the missing."""
        return np.sort(_in_blocks(self._within(self._lattice.despeckled)))

    @functools.cached_property
    def _spans(self) -> Array:
        """Each band's span in each block, less one sample at each end."""
        counts = np.count_nonzero(self.blocks == self.blocks, axis=2, keepdims=True)
        skipped = (counts > _BLOCK_SIDE).astype(np.intp)
        ends = np.concatenate([skipped, counts - 1 - skipped], axis=2)
        return np.diff(np.take_along_axis(self.blocks, ends, 2))[..., 0]

    @functools.cached_property
    def _gradients(self) -> Array:
        shifts = (0, 1), (0, -1), (1, 0), (-1, 0)
        right, left, down, up = (self._within(self._lattice.shifted(it)) for it in shifts)
        return _in_blocks(abs(right - left) + abs(down - up))

    def _within(self, samples: Array) -> Array:
        own = samples[self._bands]
        return np.where(is_beyond(own, self._limits), np.nan, own)


def _in_blocks(samples: Array) -> Array:
    n_bands, _, height, width = samples.shape
    rows = min(height, _BLOCK_SIDE)
    columns = min(width, _BLOCK_SIDE**2 // rows)
    margins = (0, 0), (0, 0), (0, -height % rows), (0, -width % columns)
    padded = np.pad(samples, margins, constant_values=np.nan)
    blocks = padded.reshape(n_bands, -1, rows, padded.shape[3] // columns, columns).swapaxes(2, 3)
    return blocks.reshape(n_bands, -1, rows * columns)
