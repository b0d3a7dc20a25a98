"""Where a tile or chunk lies. Every position has three axes, (z, y, x)."""

import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.tiles import split_evenly, tile_counts

Triple: TypeAlias = tuple[int, ...]
Halo: TypeAlias = int | Sequence[int]


class Box(NamedTuple):
    """A block of pixels in an image."""

    start: Triple
    stop: Triple
    image_shape: Triple

    @classmethod
    def of(cls, image_shape: Sequence[int]) -> "Box":
        """Return the box that covers an image."""
        return cls((0, 0, 0), tuple(image_shape), tuple(image_shape))

    @property
    def shape(self) -> Triple:
        return tuple(stop - start for start, stop in zip(self.start, self.stop, strict=True))

    @property
    def slices(self) -> tuple[slice, ...]:
        return tuple(map(slice, self.start, self.stop))

    @property
    def is_whole(self) -> bool:
        return self.shape == self.image_shape

    def grown(self, before: Halo, after: Halo | None = None) -> "Box":
        """Return the box with a halo, which ends at the image's border."""
        lower, upper = _each_axis(before), _each_axis(before if after is None else after)
        start = tuple(max(at - margin, 0) for at, margin in zip(self.start, lower, strict=True))
        stop = tuple(map(min, map(operator.add, self.stop, upper), self.image_shape))
        return Box(start, stop, self.image_shape)

    def overlap(self, other: "Box") -> "Box":
        """Return the part that two overlapping boxes share."""
        start, stop = map(max, self.start, other.start), map(min, self.stop, other.stop)
        return Box(tuple(start), tuple(stop), self.image_shape)

    def within(self, outer: "Box") -> tuple[slice, ...]:
        """Return the slices that pick this box from an array of a box around it."""
        return tuple(
            slice(start - origin, stop - origin)
            for start, stop, origin in zip(self.start, self.stop, outer.start, strict=True)
        )

    def to_image(self, pixels: Array) -> Array:
        """Turn raster indices within the box into raster indices within the image, as int64."""
        row, x = np.divmod(pixels.astype(np.int64, copy=False), self.shape[2])
        z, y = np.divmod(row, self.shape[1])
        _, height, width = self.image_shape
        indices: Array = (z * height + y) * width + x
        return indices + ((self.start[0] * height + self.start[1]) * width + self.start[2])

    def seams(self) -> Iterator[tuple[int, int]]:
        """Yield the faces beyond which the image goes on: the axis, and 0 or -1 for the end."""
        for axis in range(3):
            if self.start[axis] > 0:
                yield axis, 0
            if self.stop[axis] < self.image_shape[axis]:
                yield axis, -1

    @property
    def overlapping(self) -> "Box":
        """The box with one more pixel before it, so that any two neighbours share such a window."""
        return self._replace(start=tuple(max(start - 1, 0) for start in self.start))

    def is_shared(self, pixels: Array) -> Mask:
        """Tell which pixels of the overlapping window, by image index, lie in other windows too."""
        places = np.unravel_index(pixels, self.image_shape)
        is_shared = np.zeros(len(pixels), np.bool_)
        for axis, end in self.seams():
            is_shared |= places[axis] == (self.stop if end else self.start)[axis] - 1
        return is_shared

    def tiles(self, tile_size: int) -> list["Box"]:
        """Cut the box into compact tiles of up to ``tile_size`` pixels, in raster order."""
        return [
            self._replace(start=tuple(s.start for s in tile), stop=tuple(s.stop for s in tile))
            for tile in split_evenly(self.slices, tile_counts(self.shape, tile_size))
        ]


def _each_axis(halo: Halo) -> Triple:
    return (int(halo),) * 3 if isinstance(halo, int | np.integer) else tuple(map(int, halo))
