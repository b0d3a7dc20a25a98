import dataclasses

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares

import regionkit as rk
from regionkit.shapes.fitting.consensus import draw_samples
from regionkit.shapes.fitting.method import WEIGHTS
from tests.shapes.samples import MAP_ORIGIN, SQUARE, polar

TRUE_CURVES = {
    rk.Line: np.linspace((10, 20), (90, 70), 300),
    rk.Circle: rk.Circle((50, 45), 30).sample(300),
    rk.Ellipse: rk.Ellipse((50, 45), (40, 20), 0.5).sample(300),
}
COLLINEAR = np.array([(i, 2 * i + 1) for i in range(10)])
every_model = pytest.mark.parametrize("model", TRUE_CURVES)


@dataclasses.dataclass
class Location:
    value: float
    sample_size = 1

    @classmethod
    def estimate(cls, points, weights):
        return cls(np.average(points[:, 0], weights=weights))

    def distance(self, points):
        return np.abs(points[:, 0] - self.value)


def cluttered(curve, n_outliers, seed=0):
    rng = np.random.default_rng(seed)
    return np.vstack([rng.normal(curve, 0.2), rng.uniform(0, 100, (n_outliers, 2))])


@pytest.mark.parametrize(
    ("share", "size", "confidence", "trials"),
    [
        (0.5, 2, 0.9, 9),
        (0.5, 2, 0.99, 17),
        (0.1, 2, 0.999, 688),
        (0.5, 3, 0.99, 35),
        (0.5, 5, 0.99, 146),
        (1, 5, 0.99, 1),
        (0.5, 1, 0.75, 2),
    ],
)
def test_trial_count_rounds_up(share, size, confidence, trials):
    assert rk.ransac_trials(share, size, confidence=confidence) == trials


@given(st.floats(0.01, 20), st.floats(0, 7), st.integers(0, 100))
def test_ellipse_distance_is_that_to_the_nearest_point(axis, angle, seed):
    ellipse = rk.Ellipse((1, 2), (axis, 3), angle)
    points = np.vstack([np.random.default_rng(seed).normal(0, 8, (20, 2)), ellipse.center])
    outline = shapely.LinearRing(ellipse.sample(4000))
    expected = shapely.distance(shapely.points(points), outline)
    assert ellipse.distance(points) == pytest.approx(expected, abs=1e-4)


def test_ellipse_distance_on_its_axes():
    distances = rk.Ellipse((0, 0), (5, 3)).distance([(0, 0), (2, 0), (4.5, 0), (0, -7)])
    assert distances == pytest.approx([3, 1.5 * np.sqrt(3), 0.5, 4])


def test_least_squares_reaches_the_optimum_that_scipy_finds():
    points = cluttered(TRUE_CURVES[rk.Ellipse][:200], 0)
    for model, build, start in [
        (rk.Circle, lambda p: rk.Circle(p[:2], p[2]), [50, 45, 30]),
        (rk.Ellipse, lambda p: rk.Ellipse(p[:2], p[2:4], p[4]), [50, 45, 40, 20, 0.5]),
    ]:
        best = least_squares(lambda p, build=build: build(p).distance(points), start)
        assert rk.fit(points, model).rms == pytest.approx(np.sqrt(np.mean(best.fun**2)), rel=1e-6)


def test_short_arc_is_not_shrunk_as_by_an_algebraic_fit():
    angles = np.radians(np.linspace(0, 45, 200))
    points = np.vstack([polar(99, angles), polar(101, angles)])
    for found in rk.fit(points, rk.Circle), rk.ransac(points, rk.Circle, threshold=3):
        assert (*found.model.center, found.model.radius) == pytest.approx((0, 0, 100), abs=0.01)


def test_small_ellipse_at_map_coordinates():
    points = rk.Ellipse(MAP_ORIGIN, (1.5, 3), 0.3).sample(200)
    for found in (
        rk.fit(points, rk.Ellipse),
        rk.fit(points, rk.Ellipse, loss="tukey"),
        rk.ransac(points, rk.Ellipse, threshold=0.01),
    ):
        ellipse = found.model
        expected = (*MAP_ORIGIN, 3, 1.5, 0.3 - np.pi / 2)
        assert (*ellipse.center, *ellipse.axes, ellipse.angle) == pytest.approx(expected, abs=1e-4)
        assert found.inliers.all()


def test_vertical_line_among_outliers():
    points = [(7, y) for y in range(30)] + [(0, 3), (15, 25), (20, 8)]
    for found in rk.ransac(points, rk.Line, threshold=0.5), rk.fit(points, rk.Line, loss="tukey"):
        assert found.inliers.tolist() == [True] * 30 + [False] * 3
        assert (found.model.point[0], *found.model.direction) == pytest.approx((7, 0, 1))


@pytest.mark.parametrize("model", [rk.Circle, rk.Ellipse])
@pytest.mark.parametrize("points", [COLLINEAR, COLLINEAR * 0.1 + MAP_ORIGIN])
def test_collinear_points_never_give_a_round_shape(model, points):
    for loss in ("squared", *WEIGHTS):
        with pytest.raises(ValueError, match="collinear"):
            rk.fit(points, model, loss=loss)
    with pytest.raises(ValueError, match="collinear"):
        rk.ransac(points, model, threshold=0.5)


def test_no_shape_is_invented():
    x = np.linspace(-2, 2, 30)
    for points in np.column_stack([x, x**2]), np.column_stack([x + 3, 1 / (x + 3)]):
        with pytest.raises(ValueError, match="no ellipse"):
            rk.fit(points, rk.Ellipse)
    with pytest.raises(ValueError, match="5 distinct"):
        rk.fit(np.tile(SQUARE, (3, 1)), rk.Ellipse)
    with pytest.raises(ValueError, match="no Circle has 4"):
        rk.ransac([*COLLINEAR, (0, 9)], rk.Circle, threshold=1e-3)


@every_model
@pytest.mark.parametrize("offset", [0, MAP_ORIGIN])
def test_ransac_survives_70_percent_outliers(model, offset):
    curve = TRUE_CURVES[model]
    found = rk.ransac(cluttered(curve, 700) + offset, model, threshold=0.6)
    assert found.model.distance(curve + offset).max() < 0.1
    assert found.inliers[:300].mean() > 0.98
    assert found.trials < 2 * rk.ransac_trials(0.3, model.sample_size)


@every_model
@pytest.mark.parametrize(
    ("loss", "error"), [("huber", 0.3), ("tukey", 0.1), ("geman_mcclure", 0.2)]
)
def test_robust_losses_need_no_start(model, loss, error):
    curve = TRUE_CURVES[model]
    points = cluttered(curve, 100)
    assert rk.fit(points, model, loss=loss).model.distance(curve).max() < error
    assert rk.fit(points, model).model.distance(curve).max() > error


@every_model
def test_a_minimal_sample_is_fitted_exactly(model):
    points = TRUE_CURVES[model][::55][: model.sample_size]
    for found in rk.fit(points, model, loss="huber"), rk.ransac(points, model, threshold=0.1):
        assert found.model.distance(TRUE_CURVES[model]).max() < 1e-8


def test_a_robust_fit_can_start_from_ransac():
    curve = TRUE_CURVES[rk.Circle]
    points = cluttered(curve, 1500)
    start = rk.ransac(points, rk.Circle, threshold=0.6).model
    found = rk.fit(points, rk.Circle, loss="tukey", scale=0.2, start=start)
    assert found.model.distance(curve).max() < 0.1


def test_weights():
    u = np.array([0, 1, 2.69, 5])
    assert WEIGHTS["huber"](u) == pytest.approx([1, 1, 0.5, 0.269])
    assert WEIGHTS["tukey"](u) == pytest.approx([1, 0.91096, 0.44934, 0], abs=1e-5)
    assert WEIGHTS["geman_mcclure"](u[:2]) == pytest.approx([1, 0.25])


def test_a_model_of_the_caller():
    values = [0, 1, 2, 3, 100]
    assert rk.fit(values, Location, loss="huber", scale=1).model.value == pytest.approx(2, abs=1e-5)
    assert rk.ransac(values, Location, threshold=2).model.value == 1.5


def test_many_instances_are_found_and_clutter_is_not():
    circles = [rk.Circle((30, 30), 20), rk.Circle((60, 55), 25), rk.Circle((75, 20), 10)]
    curves = [circle.sample(n) for circle, n in zip(circles, (300, 200, 100), strict=True)]
    points = cluttered(np.vstack(curves), 300)
    found = rk.ransac_many(points, rk.Circle, threshold=0.5)
    assert [fit.model.radius for fit in found] == pytest.approx([20, 25, 10], abs=0.1)
    assert sum(fit.inliers for fit in found).max() == 1
    assert len(rk.ransac_many(points, rk.Circle, threshold=0.5, max_models=1)) == 1
    assert len(rk.ransac_many(points, rk.Circle, threshold=0.5, min_inliers=150)) == 2
    assert rk.ransac_many(points[600:], rk.Line, threshold=0.5) == []


def test_stopping_rules():
    points = cluttered(TRUE_CURVES[rk.Ellipse], 700)
    assert rk.ransac(points, rk.Ellipse, threshold=0.6, max_trials=50).trials == 50
    assert rk.ransac(points, rk.Ellipse, threshold=0.6, stop_inliers=20).trials < 100


def test_ransac_repeats_on_any_number_of_threads():
    points = cluttered(np.tile(TRUE_CURVES[rk.Circle], (50, 1)), 60_000)
    models = set()
    for threads in 1, 3:
        rk.set_threads(threads)
        models.add(rk.ransac(points, rk.Circle, threshold=0.6).model)
    assert len(models) == 1


def test_samples_are_uniform_and_hold_no_point_twice():
    samples = np.sort(draw_samples(np.random.default_rng(0), 5, 3, 10_000))
    subsets, counts = np.unique(samples, axis=0, return_counts=True)
    assert (np.diff(subsets) > 0).all()
    assert counts == pytest.approx([1000] * 10, rel=0.12)


def test_geometries_are_points_too():
    ring = shapely.Point(3, 4).buffer(2)
    for geometry in ring, ring.exterior, shapely.MultiPoint(ring.exterior.coords):
        assert rk.fit(geometry, rk.Circle).model.radius == pytest.approx(2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rk.fit(SQUARE[:2], rk.Circle), "too few points.*at least 3, not 2"),
        (lambda: rk.ransac(np.empty((0, 2)), rk.Line, threshold=1), "too few points"),
        (lambda: rk.fit([(0, 0), (1, np.nan), (2, 1)], rk.Line), "NaN.*row 1"),
        (lambda: rk.fit([(1, 1)] * 5, rk.Line), "coincide"),
        (lambda: rk.fit(np.ones((5, 3)), rk.Line), r"\(N, 2\)"),
        (lambda: rk.fit([SQUARE, SQUARE], rk.Line), "not 2 curves"),
        (lambda: rk.fit(SQUARE, "circle"), "model must be"),
        (lambda: rk.fit(SQUARE, rk.Line, loss="l1"), "loss must be"),
        (lambda: rk.ransac(SQUARE, rk.Line, threshold=0), "threshold"),
        (lambda: rk.ransac(SQUARE, rk.Line, threshold=1, confidence=1), "confidence"),
        (lambda: rk.Circle((0, 0), -1), "radius"),
        (lambda: rk.Line((0, 0), (0, 0)), "direction"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_each_vertex_of_a_geometry_counts_once():
    box = shapely.box(0, 0, 2, 1)
    for corners in (box, shapely.points(box.exterior.coords[:-1])):
        assert rk.fit(corners, rk.Line).model.distance([(9, 0.5)]) == pytest.approx(0, abs=1e-9)
