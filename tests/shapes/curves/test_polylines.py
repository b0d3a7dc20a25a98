import itertools

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

import regionkit as rk
from regionkit.shapes.curves.diameter import open_ring
from tests.shapes.samples import ELL, MAP_ORIGIN, polar, regular, stars

STEPS = [(0, 0), (1, 0), (2, 0), (3, 0), (3, 1), (3, 2), (3, 3)]
lattice_paths = arrays(int, st.tuples(st.integers(2, 30), st.just(2)), elements=st.integers(0, 6))
both_methods = pytest.mark.parametrize("method", ["split", "least_squares"])


def slow_running_fit(points, threshold):
    kept = [0]
    for i in range(2, len(points)):
        run = points[kept[-1] : i + 1]
        if np.linalg.svd(run - run.mean(axis=0)).S[-1] ** 2 > threshold:
            kept.append(i - 1)
    return points[[*kept, -1]]


def test_a_point_exactly_at_the_tolerance_is_dropped():
    tent = [(0, 0), (1, 1), (2, 0)]
    assert (len(rk.simplify(tent, 0.99)), len(rk.simplify(tent, 1))) == (3, 2)


@given(lattice_paths, st.floats(0, 4), st.booleans())
def test_every_point_ends_within_the_tolerance(points, tolerance, closed):
    kept = rk.simplify(points, tolerance, closed=closed)
    path = shapely.LineString(np.vstack([kept, kept[:1]]) if closed else kept)
    assert shapely.distance(shapely.points(points), path).max() <= tolerance + 1e-9


@both_methods
@pytest.mark.parametrize("offset", [0, MAP_ORIGIN])
def test_a_square_gives_its_corners_from_every_start(method, offset):
    square = np.array([(0, 0), (5, 0), (10, 0), (10, 5), (10, 10), (5, 10), (0, 10), (0, 5)])
    for start, direction in itertools.product(range(8), (1, -1)):
        ring = np.roll(square, start, axis=0)[::direction] + offset
        kept = rk.simplify(ring, 0.5, closed=True, method=method) - offset
        assert sorted(kept.tolist()) == [[0, 0], [0, 10], [10, 0], [10, 10]]


@both_methods
@given(stars, st.integers(0, 30), st.floats(0, 3))
def test_the_start_of_a_closed_curve_does_not_matter(method, ring, start, tolerance):
    rings = ring, np.roll(ring, start, axis=0)
    first, second = (rk.simplify(r, tolerance, closed=True, method=method) for r in rings)
    assert sorted(first.tolist()) == sorted(second.tolist())


def test_a_curve_that_ends_where_it_began_is_closed_and_stays_so():
    polygon = shapely.Polygon([(4, 0), *ELL[1:], (0, 0)])
    kept = rk.simplify(polygon, 0.1)
    assert len(kept) == 7
    assert shapely.Polygon(kept).equals(polygon)


def test_running_fit_breaks_once_the_error_passes_the_threshold():
    corners = [[0, 0], [3, 0], [3, 3]]
    assert rk.simplify(STEPS, 0.5, method="least_squares").tolist() == corners
    assert len(rk.simplify(STEPS[:5], 0.56889, method="least_squares")) == 3
    assert len(rk.simplify(STEPS[:5], 0.56891, method="least_squares")) == 2


@given(st.integers(0, 1000), st.floats(0.01, 20))
def test_running_fit_matches_its_definition(seed, threshold):
    walk = np.random.default_rng(seed).normal(size=(60, 2)).cumsum(axis=0)
    ours = rk.simplify(walk, threshold, method="least_squares")
    assert ours.tolist() == slow_running_fit(walk, threshold).tolist()


@both_methods
@given(stars, st.integers(3, 40), st.booleans())
def test_the_number_of_vertices_is_exact(method, ring, count, closed):
    kept = rk.simplify(ring, n_vertices=count, closed=closed, method=method)
    assert len(kept) == min(count, len(ring))


def test_a_long_spiral_needs_no_recursion():
    t = np.linspace(0, 1, 200_000)
    assert 10_000 < len(rk.simplify(polar(3000 * t, 600 * np.pi * t), 2)) < 100_000


@given(lattice_paths)
def test_rings_open_at_their_farthest_points(points):
    path, _, opposite = open_ring(points.astype(float))
    assert np.linalg.norm(path[0] - path[opposite]) == pytest.approx(pdist(points).max())


@pytest.mark.parametrize(("lobes", "noise"), [(0, 0), (0, 0.5), (3, 0), (7, 0.1), (2, 300)])
def test_long_rings_open_at_their_farthest_points(lobes, noise):
    angles = np.linspace(0, 2 * np.pi, 4001, endpoint=False)
    ring = np.random.default_rng(0).normal(polar(100 + 20 * np.sin(lobes * angles), angles), noise)
    path, _, opposite = open_ring(ring)
    expected = pdist(ring[ConvexHull(ring).vertices]).max()
    assert np.linalg.norm(path[0] - path[opposite]) == pytest.approx(expected, rel=1e-6)


def test_lengths_and_turns():
    assert rk.segment_lengths(shapely.Polygon(ELL)).tolist() == [8, 2, 5, 3, 3, 5]
    assert np.degrees(rk.turning_angles(ELL, closed=True)) == pytest.approx(
        [90, 90, 90, -90, 90, 90]
    )
    assert rk.turning_angles(regular(7)[::-1]) == pytest.approx([-2 * np.pi / 7] * 5)
    assert rk.segment_lengths([(0, 0), (0, 0), (3, 4)]).tolist() == [5]


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        (STEPS, {}, "either a tolerance or n_vertices"),
        (STEPS, {"tolerance": -1}, "tolerance"),
        (STEPS, {"n_vertices": 2, "closed": True}, "n_vertices.*at least 3"),
        ([(0, 0)], {"tolerance": 1}, "too few points"),
        ([(0, 0), (np.inf, 0)], {"tolerance": 1}, "finite"),
    ],
)
def test_bad_input_names_its_cause(points, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rk.simplify(points, **options)
