import collections

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

import regionkit as rk
from regionkit.shapes.beziers.method import STAIR_TOLERANCE, smooth_labels


def flattened(curves):
    t = np.linspace(0, 1, 60)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return (weights @ curves).reshape(-1, 2)


def signed_area(points):
    x, y = points.T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def areas(contours, labels):
    each = [signed_area(flattened(it)) for it in np.split(contours.curves, contours.offsets[1:-1])]
    return np.bincount(labels, each)[1:]


@settings(deadline=None, derandomize=True, max_examples=150)
@given(
    arrays(np.int32, array_shapes(min_dims=2, max_dims=2, max_side=14), elements=st.integers(1, 3))
)
def test_contours_close_and_neighbours_share_every_curve(labels):
    contours, ids = smooth_labels(labels, STAIR_TOLERANCE)
    for curves in np.split(contours.curves, contours.offsets[1:-1]):
        assert np.array_equal(curves[:, 3], np.roll(curves[:, 0], -1, axis=0))
    listed = collections.Counter((it + 0.0).tobytes() for it in contours.curves)
    for curve in contours.curves:
        on_border = (np.abs(curve) < 1e-9) | (np.abs(curve - labels.shape[::-1]) < 1e-9)
        assert on_border.all(axis=0).any() or listed[(curve[::-1] + 0.0).tobytes()]
    assert areas(contours, ids).sum() == pytest.approx(labels.size)
    assert set(ids) == set(labels.ravel())


@pytest.mark.parametrize("tolerance", [STAIR_TOLERANCE, 2.0])
@pytest.mark.parametrize("seed", range(3))
def test_curves_stay_near_the_pixels(seed, tolerance):
    noise = np.random.default_rng(seed).random((5, 90, 110))
    labels = ndimage.gaussian_filter(noise, (0, 5, 5)).argmax(axis=0).astype(np.int32)
    contours, ids = smooth_labels(labels, tolerance)
    exact = shapely.union_all(shapely.boundary(rk.polygons(labels).to_shapely()))
    points = shapely.points(flattened(contours.curves)[::5])
    assert shapely.distance(points, exact).max() < tolerance + 0.75
    assert areas(contours, ids) == pytest.approx(np.bincount(labels.ravel())[1:], rel=0.04)


def test_single_pixels_and_thin_strips_do_not_vanish():
    labels = np.ones((20, 40), np.int32)
    labels[10:], labels[3, 3], labels[10, 5], labels[10, 12:35], labels[5, 12:35] = 2, 3, 4, 5, 6
    assert (areas(*smooth_labels(labels, STAIR_TOLERANCE))[2:] > [0.4, 0.4, 16, 16]).all()


def test_blocks_keep_their_exact_corners():
    labels = np.zeros((30, 40), np.int32)
    labels[4:20, 5:30], labels[20:26, 12:30] = 1, 2
    contours, _ = smooth_labels(labels, STAIR_TOLERANCE)
    assert contours.is_line.all()
    corners = {(5, 4), (30, 4), (5, 20), (12, 20), (30, 20), (12, 26), (30, 26)}
    assert set(map(tuple, contours.curves[:, 0].round(1).tolist())) == corners


def test_no_regions_give_no_contours(tmp_path):
    rk.write(tmp_path / "a.svg", np.zeros((5, 5), int), smooth=True)
    assert "<path" not in (tmp_path / "a.svg").read_text()
