import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import io, ndimage, optimize
from skimage import measure
from sklearn import metrics as peer

from regionkit import metrics

pairs = array_shapes(min_dims=2, max_dims=3, max_side=6).flatmap(
    lambda shape: st.tuples(*[arrays(np.int64, shape, elements=st.integers(0, 4))] * 2)
)


def regions(labels):
    return [labels == label for label in np.unique(labels)]


def test_reproduces_the_official_figures_of_bsds500(data):
    check = data / "bsds500" / "check"
    rows, annotators = [], []
    for path in sorted((check / "segs").glob("*.mat")):
        cells = io.loadmat(check / "groundTruth" / path.name)["groundTruth"][0]
        truths = [cell["Segmentation"][0, 0] for cell in cells]
        annotators.append(len(truths))
        functions = metrics.covering, metrics.rand_index, metrics.variation_of_information
        rows.append([[f(cut, truths) for f in functions] for cut in io.loadmat(path)["segs"][0]])
    assert len(rows) == 5
    rows = np.array(rows)
    covering = np.average(rows[..., 0], axis=0, weights=annotators)
    assert covering == pytest.approx(np.loadtxt(check / "eval_cover_th.txt")[:, 1], abs=1e-5)
    official = np.loadtxt(check / "eval_RI_VOI_thr.txt")[:, 1:]
    assert rows[..., 1:].mean(axis=0) == pytest.approx(official, abs=1e-5)


@given(pairs)
def test_agreement_matches_its_definitions_and_scikit_learn(pair):
    labels, truth = pair
    flat = labels.ravel(), truth.ravel()
    covered = sum(
        r.sum() * max((r & s).sum() / (r | s).sum() for s in regions(labels))
        for r in regions(truth)
    )
    table = peer.cluster.contingency_matrix(*flat)
    matched = table[optimize.linear_sum_assignment(table, maximize=True)].sum()
    nats = sum(peer.mutual_info_score(f, f) for f in flat) - 2 * peer.mutual_info_score(*flat)
    assert metrics.covering(*pair) == pytest.approx(covered / labels.size)
    assert metrics.rand_index(*pair) == pytest.approx(peer.rand_score(*flat))
    assert metrics.adjusted_rand_index(*pair) == pytest.approx(peer.adjusted_rand_score(*flat))
    assert metrics.variation_of_information(*pair) == pytest.approx(nats / np.log(2))
    assert metrics.misclassification(*pair).pixels == labels.size - matched


@given(pairs)
def test_superpixel_scores_match_their_definitions(pair):
    labels, truth = pair
    pieces = regions(measure.label(labels, background=-1, connectivity=1))
    right = sum(np.bincount(truth[piece]).max() for piece in pieces)
    leaks = sum(
        min((p & r).sum(), (p & ~r).sum()) for p, r in itertools.product(pieces, regions(truth))
    )
    found, wanted = (
        np.any([np.diff(a, axis=i, append=a.take([-1], i)) for i in range(a.ndim)], axis=0)
        for a in pair
    )
    recall = ndimage.maximum_filter(found, 3)[wanted].mean() if wanted.any() else 1
    assert metrics.asa(*pair) == pytest.approx(right / labels.size)
    assert metrics.undersegmentation_error(*pair) == pytest.approx(leaks / labels.size)
    assert metrics.boundary_recall(*pair, tolerance=1) == pytest.approx(recall)


def test_misclassification_of_a_three_by_three_grid():
    band = np.digitize(np.arange(256), [90, 170])
    truth = 1 + 3 * band[:, None] + band
    assert metrics.misclassification(10 - truth, truth) == (0, 0)
    assert metrics.misclassification(np.ones_like(truth), truth) == (57436, 57436 / 256**2)


def test_compactness_of_squares_bars_and_cubes():
    squares = np.kron([[1, 2], [2, 1]], np.ones((3, 3), int))
    assert metrics.compactness(squares) == pytest.approx(np.pi / 4)
    assert metrics.compactness([[1] * 5]) == pytest.approx(4 * np.pi * 5 / 12**2)
    assert metrics.compactness(np.ones((3, 3, 3), int)) == pytest.approx(np.pi / 6)


def test_explained_variation_runs_from_one_region_to_single_pixels():
    image = np.random.default_rng(0).random((4, 5, 3))
    assert metrics.explained_variation(np.ones((4, 5), int), image) == pytest.approx(0)
    assert metrics.explained_variation(np.arange(20).reshape(4, 5), image) == pytest.approx(1)
    assert metrics.explained_variation(np.ones((4, 5), int), np.full((4, 5), 0.1)) == 1


def test_masked_pixels_influence_no_score():
    rng = np.random.default_rng(0)
    labels, truth, image = rng.integers(0, 3, (3, 9, 12))
    mask = np.indices(labels.shape)[1] < 7
    cropped = metrics.scores(labels[:, :7], truth[:, :7], image=image[:, :7])
    assert metrics.scores(labels, truth, image=image, mask=mask) == pytest.approx(cropped)


def test_several_truths_are_averaged_and_ids_may_be_huge():
    labels, *truths = np.random.default_rng(0).integers(0, 3, (3, 6, 6)) * 3_000_000_000
    each = [metrics.covering(labels, truth) for truth in truths]
    assert metrics.covering(labels, truths) == pytest.approx(np.mean(each))
    assert metrics.covering(labels, np.stack(truths)) == pytest.approx(np.mean(each))


@pytest.mark.parametrize(
    ("truth", "mask", "message"),
    [
        ([[1, 1, 1]], None, r"labels' shape \(1, 2\), not \(1, 3\)"),
        ([], None, "at least one label image"),
        ([[1, -1]], None, "truth must not be negative"),
        ([[1, 1]], [[False, False]], "at least one pixel"),
    ],
)
def test_bad_input_is_refused_with_its_cause(truth, mask, message):
    with pytest.raises(ValueError, match=message):
        metrics.covering([[1, 2]], truth, mask=mask)
