import itertools

import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

import regionkit as rk
from regionkit.regions.measure import staircase


def perimeter(labels, **options):
    return rk.measure(labels, properties="perimeter", **options)["perimeter"]


def plane(side, rng, spacing=(1, 1)):
    """Return the pixels' centres as x + iy, about a random point near the middle."""
    y, x = (np.arange(-side / 2, side / 2, step) + step * rng.random() for step in spacing)
    return x + 1j * y[:, None]


def rectangle(points, width, height, angle):
    turned = points * np.exp(1j * angle)
    return (abs(turned.real) < width / 2) & (abs(turned.imag) < height / 2)


def patches(shape, seed=0):
    noise = np.random.default_rng(seed).normal(size=(5, *shape))
    return ndimage.gaussian_filter(noise, (0, 4, 7)).argmax(axis=0)


@pytest.mark.parametrize(("width", "height"), [(40, 40), (64, 40), (100, 70)])
def test_rectangles_at_any_angle(width, height):
    rng = np.random.default_rng(0)
    masks = [rectangle(plane(130, rng), width, height, a) for a in np.radians(np.arange(0, 90, 1))]
    assert np.hstack([*map(perimeter, masks)]) == pytest.approx(2 * (width + height), rel=0.015)


def test_discs_on_and_off_the_grid():
    rng, (y, x) = np.random.default_rng(0), np.indices((101, 101)) - 50
    for radius in np.arange(20, 48, 0.5):
        for points in x + 1j * y, plane(100, rng):
            assert perimeter(abs(points) <= radius) == pytest.approx(2 * np.pi * radius, rel=0.015)


@pytest.mark.parametrize("spacing", [(1, 1), (0.3, 2)])
def test_shapes_along_the_grid_keep_their_sides(spacing):
    frame = np.kron([[1, 1, 1, 0], [1, 2, 1, 1], [1, 1, 1, 3]], np.ones((5, 9), int))
    table = rk.measure(frame, spacing=spacing)
    assert table["perimeter"].tolist() == table["edge_perimeter"].tolist()


@pytest.mark.parametrize("spacing", [(2, 1), (0.7, 1.4)])
def test_oblong_pixels(spacing):
    rng = np.random.default_rng(0)
    for angle in np.arange(0, np.pi, 0.1):
        mask = rectangle(plane(200, rng, spacing), 140, 98, angle)
        assert perimeter(mask, spacing=spacing) == pytest.approx(476, rel=0.015)


def test_a_hole_is_as_long_as_what_fills_it():
    hole = rectangle(plane(70, np.random.default_rng(0)), 40, 30, 0.3)
    around, inside = perimeter(1 + hole)
    assert around == pytest.approx(inside + 4 * 70)


def test_thin_lines_have_two_sides():
    assert perimeter(np.eye(200, dtype=int)) == pytest.approx(400 * np.sqrt(2), rel=0.01)
    assert perimeter(np.ones((1, 200), int)) == 402


def test_mirrors_and_quarter_turns_change_nothing():
    labels = patches((60, 150))
    expected = perimeter(labels, spacing=(2, 3))
    assert np.array_equal(perimeter(labels[::-1], spacing=(2, 3)), expected)
    assert np.array_equal(perimeter(np.rot90(labels), spacing=(3, 2)), expected)


@pytest.mark.parametrize("chunks", [(5, 90), (23, 17)])
def test_chunks_and_strips_change_nothing(chunks, monkeypatch):
    labels = patches((46, 90))
    expected = perimeter(labels, spacing=(2, 3))
    assert np.array_equal(perimeter(da.from_array(labels, chunks), spacing=(2, 3)), expected)
    monkeypatch.setattr("regionkit.regions.measure.totals._LEAST_SPAN", 1)
    assert np.array_equal(perimeter(labels, spacing=(2, 3)), expected)


def test_on_a_globe_each_region_has_the_pixels_of_its_latitude():
    labels = np.zeros((900, 70), int)
    labels[:70] = rectangle(plane(70, np.random.default_rng(0)), 50, 30, 0.5)
    scene = rk.Image(labels, "YX", transform=(0.05, 0, 0, 0, -0.05, 70), crs="EPSG:4326")
    own = scene.crop((0, 70), (0, 70)).spacing
    assert perimeter(scene) == pytest.approx(perimeter(labels, spacing=own), rel=0.002)


def slow_steps(mask):
    """Count the steps whose runs go along x, with the region below and the upper run at right."""
    most, counts = staircase.LONGEST_RUN, np.zeros(staircase.STEP_KINDS[1:], int)
    inside = set(map(tuple, np.argwhere(mask).tolist()))

    def run(y, columns):
        is_top = ((y, x) in inside and (y - 1, x) not in inside for x in columns)
        return len(list(itertools.takewhile(bool, is_top)))

    for y, x in inside:
        upper, lower = run(y, range(x, x + most)), run(y + 1, range(x - 1, x - 1 - most, -1))
        if upper and lower and (y - 1, x - 1) not in inside:
            after, before = x + upper, x - 1 - lower
            peak = upper < most and (y - 1, after) not in inside
            dent = lower < most and (y, before) in inside
            upper_end = peak * (1 + ((y + 1, after) not in inside))
            lower_end = dent * (1 + ((y - 1, before) in inside))
            counts[upper_end, upper - 1, lower_end, lower - 1] += 1
    return counts


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=7)), st.integers(1, 5))
def test_steps_follow_their_definition(mask, stretch):
    mask = mask.repeat(stretch, axis=1)
    kinds = np.arange(np.prod(staircase.STEP_KINDS))[:, None]
    tally = staircase.StepTally(staircase.FIRST_STEP_COLUMN + kinds, np.ones_like(kinds))
    box = (slice(0, size) for size in mask.shape)
    found = staircase.total_staircases(mask.astype(np.int32), *box, 2, tally)
    expected = [
        sum(map(slow_steps, (it, it[::-1], it[:, ::-1], it[::-1, ::-1]))) for it in (mask, mask.T)
    ]
    assert np.array_equal(found[1, staircase.FIRST_STEP_COLUMN :], np.ravel(expected))


@pytest.mark.parametrize("shape", [(40, 40), (12, 12, 12)])
def test_no_boundary_is_shorter_than_that_of_a_disc_or_ball(shape):
    table = rk.measure(rk.components(np.random.default_rng(0).integers(0, 30, shape)))
    area, length = table["area"], table["perimeter"]
    if len(shape) == 2:
        assert table["circularity"] == pytest.approx(4 * np.pi * area / length**2)
    else:
        assert table["circularity"] == pytest.approx(np.cbrt(36 * np.pi * area**2) / length)
    assert table["circularity"].max() <= 1
