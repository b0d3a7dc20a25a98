from typing import get_args

import numpy as np
import pytest
import shapely
from hypothesis import given, settings

import regionkit as rk
from benchmarks.shape_quality import rasterised_again, region_shapes
from regionkit.shapes.descriptors.matching import MatchMethod
from tests.shapes.samples import ELL, MAP_ORIGIN, SQUARE, disguises, regular, star, stars

every_method = pytest.mark.parametrize("method", get_args(MatchMethod))


@every_method
@settings(max_examples=20)
@given(stars, disguises())
def test_a_disguised_copy_is_at_distance_zero(method, curve, disguise):
    assert rk.shape_distance(curve, disguise(curve), method=method) < 1e-6


@every_method
def test_distances_are_symmetric_and_tell_shapes_apart(method):
    there, back = (
        rk.shape_distance(*pair, method=method) for pair in [(ELL, star(0)), (star(0), ELL)]
    )
    assert there == pytest.approx(back)
    assert there > 0.05
    assert rk.shape_distance(ELL, ELL + MAP_ORIGIN, method=method) < 1e-6


def test_a_square_against_an_oblong_costs_a_third():
    assert rk.shape_distance(SQUARE, SQUARE * (2, 1), method="polyline") == pytest.approx(1 / 3)


def test_polylines_of_unequal_counts_pay_for_the_gap():
    distances = [rk.shape_distance(regular(6), regular(n), method="polyline") for n in (7, 4, 3)]
    assert 0 < distances[0] < distances[1] < distances[2]


def test_psi_distance_is_the_rms_angle_at_the_best_start():
    t = (np.arange(1000) + 0.5) / 1000
    a, b = (curve(t * curve.length) - 2 * np.pi * t for curve in rk.psi_s([ELL, regular(3)]))
    expected = min(np.std(a - np.roll(b, shift)) for shift in range(1000))
    assert rk.shape_distance(ELL, regular(3), method="psi_s") == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("method", ["area", "elliptic", "psi_s", "polyline"])
def test_mirror_images_differ_unless_allowed(method):
    assert rk.shape_distance(ELL, ELL * (-1, 1), method=method) > 0.05
    assert rk.shape_distance(ELL, ELL * (-1, 1), method=method, mirror=True) < 1e-6


def test_a_hairline_slit_hardly_changes_the_default_distance():
    slit = shapely.Polygon(ELL) - shapely.box(1.5, 1, 1.52, 6)
    assert rk.shape_distance(ELL, slit) < 0.02 < 0.2 < rk.shape_distance(ELL, slit, method="psi_s")


@every_method
def test_rasterised_shapes_rank_first(method):
    shapes, rng = [shapely.Polygon(star(seed) * 8) for seed in range(8)], np.random.default_rng(0)
    queries = [rasterised_again(shape, rng) for shape in shapes]
    ranking = rk.match(queries, shapes, method=method)
    assert ranking.indices[:, 0].tolist() == list(range(8))
    assert (np.diff(ranking.distances) >= 0).all()
    alone = rk.match(queries[3], shapes, method=method)
    assert alone.distances == pytest.approx(ranking.distances[3])


def test_real_regions_are_recognised(data):
    shapes, rng = region_shapes(data), np.random.default_rng(0)
    ranking = rk.match([rasterised_again(shape, rng) for shape in shapes], shapes)
    assert np.count_nonzero(ranking.indices[:, 0] == np.arange(100)) >= 99


def test_bad_input_names_its_cause():
    with pytest.raises(ValueError, match="shapes must hold a curve"):
        rk.match(ELL, [])
    with pytest.raises(ValueError, match="one curve each"):
        rk.shape_distance(ELL, [ELL, ELL])
    with pytest.raises(ValueError, match="no area"):
        rk.shape_distance(ELL, [(0, 0), (1, 1), (2, 2)])


@pytest.mark.parametrize("step", [1, -1])
def test_geometries_and_lists_may_be_mixed(step):
    triangle = [(0, 0), (4, 0), (0, 3)]
    assert rk.match(triangle, [triangle, shapely.box(0, 0, 1, 1)][::step]).indices[0] == (step < 0)


def test_a_ranking_is_a_sequence_of_positions():
    assert list(rk.match(SQUARE, [ELL, SQUARE])) == [1, 0]


def test_a_collection_of_geometries_stands_for_its_largest_part():
    parts = [shapely.LineString([(0, 0), (99, 0)]), shapely.Polygon(ELL), shapely.box(9, 9, 10, 10)]
    assert rk.shape_distance(shapely.GeometryCollection(parts), ELL) == pytest.approx(0, abs=1e-6)
