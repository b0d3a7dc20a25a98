"""Clustered points, and dendrograms."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit._core.checks import check_count
from regionkit.cluster.points import as_vectors
from regionkit.cluster.trees.hierarchy import Hierarchy
from regionkit.draw.labels import false_colours
from regionkit.plot.axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BRANCHES = 40
_MOST_POINTS = 50_000
_ABOVE_CUT = "0.45"


def clusters(
    points: ArrayLike,
    labels: ArrayLike,
    centers: ArrayLike | None = None,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw points in the false colours of their labels.

    Parameters
    ----------
    points : (N, D) or (N,) array_like
        With over two axes, their two principal components are shown.
    labels : (N,) array_like of int
    centers : (k, D) array_like, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    rows = as_vectors(points)
    ids = as_vertex_labels(labels, len(rows))
    marks = rows[:0] if centers is None else as_vectors(centers, "centers")
    if marks.shape[1] != rows.shape[1]:
        raise ValueError(f"centers must have shape (k, {rows.shape[1]}), not {marks.shape}")
    axes = axes_or_new(ax)
    if rows.shape[1] == 1:
        rows = np.column_stack([rows, ids])
        marks = np.column_stack([marks, np.arange(len(marks)) + 1])
        axes.set_ylabel("cluster")
        axes.locator_params(axis="y", integer=True)
    else:
        if rows.shape[1] > 2:
            mean, principal = rows.mean(axis=0), principal_axes(rows)
            rows, marks = (rows - mean) @ principal, (marks - mean) @ principal
            axes.set(xlabel="first principal component", ylabel="second principal component")
        axes.set_aspect("equal", adjustable="datalim")  # distance is what was clustered
    shown, size = thinned_dots(len(rows))
    axes.scatter(
        rows[shown, 0], rows[shown, 1], c=false_colours(ids[shown]) / 255, s=size, linewidths=0
    )
    axes.scatter(marks[:, 0], marks[:, 1], marker="X", s=90, c="black", edgecolors="white")
    return axes


def dendrogram(
    hierarchy: Hierarchy,
    n_regions: int | None = None,
    *,
    level: float | None = None,
    max_branches: int = _MOST_BRANCHES,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the top of a hierarchy, with a cut as a line and its clusters in their false colours.

    Parameters
    ----------
    hierarchy : Hierarchy
    n_regions, level : optional
        The cut, as for `Hierarchy.cut`.
    max_branches : int
        How many branches to show. One that holds several leaves gives their number in brackets;
        single leaves count from 0.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not isinstance(hierarchy, Hierarchy):
        raise TypeError(f"hierarchy must be a Hierarchy, not {type(hierarchy).__name__}")
    most = min(check_count("max_branches", max_branches, least=2), 500)
    labels = hierarchy.cut(n_regions, level=level)
    axes = axes_or_new(ax)
    axes.set_ylabel("level")
    if hierarchy.n_leaves < 2:
        return axes
    from scipy.cluster import hierarchy as scipy_hierarchy

    matrix = hierarchy.to_scipy()
    floor = min(matrix[:, 2].min(), 0)
    n_merges = hierarchy.n_leaves - int(labels.max())
    owners = np.zeros(hierarchy.n_leaves + 1, np.int64)
    owners[hierarchy.leaves] = labels
    scipy_hierarchy.dendrogram(
        matrix - (0, 0, floor, 0),  # SciPy refuses negative levels
        most,
        "lastp",
        link_color_func=lambda node: _link_colour(matrix, node, n_merges, owners[1:]),
        leaf_rotation=90,
        leaf_font_size=8,
        ax=axes,
    )
    if floor:
        axes.yaxis.set_major_formatter(lambda height, _: f"{height + floor:.3g}")
    if 0 < n_merges < len(matrix):
        between = np.maximum.accumulate(matrix[:, 2])[n_merges - 1 : n_merges + 1].mean()
        axes.axhline((between if level is None else level) - floor, color="black", ls="--", lw=1)
    return axes


def as_vertex_labels(labels: ArrayLike, count: int) -> Array:
    """Check one non-negative label for each of ``count`` points or vertices."""
    ids = np.ravel(labels)
    if ids.dtype.kind not in "iu" or ids.size != count or ids.min() < 0:
        raise ValueError(
            f"labels must be {count} whole numbers from 0, not {ids.size} of {ids.dtype}"
        )
    return ids


def principal_axes(points: Array) -> Array:
    """Return the (D, 2) directions along which points spread most."""
    return np.linalg.eigh(np.cov(points.T, bias=True))[1][:, :-3:-1]


def thinned_dots(count: int) -> tuple[slice, float]:
    """Return which of so many points to draw, and the area of their dots."""
    return np.s_[:: 1 + count // _MOST_POINTS], float(np.clip(8000 / count, 1, 30))


def _link_colour(matrix: Array, node: int, n_merges: int, owners: Array) -> str:
    if node >= len(owners) + n_merges:
        return _ABOVE_CUT
    while node >= len(owners):
        node = int(matrix[node - len(owners), 0])
    return "#" + bytes(false_colours(owners[node, None])[0]).hex()
