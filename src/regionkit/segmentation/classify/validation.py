"""Cross-validation that holds out whole samples, since pixels of one are nearly copies."""

from collections.abc import Callable

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.regions.pairs import count_pairs
from regionkit.segmentation.classify.report import AccuracyReport
from regionkit.segmentation.classify.training import TrainingTable

N_FOLDS = 5
_NEVER_HELD_OUT = -1


def cross_validate(
    table: TrainingTable, predict: Callable[[Mask, Mask], Array], seed: int
) -> AccuracyReport:
    """``predict`` learns from the rows of its first mask, and classifies those of its second."""
    ids, classes = np.unique(table.classes, return_inverse=True)
    samples = np.unique(table.samples, return_inverse=True)[1]
    pairs = count_pairs(samples, classes, table.n_pixels)
    n_samples = np.bincount(pairs.values)
    # Without its only sample a class could not be found, so that one is never held out.
    is_needed = np.zeros(samples.max() + 1, np.bool_)
    is_needed[pairs.labels[n_samples[pairs.values] == 1]] = True
    folds = _deal(pairs.commonest().values, is_needed, seed)[samples]
    found, is_tested = np.zeros(len(table), np.int64), np.zeros(len(table), np.bool_)
    for fold in range(folds.max() + 1):
        is_held_out = folds == fold
        # A region that two samples share would else be on both sides.
        is_training = ~np.isin(table.regions, table.regions[is_held_out])
        if is_training.any():
            found[is_held_out] = np.searchsorted(ids, predict(is_training, is_held_out))
            is_tested |= is_held_out
    pixels, confusion = table.n_pixels * is_tested, np.zeros((len(ids), len(ids)), np.int64)
    np.add.at(confusion, (classes, found), pixels)
    error = _standard_error(
        np.bincount(samples, pixels * (found == classes)), np.bincount(samples, pixels)
    )
    names = tuple(table.class_names[it] for it in ids.tolist())
    return AccuracyReport(names, ids, n_samples, confusion, error, len(np.unique(folds[is_tested])))


def _standard_error(right: Array, tested: Array) -> float:
    """That of a ratio of sums over samples, as in Cochran, *Sampling Techniques*."""
    if (count := np.count_nonzero(tested)) < 2:
        return np.nan
    residuals = right - tested * right.sum() / tested.sum()
    return float(np.sqrt(count / (count - 1) * (residuals @ residuals)) / tested.sum())


def _deal(classes: Array, is_needed: Mask, seed: int) -> Array:
    """Deal the samples out to the folds, one class after another, so that each gets its share."""
    order = np.random.default_rng(seed).permutation(np.flatnonzero(~is_needed))
    order = order[np.argsort(classes[order], kind="stable")]
    folds = np.full(len(classes), _NEVER_HELD_OUT)
    folds[order] = np.arange(len(order)) % N_FOLDS
    return folds
