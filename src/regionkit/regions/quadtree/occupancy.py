"""Sets of cells in a grid, and their algebra."""

import abc
from collections.abc import Callable
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from regionkit._core.arrays import Array, Mask, frozen
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_classes
from regionkit.image.masks import as_mask

Rule: TypeAlias = Callable[[Mask, Mask], Mask]


class CellSet(abc.ABC):
    """What occupancy arrays and quadtrees share: ``| & - ^`` between two of one kind and shape."""

    @property
    @abc.abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The shape of the grid."""

    @abc.abstractmethod
    def to_mask(self) -> Mask:
        """Return a new Boolean array, True in the occupied cells."""

    @abc.abstractmethod
    def _combine(self, other: Self, rule: Rule) -> Self: ...

    def _apply(self, other: Self, rule: Rule) -> Self:
        if not isinstance(other, type(self)):
            kind = type(self).__name__
            raise TypeError(
                f"a {kind} combines with another, not with {type(other).__name__}; "
                f"make one with {kind}.from_mask"
            )
        if other.shape != self.shape:
            raise ValueError(f"the grids must have one shape, not {self.shape} and {other.shape}")
        return self._combine(other, rule)

    def __or__(self, other: Self) -> Self:
        return self._apply(other, np.logical_or)

    def __and__(self, other: Self) -> Self:
        return self._apply(other, np.logical_and)

    def __sub__(self, other: Self) -> Self:
        return self._apply(other, np.greater)

    def __xor__(self, other: Self) -> Self:
        return self._apply(other, np.logical_xor)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self.to_mask(), dtype)


class OccupancyArray(CellSet):
    """A set of cells as a 2-D or 3-D Boolean grid, with the operators ``| & - ^ ~`` and ``==``.

    Examples
    --------
    >>> a, b = OccupancyArray.from_mask([[1, 1, 0]]), OccupancyArray.from_mask([[0, 1, 1]])
    >>> (a - b).to_mask(), (a | b).area
    (array([[ True, False, False]]), 3)
    """

    def __init__(self, cells: Mask) -> None:
        self._cells = frozen(cells)

    @classmethod
    def from_mask(cls, mask: ImageLike) -> Self:
        """Occupy the cells that are not 0."""
        return cls(occupied(mask).copy())

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the grid."""
        return self._cells.shape

    @property
    def area(self) -> int:
        """The number of occupied cells."""
        return int(np.count_nonzero(self._cells))

    def to_mask(self) -> Mask:
        """Return a new Boolean array, True in the occupied cells."""
        return self._cells.copy()

    def _combine(self, other: Self, rule: Rule) -> Self:
        return type(self)(rule(self._cells, other._cells))

    def __getitem__(self, index: Any) -> Any:
        return self._cells[index]

    def __invert__(self) -> Self:
        return type(self)(~self._cells)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OccupancyArray) and np.array_equal(self._cells, other._cells)

    def __repr__(self) -> str:
        return f"<OccupancyArray {'×'.join(map(str, self.shape))}, area {self.area:,}>"


def occupied(mask: ImageLike) -> Mask:
    """Check a 2-D or 3-D mask, and return True where it is neither 0 nor missing."""
    values = as_classes(mask, "mask")
    return as_mask(values, values.shape)
