"""The terms in which a region command declares the memory that it needs for a whole image.

A command's figures come from ``benchmarks/memory.py``. Each covers the default outputs and the
worst content measured, since the choice of memory or chunks is made from a file's header:
``felzenszwalb`` takes several times as much on a smooth slope as on a photograph. The large figures
also cover the resident size, which the allocator keeps up to a half above the traced peak.
"""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

Arguments: TypeAlias = Mapping[str, Any]


class Extent(NamedTuple):
    """How large an image is."""

    shape: tuple[int, ...]
    n_bands: int

    @property
    def n_pixels(self) -> int:
        return math.prod(self.shape)

    @property
    def is_volume(self) -> bool:
        return len(self.shape) == 3


Estimate: TypeAlias = Callable[[Extent, Arguments], int]
"""Gives a command's peak in bytes beyond its decoded input, from the options that were given."""


@dataclasses.dataclass(frozen=True)
class Cost:
    """The bytes that one item takes. Called, it is the estimate for one item a pixel."""

    in_2d: int
    in_3d: int
    per_band: int

    def __call__(self, extent: Extent, arguments: Arguments | None = None) -> int:
        return self.times(extent.n_pixels, extent)

    def times(self, count: float | None, extent: Extent) -> int:
        """Return the bytes of so many items. A senseless count is for the method to refuse."""
        n_items = int(min(count, extent.n_pixels)) if count and count > 0 else 0
        own = self.in_3d if extent.is_volume else self.in_2d
        return n_items * (own + self.per_band * extent.n_bands)
