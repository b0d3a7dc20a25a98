import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage.segmentation import expand_labels

import regionkit as rk

SPARSE = arrays(
    int,
    array_shapes(min_dims=2, max_dims=3, max_side=7),
    elements=st.sampled_from([0, 0, 0, 0, 1, 2, 2**40]),
)


def seeds(shape, share=0.004):
    is_seed = np.random.default_rng(0).random(shape) < share
    return (np.cumsum(is_seed).reshape(shape) * is_seed).astype(np.int32)


@given(SPARSE, st.sampled_from([None, 0, 1, 1.5, 2, 3]), st.sampled_from([1, 2, 2.5]))
def test_each_pixel_gets_a_nearest_label(labels, distance, step):
    spacing = np.array((step, 1, 1)[: labels.ndim])
    grown = rk.expand(labels, distance, spacing=spacing * 0.3)
    for pixel, label in np.ndenumerate(grown):
        away = np.linalg.norm((np.argwhere(labels) - pixel) * spacing, axis=1)
        if away.size and (distance is None or away.min() <= distance):
            assert label in labels[labels > 0][np.isclose(away, away.min())]
        else:
            assert label == 0


@pytest.mark.parametrize("shape", [(150, 210), (12, 30, 40)])
@pytest.mark.parametrize("distance", [2, 7.5, 1000])
def test_equals_scikit_image_ties_included(shape, distance):
    assert_array_equal(rk.expand(seeds(shape), distance), expand_labels(seeds(shape), distance))


@pytest.mark.parametrize("distance", [6, None])
def test_a_flat_image_gives_nearly_the_nearest_labels(distance):
    labels = seeds((90, 120))
    along = rk.expand(labels, distance, image=np.ones(labels.shape))
    assert np.mean(along == rk.expand(labels, distance)) > 0.97
    assert_array_equal(along > 0, rk.expand(labels, distance) > 0)


def test_labels_go_round_a_gap_and_none_is_lost():
    labels, mask = np.zeros((30, 30), int), ~np.eye(30, dtype=bool)
    labels[0, 1], labels[5, 5] = 7, 3
    grown = rk.expand(labels, mask=mask)
    assert_array_equal(grown, np.triu(np.full((30, 30), 7), 1) + np.diag(np.diag(labels)))
    mask[-1, -1] = True
    assert (rk.expand(labels, mask=mask)[np.tril_indices(30, -1)] == 7).all()
    assert_array_equal(rk.expand(labels, image=np.where(mask, 1, np.nan)) > 0, mask | (labels > 0))


@pytest.mark.parametrize("profile", ["step", "ridge", "valley"])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-3, 0), (-40, 1e9)])
def test_regions_meet_at_an_edge_in_any_units(profile, gain, offset):
    x = np.indices((40, 80))[1]
    image = {"step": x >= 20, "ridge": abs(x - 19.5) < 1, "valley": abs(x - 19.5) > 1}[profile]
    image = image + np.random.default_rng(0).normal(0, 0.03, x.shape)
    labels = np.zeros(x.shape, int)
    labels[18:22, 4:8], labels[18:22, 66:70] = 1, 2
    grown = rk.expand(labels, image=image * gain + offset)
    assert (grown[:, :17] == 1).all()
    assert (grown[:, 23:] == 2).all()


def test_a_distance_holds_along_an_image_in_a_volume():
    labels, spacing = seeds((8, 30, 30), 0.002), (3, 1, 1)
    image = np.random.default_rng(1).random((*labels.shape, 2))
    grown = rk.expand(labels, 5, image=image, spacing=spacing)
    for label in range(1, labels.max() + 1):
        assert ndimage.distance_transform_edt(labels != label, spacing)[grown == label].max() <= 5
        assert ndimage.label(grown == label)[1] == 1
    assert np.count_nonzero(grown) > 0.9 * np.count_nonzero(rk.expand(labels, 5, spacing=spacing))


def test_nothing_to_grow():
    assert not rk.expand([[0, 0]], image=[[1, 2]]).any()
    assert rk.expand([[3]], mask=[[False]]).tolist() == [[3]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"distance": -1}, "distance must be"),
        ({"mask": [[True]]}, "mask must have"),
        ({"image": [[1], [2]]}, "image must have the labels' shape"),
    ],
)
def test_mistakes_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        rk.expand([[1, 0]], **options)
