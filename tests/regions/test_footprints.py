import itertools

import numpy as np
import pytest
import shapely
from rasterio import features

from regionkit.regions.footprints.layers import assign_layers
from regionkit.regions.footprints.scan import scan

SHAPE = (23, 31)


def pixels_of(shape):
    return scan(np.array([shape]), SHAPE).paint(np.array([1], np.int32)) > 0


def random_points(seed, count):
    return np.random.default_rng(seed).uniform(-8, 38, (count, 2))


@pytest.mark.parametrize("seed", range(10))
def test_polygons_take_the_pixels_that_gdal_gives_them(seed):
    tangled = shapely.Polygon(random_points(seed, 7))
    holed = shapely.Point(15 + seed / 7, 11).buffer(14) - shapely.Point(12, 9).buffer(3.3)
    for shape in (tangled, holed, shapely.make_valid(tangled)):
        assert np.array_equal(pixels_of(shape), features.rasterize([shape], SHAPE))


@pytest.mark.parametrize("seed", range(10))
def test_a_line_takes_the_pixels_that_it_passes_through(seed):
    line, (y, x) = shapely.LineString(random_points(seed, 4)), np.indices(SHAPE)
    assert np.array_equal(
        pixels_of(line), shapely.intersects(line, shapely.box(x, y, x + 1, y + 1))
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("POINT (3 2)", [[2, 3]]),
        ("POINT Z (0 0 7)", [[0, 0]]),
        ("MULTIPOINT (1.9 0.1, 31 5, -0.1 5)", [[0, 1]]),
        ("LINESTRING (1 2, 3 2)", [[2, 1], [2, 2]]),
        ("LINESTRING (0 0, 2 2)", [[0, 0], [1, 1]]),
        ("LINESTRING (4.5 4.5, 4.5 4.5)", [[4, 4]]),
        ("POLYGON ((5.1 7.1, 5.3 7.1, 5.3 7.2, 5.1 7.1))", [[7, 5]]),
        ("GEOMETRYCOLLECTION (POINT EMPTY, MULTIPOINT (1 1), POINT (2 0))", [[0, 2], [1, 1]]),
        ("POLYGON ((-9 -9, -1 -9, -1 -1, -9 -9))", []),
        ("POLYGON EMPTY", []),
    ],
)
def test_edge_cases(text, expected):
    assert np.argwhere(pixels_of(shapely.from_wkt(text))).tolist() == expected


def test_neighbours_share_no_pixel_though_their_edges_run_through_centres():
    y, x = np.mgrid[-1.5:25:2, -1.5:33:2].reshape(2, -1)
    boxes = shapely.box(x, y, x + 2, y + 2)
    triangles = shapely.get_parts(shapely.delaunay_triangles(boxes))
    footprints = scan(triangles, SHAPE)
    assert (footprints.stops - footprints.starts).sum() - footprints.n_tiny == np.prod(SHAPE)


def test_the_smaller_lies_on_top_and_then_the_later():
    shapes = [shapely.Point(0.5, 0.5), *shapely.box([0, 0, 1], 0, [2, 5, 3], 1), None]
    footprints, ids = scan(np.array(shapes), (1, 6)), np.arange(1, 6)
    assert footprints.paint(ids).tolist() == [[1, 4, 4, 3, 3, 0]]
    assert footprints.count_hidden(ids, footprints.paint(ids)) == 1


def test_no_two_in_a_layer_overlap():
    discs = shapely.buffer(shapely.points(random_points(0, 60)), 4)
    layers, pixels = assign_layers(scan(discs, SHAPE)), list(map(pixels_of, discs))
    assert 1 < layers.max() < 10
    for a, b in itertools.combinations(range(len(discs)), 2):
        assert layers[a] != layers[b] or not (pixels[a] & pixels[b]).any()


def test_a_ring_that_crosses_itself_lies_under_smaller_polygons():
    bow_tie = shapely.Polygon([(0, 0), (20, 20), (20, 0), (0, 20)])
    labels = scan(np.array([shapely.box(1, 8, 4, 12), bow_tie]), SHAPE).paint(np.array([1, 2]))
    assert (labels[8:12, 1:4] == 1).all()
