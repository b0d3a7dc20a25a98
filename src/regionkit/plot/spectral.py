"""What the graph cuts see: the affinity matrix, its eigenvalues and its eigenvectors."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from regionkit.cluster.cuts.graph import Affinity, as_graph
from regionkit.cluster.cuts.spectrum import Spectrum
from regionkit.image.foreign import native_labels
from regionkit.image.labels import as_labels
from regionkit.plot.axes import axes_or_new, new_figure
from regionkit.plot.clustering import as_vertex_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CELLS = 400
_MOST_OUTLINED = 100
_COLUMNS = 3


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


def eigenvalues(spectrum: Spectrum, *, ax: "Axes | None" = None) -> "Axes":
    """Draw eigenvalues in order, with their largest gap marked.

    Parameters
    ----------
    spectrum : Spectrum
        From `regionkit.cluster.spectrum`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    _check_spectrum(spectrum)
    axes = axes_or_new(ax)
    axes.plot(np.arange(len(spectrum.values)) + 1, spectrum.values, "o-")
    count = spectrum.n_clusters
    axes.axvline(count + 0.5, color="C1", linestyle="--", label=f"largest gap, after {count}")
    problem = "(D − W)y = λDy" if spectrum.normalized else "Ww = λw"
    axes.set(xlabel="rank", ylabel=f"λ of {problem}")
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    return axes


def eigenvectors(
    spectrum: Spectrum, leaves: ArrayLike | tuple[int, int], *, figure: "Figure | None" = None
) -> "Figure":
    """Draw each eigenvector as an image: red is positive and blue negative.

    Parameters
    ----------
    spectrum : Spectrum
        From `regionkit.cluster.spectrum`.
    leaves : array_like of int, or (H, W)
        The labels of the regions that the vertices stand for, from 1; of a volume, the middle slice
        is drawn. If each vertex is a pixel, the image's shape.
    figure : Figure, optional

    Returns
    -------
    Figure
    """
    _check_spectrum(spectrum)
    n_vertices, count = spectrum.vectors.shape
    if np.ndim(leaves := native_labels(leaves)) == 1:
        shape = np.asarray(leaves)
        leaves = np.arange(1, shape.prod() + 1).reshape(shape)
    ids = as_labels(leaves, "leaves")
    if ids.max() != n_vertices:
        raise ValueError(f"leaves must stand for {n_vertices} vertices, not {ids.max()}")
    ids = ids[len(ids) // 2] if ids.ndim == 3 else ids
    step = 1 + max(ids.shape) // 1000
    columns, rows = min(count, _COLUMNS), math.ceil(count / _COLUMNS)
    height = 3.2 * min(ids.shape[0] / ids.shape[1], 1.5) + 0.4
    figure = figure or new_figure((3.2 * columns, height * rows))
    for at, (value, vector) in enumerate(zip(spectrum.values, spectrum.vectors.T, strict=True), 1):
        axes = figure.add_subplot(rows, columns, at, xticks=[], yticks=[], facecolor="black")
        top = np.abs(vector).max()
        axes.imshow(np.r_[np.nan, vector][ids[::step, ::step]], "RdBu_r", vmin=-top, vmax=top)
        axes.set_title(f"{at}: λ = {value:.3g}", fontsize="medium")
    return figure


def _check_spectrum(spectrum: object) -> None:
    if not isinstance(spectrum, Spectrum):
        raise TypeError(
            f"spectrum must be from regionkit.cluster.spectrum, not a {type(spectrum).__name__}"
        )
