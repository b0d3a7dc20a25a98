import numpy as np
import pytest
from scipy import ndimage

import regionkit as rk
from regionkit.shapes.lines_and_arcs.blur import edge_blur
from tests.shapes.parts import Plate, compare, filleted, hole, measure_plate, random_plate, scan


def single(contour, angle=0.0):
    return Plate([contour], ()).placed(angle, 0.3 + 0.1j)


@pytest.mark.parametrize(
    "options",
    [{}, {"blur": 0}, {"blur": 2}, {"quality": 70}, {"greys": (30, 220), "noise": 0.04}],
    ids=str,
)
@pytest.mark.parametrize("seed", range(2))
def test_a_shaded_noisy_plate_gives_its_pieces_and_diameters(seed, options):
    rng = np.random.default_rng(seed)
    plate = random_plate(rng)
    errors = compare(plate, measure_plate(scan(plate, rng, **options)))
    assert max(errors["hole"], errors["centre"], errors["slot"]) < 0.1
    assert errors["corner"] < 0.3


def test_a_shadow_changes_no_diameter():
    rng = np.random.default_rng(0)
    plate = random_plate(rng)
    y, x = np.indices(plate.shape)
    shadow = 1 - 0.3 * np.exp(-((np.hypot(x - 500, y - 300) / 200) ** 2))
    assert compare(plate, measure_plate(scan(plate, rng, shade=0) * shadow))["hole"] < 0.1


@pytest.mark.parametrize("angle", [0, 0.004, 0.02, 0.3, np.pi / 4, 1.1])
def test_a_mask_keeps_its_fillets_chamfers_and_corners(angle):
    corners = np.array([0, 200, 280 + 80j, 280 + 200j, 25 + 200j, 175j])
    plate = single(filleted(corners, [0, 25, 40, 12, 0, 0]), angle)
    errors = compare(plate, rk.lines_and_arcs(rk.outlines(plate.coverage() > 0.5)))
    assert errors["fillet"] < 8  # which at 45° moves the arc by 0.7 of a pixel
    assert errors["corner"] < 1.5


@pytest.mark.parametrize("blur", [0, 1, 2.5])
def test_blur_is_measured_and_its_pull_on_a_small_circle_undone(blur):
    plate = single(hole(0j, 24))
    image = ndimage.gaussian_filter(plate.coverage(), blur)
    curves = rk.outlines(image)
    found = edge_blur(image[..., None] * [1, -2, 0], curves)
    assert found == pytest.approx(np.hypot(blur, 12**-0.5), abs=0.08)
    assert compare(plate, rk.lines_and_arcs(curves, blur=found))["hole"] < 0.05


@pytest.mark.parametrize(("diameter", "blur"), [(8, 1), (12, 2.5)])
def test_the_far_side_of_a_tiny_dot_does_not_hide_its_blur(diameter, blur):
    image = ndimage.gaussian_filter(single(hole(0j, diameter)).coverage(), blur)
    assert edge_blur(image, rk.outlines(image)) == pytest.approx(blur, rel=0.2)


def test_an_oval_hole_is_one_circle_with_its_roundness():
    y, x = np.indices((240, 240)) - 119.7
    image = np.clip(100.5 - np.hypot(x / 1.005, y / 0.995), 0, 1)
    ((circle,),) = rk.lines_and_arcs(rk.outlines(image))
    assert (circle.model.radius, circle.deviation) == pytest.approx((100, 1), abs=0.1)


def test_a_low_step_between_parallel_sides_is_kept():
    corners = np.array([0, 100, 100 + 3j, 200 + 3j, 200 + 80j, 80j])
    plate = single(filleted(corners, [0] * 6), 0.2)
    assert compare(plate, rk.lines_and_arcs(rk.outlines(plate.coverage())))["corner"] < 1


@pytest.mark.parametrize("is_mask", [False, True])
def test_oblong_pixels_give_true_circles(is_mask):
    image = single(hole(0j, 100)).coverage()[:160].reshape(80, 2, -1).mean(axis=1)
    (curve,) = rk.outlines(image > 0.5 if is_mask else image)
    (circle,) = rk.lines_and_arcs(curve, spacing=(0.2, 0.1))
    assert circle.model.radius == pytest.approx(5, abs=0.01)


@pytest.mark.parametrize("options", [{}, {"tolerance": 1}, {"closed": False}])
def test_the_pieces_of_any_blob_meet_on_their_models(options):
    blobs = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(90, 90)), 4)
    for pieces in rk.lines_and_arcs(
        rk.outlines(blobs, level=0) + rk.outlines(blobs > 0), **options
    ):
        assert [piece.end for piece in pieces[:-1]] == [piece.start for piece in pieces[1:]]
        for piece in pieces:
            assert piece.sample(2) == pytest.approx(np.array([piece.start, piece.end]), abs=1e-5)
            assert piece.model.distance([piece.start, piece.end]).max() < 1e-5


@pytest.mark.parametrize("options", [{"blur": -1}, {"spacing": 0}, {"spacing": (1, 2, 3)}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        rk.lines_and_arcs([(0, 0), (1, 0), (0, 1)], **options)
