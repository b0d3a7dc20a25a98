"""Scores for superpixels, which may split true regions but should not cross them."""

import math
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.checks import check_count
from regionkit._core.ids import to_slots
from regionkit._core.neighbours import edge_ends
from regionkit.image.arguments import as_raster
from regionkit.image.gate import takes_images
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.labels import as_image_of, as_labels
from regionkit.metrics.overlaps import Overlaps, Truth, as_scored, as_truths, overlaps
from regionkit.regions.components.method import components


@takes_images
def asa(labels: ImageLike, truth: Truth, *, mask: ArrayLike | None = None) -> float:
    """Return the achievable segmentation accuracy, from 0 to 1.

    That is the share of pixels that are right when each face-connected piece of a label takes its
    most common true label. Arguments are as in `covering`.

    Examples
    --------
    >>> asa([[1, 1, 1, 2]], [[1, 1, 2, 2]])
    0.75
    """
    return fmean(map(asa_of, overlaps(connected_pieces(labels, mask), truth, mask)))


@takes_images
def undersegmentation_error(
    labels: ImageLike, truth: Truth, *, mask: ArrayLike | None = None
) -> float:
    """Return how far the pieces of labels leak over true boundaries. 0 is perfect.

    For each piece and each true region that it meets, the smaller of its parts inside and outside
    that region counts, as a share of all pixels. Arguments are as in `covering`.

    Examples
    --------
    >>> undersegmentation_error([[1, 1, 1, 2]], [[1, 1, 2, 2]])
    0.5
    """
    return fmean(map(undersegmentation_of, overlaps(connected_pieces(labels, mask), truth, mask)))


@takes_images
def boundary_recall(
    labels: ImageLike, truth: Truth, *, tolerance: int = 2, mask: ArrayLike | None = None
) -> float:
    """Return the share of true boundary pixels that have a boundary of the labels nearby.

    A boundary pixel differs from the next one along some axis. Nearby is at most ``tolerance``
    pixels away along every axis. Other arguments are as in `covering`.

    Examples
    --------
    >>> boundary_recall([[1, 2, 2, 2, 2, 2]], [[1, 1, 2, 2, 2, 3]])
    0.5
    """
    ids = as_labels(labels, mask=mask)
    valid = as_scored(mask, ids.shape)
    near = _boundaries(ids, valid)
    for _ in range(min(check_count("tolerance", tolerance, least=0), max(ids.shape))):
        for before, after in edge_ends(ids.ndim):
            near[before] |= near[after]
            near[after] |= near[before]
    found = [near[_boundaries(one, valid)] for one in as_truths(truth, ids, valid)]
    return fmean(float(hits.mean()) if hits.size else 1.0 for hits in found)


@takes_images
def explained_variation(
    labels: ImageLike,
    image: ImageLike,
    *,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> float:
    """Return the share of the image's variance, over all channels, that region means keep.

    Examples
    --------
    >>> explained_variation([[1, 1, 2, 2]], [[0, 2, 4, 6]])
    0.8
    """
    ids = as_labels(labels, mask=mask)
    raster = as_raster(as_image_of(image, ids.shape, channel_axis), mask=mask)
    if raster.n_valid == 0:
        raise ValueError("image must have at least one valid pixel to score, but all are missing")
    scored = np.s_[:] if raster.valid is None else raster.valid.ravel()
    slots = to_slots(ids).slots.ravel()[scored].astype(np.intp)
    areas = np.maximum(np.bincount(slots), 1)
    kept = total = 0.0
    for band in raster.samples.reshape(ids.size, -1).T:
        values = band[scored].astype(np.float64)
        values -= values[0]  # so that a constant band has exactly no variance
        values -= values.mean()
        kept += float((np.bincount(slots, values) ** 2 / areas).sum())
        total += float(np.einsum("i,i", values, values))
    return kept / total if total else 1.0


@takes_images
def compactness(labels: ImageLike, *, mask: ArrayLike | None = None) -> float:
    """Average 4πA/P² over the face-connected pieces of labels, by area.

    P counts pixel sides, so squares score the most: π/4. In a volume the quotient is 36πV²/S³,
    and cubes score π/6.

    Examples
    --------
    >>> round(compactness([[1, 1], [1, 1]]), 4)
    0.7854
    """
    ids = connected_pieces(labels, mask)
    areas = np.bincount(ids.ravel())
    sides = 2.0 * ids.ndim * areas
    for before, after in edge_ends(ids.ndim):
        sides -= 2 * np.bincount(ids[before][ids[before] == ids[after]], minlength=len(areas))
    area, side = areas[1:].astype(np.float64), sides[1:]
    quotient = 4 * math.pi * area / side**2 if ids.ndim == 2 else 36 * math.pi * area**2 / side**3
    return float(np.average(quotient, weights=area))


def connected_pieces(labels: ImageLike, mask: ArrayLike | None) -> Labels:
    """Number the face-connected pieces of all labels, 0 included. Pixels not scored get 0."""
    ids = as_labels(labels, mask=mask)
    valid = as_scored(mask, ids.shape)
    classes = ids if valid is None else np.where(valid, ids, -1)
    return components(classes, connectivity=2 * ids.ndim, background=None if valid is None else -1)


def asa_of(table: Overlaps) -> float:
    majority = np.zeros_like(table.segment_areas)
    np.maximum.at(majority, table.segment, table.area)
    return float(majority.sum()) / table.total


def undersegmentation_of(table: Overlaps) -> float:
    outside = table.segment_areas[table.segment] - table.area
    return float(np.minimum(table.area, outside).sum()) / table.total


def _boundaries(ids: Array, valid: Mask | None) -> Mask:
    boundary = np.zeros(ids.shape, np.bool_)
    for before, after in edge_ends(ids.ndim):
        differs = ids[before] != ids[after]
        boundary[before] |= differs if valid is None else differs & valid[before] & valid[after]
    return boundary
