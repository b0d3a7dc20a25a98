import itertools

import numpy as np
import pytest
import shapely
from scipy.ndimage import gaussian_filter

import regionkit as rk
from tests.shapes.parts import CORNERS, FILLET_RADIUS, FILLETED, HOLES, draw_part, part_shape, place
from tests.shapes.samples import ELL, MAP_ORIGIN, disc, regular, star


def kinds(pieces):
    listed = [piece.kind for piece in pieces]
    return listed.count("line"), listed.count("arc")


def radii(pieces):
    return [piece.model.radius for piece in pieces if piece.kind == "arc"]


@pytest.mark.parametrize("angle", [0, 0.002, 0.3, np.pi / 4, 1.107, 2.663, 4.225, 5.402])
def test_a_machined_part_gives_exactly_its_pieces(angle):
    curves = sorted(rk.outlines(draw_part(angle)), key=len, reverse=True)
    outer, *holes = rk.lines_and_arcs(curves)
    assert kinds(outer) == (8, 4)
    assert radii(outer) == pytest.approx([FILLET_RADIUS] * 4, abs=1)
    assert np.degrees(sorted(piece.sweep for piece in outer if piece.sweep)) == pytest.approx(
        [-90, 45, 90, 90], abs=1
    )
    for (hole,), (x, y, radius) in zip(holes, HOLES, strict=True):
        expected = (*place((x, y), angle), radius, 2 * np.pi)
        found = (*hole.model.center, hole.model.radius, hole.sweep)
        assert found == pytest.approx(expected, abs=0.05)
    starts = np.array([piece.start for piece in outer])
    for corner in place(np.delete(CORNERS, FILLETED, axis=0), angle):
        assert np.linalg.norm(starts - corner, axis=1).min() < 0.25


def test_blur_and_noise_add_no_pieces():
    photo = np.random.default_rng(0).normal(gaussian_filter(draw_part(1.0) * 1.0, 1), 3)
    outer = rk.lines_and_arcs(max(rk.outlines(photo), key=len))
    assert kinds(outer) == (8, 4)
    assert radii(outer) == pytest.approx([FILLET_RADIUS] * 4, abs=1)


def test_the_result_follows_the_curve_through_units_starts_and_directions():
    outline = rk.outlines(draw_part(0.002))[0]
    expected = sorted(radii(rk.lines_and_arcs(outline)))
    moved = np.roll(outline, 333, axis=0)[::-1] * 30 + MAP_ORIGIN
    assert np.sort(radii(rk.lines_and_arcs(moved))) / 30 == pytest.approx(expected, abs=0.05)


def test_pieces_join_up_in_order_and_add_up_to_the_perimeter():
    shape = part_shape(0.4)
    pieces = rk.lines_and_arcs(shape)
    assert radii(pieces) == pytest.approx([FILLET_RADIUS] * 4, abs=0.01)
    assert all(a.end == b.start for a, b in itertools.pairwise([*pieces, pieces[0]]))
    assert sum(piece.length for piece in pieces) == pytest.approx(shape.exterior.length, rel=1e-4)


@pytest.mark.parametrize("polygon", [ELL, regular(3), regular(8), star(0, 24)])
def test_a_polygon_gives_its_own_sides(polygon):
    pieces = rk.lines_and_arcs(polygon)
    assert kinds(pieces) == (len(polygon), 0)
    starts = shapely.MultiPoint([piece.start for piece in pieces])
    assert starts.hausdorff_distance(shapely.MultiPoint(polygon)) < 1e-6


def test_a_slot_has_two_half_circles():
    pieces = rk.lines_and_arcs(shapely.LineString([(0, 0), (30, 10)]).buffer(5, quad_segs=32))
    assert kinds(pieces) == (2, 2)
    assert radii(pieces) == pytest.approx([5, 5], abs=0.01)


@pytest.mark.parametrize("trace", [rk.polygons, rk.outlines])
def test_a_disc_in_a_mask_is_one_circle(trace):
    ((circle,),) = rk.lines_and_arcs(trace(disc(30, 70)))
    assert (*circle.model.center, circle.model.radius) == pytest.approx((35, 35, 30), abs=0.1)


def test_an_open_curve_keeps_its_ends():
    hook = np.vstack([np.linspace((-20, 10), (0, 10), 40)[:-1], regular(120, 10)[30::-1]])
    line, arc = rk.lines_and_arcs(hook, closed=False)
    assert (*line.start, *arc.end) == pytest.approx((-20, 10, 10, 0), abs=0.02)
    assert arc.sweep == pytest.approx(-np.pi / 2, abs=0.1)


def test_a_smooth_curve_stays_within_the_tolerance():
    ellipse = rk.Ellipse((0, 0), (300, 100)).sample(2000)
    counts = []
    for tolerance in 0.05, 1:
        pieces = rk.lines_and_arcs(ellipse, tolerance=tolerance)
        drawn = shapely.MultiLineString([piece.sample(200) for piece in pieces])
        assert shapely.distance(shapely.points(ellipse), drawn).max() <= 1.5 * tolerance
        counts.append(len(pieces))
    assert 4 <= counts[1] < counts[0] < 40


def test_every_tiny_outline_gives_pieces():
    noise = np.random.default_rng(0).random((24, 24))
    for curves in (
        rk.outlines(noise),
        rk.outlines(noise > 0.6),
        rk.polygons(rk.components(noise > 0.6)),
    ):
        lengths = [sum(piece.length for piece in found) for found in rk.lines_and_arcs(curves)]
        assert 0 < min(lengths) <= max(lengths) < np.inf
