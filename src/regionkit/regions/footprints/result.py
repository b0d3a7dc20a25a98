"""The pixels of many geometries, as runs along the rows."""

import dataclasses
import functools
from typing import Self

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen
from regionkit._core.jit import kernel


@dataclasses.dataclass(frozen=True, eq=False)
class Footprints:
    """Geometry ``i`` has the runs ``offsets[i]:offsets[i + 1]``, all of them inside the image."""

    shape: tuple[int, ...]
    offsets: Array
    rows: Array
    starts: Array
    stops: Array
    order: Array
    """The geometries from the largest to the smallest, as they are painted."""
    n_tiny: int = 0
    """How many polygons hold no pixel's centre, and got the pixel under them."""

    @property
    def is_inside(self) -> Mask:
        """Whether each geometry has a pixel."""
        return np.diff(self.offsets) > 0

    def paint(self, ids: Labels) -> Labels:
        """Give each geometry's pixels its id, the smaller on top. An id of 0 leaves one out."""
        labels = np.zeros(self.shape, ids.dtype)
        arrays = (self.order, ids, self.offsets, self.rows, self.starts, self.stops)
        _paint_runs(labels, *map(frozen, arrays))
        return labels

    def count_hidden(self, ids: Labels, labels: Labels) -> int:
        """Return how many geometries were painted, but have their id on none of their pixels."""
        arrays = (ids, self.offsets, self.rows, self.starts, self.stops, labels)
        return int(_count_hidden(*map(frozen, arrays)))

    def window(self, rows: slice, columns: slice, runs: Array) -> tuple[Self, Array]:
        """Return the footprints in a part of the image, and which geometries those are.

        ``runs`` are those that reach into it, in ascending order.
        """
        owners, firsts = np.unique(
            np.searchsorted(self.offsets, runs, side="right") - 1, return_index=True
        )
        width = columns.stop - columns.start
        part = dataclasses.replace(
            self,
            shape=(rows.stop - rows.start, width),
            offsets=np.append(firsts, len(runs)),
            rows=self.rows[runs] - rows.start,
            starts=(self.starts[runs] - columns.start).clip(0, width),
            stops=(self.stops[runs] - columns.start).clip(0, width),
            order=np.argsort(self._ranks[owners]),
        )
        return part, owners

    @functools.cached_property
    def _ranks(self) -> Array:
        return np.argsort(self.order)


@kernel
def _paint_runs(
    labels: Labels,
    order: Array,
    ids: Labels,
    offsets: Array,
    rows: Array,
    starts: Array,
    stops: Array,
) -> None:
    for owner in order:
        if ids[owner]:
            for run in range(offsets[owner], offsets[owner + 1]):
                labels[rows[run], starts[run] : stops[run]] = ids[owner]


@kernel
def _count_hidden(
    ids: Labels, offsets: Array, rows: Array, starts: Array, stops: Array, labels: Labels
) -> int:
    n_hidden = 0
    for owner in range(len(ids)):
        is_hidden = ids[owner] != 0 and offsets[owner] < offsets[owner + 1]
        for run in range(offsets[owner], offsets[owner + 1]):
            for label in labels[rows[run], starts[run] : stops[run]]:
                is_hidden &= label != ids[owner]
            if not is_hidden:
                break
        n_hidden += int(is_hidden)
    return n_hidden
