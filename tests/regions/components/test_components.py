import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label

import regionkit as rk

REACH = {4: 1, 8: 2, 6: 1, 18: 2, 26: 3}
DTYPES = ["?", "u1", "i1", ">i2", "f2", "i4", "f4", "u8", ">f8"]


def flood_fill(classes, connectivity, background, mask):
    steps = itertools.product((-1, 0, 1), repeat=classes.ndim)
    steps = [step for step in steps if np.count_nonzero(step) <= REACH[connectivity]]
    left = {at: value for at, value in np.ndenumerate(classes) if mask[at] and value != background}
    labels, count = np.zeros(classes.shape, int), 0
    while left:
        seed = next(iter(left))
        value, front, count = left.pop(seed), [seed], count + 1
        for at in front:
            labels[at] = count
            for step in steps:
                near = tuple(map(int.__add__, at, step))
                if left.get(near) == value:
                    del left[near]
                    front.append(near)
    return labels


@given(
    connectivity=st.sampled_from(list(REACH)),
    shape=st.tuples(st.integers(1, 3), st.integers(1, 5), st.sampled_from([1, 2, 7, 64, 65, 131])),
    dtype=st.sampled_from(DTYPES),
    order=st.sampled_from("CF"),
    background=st.sampled_from([0, 1, None, -1, 0.5]),
    missing=st.sampled_from([0, 0.2]),
    seed=st.integers(0, 1000),
)
def test_equals_flood_fill(connectivity, shape, dtype, order, background, missing, seed):
    rng = np.random.default_rng(seed)
    shape = shape[1:] if connectivity in (4, 8) else shape
    classes = rng.integers(0, 3, shape).astype(dtype, order=order)
    mask = rng.random(shape) >= missing
    labels = rk.components(
        classes, connectivity=connectivity, background=background, mask=mask if missing else None
    )
    assert labels.dtype == np.int32
    assert np.array_equal(labels, flood_fill(classes, connectivity, background, mask))


@pytest.mark.parametrize("connectivity", REACH)
@pytest.mark.parametrize("threads", [1, 3])
def test_equals_scikit_image_across_slabs(connectivity, threads):
    shape = (900, 330) if connectivity in (4, 8) else (30, 70, 130)
    classes = np.random.default_rng(0).choice(3, shape, p=[0.2, 0.55, 0.25]).astype(np.uint8)
    classes[:, 5:9] = 1
    classes[10:12] = 2
    rk.set_threads(threads)
    expected = label(classes, connectivity=REACH[connectivity])
    assert np.array_equal(rk.components(classes, connectivity=connectivity), expected)


def test_touching_classes_stay_apart_and_floats_are_not_truncated():
    assert rk.components([[1, 1, 2, 2]]).tolist() == [[1, 1, 2, 2]]
    assert rk.components([[0.2, 0.2, 0, 0.7, 1.2, 1.7]]).tolist() == [[1, 1, 0, 2, 3, 4]]
    assert rk.components([[2**62, 2**62 + 1]], background=2**62 + 1).tolist() == [[1, 0]]


def test_nan_is_missing_and_both_zeros_are_equal():
    classes = [[0.0, -0.0, np.nan, np.nan, 0.0]]
    assert rk.components(classes, background=None).tolist() == [[1, 1, 0, 0, 2]]
    assert not rk.components(classes).any()


def test_missing_pixels_are_not_labelled_even_without_a_background():
    classes = np.array([[0, 9, 0, 3]])
    for image in rk.Image(classes, "YX", nodata=9), np.ma.masked_equal(classes, 9):
        assert rk.components(image, background=None).tolist() == [[1, 0, 2, 3]]


def test_checkerboard():
    board = 1 + np.indices((4, 4)).sum(0) % 2
    assert rk.components(board).max() == 2
    assert rk.components(board, connectivity=4).max() == 16


def test_labels_do_not_wrap_around_with_a_narrow_dtype():
    board = (np.indices((400, 400)).sum(0) % 2).astype(np.uint8)
    assert rk.components(board, connectivity=4).max() == 80_000


@pytest.mark.parametrize(
    ("classes", "options", "message"),
    [
        ([1, 2], {}, "2-D or 3-D"),
        (np.zeros((0, 3)), {}, "with pixels"),
        ([[1j]], {}, "numbers"),
        ([[1]], {"connectivity": 6}, "connectivity in 2-D must be one of 4, 8, not 6"),
        ([[1]], {"background": "none"}, "background must be a number or None"),
        ([[1]], {"mask": [[1, 1]]}, "mask must have"),
    ],
)
def test_bad_input(classes, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rk.components(classes, **options)
