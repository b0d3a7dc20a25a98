"""Graph cuts of an image, through its superpixels."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Labels
from regionkit._core.checks import check_count, check_number
from regionkit.cluster.cuts.cluster_count import MAX_K, count_before_gap
from regionkit.cluster.cuts.eigenvector import THRESHOLD, cluster_scaled_graph
from regionkit.cluster.cuts.graph import AffinityGraph, contract, find_components
from regionkit.cluster.cuts.k_way import cut_k_ways
from regionkit.cluster.cuts.min_cut import cut_lightest
from regionkit.cluster.cuts.normalized_cut import (
    MAX_NCUT,
    STABILITY,
    check_criteria,
    cut_recursively,
)
from regionkit.cluster.cuts.spectrum import component_spectra, pooled_values
from regionkit.cluster.points import Indices, make_cloud
from regionkit.image.arguments import as_image
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.segmentation.cuts.cues import color_unit
from regionkit.segmentation.cuts.superpixel_graph import (
    SuperpixelTable,
    describe_superpixels,
    superpixel_count,
)

# In a photograph, a smooth second eigenvector often hides a clear boundary in the third.
_EIGENVECTORS = 2


class SuperpixelAffinity(NamedTuple):
    """Superpixels, and the graph whose vertex i is the one labelled i + 1."""

    leaves: Labels
    matrix: Any
    """A SciPy sparse array."""

    def __repr__(self) -> str:
        return f"<SuperpixelAffinity of {self.matrix.shape[0]:,} superpixels>"


def normalized_cut(
    image: ImageLike,
    *,
    n_regions: int | None = None,
    max_ncut: float = MAX_NCUT,
    stability: float = STABILITY,
    n_superpixels: int | None = None,
    sigma_color: float | None = None,
    sigma_texture: float | None = None,
    seed: int = 0,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Labels:
    """Segment an image by normalized cuts of its superpixels.

    Parameters
    ----------
    image : Image or array_like
    n_regions : int, optional
        Cut this many ways at once. By default, cut in two for as long as that is good and stable.
    max_ncut, stability, seed
        As for `regionkit.cluster.normalized_cut`. A higher ``max_ncut`` gives more regions.
    n_superpixels, sigma_color, sigma_texture
        As for `superpixel_affinity`.
    mask, spacing, channel_axis
        As for every image function.

    Returns
    -------
    ndarray of int32
        Face-connected regions.

    Examples
    --------
    >>> blocks = np.kron([[0, 120, 240]], np.ones((6, 6)))
    >>> normalized_cut(blocks)[0, ::3].tolist()
    [1, 1, 2, 2, 3, 3]
    """
    criteria = check_criteria(max_ncut, stability)._replace(n_eigenvectors=_EIGENVECTORS)
    rng = np.random.default_rng(check_count("seed", seed, least=0))
    checked = as_image(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    table = describe_superpixels(checked, superpixel_count(n_superpixels, n_regions))
    if not len(table.sizes):
        return table.leaves
    graph = table.neighbour_graph(sigma_color, sigma_texture)
    if n_regions is None:
        return table.paint(cut_recursively(graph, criteria, rng))
    k = _limit_count(n_regions, table)
    return table.paint(_join_stray_pieces(graph, cut_k_ways(graph, k, rng), k))


def min_cut(
    image: ImageLike,
    *,
    n_regions: int | None = None,
    max_variance: float | None = None,
    n_superpixels: int | None = None,
    sigma_color: float | None = None,
    sigma_texture: float | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Labels:
    """Segment an image by repeated minimum cuts of its superpixels, which favour small pieces.

    Parameters
    ----------
    image : Image or array_like
    n_regions : int, optional
        Stop at this many regions.
    max_variance : float, optional
        Cut a region only while its superpixels' colours vary more than this, in the squared units
        of ``sigma_color``. Without ``n_regions``, the default is a tenth of the image's variance.
    n_superpixels, sigma_color, sigma_texture
        As for `superpixel_affinity`.
    mask, spacing, channel_axis
        As for every image function.

    Returns
    -------
    ndarray of int32
        Face-connected regions.

    Examples
    --------
    >>> min_cut(np.kron([[0, 255]], np.ones((6, 6))))[0, ::3].tolist()
    [1, 1, 2, 2]
    """
    checked = as_image(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    if max_variance is not None:
        check_number("max_variance", max_variance, least=0)
    table = describe_superpixels(checked, superpixel_count(n_superpixels, n_regions))
    if not len(table.sizes):
        return table.leaves
    graph = table.neighbour_graph(sigma_color, sigma_texture)
    k = None if n_regions is None else _limit_count(n_regions, table)
    colours = make_cloud(table.colours / color_unit(table.raster), table.sizes)
    groups = cut_lightest(
        graph, k, colours if k is None or max_variance is not None else None, max_variance
    )
    return table.paint(find_components(graph, groups)[0])


def eigenvector(
    image: ImageLike,
    *,
    k: int | None = None,
    threshold: float = THRESHOLD,
    n_superpixels: int | None = None,
    sigma_color: float | None = None,
    sigma_texture: float | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Labels:
    """Sort an image's superpixels into classes by the leading eigenvectors of their affinity.

    Parameters
    ----------
    image : Image or array_like
    k : int, optional
        The number of classes. By default the eigenvalues' largest gap after the first decides.
    threshold : float
        As for `regionkit.cluster.eigenvector`.
    n_superpixels, sigma_color, sigma_texture
        As for `superpixel_affinity` with ``all_pairs``.
    mask, spacing, channel_axis
        As for every image function.

    Returns
    -------
    ndarray of int32
        Classes, which need not be connected, in order of first pixel.

    Examples
    --------
    >>> eigenvector(np.kron([[0, 255, 0]], np.ones((6, 6))))[0, ::6].tolist()
    [1, 2, 1]
    """
    checked = as_image(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    table = describe_superpixels(checked, superpixel_count(n_superpixels, k, "k"))
    if not len(table.sizes):
        return table.leaves
    graph = table.complete_graph(sigma_color, sigma_texture)
    count = _count_classes(graph) if k is None else _limit_count(k, table)
    return table.paint(cluster_scaled_graph(graph, count, threshold))


def superpixel_affinity(
    image: ImageLike,
    *,
    n_superpixels: int | None = None,
    sigma_color: float | None = None,
    sigma_texture: float | None = None,
    all_pairs: bool = False,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> SuperpixelAffinity:
    """Return the graph that the graph cuts of an image work on.

    Neighbours are tied by the length of their boundary times their likeness in colour and texture.
    Each superpixel's loop is its area, which stands for the ties inside it.

    Parameters
    ----------
    image : Image or array_like
    n_superpixels : int, optional
        By default 250, or four for each region asked for if that is more.
    sigma_color : float, optional
        In CIELAB for RGB, and otherwise in the image's own units. The default follows the
        differences between superpixels.
    sigma_texture : float, optional
        In the units of `texture`, with a default likewise.
    all_pairs : bool
        Link all superpixels by colour instead, as `eigenvector` does, with each weight divided by
        the root of its ends' degrees. Texture then counts only if ``sigma_texture`` is given.
    mask, spacing, channel_axis
        As for every image function.

    Returns
    -------
    SuperpixelAffinity
        ``leaves`` and ``matrix``.

    Examples
    --------
    >>> superpixel_affinity(np.zeros((8, 8)), n_superpixels=4)
    <SuperpixelAffinity of 4 superpixels>
    """
    checked = as_image(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    table = describe_superpixels(checked, superpixel_count(n_superpixels, None))
    if not len(table.sizes):
        raise ValueError("image has no valid pixels, and so no graph")
    build = table.complete_graph if all_pairs else table.neighbour_graph
    return SuperpixelAffinity(table.leaves, build(sigma_color, sigma_texture).to_scipy())


def _limit_count(count: int, table: SuperpixelTable) -> int:
    if count > (most := len(table.sizes)):
        warnings.warn(
            f"{count} regions were asked for, but there are only {most} superpixels", stacklevel=3
        )
    return min(int(count), most)


def _count_classes(graph: AffinityGraph) -> int:
    """Return the number of eigenvalues before the largest gap."""
    values = pooled_values(component_spectra(graph, MAX_K + 1, normalized=False), MAX_K + 1)
    # The first is always 1, so a gap after it counts only if nothing else is left.
    if len(values) == 1 or values[1] < 1e-3:
        return 1
    return 1 + count_before_gap(values[1:], graph.n - 1)


def _join_stray_pieces(graph: AffinityGraph, groups: Indices, k: int) -> Indices:
    """Join stray pieces, smallest first, to the piece that each is most tied to, until k remain."""
    pieces, count = find_components(graph, groups)
    while count > k and (coarse := contract(graph, pieces, count)).weights.size:
        smallest = np.where(coarse.outward > 0, coarse.degrees, np.inf).argmin()
        edges = slice(coarse.starts[smallest], coarse.starts[smallest + 1])
        pieces[pieces == smallest] = coarse.neighbours[edges][coarse.weights[edges].argmax()]
        pieces, count = find_components(graph, pieces)
    return pieces
