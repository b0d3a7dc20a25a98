import numpy as np
import pyefd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import regionkit as rk
from tests.shapes.parts import draw_part
from tests.shapes.samples import (
    ELL,
    MAP_ORIGIN,
    SQUARE,
    disc,
    disguises,
    regular,
    star,
    stars,
    turned,
)

TRIANGLE = [(0, 0), (4, 0), (0, 3)]
DESCRIPTORS = {
    "elliptic": lambda curves: rk.elliptic_fourier(curves, 8),
    "fourier": lambda curves: rk.fourier_descriptors(curves, 8).coefficients,
    "slope density": rk.slope_density,
}


def test_psi_of_a_circle_has_slope_one_over_the_radius():
    curve = rk.psi_s(regular(500, 20))
    assert np.polyfit(curve.s, curve.psi, 1)[0] == pytest.approx(1 / 20, rel=1e-4)


def test_psi_of_a_square_has_four_levels_and_gains_a_turn_each_lap():
    for square in SQUARE, SQUARE[[0, 3, 2, 1]]:
        curve = rk.psi_s(square)
        assert curve([0.5, 1.5, 2.5, 3.5, 4.5, -0.5]) == pytest.approx(
            np.array([0, 1, 2, 3, 4, -1]) * np.pi / 2
        )


def test_an_open_curve_keeps_its_direction():
    curve = rk.psi_s([(0, 0), (0, 2), (1, 2)], closed=False)
    assert (*curve.psi, curve.length) == pytest.approx((np.pi / 2, 0, 3))


def test_slope_density_is_flat_for_a_circle_and_spiked_for_a_square():
    assert rk.slope_density(regular(360)) == pytest.approx([1 / 36] * 36)
    assert rk.slope_density(SQUARE, bins=8) == pytest.approx([0.25, 0] * 4)


def test_rotation_shifts_the_slope_density():
    shifted = rk.slope_density(turned(star(0), np.radians(50)))
    assert shifted == pytest.approx(np.roll(rk.slope_density(star(0)), 5))


@pytest.mark.parametrize("trace", [rk.polygons, rk.outlines])
def test_staircases_are_smoothed_by_default(trace):
    outline = trace(disc(40, 90))
    (curve,) = rk.psi_s(outline)
    assert curve.length == pytest.approx(2 * np.pi * 40, rel=0.01)
    assert rk.slope_density(outline, bins=12)[0] == pytest.approx([1 / 12] * 12, abs=0.01)
    assert rk.slope_density(outline, bins=24, smoothing=0).max() > 0.12


def test_the_ripple_of_a_grey_outline_is_smoothed_by_default():
    outline = rk.outlines(draw_part(np.radians(20)))[0]
    along_sides = [2, 11, 20, 29]
    assert rk.slope_density(outline)[along_sides].sum() > 0.6
    assert rk.slope_density(outline, smoothing=0)[along_sides].sum() < 0.5


def test_a_drawn_cross_is_not_taken_for_a_staircase():
    cross = shapely.box(0, 1, 3, 2) | shapely.box(1, 0, 2, 3)
    assert len(rk.psi_s(cross).psi) == 12


@pytest.mark.parametrize("n", [3, 4, 7])
def test_a_regular_polygon_has_harmonics_only_at_multiples_of_its_sides(n):
    k = np.arange(1, 30)
    sizes = np.abs(rk.fourier_descriptors(regular(n), 29).coefficients[1:])
    assert sizes == pytest.approx(np.where(k % n, 0, 1 / k), abs=1e-12)


def test_fourier_coefficients_are_the_integrals_of_phi():
    curve, t = rk.psi_s(star(1)), (np.arange(100_000) + 0.5) / 100_000
    phi = curve(t * curve.length) - 2 * np.pi * t
    expected = np.exp(-2j * np.pi * np.outer(np.arange(6), t)) @ phi / len(t)
    assert rk.fourier_descriptors(star(1), 5).coefficients == pytest.approx(expected, abs=1e-4)


@given(stars, disguises())
def test_power_is_invariant(curve, disguise):
    first, second = (rk.fourier_descriptors(c, 10).power[1:] for c in (curve, disguise(curve)))
    assert first == pytest.approx(second, abs=1e-9)


def test_closure_gap():
    series = rk.fourier_descriptors(TRIANGLE, 8)
    assert (series.closure_gap(2), series.closure_gap()) == pytest.approx(
        (0.0458, 0.0037), abs=5e-5
    )


def test_reconstructions_approach_the_curve():
    ring, centroid = shapely.LinearRing(ELL), shapely.LinearRing(ELL).centroid.coords[0]
    series = rk.elliptic_fourier(ELL, 200, normalize=False)
    for drawn in (
        rk.fourier_descriptors(ELL, 200).reconstruct(),
        rk.elliptic_curve(series, center=centroid),
    ):
        assert shapely.LineString(drawn).hausdorff_distance(ring) < 0.1


def test_raw_elliptic_coefficients_of_a_square():
    rows = rk.elliptic_fourier(SQUARE, 6, normalize=False)
    assert rows[0] == pytest.approx(4 / np.pi**2 * np.array([-1, 1, -1, -1]))
    assert rows[1::2] == pytest.approx(0, abs=1e-14)


@pytest.mark.parametrize("curve", [star(2), star(3, 700), star(4)[::-1]])
def test_raw_elliptic_coefficients_agree_with_pyefd(curve):
    expected = pyefd.elliptic_fourier_descriptors(np.vstack([curve, curve[:1]]), order=30)
    assert rk.elliptic_fourier(curve, 30, normalize=False) == pytest.approx(expected, abs=1e-10)


def test_the_normal_form_is_the_same_from_every_start_and_direction():
    copies = [np.roll(ELL, start, axis=0)[::way] for start in range(6) for way in (1, -1)]
    copies += [np.vstack([copy, copy[:1]]) for copy in copies]
    rows = rk.elliptic_fourier([*copies, ELL + MAP_ORIGIN], 12)
    assert np.ptp(rows, axis=0).max() < 1e-9
    assert rows[0, 0, :3] == pytest.approx([1, 0, 0])


symmetric = [SQUARE, SQUARE * (2, 1), regular(3), regular(6), [(0, 0), (4, 0), (3, 1), (1, 1)]]
pinwheel = np.vstack([turned(np.array([(3, 0), (1, 0.5)]), k * 2 * np.pi / 3) for k in range(3)])


@given(stars | st.sampled_from([*symmetric, pinwheel]).map(np.array), disguises())
def test_the_normal_form_is_invariant_with_its_signs(curve, disguise):
    first, second = rk.elliptic_fourier([curve, disguise(curve)], 12)
    assert first == pytest.approx(second, abs=1e-9)


@given(stars)
def test_the_normal_form_keeps_the_shape(curve):
    drawn = [rk.elliptic_curve(rk.elliptic_fourier(curve, 9, normalize=n), 999) for n in (0, 1)]
    assert rk.shape_distance(*drawn, method="elliptic") < 1e-3


@pytest.mark.parametrize("describe", DESCRIPTORS.values(), ids=DESCRIPTORS)
def test_many_curves_give_what_each_gives_alone(describe):
    curves = [star(0), rk.outlines(disc(9, 20))[0], star(1, 300)[::-1], SQUARE + MAP_ORIGIN]
    expected = np.array([describe(curve) for curve in curves])
    assert describe(curves) == pytest.approx(expected, abs=1e-12)
    assert describe(list(map(shapely.Polygon, curves))) == pytest.approx(expected, abs=1e-12)
    assert describe(np.array([star(0)] * 3)) == pytest.approx(expected[[0, 0, 0]], abs=1e-12)
    assert describe(star(0)[:, None]) == pytest.approx(expected[0], abs=1e-12)
    assert describe([]).shape == (0, *expected.shape[1:])


def test_polygons_give_one_row_an_id_from_its_largest_part():
    labels = np.zeros((8, 12), int)
    labels[1:3, 1:7], labels[5, 1], labels[4:7, 4:7] = 4, 4, 9
    expected = rk.elliptic_fourier([SQUARE * (3, 1), SQUARE], 5)
    assert rk.elliptic_fourier(rk.polygons(labels), 5) == pytest.approx(expected, abs=1e-12)


def test_descriptors_repeat_on_any_number_of_threads():
    curves, results = [star(seed, 400) for seed in range(200)], set()
    for threads in 1, 3:
        rk.set_threads(threads)
        results.add(rk.elliptic_fourier(curves, 40).tobytes())
    assert len(results) == 1


@pytest.mark.parametrize("describe", DESCRIPTORS.values(), ids=DESCRIPTORS)
@pytest.mark.parametrize(
    ("curves", "message"),
    [
        ([(0, 0), (1, 1), (1, 1), (0, 0)], "too few points.*3 distinct ones, not 2"),
        ([SQUARE, SQUARE * np.nan], r"points\[1\] must be finite"),
        ([SQUARE, np.ones((4, 3))], r"points\[1\] must have shape"),
        (shapely.Polygon(), "too few points"),
        ("square.csv", "real numbers"),
    ],
)
def test_bad_curves_are_named(describe, curves, message):
    with pytest.raises((ValueError, TypeError), match=message):
        describe(curves)


def test_requests_beyond_any_memory_are_refused():
    with pytest.raises(ValueError, match="order must be at most"):
        rk.elliptic_fourier(SQUARE, 10**10)
    with pytest.raises(ValueError, match="too fine"):
        rk.psi_s(SQUARE, smoothing=1e-12)
