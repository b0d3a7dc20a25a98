"""Quadtrees as their nodes in preorder, one letter each. Children go NW, NE, SW, SE."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.jit import inline, kernel

WHITE, BLACK, GREY = b"WBG"
_LETTERS = np.array([0, WHITE, BLACK, GREY], np.uint8)  # by the bits "has white" and "has black"


class Leaves(NamedTuple):
    """A quadtree's leaves in preorder, the white ones beyond the grid included."""

    rows: Array
    """Of each leaf's north-west cell."""
    columns: Array
    sizes: Array
    """The side of each leaf, in cells."""
    is_black: Mask


def depth_of(shape: tuple[int, ...]) -> int:
    """Return the level of single cells."""
    return (max(shape) - 1).bit_length()


def encode(cells: Mask) -> Array:
    """Return the nodes of a 2-D mask."""
    pyramid = [np.add(cells, np.uint8(1), order="C")]
    while pyramid[-1].size > 1:
        blocks = np.pad(
            pyramid[-1], [(0, size % 2) for size in pyramid[-1].shape], constant_values=1
        )
        rows = blocks[::2] | blocks[1::2]
        pyramid.append(rows[:, ::2] | rows[:, 1::2])
    layout = np.array([(0, *level.shape) for level in pyramid])
    layout[1:, 0] = np.cumsum([level.size for level in pyramid[:-1]])
    n_grey = sum(np.count_nonzero(level == 3) for level in pyramid[1:])
    nodes = np.empty(1 + 4 * n_grey, np.uint8)
    _list_nodes(np.concatenate(pyramid, axis=None), layout, nodes)
    return nodes


def encode_full(shape: tuple[int, ...]) -> Array:
    """Return the nodes of a grid in which every cell is occupied."""
    height, width = shape
    depth = depth_of(shape)
    nodes = np.empty(1 + 4 * (height + width + 2 * depth), np.uint8)
    return nodes[: _list_full_nodes(height, width, depth, nodes)].copy()


def combine(first: Array, second: Array, is_black: Mask) -> Array:
    """Return the smallest tree that is black where a 2×2 table of the two trees' colours says."""
    nodes = np.empty(first.size + second.size, np.uint8)
    letters = _LETTERS[1 + is_black]
    return nodes[: _combine(frozen(first), frozen(second), letters, nodes)].copy()


def list_leaves(nodes: Array, depth: int) -> Leaves:
    """Place the leaves of a tree that is whole, and no deeper than ``depth``."""
    is_black = nodes[nodes != GREY] == BLACK
    rows, columns, sizes = np.empty((3, len(is_black)), np.int64)
    leaves = Leaves(rows, columns, sizes, is_black)
    _place_leaves(frozen(nodes), depth, leaves)
    return leaves


def paint_leaves(leaves: Leaves, values: Array, shape: tuple[int, ...]) -> Array:
    """Return a uint8 grid in which each leaf has its value."""
    grid = np.zeros(shape, np.uint8)
    _paint(leaves, frozen(values, np.uint8), grid)
    return grid


@inline
def _next_block(y: int, x: int, level: int, letter: int) -> tuple[int, int, int]:
    """Step in preorder from a block of side ``2**level``."""
    if letter == GREY:
        return y, x, level - 1
    while (y & x) >> level & 1:  # the last of four children
        y, x, level = y ^ 1 << level, x ^ 1 << level, level + 1
    return y | x & 1 << level, x ^ 1 << level, level


@kernel
def _list_nodes(pyramid: Array, layout: Array, nodes: Array) -> None:
    """Fill ``nodes`` from a pyramid, in which each block tells whether it has white and black."""
    y, x, level = 0, 0, len(layout) - 1
    for i in range(nodes.size):
        start, height, width = layout[level]
        row, column = y >> level, x >> level
        is_inside = row < height and column < width
        nodes[i] = _LETTERS[pyramid[start + row * width + column]] if is_inside else WHITE
        y, x, level = _next_block(y, x, level, nodes[i])


@kernel
def _list_full_nodes(height: int, width: int, depth: int, nodes: Array) -> int:
    """Fill in the nodes of a full grid with its white padding, and return their number."""
    y, x, level, count = 0, 0, depth, 0
    while x < 1 << depth:
        is_inside = y + (1 << level) <= height and x + (1 << level) <= width
        nodes[count] = BLACK if is_inside else GREY if y < height and x < width else WHITE
        y, x, level = _next_block(y, x, level, nodes[count])
        count += 1
    return count


@kernel
def _combine(first: Array, second: Array, letters: Array, nodes: Array) -> int:
    """Fill ``nodes`` by walking both trees at once, and return their number.

    Opposite a grey node, a leaf stands for four more of itself.
    """
    i = j = count = first_copies = second_copies = 0
    while i < first.size:
        a, b = first[i], second[j]
        is_grey = a == GREY or b == GREY
        nodes[count] = GREY if is_grey else letters[int(a == BLACK), int(b == BLACK)]
        count = _collapse(nodes, count + 1)
        i, first_copies = _advance(i, first_copies, is_grey and a != GREY)
        j, second_copies = _advance(j, second_copies, is_grey and b != GREY)
    return count


@inline
def _advance(at: int, copies: int, is_split: bool) -> tuple[int, int]:
    if is_split:
        return at, copies + 3
    return (at, copies - 1) if copies else (at + 1, 0)


@inline
def _collapse(nodes: Array, count: int) -> int:
    """Replace a last grey node with four equal leaves by one, as often as that applies."""
    while count >= 5 and nodes[count - 5] == GREY:
        leaf = nodes[count - 1]
        if leaf == GREY or not leaf == nodes[count - 2] == nodes[count - 3] == nodes[count - 4]:
            break
        count -= 4
        nodes[count - 1] = leaf
    return count


@kernel
def _place_leaves(nodes: Array, depth: int, leaves: Leaves) -> None:
    """Fill in the leaves' places and sizes. From one below the level of cells, sizes are 0."""
    y, x, level, count = 0, 0, depth, 0
    for letter in nodes:
        if level < 0:
            leaves.sizes[count:] = 0
            return
        if letter != GREY:
            leaves.rows[count], leaves.columns[count], leaves.sizes[count] = y, x, 1 << level
            count += 1
        y, x, level = _next_block(y, x, level, letter)


@kernel
def _paint(leaves: Leaves, values: Array, grid: Array) -> None:
    """Fill each leaf's square of ``grid`` with its value."""
    for i in range(values.size):
        if values[i]:
            y, x, size = leaves.rows[i], leaves.columns[i], leaves.sizes[i]
            for row in range(y, min(y + size, grid.shape[0])):
                grid[row, x : x + size] = values[i]
