import dataclasses
import json
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from rasterio.features import rasterize
from scipy import ndimage

import regionkit as rk

small_labels = arrays(
    int, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 3)
)
UTM = (30.0, 0.0, 5e5, 0.0, -30.0, 4e6)


def blobs(seed, shape=(40, 48)):
    """Labels with islands, holes, slivers and diagonal touches, from noisy to smooth."""
    rng = np.random.default_rng(seed)
    fields = rng.normal(size=(2 + seed % 4, *shape))
    blur = (0, 0.7, 1.5, 3, 1)[seed % 5]
    if seed % 3 == 0:
        field = ndimage.gaussian_filter(fields[0], 2 * blur)
        return (field / field.std() * 2 // 1 % 3).astype(int)
    return ndimage.gaussian_filter(fields, (0, blur, blur)).argmax(axis=0)


def pixel_union(mask):
    y, x = np.nonzero(mask)
    return shapely.union_all(shapely.box(x, y, x + 1, y + 1))


def signed_areas(traced):
    x, y = traced.points.T
    swept = np.r_[0, np.cumsum(x[:-1] * y[1:] - x[1:] * y[:-1])] / 2
    return swept[traced.ring_offsets[1:] - 1] - swept[traced.ring_offsets[:-1]]


def assert_oriented(traced):
    exteriors = np.flatnonzero(signed_areas(traced) > 0)
    np.testing.assert_array_equal(exteriors, traced.polygon_offsets[:-1])


def assert_simplified_well(labels, tolerance):
    exact, simple = rk.polygons(labels), rk.polygons(labels, tolerance=tolerance)
    shapes = simple.to_shapely()
    assert shapely.is_valid(shapes).all()
    assert shapely.coverage_is_valid(shapes)
    np.testing.assert_array_equal(simple.ids, exact.ids)
    np.testing.assert_array_equal(simple.polygon_offsets, exact.polygon_offsets)
    assert_oriented(simple)
    if labels.all():
        assert shapely.area(shapes).sum() == labels.size
        assert shapely.union_all(shapes).equals(shapely.box(0, 0, *labels.shape[::-1]))
    before, after = (shapely.get_rings(shapely.get_parts(p.to_shapely())) for p in (exact, simple))
    moved = shapely.hausdorff_distance(before, after, densify=0.5)
    assert moved.max(initial=0) <= tolerance + 1e-9


@given(small_labels)
def test_each_geometry_is_the_valid_union_of_its_pixels(labels):
    traced = rk.polygons(labels)
    assert traced.ids.tolist() == sorted(set(labels.flat) - {0})
    for label, shape in zip(traced.ids, traced.to_shapely(), strict=True):
        assert shape.is_valid
        assert shape.equals(pixel_union(labels == label))


@pytest.mark.parametrize("seed", range(15))
def test_rasterising_gives_the_labels_back(seed):
    labels = blobs(seed)
    traced = rk.polygons(labels)
    shapes = traced.to_shapely()
    assert shapely.is_valid(shapes).all()
    assert shapely.coverage_is_valid(shapes)
    assert_oriented(traced)
    np.testing.assert_array_equal(shapely.area(shapes), np.bincount(labels.flat)[traced.ids])
    back = rasterize(zip(shapes, traced.ids.tolist(), strict=True), labels.shape)
    np.testing.assert_array_equal(back, labels)


@given(small_labels, st.sampled_from([0.5, 1, 1.5, 4, 100]))
def test_simplifying_keeps_the_guarantees_on_tiny_regions(labels, tolerance):
    assert_simplified_well(labels, tolerance)


@pytest.mark.parametrize("tolerance", [0.8, 2, 50])
@pytest.mark.parametrize("seed", range(15))
def test_simplifying_keeps_the_guarantees(seed, tolerance):
    assert_simplified_well(blobs(seed, (28, 32)) + seed % 2, tolerance)


def test_wavy_quadrants_simplify_without_gap_or_overlap():
    y, x = np.indices((40, 40))
    labels = 1 + (x > 20 + 5 * np.sin(y / 3)) + 2 * (y > 20 + 4 * np.cos(x / 4))
    assert_simplified_well(labels, 2)
    assert len(rk.polygons(labels, tolerance=2).points) < len(rk.polygons(labels).points) / 4


@pytest.mark.parametrize("degrees", [2, 20, 45, 80])
def test_a_turned_square_simplifies_to_four_corners(degrees):
    y, x = np.indices((200, 200)) - 99.5
    turned = (x + 1j * y) * np.exp(1j * np.radians(degrees))
    square = np.maximum(abs(turned.real), abs(turned.imag)) < 60
    assert len(rk.polygons(square, tolerance=2).points) == 5


@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (4, 5), (4, 4)])
def test_rings_close_at_the_image_border(shape):
    (block,) = rk.polygons(np.ones(shape, bool)).to_shapely()
    assert block.equals(shapely.box(0, 0, *shape[::-1]))
    (in_corner,) = rk.polygons(np.pad(np.ones(shape, bool), (0, 2))).to_shapely()
    assert in_corner.equals(block)


def test_a_hole_is_an_interior_ring():
    (frame,) = rk.polygons(np.pad(np.zeros((3, 3), int), 2, constant_values=1)).to_shapely()
    assert (frame.geom_type, frame.area, len(frame.interiors)) == ("Polygon", 40, 1)


def test_diagonal_pixels_are_separate_pieces():
    (diagonal,) = rk.polygons(np.eye(3)).to_shapely()
    assert diagonal.is_valid
    assert [piece.area for piece in diagonal.geoms] == [1, 1, 1]


def test_huge_ids_are_kept():
    traced = rk.polygons([[7, 3_000_000_000, 3_000_000_001]])
    assert traced.ids.tolist() == [7, 3_000_000_000, 3_000_000_001]
    assert shapely.area(traced.to_shapely()).tolist() == [1, 1, 1]


def test_junctions_are_where_boundaries_meet():
    traced = rk.polygons([[1, 1, 1], [1, 2, 3]])
    junctions = {tuple(point) for point in traced.points[traced.junctions].tolist()}
    assert junctions == {(0, 0), (3, 0), (0, 2), (3, 2), (2, 1), (3, 1), (1, 2), (2, 2)}
    assert (2, 1) in traced.to_shapely()[0].exterior.coords


@pytest.mark.parametrize("tolerance", [0, 1.5])
def test_threads_and_strips_change_nothing(tolerance):
    labels = blobs(7, (500, 700))
    rk.set_threads(1)
    alone = rk.polygons(labels, tolerance=tolerance)
    rk.set_threads(3)
    np.testing.assert_equal(vars(rk.polygons(labels, tolerance=tolerance)), vars(alone))
    assert signed_areas(alone).sum() == pytest.approx((labels > 0).sum(), rel=0.1 * tolerance)


@pytest.mark.parametrize("transform", [UTM, (2.0, 1.0, 10.0, -1.0, 3.0, 20.0)])
def test_georeferenced_labels_give_map_coordinates(transform):
    labels = blobs(3)
    traced = rk.polygons(rk.Image(labels, "YX", transform=transform))
    shapes = traced.to_shapely()
    pairs = zip(shapes, traced.ids.tolist(), strict=True)
    np.testing.assert_array_equal(rasterize(pairs, labels.shape, transform=transform), labels)
    assert_oriented(traced.on_map())
    features = json.loads(json.dumps(traced.__geo_interface__))["features"]
    assert [shapely.geometry.shape(each["geometry"]) for each in features] == shapes.tolist()
    assert [each["properties"]["label"] for each in features] == traced.ids.tolist()


def test_take_picks_regions():
    traced = rk.polygons(blobs(7))
    assert traced.take([2, 0]).to_shapely().tolist() == traced.to_shapely()[[2, 0]].tolist()
    assert len(traced.take([])) == 0


@pytest.mark.parametrize("tolerance", [0, 1])
def test_no_regions_give_no_polygons(tolerance):
    traced = rk.polygons(np.zeros((3, 4), int), tolerance=tolerance)
    assert len(traced) == len(traced.to_shapely()) == len(traced.__geo_interface__["features"]) == 0


def test_notebooks_get_a_summary_and_a_picture():
    traced = rk.polygons([[1, 1, 1], [1, 2, 1], [1, 1, 1]])
    assert repr(traced) == "<Polygons: 2 regions, 2 pieces, 1 hole, 12 points>"
    assert "georeferenced" in repr(dataclasses.replace(traced, transform=UTM))
    assert [path[0].text for path in ElementTree.fromstring(traced._repr_svg_())] == ["1", "2"]


@pytest.mark.parametrize(
    ("labels", "tolerance", "cause"),
    [
        (np.ones((2, 3, 4), int), 0, "volume"),
        ([[0.5]], 0, "whole numbers"),
        ([[-1]], 0, "negative"),
        ([[1]], -1, "tolerance"),
        ([[1]], np.nan, "tolerance"),
    ],
)
def test_bad_input_is_refused_with_the_cause(labels, tolerance, cause):
    with pytest.raises(ValueError, match=cause):
        rk.polygons(labels, tolerance=tolerance)
