import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

import regionkit as rk
from tests.shapes.parts import FILLET_RADIUS, HOLES, draw_part, place

Y, X = np.indices((150, 200)) + 0.5
CIRCLE = rk.Circle((95.3, 72.6), 45)
LIGHT = 0.15 + 0.85 * X / 200


def inside(depth):
    return np.clip(depth + 0.5, 0, 1)


def noise(deviation, shape=X.shape):
    return np.random.default_rng(0).normal(0, deviation, shape)


DISC = inside(45 - np.hypot(X - 95.3, Y - 72.6))
PICTURE = 60 + 100 * DISC
SPECKS = np.random.default_rng(0).choice([0, 255, np.nan], X.shape, p=[0.01, 0.01, 0.98])


@pytest.mark.parametrize(
    ("image", "error"),
    [
        (PICTURE, 0.03),
        (DISC > 0.5, 0.3),
        (PICTURE + noise(10), 0.15),
        (PICTURE + noise(50), 0.7),
        ((PICTURE * LIGHT).round(), 0.04),
        (np.random.default_rng(0).poisson(PICTURE * LIGHT), 0.25),
        (20 * DISC + X + noise(2), 0.2),
        (gaussian_filter(PICTURE, 4) + noise(2), 0.5),
        (np.where(np.isnan(SPECKS), PICTURE, SPECKS) + noise(3), 0.2),
        (100 + np.dstack([30 * DISC, -30 * DISC, 0 * DISC]) + noise(3, (150, 200, 3)), 0.15),
    ],
)
def test_points_lie_all_around_a_disc_and_nowhere_else(image, error):
    points = rk.edge_points(image)
    distances = CIRCLE.distance(points)
    assert np.sqrt(np.mean(distances**2)) < error
    angles = np.arctan2(*(points - CIRCLE.center).T)
    assert np.histogram(angles, 12, (-np.pi, np.pi))[0].all()


@pytest.mark.parametrize("radius", [4, 8, 20])
def test_blur_does_not_shrink_small_discs(radius):
    points = rk.edge_points(inside(radius - np.hypot(X - 95.3, Y - 72.6)))
    assert rk.fit(points, rk.Circle).model.radius == pytest.approx(radius, abs=0.04)


@pytest.mark.parametrize(
    "image",
    [
        noise(5),
        gaussian_filter(noise(5), 1.5),
        noise(1, (150, 200, 3)),
        np.random.default_rng(0).poisson(200 * LIGHT),
        np.random.default_rng(0).poisson(0.02, X.shape),
        (X / 10).round(),
        200 * np.exp(-((X - 100) ** 2 + (Y - 75) ** 2) / 5000),
        np.zeros((1, 1)),
        np.full((30, 30), np.nan),
    ],
)
def test_noise_and_shading_have_no_edges(image):
    assert rk.edge_points(image).shape == (0, 2)
    assert rk.fit_edges(image, rk.Line) == []


def as_jpeg(picture, quality):
    file = io.BytesIO()
    Image.fromarray(picture.round().astype(np.uint8)).save(file, "JPEG", quality=quality)
    return np.array(Image.open(file))


@pytest.mark.parametrize(("deviation", "quality"), [(1, 85), (1, 75), (2, 50), (4, 30)])
@pytest.mark.parametrize("paper", [np.full(X.shape, 200), 180 + X[..., None] / 20 - (0, 5, 15)])
def test_a_blank_jpeg_has_no_edges(paper, deviation, quality):
    page = as_jpeg(paper + noise(deviation, paper.shape), quality)
    for form in page, page[3:, 5:], page / 255:
        assert not len(rk.edge_points(form))


def test_faint_edges_are_not_taken_for_blocks_of_jpeg():
    (found,) = rk.fit_edges(as_jpeg(150 + 10 * DISC + noise(2), 75), rk.Circle)
    assert found.model.radius == pytest.approx(45, abs=0.3)
    squares = (X // 16 + Y // 16) % 2
    for board in squares, 1000 + 5 * squares, 100 + 20 * squares:
        assert len(rk.edge_points(board)) > 2000


def test_texture_hides_no_clear_outline():
    grass = gaussian_filter(noise(1), 1.2)
    points = rk.edge_points(PICTURE + 25 * grass / grass.std() * (Y > 48))
    is_on_rim = CIRCLE.distance(points) < 1
    assert np.count_nonzero(is_on_rim) > 220


def test_the_dtype_range_and_sign_do_not_matter():
    image = (PICTURE + noise(4)).round()
    expected = rk.edge_points(image.astype(np.uint8))
    for other in image.astype(np.int64), image * 1e-20, 1e9 - image:
        np.testing.assert_allclose(rk.edge_points(other), expected, atol=1e-3)


def test_missing_pixels_have_no_edges_and_influence_nothing():
    valid = X < 110
    found = [rk.edge_points(np.where(valid, PICTURE, it), mask=valid) for it in (0, 1e9, np.nan)]
    assert np.ptp(found, axis=0).max() == 0
    assert len(found[0]) > 130
    assert CIRCLE.distance(found[0]).max() < 0.15


def test_min_contrast_is_in_the_images_units():
    steps = 500 + 30 * (X > 50) + 100 * (X > 130)
    assert set(rk.edge_points(steps)[:, 0].round(2)) == {50, 130}
    assert set(rk.edge_points(steps, min_contrast=40)[:, 0].round(2)) == {130}


@pytest.mark.parametrize("angle", [0, 0.3, 2])
def test_a_dim_noisy_part_has_its_holes_and_its_sides(angle):
    image = draw_part(angle) * np.linspace(0.3, 1, 420) + noise(4, (420, 420))
    circles = rk.fit_edges(image, rk.Circle)
    holes = [it for it in circles if it.n_inliers > 5 * it.model.radius]
    assert all(abs(it.model.radius - FILLET_RADIUS) < 2 for it in circles if it not in holes)
    truth = np.array(HOLES)
    assert [it.model.radius for it in holes] == pytest.approx(truth[:, 2], abs=0.05)
    centres = [it.model.center for it in holes]
    np.testing.assert_allclose(centres, place(truth[:, :2], angle), atol=0.05)
    assert len(rk.fit_edges(image, rk.Ellipse)) == 3
    sides = rk.fit_edges(image, rk.Line)
    assert len(sides) >= 7  # two of the eight lie on one line
    assert np.sum([it.inliers for it in sides], axis=0).max() == 1
    assert len(sides[0].inliers) == len(rk.edge_points(image))


def test_a_hidden_disc_and_the_bar_that_hides_it():
    bar = inside(12 - np.abs((Y - 0.3 * X - 50) / np.hypot(1, 0.3)))
    image = (PICTURE * (1 - bar) + 220 * bar) * LIGHT + noise(3)
    (circle,) = rk.fit_edges(image, rk.Circle)
    assert CIRCLE.distance(circle.model.sample(50)).max() < 0.08
    lines = rk.fit_edges(image, rk.Line)
    assert [it.model.angle for it in lines] == pytest.approx([np.arctan(0.3)] * 2, abs=1e-3)
    assert len(rk.fit_edges(image, rk.Line, max_models=1)) == 1


def test_a_shallow_arc_is_a_circle_and_a_hexagon_is_lines():
    (arc,) = rk.fit_edges(inside(300 - np.hypot(X - 100, Y - 360)), rk.Circle)
    assert arc.model.radius == pytest.approx(300, abs=0.5)
    turns = np.arange(6) * np.pi / 3 + 0.2
    hexagon = inside(np.min([30 - (X - 99) * np.cos(a) - (Y - 70) * np.sin(a) for a in turns], 0))
    assert [len(rk.fit_edges(hexagon, it)) for it in (rk.Line, rk.Circle)] == [6, 0]


def test_a_common_tangent_of_curves_is_no_line():
    turned = (X - 140 + 1j * (Y - 50)) * np.exp(-0.6j)
    ellipse = inside(24 - np.hypot(turned.real / 2, turned.imag))
    image = ellipse + inside(38 - np.hypot(X - 55, Y - 105)) + noise(0.05)
    assert rk.fit_edges(image, rk.Line) == []


def test_spacing_makes_a_squashed_disc_round():
    image = inside(45 - np.hypot(X - 100, 2 * (Y - 75)))
    (found,) = rk.fit_edges(image, rk.Circle, spacing=(0.2, 0.1))
    assert (*found.model.center, found.model.radius) == pytest.approx((10, 15, 4.5), abs=0.01)
    assert found.inliers.all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"image": np.zeros((3, 20, 20)), "channel_axis": None}, "volume"),
        ({"sigma": 0}, "sigma"),
        ({"min_contrast": -1}, "min_contrast"),
        ({"threshold": 0}, "threshold"),
        ({"model": "circle"}, "classes Line, Circle and Ellipse"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        rk.fit_edges(**{"image": PICTURE, "model": rk.Circle} | options)
