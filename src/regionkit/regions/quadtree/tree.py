"""The region quadtree."""

import functools
import re
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.svg import svg_picture
from regionkit.image.image import ImageLike
from regionkit.regions.quadtree.nodes import (
    GREY,
    Leaves,
    combine,
    depth_of,
    encode,
    encode_full,
    list_leaves,
    paint_leaves,
)
from regionkit.regions.quadtree.occupancy import CellSet, Rule, occupied

_MOST_DEPTH = 24  # areas and the ranks of cells stay far inside int64
_MOST_LEAVES_SHOWN = 5000
_SHAPE = re.compile(r"\s*([0-9]{1,18})[\s,;x×]+([0-9]{1,18})(?![0-9])[\s,;]*")


class QuadTree(CellSet):
    """A set of cells as a tree of squares, with the operators ``| & - ^ ~`` and ``==``.

    A full square is a black leaf, an empty one a white leaf, and any other is grey, with children
    NW, NE, SW and SE. North is row 0. The grid is padded with white, to the right and below, up to
    a power of two. The operators work on the trees, in time that follows their nodes.

    Examples
    --------
    >>> tree = QuadTree.from_mask([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]])
    >>> tree.preorder, tree.area, (~tree).area, tree[3, 3]
    ('GBWWGWWWB', 5, 11, True)
    """

    __iter__ = None  # or Python would iterate through __getitem__

    def __init__(self, nodes: Array, shape: tuple[int, ...]) -> None:
        self._nodes, self._shape = frozen(nodes), shape

    @classmethod
    def from_mask(cls, mask: ImageLike) -> Self:
        """Build the tree of a 2-D array's cells that are not 0."""
        cells = occupied(mask)
        if cells.ndim != 2:
            raise ValueError(f"mask must be 2-D, not of shape {cells.shape}; pick one slice")
        _check_shape(cells.shape)
        return cls(encode(cells), cells.shape)

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read what ``to_text`` writes. Case and white space do not matter.

        Without the two numbers, the grid is the smallest square that holds the tree.
        """
        header = _SHAPE.match(text)
        nodes = _parse_nodes(text, header.end() if header else 0)
        shape = (int(header[1]), int(header[2])) if header else (1 << _MOST_DEPTH,) * 2
        _check_shape(shape)
        rows, columns, sizes, is_black = list_leaves(nodes, depth_of(shape))
        if sizes.min() == 0:
            raise ValueError(f"the tree divides a single cell of a {shape[0]}×{shape[1]} grid")
        if not header:
            shape = (shape[0] // int(sizes.min()),) * 2
        elif (is_black & ((rows + sizes > shape[0]) | (columns + sizes > shape[1]))).any():
            raise ValueError(f"the tree has black cells beyond its {shape[0]}×{shape[1]} grid")
        tree = cls(nodes, shape)
        return tree | tree  # which collapses any four equal leaves

    @property
    def shape(self) -> tuple[int, ...]:
        """The grid's rows and columns, without padding."""
        return self._shape

    @property
    def area(self) -> int:
        """The number of occupied cells."""
        return int(np.square(self.leaves.sizes[self.leaves.is_black]).sum())

    @property
    def depth(self) -> int:
        """The level of the smallest leaf. The root is level 0."""
        return depth_of(self.shape) - int(self.leaves.sizes.min()).bit_length() + 1

    @property
    def n_nodes(self) -> int:
        """The number of nodes, grey ones included."""
        return self._nodes.size

    @property
    def preorder(self) -> str:
        """One letter a node: ``G`` for grey, ``B`` for black and ``W`` for white."""
        return self._nodes.tobytes().decode()

    @functools.cached_property
    def leaves(self) -> Leaves:
        """The ``rows``, ``columns``, ``sizes`` and ``is_black`` of the leaves, in preorder."""
        return Leaves(*map(frozen, list_leaves(self._nodes, depth_of(self.shape))))

    def to_mask(self) -> Mask:
        """Return a new Boolean array, True in the occupied cells."""
        return paint_leaves(self.leaves, self.leaves.is_black, self.shape).view(np.bool_)

    def to_text(self) -> str:
        """Return the number of rows, the number of columns and ``preorder``, on one line."""
        return f"{self.shape[0]} {self.shape[1]} {self.preorder}"

    def contains(self, points: ArrayLike) -> Mask:
        """Tell which (x, y) points lie in an occupied cell. ``tree[row, column]`` takes indices."""
        xy = np.asarray(points, np.float64)
        if xy.shape[-1:] != (2,):
            raise ValueError(f"points must have shape (N, 2) or (2,), not {xy.shape}")
        is_inside = np.asarray(((xy >= 0) & (xy < self.shape[::-1])).all(axis=-1))
        x, y = np.moveaxis(np.where(is_inside[..., None], xy, 0).astype(np.int64), -1, 0)
        return is_inside & self._is_black(y, x)

    def __getitem__(self, index: tuple[ArrayLike, ArrayLike]) -> Any:
        places = list(map(np.asarray, index)) if isinstance(index, tuple) else []
        if len(places) != 2 or any(place.dtype.kind not in "iu" for place in places):
            raise TypeError(f"a quadtree takes a whole row and column, not {index!r}")
        if any(((at < -n) | (at >= n)).any() for at, n in zip(places, self.shape, strict=True)):
            raise IndexError(f"{index!r} lies outside a grid of shape {self.shape}")
        row, column = (at.astype(np.int64) % n for at, n in zip(places, self.shape, strict=True))
        found = self._is_black(row, column)
        return found if found.ndim else bool(found)

    def _is_black(self, rows: Array, columns: Array) -> Mask:
        # Preorder visits the cells in the order of their interleaved bits.
        rank = np.zeros(np.broadcast_shapes(rows.shape, columns.shape), np.int64)
        for bit in range(depth_of(self.shape)):
            rank |= (rows & 1 << bit) << bit + 1 | (columns & 1 << bit) << bit
        return self.leaves.is_black[np.searchsorted(self._leaf_ends, rank, "right")]

    @functools.cached_property
    def _leaf_ends(self) -> Array:
        return np.cumsum(np.square(self.leaves.sizes))

    def _combine(self, other: Self, rule: Rule) -> Self:
        colours = np.array([False, True])
        nodes = combine(self._nodes, other._nodes, rule(colours[:, None], colours))
        return type(self)(nodes, self.shape)

    def __invert__(self) -> Self:
        return type(self)(encode_full(self.shape), self.shape) - self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, QuadTree) and self.to_text() == other.to_text()

    def __hash__(self) -> int:
        return hash(self.to_text())

    def __repr__(self) -> str:
        height, width = self.shape
        return f"<QuadTree {height}×{width}, {self.n_nodes:,} nodes, area {self.area:,}>"

    def _repr_svg_(self) -> str | None:
        if len(self.leaves.sizes) > _MOST_LEAVES_SHOWN:
            return None
        side = 1 << depth_of(self.shape)
        squares = "".join(
            f'<path d="M{x} {y}h{size}v{size}h-{size}z" fill="{"#234" if is_black else "#fff"}"/>'
            for y, x, size, is_black in zip(*self.leaves, strict=True)
        )
        style = {"stroke": "#999", "stroke_width": side / 512}
        return svg_picture(squares, width=256, viewBox=f"0 0 {side} {side}", **style)


def _check_shape(shape: tuple[int, ...]) -> None:
    if min(shape) < 1 or depth_of(shape) > _MOST_DEPTH:
        raise ValueError(f"a quadtree's sides must be from 1 to {1 << _MOST_DEPTH:,}, not {shape}")


def _parse_nodes(text: str, start: int) -> Array:
    """Return the letters from ``start`` on, which must make one whole tree."""
    if stray := re.compile(r"[^GBWgbw\s]").search(text, start):
        line = text.count("\n", 0, stray.start()) + 1
        raise ValueError(
            f"line {line} has {stray[0]!r}; a quadtree is its rows, its columns, and the letters "
            "G, B and W in preorder, such as: 4 4 GBWWGWWWB"
        )
    nodes = np.frombuffer("".join(text[start:].split()).upper().encode(), np.uint8)
    awaited = 1 + np.cumsum(np.where(nodes == GREY, np.int8(3), np.int8(-1)))
    if (awaited[:-1] == 0).any():
        length = np.argmax(awaited == 0) + 1
        raise ValueError(
            f"the tree is whole after {length:,} letters, but there are {nodes.size:,}"
        )
    if nodes.size == 0:
        raise ValueError("there are no letters to read; a quadtree is such as: 4 4 GBWWGWWWB")
    if awaited[-1]:
        raise ValueError(
            f"the tree ends early, after {nodes.size:,} letters; each G has 4 children"
        )
    return nodes
