"""No integer width, sign or offset decides what a call means, and choices are said."""

import dask.array as da
import numpy as np
import pytest
from scipy import ndimage

import regionkit as rk
from regionkit._core import memory
from regionkit._core.notices import gathered_notices

Y, X = np.indices((40, 60))
TILES = 1 + X // 12 + 5 * (Y // 20)
VALID = (X > 3) & (Y < 35)
SEEDS = TILES * ((X % 12 == 6) & (Y % 20 == 10))
PICTURE = (TILES * 37 % 11).astype(np.float32)
INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", ">i4"]


def in_chunks(array):
    return da.from_array(array, (17, 23))


both_routes = pytest.mark.parametrize("held", [np.asarray, in_chunks])

MASKED_CALLS = {
    "measure": lambda held, fill: rk.measure(held(fill(TILES)), PICTURE, mask=VALID),
    "adjacency": lambda held, fill: rk.adjacency(fill(TILES), mask=held(VALID)).lengths,
    "merge_small": lambda held, fill: rk.merge_small(held(fill(TILES)), 170, mask=VALID),
    "scores": lambda held, fill: rk.metrics.scores(
        held(fill(TILES)), fill(TILES // 2), image=PICTURE, mask=VALID
    ),
    "watershed": lambda held, fill: np.array(rk.watershed(PICTURE, held(fill(SEEDS)), mask=VALID)),
    "leaves": lambda held, fill: rk.hierarchy(PICTURE, leaves=held(fill(TILES)), mask=VALID).cut(3),
}


@both_routes
@pytest.mark.parametrize("call", MASKED_CALLS.values(), ids=MASKED_CALLS)
def test_labels_outside_the_mask_may_be_negative(call, held):
    found = call(held, lambda labels: np.where(VALID, labels, -1))
    np.testing.assert_equal(found, call(held, lambda labels: labels * VALID))
    with pytest.raises(ValueError, match="must not be negative"):
        call(held, lambda labels: np.where(X > 4, labels, -1))


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize(
    ("labels", "count"),
    [
        (TILES, 10),
        (TILES[::-1, ::-1], 10),
        (TILES * 12, 10),
        (np.where(np.isin(TILES, (2, 9)), TILES * 12, 0), 2),
        (1 + (X > 20), 2),
        (np.array([[1, 2, 3], [4, 5, 6]]), 6),
    ],
    ids=["ours", "any order", "gaps", "two survivors", "two regions", "pixels"],
)
def test_labels_of_every_integer_type_have_their_own_outlines(labels, count, dtype):
    curves = rk.outlines(labels.astype(dtype))
    assert len(curves) == count
    np.testing.assert_equal(curves, rk.outlines(labels.astype(float), labels=True))


@pytest.mark.parametrize("dtype", ["u1", "i4", "i8"])
@pytest.mark.parametrize(
    "picture",
    [
        X,
        np.clip(18 - np.hypot(X - 30, Y - 20), 0, None) // 1.5,
        ndimage.gaussian_filter(200.0 * (np.hypot(X - 30, Y - 20) < 9), 1),
        np.random.default_rng(0).poisson(0.1, X.shape),
        20 + 100 * (X > 9) + 100 * (X > 30),
    ],
    ids=["ramp", "hill", "blurred disc", "counts", "three greys"],
)
def test_pictures_of_every_integer_type_are_cut_at_a_level(picture, dtype):
    picture = picture.astype(dtype)
    np.testing.assert_equal(rk.outlines(picture), rk.outlines(picture.astype(float)))


def test_outlines_of_labels_read_back_from_a_file(tmp_path):
    rk.write(tmp_path / "labels.tif", TILES)
    assert len(rk.outlines(rk.read(tmp_path / "labels.tif"))) == 10
    assert len(rk.outlines(TILES, labels=False)) == 1
    with pytest.raises(ValueError, match="level must be None"):
        rk.outlines(TILES, labels=True, level=3)


@pytest.mark.parametrize("dtype", ["u1", "i2", "i8"])
def test_colours_of_every_integer_type_are_classes(dtype):
    colours = rk.Image(np.dstack([TILES, TILES % 2, TILES % 3]).astype(dtype), "YXC")
    np.testing.assert_array_equal(rk.components(colours), TILES)


@both_routes
@pytest.mark.parametrize("offset", [0, 14, 30, -1000])
def test_two_fields_are_cut_at_their_edge_whatever_the_offset(held, offset):
    fields = 1 + (X >= 18)
    decibels = np.where(fields == 1, -20, -8) + np.random.default_rng(0).normal(0, 1, X.shape)
    markers = fields * ((Y == 20) & np.isin(X, (5, 50)))
    np.testing.assert_array_equal(rk.watershed(held(decibels + offset), markers), fields)


def shapes_and_markers(kind):
    y, x = np.indices((90, 160))
    inside = (np.hypot(x - 40, y - 45) < 35) | (np.hypot(x - 79, y - 45) < 8)
    for row in range(6, 88, 8):
        inside |= {
            "specks": np.hypot(x - 120, y - row) < 1.2,
            "bars": (abs(y - row) < 3) & (x > 100) & (x < 150),
        }.get(kind, np.hypot(x - 120, y - row) < 3.5)
    markers = np.zeros(inside.shape, int)
    markers[45, 40], markers[45, 79], markers[6:88:8, 120] = 1, 2, np.arange(3, 14)
    return inside, np.roll(markers, 2, axis=0) if kind == "off centre" else markers


@both_routes
@pytest.mark.parametrize("is_masked", [False, True])
@pytest.mark.parametrize("kind", ["discs", "specks", "bars", "off centre"])
def test_a_distance_map_is_flooded_whatever_the_offset(held, kind, is_masked):
    inside, markers = shapes_and_markers(kind)
    depth, mask = -ndimage.distance_transform_edt(inside), inside if is_masked else None
    for relief in (depth, depth + 100):
        flooded = rk.watershed(relief, markers, mask=mask, weights="relief")
        np.testing.assert_array_equal(rk.watershed(held(relief), markers, mask=mask), flooded)


@both_routes
@pytest.mark.parametrize("weights", ["auto", "contrast"])
def test_ignored_markers_are_counted(held, weights):
    markers = np.where(Y == 10, TILES, SEEDS)  # the first row of them lies across chunks
    image = np.where(X >= 48, np.nan, PICTURE)
    with gathered_notices() as lines:
        rk.watershed(held(PICTURE), markers, mask=X > 3, weights=weights)
        assert not any("ignores" in line for line in lines)
        labels = np.array(rk.watershed(held(image), markers, mask=X > 8, weights=weights))
    (ignored,) = (line for line in lines if "ignores" in line)
    assert "ignores 3 of 10 markers" in ignored
    assert np.unique(labels).tolist() == [0, 1, 2, 3, 4, 7, 8, 9]


@pytest.mark.parametrize(
    "call",
    [
        rk.objects,
        lambda image: rk.objects(da.from_array(image), threshold=3),
        rk.outlines,
        lambda image: rk.snake(image, [[9, 9], [30, 9], [30, 30], [9, 30]], max_iterations=0),
    ],
)
def test_averaging_bands_is_said(call):
    with gathered_notices() as lines:
        call(PICTURE)
        call(np.dstack([PICTURE] * 3))
        assert not any("averages" in line for line in lines)
        call(np.dstack([PICTURE] * 2))
    (line,) = (line for line in lines if "averages" in line)
    assert "the 2 channels" in line
    assert "--channel" in line


@pytest.mark.parametrize(
    "call",
    [
        rk.hierarchy,
        lambda huge: rk.merge_small(huge, 5),
        lambda huge: rk.normalized_cut(rk.Image(huge, "YX")),
        lambda huge: rk.metrics.covering(rk.Image(huge, "YX"), huge),
        rk.outlines,
        rk.QuadTree.from_mask,
    ],
)
def test_a_dask_array_that_cannot_fit_is_refused_unread(call, monkeypatch):
    def fail(_):
        raise AssertionError("a chunk was read")

    monkeypatch.setattr(memory, "usable_memory", lambda: 1 << 30)
    huge = da.zeros((20_000, 20_000), dtype="u1").map_blocks(fail, meta=np.empty((0, 0), "u1"))
    with pytest.raises(ValueError, match=r"cannot work chunk by chunk.*GB"):
        call(huge)
