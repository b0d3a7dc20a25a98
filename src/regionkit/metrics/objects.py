"""Scores that count whole objects: those found, those invented and those missed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask
from regionkit._core.checks import check_number
from regionkit.image.gate import takes_images
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_labels
from regionkit.metrics.overlaps import Overlaps, overlaps
from regionkit.regions.annotations import crowds_in

# Lets an IoU of exactly 3/5 reach the 0.6000000000000001 of np.arange(0.5, 1, 0.05).
_ROUNDING = 1e-12


class ObjectScores(NamedTuple):
    """Counts of objects and their ratios: numbers, or arrays with one value a threshold."""

    true_positives: Any
    """Objects that are matched with a true one (TP)."""
    false_positives: Any
    """Objects that are not (FP)."""
    false_negatives: Any
    """True objects that are missed (FN)."""
    precision: Any
    """TP / (TP + FP)."""
    recall: Any
    """TP / (TP + FN)."""
    f1: Any
    """2 TP / (2 TP + FP + FN)."""
    accuracy: Any
    """TP / (TP + FP + FN), which the 2018 Data Science Bowl called average precision."""


@takes_images
def match_objects(
    labels: ImageLike,
    truth: ImageLike,
    *,
    iou: float | Sequence[float] | Array = 0.5,
    mask: ArrayLike | None = None,
) -> ObjectScores:
    """Match objects with true ones, one to one and as many as possible, and count the outcome.

    Parameters
    ----------
    labels, truth : (H, W) or (Z, H, W) array_like of int
        One id an object, and 0 for the background. `components` makes that of a binary mask.
        A COCO crowd from `read_labels` is no object. A found object without a match is not counted
        if at least the share ``iou`` of its pixels lies in the truth's crowds.
    iou : float or sequence of float
        The least intersection over union of a matched pair, from 0 (any overlap) to 1. With
        several, each field of the result is an array.
    mask : array_like of bool, optional
        True for the pixels to score.

    Returns
    -------
    ObjectScores
        If neither image has an object, every ratio is 1. If only one has none, every ratio is 0.

    Examples
    --------
    >>> found = match_objects([[1, 1, 0, 2, 0]], [[1, 1, 1, 0, 0]])
    >>> found.true_positives, found.false_positives, found.false_negatives, found.accuracy
    (1, 1, 0, 0.5)
    >>> match_objects([[1, 1, 0, 2, 0]], [[1, 1, 1, 0, 0]], iou=[0.5, 0.75]).recall
    array([1., 0.])
    """
    given: Any = iou
    is_one = np.ndim(given) == 0
    thresholds = [check_number("iou", it, least=0, most=1) for it in ([iou] if is_one else given)]
    if not thresholds:
        raise ValueError("iou must hold at least one threshold, but it is empty")
    labels = _without_crowds(labels)
    table, *others = overlaps(labels, _without_crowds(truth), mask)
    if others:
        raise ValueError(f"truth must be one label image, not {len(others) + 1}")
    in_crowds = np.zeros(len(table.segment_areas))
    if (crowds := crowds_in(truth)) is not None:
        (cells,) = overlaps(labels, crowds, mask)
        areas = np.bincount(cells.segment, cells.area * (cells.region > 0))
        in_crowds[table.segment_areas > 0] = areas[cells.segment_areas > 0]  # empty rows may differ
    rows = [_scores_at(table, in_crowds, least) for least in thresholds]
    return rows[0] if is_one else ObjectScores(*map(np.array, zip(*rows, strict=True)))


def _without_crowds(labels: ImageLike) -> ImageLike:
    crowds = crowds_in(labels)
    return labels if crowds is None else as_labels(labels, mask=~crowds)


def _scores_at(table: Overlaps, in_crowds: Array, least_iou: float) -> ObjectScores:
    """Score at one threshold. ``in_crowds`` is how many pixels each object has in a true crowd."""
    is_found = np.r_[False, table.segment_areas[1:] > 0]
    is_excused = (in_crowds > 0) & (in_crowds >= (least_iou - _ROUNDING) * table.segment_areas)
    must_match = is_found & ~is_excused
    matched = _count_matches(table, least_iou, is_found)
    # A matching of these alone grows into a maximum one, in which none of them loses its match.
    of_those = _count_matches(table, least_iou, must_match) if is_excused.any() else matched
    n_false = int(np.count_nonzero(must_match)) - of_those
    return _scores(matched, matched + n_false, int(np.count_nonzero(table.region_areas[1:])))


def _count_matches(table: Overlaps, least_iou: float, takes_part: Mask) -> int:
    """Return the size of a maximum matching of some objects with those they overlap enough."""
    from scipy import sparse
    from scipy.sparse.csgraph import maximum_bipartite_matching

    is_pair = takes_part[table.segment] & (table.region > 0) & (table.iou >= least_iou - _ROUNDING)
    pairs = table.segment[is_pair], table.region[is_pair]
    shape = len(table.segment_areas), len(table.region_areas)
    partners = maximum_bipartite_matching(sparse.csr_array((table.area[is_pair], pairs), shape))
    return int(np.count_nonzero(partners >= 0))


def _scores(matched: int, found: int, wanted: int) -> ObjectScores:
    def share_of(total: float) -> float:
        return matched / total if total else float(found == wanted)

    totals = found, wanted, (found + wanted) / 2, found + wanted - matched
    return ObjectScores(matched, found - matched, wanted - matched, *map(share_of, totals))
