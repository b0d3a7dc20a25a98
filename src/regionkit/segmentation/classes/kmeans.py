"""K-means on an image's pixels, and its variants that find k."""

from collections.abc import Sequence
from typing import Literal

from numpy.typing import ArrayLike

from regionkit._core.checks import check_count
from regionkit.cluster.kmeans.choosing_k import MOST_CLUSTERS
from regionkit.cluster.kmeans.heng import MAX_K, fit_heng
from regionkit.cluster.kmeans.isodata import MAX_CHANGES, IsodataOptions, fit_isodata
from regionkit.cluster.kmeans.method import MAX_ROUNDS, KMeans, check_kmeans
from regionkit.cluster.kmeans.starts import Start
from regionkit.image.arguments import as_any_raster, as_raster
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.segmentation.classes.features import Space, choose_features
from regionkit.segmentation.classes.fitting import CentreFinder
from regionkit.segmentation.classes.pixels import cluster_pixels
from regionkit.segmentation.classes.result import PixelClustering


def kmeans(
    image: ImageLike,
    k: int | Literal["auto"],
    *,
    init: Start | ArrayLike = "k-means++",
    position_weight: float = 0,
    space: Space = "rgb",
    search: bool | None = None,
    max_rounds: int = MAX_ROUNDS,
    seed: int = 0,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> PixelClustering:
    """Sort pixels into k classes by colour, or by colour and position.

    Parameters
    ----------
    image : Image or array_like
        With any number of bands. A Dask array gives the same classes, as a Dask array.
    k : int or "auto"
        With fewer distinct colours, there are fewer classes and a warning. ``"auto"`` finds the
        number of well-separated groups, or else the least k that explains 95% of the variance.
    init : {"k-means++", "random", "grey-line", "cube", "data", "splitting"} or (k, D) array_like
        The first centres. Given ones lie in the space that is clustered, and keep their order.
        Otherwise classes by colour are numbered from dark to light.
    position_weight : float
        The difference in colour that one pixel of distance counts as.
    space : {"rgb", "lab"}
        Whether to compare the image's own values, or RGB converted to CIELAB.
    search : bool, optional
        Whether to improve the start by moving centres from where they help least to where the
        error is highest. By default only k-means++ is improved.
    max_rounds : int
        0 keeps the first centres.
    seed : int
    mask, spacing, channel_axis
        As for every image function.

    Returns
    -------
    PixelClustering
        ``labels`` holds the classes 1 to k. A class need not be connected: see `components`.

    Examples
    --------
    >>> result = kmeans([[200, 202, 10], [201, 12, 11]], 2)
    >>> result.labels.tolist(), result.centers.tolist()
    ([[2, 2, 1], [2, 1, 1]], [[11.0], [201.0]])
    """
    options = check_kmeans(k, init, search, max_rounds, seed)
    raster = as_any_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    features = choose_features(raster, space, position_weight)
    result = cluster_pixels(raster, features, kmeans_finder(options))
    options.report(result)
    return result


def kmeans_finder(options: KMeans) -> CentreFinder:
    return CentreFinder(options.fit, options.k or MOST_CLUSTERS, options.max_rounds)


def heng(
    image: ImageLike,
    *,
    max_k: int = MAX_K,
    position_weight: float = 0,
    space: Space = "rgb",
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> PixelClustering:
    """Sort pixels into as many classes as Meng-Hee Heng's variant of k-means finds.

    Parameters
    ----------
    image : Image or array_like
    max_k : int
        As for `regionkit.cluster.heng`, which describes the method.
    position_weight, space
        As for `kmeans`.
    mask, spacing, channel_axis
        As for every image function.

    Returns
    -------
    PixelClustering

    Examples
    --------
    >>> heng([[0, 1, 100, 101, 102, 200, 201]]).labels.tolist()
    [[1, 1, 2, 2, 2, 3, 3]]
    """
    finder = CentreFinder(
        lambda cloud, _: fit_heng(cloud, max_k), check_count("max_k", max_k), MAX_ROUNDS
    )
    raster = as_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    return cluster_pixels(raster, choose_features(raster, space, position_weight), finder)


def isodata(
    image: ImageLike,
    k: int = 2,
    *,
    min_size: float | None = None,
    max_std: float | None = None,
    min_distance: float | None = None,
    max_k: int = MAX_K,
    position_weight: float = 0,
    space: Space = "rgb",
    seed: int = 0,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> PixelClustering:
    """Sort pixels into classes, dissolving small ones, splitting wide ones and merging close ones.

    Parameters
    ----------
    image : Image or array_like
    k, min_size, max_std, min_distance, max_k, seed
        As for `regionkit.cluster.isodata`, which describes the method. Sizes count pixels.
    position_weight, space
        As for `kmeans`.
    mask, spacing, channel_axis
        As for every image function.

    Returns
    -------
    PixelClustering

    Examples
    --------
    >>> isodata([[0, 1, 100, 101, 200, 201]], max_std=5).labels.tolist()
    [[1, 1, 2, 2, 3, 3]]
    """
    start = check_kmeans(check_count("k", k), "k-means++", None, MAX_ROUNDS, seed)
    raster = as_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    options = IsodataOptions(min_size, max_std, min_distance, max_k, MAX_CHANGES, raster.n_valid)
    finder = CentreFinder(
        lambda cloud, _: fit_isodata(cloud, start, options), check_count("max_k", max_k), MAX_ROUNDS
    )
    return cluster_pixels(raster, choose_features(raster, space, position_weight), finder)
