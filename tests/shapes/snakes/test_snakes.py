import numpy as np
import pytest
import shapely
from scipy.ndimage import gaussian_filter

import regionkit as rk
from regionkit.shapes.snakes.banded import factorise, solve
from regionkit.shapes.snakes.greedy import corner_measure
from tests.shapes.parts import draw_part, part_shape
from tests.shapes.samples import disc, regular

BLURRED_DISC = np.rint(gaussian_filter(255.0 * disc(20, 80), 2))
START = regular(100, 25) + 40
both_methods = pytest.mark.parametrize("method", ["greedy", "kass"])


def radii(points, center=40):
    return np.linalg.norm(points - center, axis=-1)


@both_methods
def test_a_disc_is_found_alike_in_every_dtype(method):
    found = [rk.snake(BLURRED_DISC.astype(t), START, method=method) for t in ("u1", "i8", "f8")]
    assert radii(found[0]) == pytest.approx(20, abs=0.5)
    assert np.array_equal(found[0], found[1])
    assert np.array_equal(found[0], found[2])


@both_methods
def test_the_defaults_suit_any_range_and_any_channels(method):
    hot = BLURRED_DISC.copy()
    hot[12, 12] = 1e6
    two_colours = np.stack([BLURRED_DISC, 255 - BLURRED_DISC, 0 * BLURRED_DISC], axis=-1)
    for image in BLURRED_DISC / 255, 1e9 - BLURRED_DISC, BLURRED_DISC * 1e-20, hot, two_colours:
        assert radii(rk.snake(image, START, method=method)) == pytest.approx(20, abs=0.5)


@both_methods
def test_missing_pixels_influence_nothing(method):
    valid = np.ones((80, 80), bool)
    valid[30:50, 66:] = False
    found = [
        rk.snake(np.where(valid, BLURRED_DISC, filler), START, method=method, mask=valid)
        for filler in (0, 9999, np.nan)
    ]
    assert np.ptp(found, axis=0).max() == 0
    assert radii(found[0]) == pytest.approx(20, abs=0.5)


@pytest.mark.parametrize("options", [{}, {"method": "kass"}, {"method": "kass", "balloon": 1}])
def test_a_snake_stays_inside_the_image(options):
    frames = rk.snake_history(BLURRED_DISC[:50], regular(80, 45) + 40, **options)
    assert frames.min() >= 0
    assert (frames.max(axis=(0, 1)) <= (80, 50)).all()


@both_methods
def test_the_history_runs_from_the_start_to_the_result(method):
    start = START.copy()
    frames = rk.snake_history(BLURRED_DISC, start, method=method)
    assert np.array_equal(frames[0], START)
    assert np.array_equal(frames[-1], rk.snake(BLURRED_DISC, start, method=method))
    assert np.array_equal(start, START)
    assert len(rk.snake_history(BLURRED_DISC, start, method=method, max_iterations=4)) == 5


@both_methods
@pytest.mark.parametrize("ends", ["fixed", "free"])
def test_an_open_snake_follows_an_edge(method, ends):
    y, x = np.indices((60, 100)) + 0.5
    image = np.clip(y - 30 - 4 * np.sin(x / 12) + 0.5, 0, 1)
    start = np.linspace((10, 31), (90, 32), 40)
    found = rk.snake(image, start, method=method, closed=False, ends=ends)
    gaps = np.abs(found[:, 1] - 30 - 4 * np.sin(found[:, 0] / 12))
    assert np.array_equal(found[[0, -1]], start[[0, -1]]) == (ends == "fixed")
    assert (gaps[2:-2] if ends == "fixed" else gaps).max() < 0.5
    assert np.ptp(found[:, 0]) > 70


@pytest.mark.parametrize("seed", range(10))
def test_a_greedy_point_moves_to_the_least_of_the_textbook_energy(seed):
    rng = np.random.default_rng(seed)
    start, (alpha, beta) = rng.uniform(10, 70, (3, 2)), rng.uniform(0, 2, 2)
    places = start[1] + [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
    spacing = rk.segment_lengths(start).mean()
    continuity = np.abs(spacing - np.linalg.norm(places - start[0], axis=1))
    curvature = np.square(start[0] - 2 * places + start[2]).sum(axis=1)
    energy = alpha * continuity / continuity.max() + beta * curvature / curvature.max()
    options = {"alpha": alpha, "beta": beta, "sigma": 1, "max_iterations": 1}
    found = rk.snake(np.zeros((80, 80)), start, closed=False, **options)
    assert found[1] == pytest.approx(places[energy.argmin()])


def test_corner_measure():
    a, b, c, d = np.array([(0, 0), (2, 0), (2, 5), (7, 0)], float)
    assert (corner_measure(a, b, c), corner_measure(a, b, d)) == (2, 0)


def test_without_inner_energy_points_climb_to_maxima_of_the_gradient():
    start = np.random.default_rng(0).normal(regular(30, 20) + 40, 1.5)
    found = rk.snake(BLURRED_DISC, start, alpha=0, beta=0, sigma=1, still_share=1)
    assert radii(found) == pytest.approx(20, abs=0.4)


def test_relaxing_corners_lets_a_stiff_snake_into_them():
    image = np.pad(np.ones((40, 40)), 20)
    square, options = shapely.box(20, 20, 60, 60), {"n_points": 20, "beta": 8, "sigma": 1}
    relaxed = rk.snake(image, square, **options)
    stiff = rk.snake(image, square, corner_curvature=5, **options)
    assert shapely.Polygon(relaxed).area > 1500 > shapely.Polygon(stiff).area


def test_the_greedy_snake_stops_once_enough_points_are_still():
    steps = [len(rk.snake_history(BLURRED_DISC, START, sigma=2, still_share=s)) for s in (0.01, 1)]
    assert steps[0] < steps[1]
    blank = np.zeros((80, 80))
    assert np.array_equal(rk.snake(blank, START, alpha=0, beta=0), START)


def test_on_a_blank_image_a_polygon_shrinks_by_the_known_factor():
    options = {"alpha": 1, "beta": 1, "gamma": 1, "max_iterations": 6}
    frames = rk.snake_history(
        np.zeros((300, 300)), regular(40, 100) + 150, method="kass", **options
    )
    sizes = radii(frames, 150)
    assert sizes[1:] / sizes[:-1] == pytest.approx(0.975391, abs=1e-6)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("n", [3, 4, 5, 6, 31])
def test_the_banded_solver_matches_a_dense_one(n, closed):
    rng, identity = np.random.default_rng(0), np.eye(n)
    if closed:
        first = np.roll(identity, 1, axis=1) - identity
        second = first.T @ first
    else:
        first, second = np.diff(identity, axis=0), np.diff(identity, 2, axis=0)
    masses, values = rng.uniform(1, 2, n), rng.normal(size=(n, 2))
    expected = np.linalg.solve(
        3 * first.T @ first + 7 * second.T @ second + np.diag(masses), values
    )
    solve(factorise(masses, 3, 7, closed), values)
    assert values == pytest.approx(expected)


def test_a_balloon_finds_a_far_edge_from_inside_in_either_direction():
    for start in regular(90, 3), regular(90, 8)[::-1]:
        found = rk.snake(disc(70, 160), start + 80, method="kass", balloon=0.1)
        assert radii(found, 80) == pytest.approx(70, abs=0.6)


@pytest.mark.parametrize("angle", [0, 0.3])
def test_a_negative_balloon_presses_it_into_a_bay(angle):
    found = rk.snake(draw_part(angle), regular(400, 200) + 210, method="kass", balloon=-0.1)
    assert shapely.LinearRing(found).hausdorff_distance(part_shape(angle).exterior) < 6


def test_lines_attract_by_their_sign():
    ring = 1.0 * (disc(21, 80) & ~disc(19, 80))
    for image, w_line in (ring, -1), (1 - ring, 1):
        found = rk.snake(image, START, method="kass", w_edge=0, w_line=w_line)
        assert radii(found) == pytest.approx(20, abs=0.4)


def test_a_tiny_gamma_does_not_make_it_overshoot():
    found = rk.snake(BLURRED_DISC, START, method="kass", alpha=0.015, beta=10, gamma=0.001)
    assert radii(found) == pytest.approx(20, abs=0.5)


@both_methods
def test_flat_and_tiny_images(method):
    for image in np.zeros((80, 80)), np.ones((1, 1)), np.full((9, 9), np.nan):
        assert np.isfinite(rk.snake(image, regular(20, 3) + 1, method=method)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"points": START[:2]}, "too few points"),
        ({"points": START + 500}, "outside the image"),
        ({"image": np.zeros((3, 80, 80)), "channel_axis": None}, "volume"),
        ({"sigma": [2, -1]}, "sigma"),
        ({"alpha": np.nan}, "alpha"),
        ({"balloon": 0.1}, "need method='kass'"),
        ({"method": "kass", "gamma": 0}, "gamma"),
        ({"method": "kass", "still_share": 2}, "still_share"),
        ({"method": "kass", "closed": False, "balloon": 0.1}, "needs a closed snake"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(ValueError, match=message):
        rk.snake(**{"image": BLURRED_DISC, "points": START} | options)


@pytest.mark.parametrize("noise", [0, 0.2])
def test_the_default_snake_finds_an_object_from_far_away(noise):
    y, x = np.indices((200, 200)) + 0.5
    image = np.random.default_rng(0).normal(np.hypot(x - 100, y - 100) < 40, noise)
    start = rk.Circle((100, 100), 80).sample(100)
    found = rk.snake(image, start)
    assert np.hypot(*(found - 100).T) == pytest.approx(40, abs=1.5)
    assert np.array_equal(rk.snake_history(image, start)[-1], found)


def test_only_auto_calls_on_the_variational_snake_and_says_so(caplog):
    image, start = disc(40, 200), regular(100, 80) + 100
    caplog.set_level("INFO", "regionkit")
    frames = rk.snake_history(image, start, method="greedy")
    assert radii(frames[-1], 100).max() > 60
    assert np.array_equal(frames[-1], rk.snake(image, start, method="greedy", alpha=1))
    assert not caplog.text
    assert radii(rk.snake(image, start, method="auto"), 100) == pytest.approx(40, abs=1.5)
    assert "variational" in caplog.text


def test_from_a_good_start_auto_is_the_greedy_snake():
    greedy = rk.snake(BLURRED_DISC, START, method="greedy")
    assert np.array_equal(rk.snake(BLURRED_DISC, START), greedy)


def test_a_line_string_is_an_open_snake():
    found = rk.snake(np.tri(40), shapely.LineString([(5, 5), (22, 18), (35, 35)]))
    assert found[[0, -1]].tolist() == [[5, 5], [35, 35]]
