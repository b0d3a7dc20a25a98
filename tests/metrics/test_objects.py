import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linear_sum_assignment

import regionkit as rk
from regionkit.regions.annotations import Annotations

SMALL = arrays(int, (3, 5), elements=st.integers(0, 4))


def slow_counts(labels, truth, least):
    found, wanted = ([ids == it for it in np.unique(ids) if it] for ids in (labels, truth))
    fits = np.zeros((len(found), len(wanted)))
    for i, j in np.ndindex(fits.shape):
        shared = (found[i] & wanted[j]).sum()
        fits[i, j] = shared and shared / (found[i] | wanted[j]).sum() >= least
    matched = fits[linear_sum_assignment(fits, maximize=True)].sum()
    return matched, len(found) - matched, len(wanted) - matched


@settings(deadline=None, derandomize=True)
@given(SMALL, SMALL, st.sampled_from([0, 0.1, 0.25, 0.5, 1]))
def test_matches_the_definition(labels, truth, least):
    found = rk.metrics.match_objects(labels * 10**12, truth, iou=least)
    assert found[:3] == slow_counts(labels, truth, least)


def test_the_best_pair_gives_way_to_two_matches():
    labels, truth = [[2, 1, 1, 1, 1, 1]], [[1, 1, 1, 1, 1, 2]]
    assert rk.metrics.match_objects(labels, truth, iou=0.2).true_positives == 2


def test_two_halves_match_once():
    found = rk.metrics.match_objects([[1, 1, 2, 2]], [[1, 1, 1, 1]])
    assert found == (1, 1, 0, 0.5, 1, pytest.approx(2 / 3), 0.5)


def test_several_thresholds_give_arrays_and_forgive_rounding():
    found = rk.metrics.match_objects([[1, 1, 1, 0, 0]], [[1] * 5], iou=np.arange(0.5, 0.7, 0.05))
    assert found.true_positives.tolist() == [1, 1, 1, 0]


def test_empty_images_and_masks():
    empty, one = [[0, 0]], [[0, 3]]
    assert rk.metrics.match_objects(empty, empty) == (0, 0, 0, 1, 1, 1, 1)
    assert rk.metrics.match_objects(one, empty) == (0, 1, 0, 0, 0, 0, 0)
    assert rk.metrics.match_objects(empty, one) == (0, 0, 1, 0, 0, 0, 0)
    assert rk.metrics.match_objects([[1, 2]], [[1, 0]], mask=[[True, False]]).accuracy == 1


def test_many_objects_in_a_volume():
    labels = np.arange(1, 200_001).repeat(2).reshape(4, 100, 1000)
    assert rk.metrics.match_objects(labels, labels[::-1]).true_positives == 200_000


@pytest.mark.parametrize(
    ("truth", "iou", "cause"),
    [
        ([[1]], 50, "at most 1, not 50"),
        ([[1]], [], "empty"),
        ([[1, 1]], 0.5, "labels' shape"),
        ([[[1]], [[1]]], 0.5, "one label image"),
    ],
)
def test_mistakes_name_their_cause(truth, iou, cause):
    with pytest.raises(ValueError, match=cause):
        rk.metrics.match_objects([[1]], truth, iou=iou)


@settings(deadline=None, derandomize=True)
@given(SMALL, SMALL, st.sampled_from([0, 0.1, 0.25, 0.5, 1]), st.sampled_from([1, 10**6]))
def test_a_crowd_excuses_the_unmatched_objects_in_it(labels, truth, least, gap):
    crowds = truth == 4
    shares = {it: crowds[labels == it].mean() for it in np.unique(labels) if it}
    excused = [it for it, share in shares.items() if share and share >= least]
    matched, _, missed = slow_counts(labels, truth * ~crowds, least)
    _, false, _ = slow_counts(labels * ~np.isin(labels, excused), truth * ~crowds, least)
    found = rk.metrics.match_objects(
        labels * gap, Annotations(truth, "YX", crowds=crowds), iou=least
    )
    assert found[:3] == (matched, false, missed)
