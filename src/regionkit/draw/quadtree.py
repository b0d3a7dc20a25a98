"""A picture of a quadtree's cells."""

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.checks import check_count
from regionkit.regions.quadtree.nodes import paint_leaves
from regionkit.regions.quadtree.tree import QuadTree

_LEAST_SIDE = 768
# A white leaf, its outline, a black leaf and its outline. Tiny leaves, all outline, still differ.
_COLOURS = np.array([[255, 255, 255], [178, 184, 192], [30, 48, 78], [84, 140, 205]], np.uint8)


def draw_quadtree(tree: QuadTree, *, scale: int | None = None) -> Array:
    """Draw a quadtree's leaves with their outlines, the occupied ones dark.

    Parameters
    ----------
    tree : QuadTree
    scale : int, optional
        Pixels along the side of one cell. By default the picture is at least 768 pixels long.

    Returns
    -------
    (scale * H + 1, scale * W + 1, 3) ndarray of uint8

    Examples
    --------
    >>> draw_quadtree(QuadTree.from_text("GBWWW"), scale=10).shape
    (21, 21, 3)
    """
    if not isinstance(tree, QuadTree):
        raise TypeError(f"tree must be a QuadTree, not {type(tree).__name__}")
    scale = -(-_LEAST_SIDE // max(tree.shape)) if scale is None else check_count("scale", scale)
    rows, columns, sizes, is_black = tree.leaves
    shape = scale * tree.shape[0], scale * tree.shape[1]
    squares = tree.leaves._replace(rows=scale * rows, columns=scale * columns, sizes=scale * sizes)
    insides = squares._replace(
        rows=squares.rows + 1, columns=squares.columns + 1, sizes=squares.sizes - 1
    )
    colours = paint_leaves(squares, 2 * is_black + 1, shape)
    colours -= paint_leaves(insides, np.ones_like(is_black), shape)
    picture: Array = _COLOURS.take(np.pad(colours, (0, 1), constant_values=1), axis=0)
    return picture
