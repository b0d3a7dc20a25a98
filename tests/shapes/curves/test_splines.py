from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline, make_interp_spline

import regionkit as rk
from tests.shapes.samples import MAP_ORIGIN, regular, star, stars


def from_control_points(spline, t):
    """Evaluate the four basis functions of each span."""
    v = spline.control_points
    if spline.closed:
        v = np.vstack([v[-1], v, v[:2]])
    else:
        v = np.vstack([2 * v[0] - v[1], v, 2 * v[-1] - v[-2]])
    span, u = int(t), t % 1
    weights = [(1 - u) ** 3, 3 * u**3 - 6 * u**2 + 4, -3 * u**3 + 3 * u**2 + 3 * u + 1, u**3]
    return weights @ v[span : span + 4] / 6


def test_a_diamond():
    spline = rk.bspline(regular(4), closed=True)
    assert spline.control_points == pytest.approx(1.5 * regular(4))
    assert spline(0.5) == pytest.approx([0.6875, 0.6875])


def test_weights_in_the_middle_of_a_span():
    spline = rk.bspline(star(0), closed=True)
    assert spline(1.5) == pytest.approx([1, 23, 23, 1] @ spline.control_points[:4] / 48)


@given(stars, st.booleans(), st.floats(0, 3.999))
def test_curve_and_control_points_agree_with_the_definition_and_scipy(points, closed, t):
    spline = rk.bspline(points, closed=closed)
    knots = np.vstack([points, points[:1]]) if closed else points
    peer = make_interp_spline(range(len(knots)), knots, bc_type="periodic" if closed else "natural")
    assert spline(t) == pytest.approx(peer(t), abs=1e-9)
    assert spline(t) == pytest.approx(from_control_points(spline, t), abs=1e-9)


@pytest.mark.parametrize("derivative", range(5))
def test_the_basis_functions_agree_with_scipy(derivative):
    t = np.linspace(0, 1, 12).reshape(3, 4)
    peer = BSpline(np.arange(-3, 5), np.eye(4), 3)(t, derivative)
    np.testing.assert_allclose(rk.bspline_basis(t, derivative=derivative), peer, atol=1e-14)


def test_the_basis_functions_weight_the_control_points():
    spline, t = rk.bspline(star(0), closed=True), np.linspace(0, 1, 9)
    assert rk.bspline_basis(t) @ spline.control_points[1:5] == pytest.approx(spline(2 + t))
    assert rk.bspline_basis(t).min() == 0
    assert rk.bspline_basis([]).shape == (0, 4)


@pytest.mark.parametrize("t", [-0.1, [0.5, 2], np.nan])
def test_the_basis_functions_keep_to_one_span(t):
    with pytest.raises(ValueError, match="from 0 to 1"):
        rk.bspline_basis(t)


def test_moving_a_point_has_an_effect_that_fades_by_a_fixed_ratio():
    points, moved = regular(40), regular(40)
    moved[0] += 1
    before, after = (rk.bspline(p, closed=True).control_points[:, 0] for p in (points, moved))
    change = after - before
    assert -change[2:6] / change[1:5] == pytest.approx([2 - np.sqrt(3)] * 4)


def test_a_repeated_point_changes_nothing():
    points = [(0, 0), (1, 2), (3, 3), (5, 2), (6, 0)]
    t = np.linspace(0, 4, 17)
    assert np.array_equal(rk.bspline([*points[:2], *points[1:]])(t), rk.bspline(points)(t))


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("n", [2, 3])
def test_two_or_three_points(n, closed):
    points = star(0)[:n] + MAP_ORIGIN
    assert rk.bspline(points, closed=closed)(range(n)) == pytest.approx(points, abs=1e-8)


def test_a_closed_spline_is_smooth_at_its_seam_and_leaves_its_input_alone():
    points = regular(8)
    spline = rk.bspline(points, closed=True)
    assert spline(range(8)) == pytest.approx(points)
    assert spline(8 - 1e-9) == pytest.approx(spline(0), abs=1e-8)
    assert spline.tangent(8 - 1e-9) == pytest.approx(spline.tangent(0), abs=1e-8)
    assert np.array_equal(points, regular(8))
    assert rk.bspline(shapely.Polygon(points)).closed


def test_tangent_curvature_and_length_of_a_circle():
    spline = rk.bspline(regular(60, 5), closed=True)
    assert spline.tangent([0, 15]) == pytest.approx(np.array([(0, 1), (-1, 0)]))
    assert spline.curvature(np.linspace(0, 60, 77)) == pytest.approx(0.2, rel=2e-3)
    assert spline.length == pytest.approx(10 * np.pi, rel=1e-5)


@pytest.mark.parametrize("closed", [False, True])
def test_resampling_is_even(closed):
    spline = rk.bspline([(0, 0), (3, 1), (10, 4), (12, 12), (2, 9)], closed=closed)
    gaps = rk.segment_lengths(spline.resample(1000), closed=closed)
    assert gaps == pytest.approx(spline.length / len(gaps), rel=1e-3)


def test_bezier_segments_are_the_same_curve():
    spline = rk.bspline(star(1))
    middles = np.array([1, 3, 3, 1]) / 8 @ spline.bezier_segments()
    assert middles == pytest.approx(spline(np.arange(11) + 0.5))
    assert rk.bspline([(0, 0), (3, 1.5)]).svg_path() == "M0 0C1 0.5 2 1 3 1.5"
    assert len(ElementTree.fromstring(spline._repr_svg_())) == 1 + 12


def test_bad_input_names_its_cause():
    with pytest.raises(ValueError, match="too few points"):
        rk.bspline([(1, 1), (1, 1)])
    with pytest.raises(ValueError, match="from 0 to 11"):
        rk.bspline(star(0))(12)
