"""Which region of one label image each region of another lies in."""

import numpy as np

from regionkit._core.arrays import Labels, Table
from regionkit._core.routing import on_dask
from regionkit.image.foreign import native_labels
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_labels
from regionkit.image.same_place import check_same_place
from regionkit.regions.pairs import Pairs, count_overlaps


def relate(children: ImageLike, parents: ImageLike) -> Table:
    """Find each child's parent: the region that holds the most of its pixels.

    Parameters
    ----------
    children, parents : (H, W) or (Z, H, W) array_like of int
        Non-negative ids, such as those of spots and of cells. 0 is no region.

    Returns
    -------
    dict of 1-D ndarray
        A row for each child, as in `measure`, with its ``label``, its ``parent`` and the ``share``
        of its pixels that lie in that parent. Both are 0 for a child that overlaps no parent. The
        smallest id wins a tie.

    Examples
    --------
    >>> table = relate([[1, 1, 1, 1, 0, 2]], [[7, 9, 9, 0, 0, 0]])
    >>> table["label"].tolist(), table["parent"].tolist(), table["share"].tolist()
    ([1, 2], [9, 0], [0.5, 0.0])
    """
    children, parents = native_labels(children), native_labels(parents)
    check_same_place("parents", parents, children)
    pairs = tabulate(children, parents)
    pairs = pairs.take(pairs.labels > 0)
    _, rows = np.unique(pairs.labels, return_inverse=True)
    best = pairs._replace(counts=pairs.counts * (pairs.values > 0)).commonest()
    shares = best.counts / np.bincount(rows, pairs.counts)
    return {"label": best.labels, "parent": best.values, "share": shares}


@on_dask("methods.relate")
def tabulate(children: ImageLike, parents: ImageLike) -> Pairs:
    inner, outer = as_labels(children, "children"), as_labels(parents, "parents")
    check_shapes(inner, outer)
    return count_overlaps(inner, outer)


def check_shapes(children: Labels, parents: Labels) -> None:
    if children.shape != parents.shape:
        raise ValueError(
            f"parents must have the children's shape {children.shape}, not {parents.shape}"
        )
