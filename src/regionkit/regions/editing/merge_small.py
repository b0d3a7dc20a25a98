"""Join small regions to their neighbours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels
from regionkit._core.checks import check_count
from regionkit._core.ids import look_up, to_slots
from regionkit._core.jit import inline
from regionkit.cluster.trees.merging import groups_after, merger
from regionkit.image.arguments import as_raster
from regionkit.image.gate import takes_images
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.labels import as_image_of, as_labels
from regionkit.regions.boundaries import find_boundaries
from regionkit.regions.spacing import spacing_of
from regionkit.regions.sums import sum_bands

# So small that a boundary's length decides only between neighbours that look the same.
_LENGTH_WEIGHT = 1e-12


@takes_images
def merge_small(
    labels: ImageLike,
    min_size: int,
    image: ImageLike | None = None,
    *,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Labels:
    """Join each region with fewer than ``min_size`` pixels to a neighbour.

    It joins the one with the nearest mean in ``image``, or else the one with which it shares the
    longest boundary. Two regions that are large enough never join. A small one stays only if it
    has no neighbour: nothing merges with or across label 0.

    Parameters
    ----------
    labels : (H, W) or (Z, H, W) array_like of int
        Non-negative region ids. Sizes are counted by id, connected or not.
    min_size : int
        The fewest pixels that a region may have.
    image : array_like or Image, optional
        The picture that the labels divide.
    mask : array_like of bool, optional
        Pixels where it is False get label 0.
    spacing : sequence of float, optional
        Pixel size along each axis, for the lengths of boundaries.
    channel_axis : int, None or "auto"
        The axis of ``image`` that holds its bands.

    Returns
    -------
    ndarray of int32 or int64
        Each merged region has the id of its largest part.

    See Also
    --------
    remove_small : Set small regions to 0 instead.

    Examples
    --------
    >>> merge_small([[5, 5, 2, 9, 9]], 2, image=[[10, 10, 70, 80, 80]])
    array([[5, 5, 9, 9, 9]], dtype=int32)
    """
    min_size = check_count("min_size", min_size, least=0)
    slots, ids = to_slots(as_labels(labels, mask=mask))
    raster = None if image is None else as_raster(as_image_of(image, slots.shape, channel_axis))
    pixel_size = np.array(spacing_of(spacing, slots.ndim, image, labels))
    regions, boundaries = sum_bands(slots, len(ids), raster), find_boundaries(slots, len(ids))
    sizes = regions[:, 0].copy()
    if raster is not None:  # the sums go into units of about the image's range
        low, high = raster.value_range
        for band_sums in regions.T[1 : 1 + raster.n_channels]:
            band_sums /= high / 2 - low / 2 or 1
    has_small_end = (sizes < min_size)[boundaries.edges].any(axis=1)
    lengths = boundaries.lengths(tuple(pixel_size / pixel_size.min()))[has_small_end, None]
    merges = _merge(regions, boundaries.edges[has_small_end], lengths, float(min_size))
    groups, count = groups_after(merges.pairs, len(ids))
    return look_up(ids[_largest_parts(groups, count, sizes)[groups]], slots)


def _largest_parts(groups: Array, count: int, sizes: Array) -> Array:
    """Return each group's largest member, and of equal ones the first."""
    largest, first = np.zeros(count + 1, sizes.dtype), np.full(count + 1, len(groups) - 1)
    np.maximum.at(largest, groups, sizes)
    parts = np.flatnonzero(sizes == largest[groups])
    np.minimum.at(first, groups[parts], parts)
    return first


@inline
def _cost(regions: Array, lengths: Array, a: Any, b: Any, edge: Any, min_size: float) -> Any:
    """Return the smaller size times the distance between the means, for rows of `sum_bands`."""
    smaller = min(regions[a, 0], regions[b, 0])
    if smaller >= min_size:
        return np.inf
    n_bands, squares = regions.shape[1] // 2, 0.0
    for band in range(1, n_bands + 1):
        count_a, count_b = regions[a, n_bands + band], regions[b, n_bands + band]
        if count_a > 0 and count_b > 0:
            squares += (regions[a, band] / count_a - regions[b, band] / count_b) ** 2
    return smaller * (min(np.sqrt(squares), 1 / _LENGTH_WEIGHT) + _LENGTH_WEIGHT / lengths[edge, 0])


_merge = merger(_cost, allowance=8)
