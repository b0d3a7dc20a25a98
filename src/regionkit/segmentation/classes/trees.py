"""Hierarchies of an image's pixels, by the classic methods."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.checks import check_choice, check_count
from regionkit._core.ids import look_up
from regionkit.cluster.kmeans.choosing_k import MOST_CLUSTERS
from regionkit.cluster.kmeans.method import check_kmeans
from regionkit.cluster.points import WeightedCloud, make_cloud
from regionkit.cluster.trees.hierarchy import Hierarchy
from regionkit.cluster.trees.linkage import LINKAGES, Linkage, link_neighbours
from regionkit.cluster.trees.method import MAX_LEAVES, divide
from regionkit.image.arguments import as_raster
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.raster import Raster
from regionkit.segmentation.classes.features import PixelBlock, Space, choose_features
from regionkit.segmentation.classes.kmeans import kmeans_finder
from regionkit.segmentation.classes.pixels import cluster_pixels
from regionkit.segmentation.cuts.pixel_graph import pixel_pairs, valid_labels

_MOST_LEAVES = 2048  # all their pairs are 2 million edges
_MOST_ADJACENT_PIXELS = 16_000_000
_CLEAR_RATIO = 8.0  # between successive levels, from which a gap is clear; chosen by trial
_LEAF_ROUNDS = 5  # leaves need only be small, not converged


def agglomerative(
    image: ImageLike,
    *,
    linkage: Linkage = "ward",
    adjacent: bool = False,
    max_leaves: int = MAX_LEAVES,
    position_weight: float = 0,
    space: Space = "rgb",
    seed: int = 0,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Hierarchy:
    """Keep joining the closest pair of clusters of pixels.

    Parameters
    ----------
    image : Image or array_like
    linkage : {"ward", "single", "complete", "average", "centroid"}
    adjacent : bool
        If True, start from single pixels and join only clusters that share a pixel's side, so that
        cuts are connected regions. Otherwise cuts are classes, which need not be connected.
    max_leaves : int
        Without ``adjacent``, an image with more colours starts from this many k-means classes.
    position_weight, space, seed
        As for `kmeans`.
    mask, spacing, channel_axis
        As for every image function.

    Returns
    -------
    Hierarchy

    Examples
    --------
    >>> agglomerative([[0, 1, 50, 2]]).cut(2).tolist()
    [[1, 1, 2, 1]]
    >>> agglomerative([[0, 1, 50, 2]], adjacent=True).cut(3).tolist()
    [[1, 1, 2, 3]]
    """
    check_choice("linkage", linkage, LINKAGES)
    raster = as_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    if adjacent:
        return _join_adjacent(raster, linkage, space, position_weight)
    leaves, (centres, sizes) = _leaves(raster, max_leaves, space, position_weight, seed)
    edges = np.column_stack(np.triu_indices(len(sizes), 1))
    sums = (centres - centres[:1]) * sizes[:, None]
    tree = link_neighbours(leaves, sizes, sums, edges, linkage, sizes[edges].prod(axis=1))
    return dataclasses.replace(tree, default_level=_largest_gap(tree))


def divisive(
    image: ImageLike,
    *,
    max_leaves: int = MAX_LEAVES,
    position_weight: float = 0,
    space: Space = "rgb",
    seed: int = 0,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Hierarchy:
    """Keep splitting the class of pixels that has the highest squared error, by 2-means.

    Parameters
    ----------
    image : Image or array_like
    max_leaves : int
        An image with more colours is first reduced to this many k-means classes, which are the
        smallest that a cut can give.
    position_weight, space, seed
        As for `kmeans`.
    mask, spacing, channel_axis
        As for every image function.

    Returns
    -------
    Hierarchy

    Examples
    --------
    >>> divisive([[0, 1, 50, 2]]).cut(2).tolist()
    [[1, 1, 2, 1]]
    """
    raster = as_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    classes, cloud = _leaves(raster, max_leaves, space, position_weight, seed)
    if not raster.n_valid:
        return Hierarchy(classes, np.empty((0, 2)), np.empty(0))
    tree = divide(cloud, max_leaves, seed)
    leaves = look_up(np.r_[np.int32(0), tree.leaves], classes)
    return Hierarchy(leaves, tree.merges, tree.levels, _largest_gap(tree))


def _largest_gap(tree: Hierarchy) -> float:
    """Return the level below the largest gap near the top, measured as a ratio.

    By difference, the last gap is nearly always the largest. Of several clear gaps the lowest
    counts, since a hot pixel makes the highest. Without any, each of a few colours is a class.
    """
    levels = np.maximum.accumulate(np.r_[0, tree.levels])[-MOST_CLUSTERS:]
    ratios = levels[1:] / np.where(levels[:-1] > 0, levels[:-1], np.inf)
    if levels[0] == 0 and ratios.max(initial=0) < _CLEAR_RATIO:
        return 0.0
    return float(levels[np.minimum(ratios, _CLEAR_RATIO).argmax()])


def _leaves(
    raster: Raster, count: int, space: str, position_weight: float, seed: int
) -> tuple[np.ndarray, WeightedCloud]:
    """Return small classes of pixels, and their centres and sizes."""
    if check_count("max_leaves", count) > _MOST_LEAVES:
        raise ValueError(f"max_leaves must be at most {_MOST_LEAVES:,}, not {count:,}")
    finder = kmeans_finder(check_kmeans(count, "k-means++", True, _LEAF_ROUNDS, seed))
    classes = cluster_pixels(raster, choose_features(raster, space, position_weight), finder)
    is_used = classes.sizes > 0
    leaves = look_up(np.cumsum(np.r_[False, is_used], dtype=np.int32), classes.labels)
    return leaves, make_cloud(classes.centers[is_used], classes.sizes[is_used])


def _join_adjacent(raster: Raster, linkage: str, space: str, position_weight: float) -> Hierarchy:
    if raster.n_valid > _MOST_ADJACENT_PIXELS:
        raise ValueError(
            f"adjacent=True takes at most {_MOST_ADJACENT_PIXELS:,} pixels, not "
            f"{raster.n_valid:,}; hierarchy(image, linkage={linkage!r}) starts from superpixels"
        )
    features = choose_features(raster, space, position_weight)
    points = features.of_block(PixelBlock(raster.samples, raster.valid))
    leaves, edges = valid_labels(raster).reshape(raster.shape), pixel_pairs(raster, 1)[0]
    return link_neighbours(leaves, np.ones(len(points)), points - points[:1], edges, linkage)
