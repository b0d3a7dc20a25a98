"""Scores of how well two partitions of the same pixels agree."""

from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit.image.gate import takes_images
from regionkit.image.image import ImageLike
from regionkit.metrics.matching import heaviest_matching
from regionkit.metrics.overlaps import Overlaps, Truth, overlaps


class Misclassification(NamedTuple):
    """The pixels that stay wrong under the best matching, as a number and as a share of all."""

    pixels: float
    fraction: float


@takes_images
def covering(labels: ImageLike, truth: Truth, *, mask: ArrayLike | None = None) -> float:
    """Average, over the true regions by area, the best intersection over union with any segment.

    Parameters
    ----------
    labels : (H, W) or (Z, H, W) array_like of int
        The segmentation to score. Label 0 counts as a region like any other.
    truth : array_like of int, or a list of them
        The true labels. With several, the score is the mean over them.
    mask : array_like of bool, optional
        True for the pixels to score.

    Returns
    -------
    float
        From 0 to 1, which is perfect.

    Examples
    --------
    >>> covering([[1, 1, 1, 1]], [[1, 1, 2, 2]])
    0.5
    """
    return fmean(map(covering_of, overlaps(labels, truth, mask)))


@takes_images
def rand_index(labels: ImageLike, truth: Truth, *, mask: ArrayLike | None = None) -> float:
    """Return the share of pixel pairs that both partitions join, or both part.

    With several truths this is the probabilistic Rand index (PRI). Arguments are as in `covering`.

    Examples
    --------
    >>> rand_index([[1, 1, 1, 2]], [[1, 1, 2, 2]])
    0.5
    """
    return fmean(map(rand_index_of, overlaps(labels, truth, mask)))


@takes_images
def adjusted_rand_index(labels: ImageLike, truth: Truth, *, mask: ArrayLike | None = None) -> float:
    """Return the Rand index rescaled so that chance gives 0 and perfection 1.

    Arguments are as in `covering`.

    Examples
    --------
    >>> adjusted_rand_index([[7, 7, 3, 3]], [[1, 1, 2, 2]])
    1.0
    """
    return fmean(map(adjusted_rand_index_of, overlaps(labels, truth, mask)))


@takes_images
def variation_of_information(
    labels: ImageLike, truth: Truth, *, mask: ArrayLike | None = None
) -> float:
    """Return the bits that it takes to tell each partition from the other. 0 is perfect.

    Arguments are as in `covering`.

    Examples
    --------
    >>> variation_of_information([[1, 1, 1, 1]], [[1, 1, 2, 2]])
    1.0
    """
    return fmean(map(variation_of, overlaps(labels, truth, mask)))


@takes_images
def misclassification(
    labels: ImageLike, truth: Truth, *, mask: ArrayLike | None = None
) -> Misclassification:
    """Match labels to true regions one to one, for the most overlap, and count the other pixels.

    Arguments are as in `covering`.

    Examples
    --------
    >>> misclassification([[2, 2, 2, 1]], [[1, 1, 2, 2]])
    Misclassification(pixels=1.0, fraction=0.25)
    """
    tables = overlaps(labels, truth, mask)
    pixels = fmean(map(unmatched_area, tables))
    return Misclassification(pixels, pixels / tables[0].total)


def covering_of(table: Overlaps) -> float:
    best = np.zeros_like(table.region_areas)
    np.maximum.at(best, table.region, table.iou)
    return float((best * table.region_areas).sum()) / table.total


def rand_index_of(table: Overlaps) -> float:
    both, in_labels, in_truth, every = _joined_pairs(table)
    return 1 - (in_labels + in_truth - 2 * both) / every if every else 1.0


def adjusted_rand_index_of(table: Overlaps) -> float:
    both, in_labels, in_truth, every = _joined_pairs(table)
    if both == in_labels == in_truth:
        return 1.0
    chance = in_labels * in_truth / every
    return (both - chance) / ((in_labels + in_truth) / 2 - chance)


def variation_of(table: Overlaps) -> float:
    margins = table.segment_areas[table.segment] * table.region_areas[table.region]
    return float((table.area * np.log2(margins / table.area**2)).sum()) / table.total


def unmatched_area(table: Overlaps) -> float:
    return table.total - heaviest_matching(table.segment, table.region, table.area)


def _joined_pairs(table: Overlaps) -> tuple[float, float, float, float]:
    """Count the pixel pairs joined in both partitions, in the labels, in the truth, and in all."""
    every = table.total * (table.total - 1) / 2
    return _pairs(table.area), _pairs(table.segment_areas), _pairs(table.region_areas), every


def _pairs(areas: Array) -> float:
    return float((areas * (areas - 1)).sum()) / 2
