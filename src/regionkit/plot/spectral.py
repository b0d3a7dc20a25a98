"""What the graph cuts see: the affinity matrix, its eigenvalues and its eigenvectors."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit._core.checks import check_count
from regionkit.cluster.cuts.graph import Affinity, as_graph
from regionkit.cluster.cuts.spectrum import Spectrum
from regionkit.cluster.points import as_vectors
from regionkit.image.foreign import native_labels
from regionkit.image.labels import as_labels
from regionkit.plot.axes import axes_or_new, new_figure
from regionkit.plot.clustering import as_vertex_labels, principal_axes, thinned_dots

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_Draw: TypeAlias = Callable[["Axes", Array, dict[str, Any]], None]

_MOST_CELLS = 400
_MOST_OUTLINED = 100
_COLUMNS = 3
_BEHIND_DOTS = "0.72"  # so that the white dots of entries near 0 show


def affinity_matrix(
    affinity: Affinity, labels: ArrayLike | None = None, *, ax: "Axes | None" = None
) -> "Axes":
    """Draw an affinity matrix, reordered so that clusters show as blocks on the diagonal.

    Parameters
    ----------
    affinity : (N, N) array_like or sparse matrix
        Of a large one, each cell shows the strongest weight in it. Loops do not set the scale.
    labels : (N,) array_like of int, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    from matplotlib.colors import PowerNorm
    from matplotlib.patches import Rectangle

    graph = as_graph(affinity)
    ids = np.zeros(graph.n, np.intp) if labels is None else as_vertex_labels(labels, graph.n)
    side = min(graph.n, _MOST_CELLS)
    cells = np.argsort(np.argsort(ids, kind="stable")) * side // graph.n
    picture = np.zeros((side, side))
    np.maximum.at(picture, (cells[graph.sources()], cells[graph.neighbours]), graph.weights)
    top = picture.max() or graph.loops.max() or 1
    np.maximum.at(picture, (cells, cells), graph.loops)
    axes = axes_or_new(ax)
    norm = PowerNorm(0.5, 0, top)  # weights span orders of magnitude
    shown = axes.imshow(picture, "Blues", norm, extent=(0, graph.n, graph.n, 0))
    axes.figure.colorbar(shown, ax=axes, label="affinity")
    sizes = np.unique(ids, return_counts=True)[1]
    if 1 < len(sizes) <= _MOST_OUTLINED:
        for start, size in zip(np.cumsum(sizes) - sizes, sizes, strict=True):
            axes.add_patch(Rectangle((start, start), size, size, fill=False, color="C1", lw=1))
    name = "vertex" if labels is None else "vertex, by cluster"
    axes.set(xlabel=name, ylabel=name)
    axes.locator_params(integer=True)
    return axes


def eigenvalues(
    spectrum: Spectrum, n_clusters: int | None = None, *, ax: "Axes | None" = None
) -> "Axes":
    """Draw eigenvalues in order, with a line after one for each cluster.

    Parameters
    ----------
    spectrum : Spectrum
        From `regionkit.cluster.spectrum`.
    n_clusters : int, optional
        By default the spectrum's own.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    _check_spectrum(spectrum)
    count = spectrum.n_clusters if n_clusters is None else check_count("n_clusters", n_clusters)
    axes = axes_or_new(ax)
    axes.plot(np.arange(len(spectrum.values)) + 1, spectrum.values, "o-")
    label = f"{count} cluster" + "s" * (count > 1)
    axes.axvline(count + 0.5, color="C1", linestyle="--", label=label)
    problem = "(D − W)y = λDy" if spectrum.normalized else "Ww = λw"
    axes.set(xlabel="rank", ylabel=f"λ of {problem}")
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    return axes


def eigenvectors(
    spectrum: Spectrum,
    leaves: ArrayLike | tuple[int, int] | None = None,
    *,
    points: ArrayLike | None = None,
    figure: "Figure | None" = None,
) -> "Figure":
    """Draw each eigenvector on an image or on points: red is positive and blue negative.

    With neither, its entries are drawn against the vertices' numbers, from 1.

    Parameters
    ----------
    spectrum : Spectrum
        From `regionkit.cluster.spectrum`.
    leaves : array_like of int, or (H, W), optional
        The labels of the regions that the vertices stand for, from 1; of a volume, the middle slice
        is drawn. If each vertex is a pixel, the image's shape. Any other array with a row for each
        vertex is taken as ``points``.
    points : (N, D) or (N,) array_like, optional
        Where the vertices lie. With over two axes, their two principal components are shown. With
        one, the entries are drawn against it.
    figure : Figure, optional

    Returns
    -------
    Figure
    """
    _check_spectrum(spectrum)
    n_vertices, count = spectrum.vectors.shape
    if leaves is not None and points is not None:
        raise ValueError("give leaves or points, not both")
    if leaves is not None and not _are_points(leaves := native_labels(leaves), n_vertices):
        draw, aspect = _on_image(leaves, n_vertices)
    else:
        draw, aspect = _on_points(leaves if points is None else points, n_vertices)
    columns, rows = min(count, _COLUMNS), math.ceil(count / _COLUMNS)
    figure = figure or new_figure((3.2 * columns, (3.2 * min(aspect, 1.5) + 0.4) * rows))
    for at, (value, vector) in enumerate(zip(spectrum.values, spectrum.vectors.T, strict=True), 1):
        axes, top = figure.add_subplot(rows, columns, at), np.abs(vector).max()
        draw(axes, vector, {"cmap": "RdBu_r", "vmin": -top, "vmax": top})
        axes.set_title(f"{at}: λ = {value:.3g}", fontsize="medium")
    return figure


def _are_points(given: Any, n_vertices: int) -> bool:
    """Tell whether an array has a row for each vertex, and is neither their labels nor a shape."""
    if np.ndim(given) not in (1, 2) or np.shape(given)[0] != n_vertices:
        return False
    values = np.asarray(given)
    if values.ndim == 1:
        return len(values) > 3 or values.prod() != n_vertices
    return not np.array_equal(np.unique(values[values != 0]), np.arange(n_vertices) + 1)


def _on_image(leaves: Any, n_vertices: int) -> tuple[_Draw, float]:
    """Return what draws a vector as an image, and its height over its width."""
    if np.ndim(leaves) == 1 and len(leaves) <= 3:
        shape = np.asarray(leaves)
        leaves = np.arange(1, shape.prod() + 1).reshape(shape)
    try:
        ids = as_labels(leaves, "leaves")
        if ids.max() != n_vertices:
            raise ValueError(f"leaves must stand for {n_vertices} vertices, not {ids.max()}")
    except ValueError as error:
        raise ValueError(f"{error}; points would need {n_vertices} rows") from None
    ids = ids[len(ids) // 2] if ids.ndim == 3 else ids
    step = 1 + max(ids.shape) // 1000

    def draw(axes: "Axes", vector: Array, colours: dict[str, Any]) -> None:
        axes.set(xticks=[], yticks=[], facecolor="black")
        axes.imshow(np.r_[np.nan, vector][ids[::step, ::step]], **colours)

    return draw, ids.shape[0] / ids.shape[1]


def _on_points(points: ArrayLike | None, n_vertices: int) -> tuple[_Draw, float]:
    """Return what draws a vector as coloured dots, and its height over its width."""
    rows = as_vectors(np.arange(n_vertices) + 1 if points is None else points)
    if len(rows) != n_vertices:
        raise ValueError(
            f"points must have a row for each of {n_vertices} vertices, not {len(rows)}"
        )
    if rows.shape[1] > 2:
        rows = (rows - rows.mean(axis=0)) @ principal_axes(rows)
    shown, size = thinned_dots(n_vertices)

    def draw(axes: "Axes", vector: Array, colours: dict[str, Any]) -> None:
        order = np.arange(n_vertices)[shown][np.argsort(np.abs(vector[shown]))]  # strong on top
        heights = rows[:, 1] if rows.shape[1] == 2 else vector
        axes.set_facecolor(_BEHIND_DOTS)
        axes.scatter(rows[order, 0], heights[order], size, vector[order], linewidths=0, **colours)
        if rows.shape[1] == 2:
            axes.set_aspect("equal", adjustable="datalim")
        else:
            axes.set_ylim(1.1 * colours["vmin"], 1.1 * colours["vmax"])
        if points is None:
            axes.set_xlabel("vertex")
            axes.locator_params(axis="x", integer=True)

    return draw, 0.8


def _check_spectrum(spectrum: object) -> None:
    if not isinstance(spectrum, Spectrum):
        raise TypeError(
            f"spectrum must be from regionkit.cluster.spectrum, not a {type(spectrum).__name__}"
        )
