import numpy as np
import PIL.Image
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from skimage.measure import find_contours

import regionkit as rk
from regionkit.shapes.curves.in_image import shapes_in
from tests.segmentation.objects.fields import X, Y, disc, lit_paper


def as_sets(curves):
    return sorted(sorted(map(tuple, curve.round(9).tolist())) for curve in curves)


def blurred_disc(radius=20.3):
    y, x = (np.indices((512, 512)) + 0.5) / 8
    return (np.hypot(x - 30.2, y - 33.6) < radius).reshape(64, 8, 64, 8).mean(axis=(1, 3))


@pytest.mark.parametrize(("connectivity", "joined"), [(4, "low"), (8, "high")])
@pytest.mark.parametrize("blur", [0, 1.5])
def test_curves_are_those_of_marching_squares(connectivity, joined, blur):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(30, 41)), blur)
    image = np.pad(noise, 1, constant_values=-1)
    theirs = [curve[:-1, ::-1] + 0.5 for curve in find_contours(image, 0.02, joined)]
    ours = rk.outlines(image, level=0.02, connectivity=connectivity)
    assert as_sets(ours) == as_sets(theirs)
    lengths = [sorted(shapely.LinearRing(c).length for c in each) for each in (ours, theirs)]
    np.testing.assert_allclose(*lengths)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)), st.sampled_from([4, 8]))
def test_each_object_has_one_simple_outer_curve_around_its_pixel_centres(mask, connectivity):
    rings = [shapely.LinearRing(curve) for curve in rk.outlines(mask, connectivity=connectivity)]
    assert all(ring.is_simple for ring in rings)
    assert (
        sum(ring.is_ccw for ring in rings) == rk.components(mask, connectivity=connectivity).max()
    )
    y, x = np.indices(mask.shape) + 0.5
    windings = np.zeros(mask.shape, int)
    for ring in rings:
        windings += shapely.contains_xy(shapely.Polygon(ring), x, y) * (1 if ring.is_ccw else -1)
    np.testing.assert_array_equal(windings, mask)


@pytest.mark.parametrize("dtype", [bool, np.uint8, float])
def test_curves_close_along_the_image_border(dtype):
    (curve,) = rk.outlines(np.ones((3, 4), dtype))
    assert shapely.Polygon(curve).bounds == (0, 0, 4, 3)
    assert rk.outlines(np.zeros((3, 4), dtype)) == []


def test_each_area_is_followed_by_its_holes():
    mask = np.ones((5, 8), bool)
    mask[:, 3] = mask[3, 1] = mask[1, 5] = False
    rings = [shapely.LinearRing(curve) for curve in rk.outlines(mask)]
    assert [(ring.is_ccw, ring.bounds[0]) for ring in rings] == [(1, 0), (0, 1), (1, 4), (0, 5)]


@pytest.mark.parametrize(
    "convert",
    [
        lambda disc: disc,
        lambda disc: (40 + 150 * disc).round().astype(np.uint8),
        lambda disc: 300 + 3000 * disc + 60_000 * (np.arange(4096) == 2078).reshape(64, 64),
        lambda disc: disc[..., None] * [250, 20, 90] + [0, 30, 9],
        lambda disc: disc + np.random.default_rng(0).normal(0, 0.04, disc.shape),
    ],
    ids=["float", "uint8", "hot pixel", "rgb", "noisy"],
)
def test_default_level_finds_the_true_edge(convert):
    (curve,) = rk.outlines(convert(blurred_disc()))
    assert np.hypot(*(curve - (30.2, 33.6)).T).mean() == pytest.approx(20.3, abs=0.02)


def test_one_pixel_of_a_large_mask_is_found():
    mask = np.zeros((400, 400), np.uint8)
    mask[0, 7] = 255
    assert as_sets(rk.outlines(mask)) == [[(7, 0.5), (7.5, 0), (7.5, 1), (8, 0.5)]]


def test_missing_pixels_influence_nothing():
    valid = np.indices((64, 64))[1] >= 25
    (curve,) = rk.outlines(np.where(valid, blurred_disc(), np.nan))
    assert curve[:, 0].min() == 25
    for filling in (-9999, 9999):
        (same,) = rk.outlines(np.where(valid, blurred_disc(), filling), mask=valid)
        np.testing.assert_array_equal(same, curve)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"channel_axis": None}, "volume"),
        ({"level": np.nan}, "level"),
        ({"connectivity": 6}, "4, 8"),
        ({"dark": "yes"}, "dark"),
        ({"dark": True, "labels": True}, "dark"),
    ],
)
def test_bad_input_is_refused_with_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        rk.outlines(np.ones((3, 3, 3)), **options)


def test_labels_give_every_regions_curves():
    labels = np.kron([[1, 2, 0, 3], [0, 5, 5, 3]], np.ones((3, 3), np.int32)).astype(np.int32)
    one_by_one = [curve for label in (1, 2, 3, 5) for curve in rk.outlines(labels == label)]
    assert np.array_equal(np.vstack(rk.outlines(labels)), np.vstack(one_by_one))


def test_an_int32_picture_is_not_taken_for_labels():
    y, x = np.indices((40, 40))
    assert len(rk.outlines((200 - (x - 20) ** 2 - (y - 20) ** 2).clip(0).astype(np.int32))) == 1


@pytest.mark.parametrize("dtype", ["u1", "i4", "i8"])
@pytest.mark.parametrize("greys", [(128, 255), (255, 128), (100, 200), (64, 128, 192, 255)])
def test_nested_greys_are_a_drawing(greys, dtype):
    radius, drawing = np.hypot(*np.indices((90, 90)) - 45), np.zeros((90, 90), dtype)
    for ring, grey in enumerate(greys):
        drawing[radius < 40 - 9 * ring] = grey
    np.testing.assert_equal(rk.outlines(drawing), rk.outlines(drawing, labels=False))


@pytest.mark.parametrize("ids", [(7, 90), (90, 7)])
def test_patches_that_lie_apart_are_regions_in_any_order(ids):
    assert len(rk.outlines(np.kron([[ids[0], 0, ids[1]]], np.ones((9, 9), np.uint8)))) == 2


@pytest.mark.parametrize(
    ("palette", "count"),
    [
        ([0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255, 9, 9, 9], 4),
        (np.repeat([0, 1, 2, 3, 4], 3).tolist(), 4),
        (np.repeat([0, 20, 40, 220, 240], 3).tolist(), 1),
    ],
    ids=["colours", "ids as greys", "a grey drawing"],
)
def test_a_palette_may_hold_labels(palette, count, tmp_path):
    picture = PIL.Image.fromarray(np.kron([[1, 2, 3, 4]], np.ones((20, 20))).astype(np.uint8))
    picture.putpalette(palette)
    picture.save(tmp_path / "a.png")
    assert len(rk.outlines(picture)) == len(rk.outlines(rk.read(tmp_path / "a.png"))) == count


@pytest.mark.parametrize("radius", [4, 35])
def test_a_small_object_in_noise_has_one_outline(radius):
    y, x = np.indices((1000, 1000)) + 0.5
    disc = np.clip(radius + 0.5 - np.hypot(y - 480, x - 530), 0, 1)
    (curve,) = rk.outlines(np.random.default_rng(0).normal(100 + 100 * disc, 2))
    assert np.hypot(*(curve - (530, 480)).T).mean() == pytest.approx(radius, abs=0.05)


@pytest.mark.parametrize("tint", [1, (1, 0.95, 0.8)])
@pytest.mark.parametrize("shade", [0.05, 0.25])
@pytest.mark.parametrize(("deviation", "quality"), [(0, 75), (1, None), (2, 70), (2, 90), (3, 75)])
def test_unevenly_lit_paper_has_no_outline_but_that_of_a_speck(tint, shade, deviation, quality):
    blank = lit_paper(tint, shade, deviation, quality)
    assert rk.outlines(blank, labels=False) == rk.outlines(blank, dark=True) == []
    marked = lit_paper(tint, shade, deviation, quality, marks=0.2 * (speck := disc(100, 120, 7)))
    (curve,) = rk.outlines(marked, dark=True)
    radius = np.hypot(*(curve - (120.5, 100.5)).T).mean()
    assert radius == pytest.approx(np.sqrt(speck.sum() / np.pi), abs=0.3)


@pytest.mark.parametrize("value", [0, 255])
def test_blank_paper_within_a_margin_has_no_outline(value):
    padded = np.pad(lit_paper(1, 0.25, 1), 30, constant_values=value)
    assert rk.outlines(padded, labels=False) == []


@pytest.mark.parametrize("offset", [-1000, 0, 100, 1000])
def test_a_noisy_hill_is_no_uneven_light(offset):
    hill = offset + 100 * np.exp(-((X - 140) ** 2 + (Y - 140) ** 2) / 5000)
    hill += np.random.default_rng(0).normal(0, 0.3, hill.shape)
    curve = max(rk.outlines(hill), key=len)
    assert np.hypot(*(curve - 140.5).T).mean() == pytest.approx(np.sqrt(5000 * np.log(2)), abs=3)


def test_a_small_mark_on_clean_tinted_paper_has_an_outline():
    picture = np.full((300, 400, 3), (230, 218, 184), np.uint8)
    picture[100:110, 100:110] = 130, 100, 90
    (curve,) = rk.outlines(picture, dark=True)
    assert [*curve.min(axis=0), *curve.max(axis=0)] == pytest.approx([100, 100, 110, 110], abs=0.1)


def test_mere_noise_has_no_outlines_but_a_slope_has_one():
    rng = np.random.default_rng(0)
    assert rk.outlines(rng.normal(size=(200, 200))) == []
    assert rk.outlines(rng.normal(size=(200, 200)), dark=True) == []
    assert rk.outlines(rng.poisson(0.3, (200, 200)), labels=False) == []
    (curve,) = rk.outlines(np.indices((50, 101))[1] / 7)
    assert curve[:, 0].min() == pytest.approx(50.5)


@pytest.mark.parametrize(("ground", "part"), [(230, 30), (30, 230), (0, 230)])
@pytest.mark.parametrize("margin", [0, 12])
def test_a_shaded_plate_keeps_its_straight_sides_and_its_hole(ground, part, margin):
    y, x = (np.indices((1200, 1600)) + 0.5) / 4
    plate = (abs(y - 150) < 110.5) & (abs(x - 200) < 165.3) & (np.hypot(y - 150, x - 200) > 30)
    plate = ndimage.gaussian_filter(plate.reshape(300, 4, 400, 4).mean(axis=(1, 3)), 0.7)
    y, x = np.indices(plate.shape) + 0.5
    light = 1 - 0.25 * (np.hypot(y - 150, x - 200) / 250) ** 2
    image = (ground + (part - ground) * plate) * light * (x > margin)
    image += np.random.default_rng(0).normal(0, 0.5, image.shape) * (image > 0)
    outer, hole = shapes_in(rk.Image(image, "YX"), level=None, labels=None, min_area=16)
    sides = abs(outer.points - (200, 150))[abs(outer.points[:, 0] - 200) < 160, 1]
    assert sides.mean() == pytest.approx(110.5, abs=0.03)
    assert np.ptp(sides) < 0.06
    assert hole.is_hole
    assert rk.fit(hole.points, rk.Circle).model.radius == pytest.approx(30, abs=0.02)


def test_curves_are_in_pixels_unless_a_spacing_is_given():
    image = rk.Image(blurred_disc(), "YX", spacing=(2, 0.5))
    (curve,) = rk.outlines(image)
    np.testing.assert_array_equal(curve, *rk.outlines(blurred_disc()))
    np.testing.assert_array_equal(curve * (0.5, 2), *rk.outlines(image, spacing=image.spacing))
    np.testing.assert_array_equal(curve * 3, *rk.outlines(image, spacing=3))


@pytest.mark.parametrize(("gain", "offset"), [(1e-25, 0), (1e25, 0), (1, 1e9), (-1, 0)])
def test_a_two_toned_picture_may_have_any_values(gain, offset):
    disc = np.pad(blurred_disc(), (0, 100)) * np.linspace(0.8, 1, 164)
    curve = min(rk.outlines(offset + gain * disc), key=len)
    assert np.hypot(*(curve - (30.2, 33.6)).T) == pytest.approx(20.3, abs=0.15)


@pytest.mark.parametrize("level", [None, 0.4])
@pytest.mark.parametrize("light", [1, np.linspace(0.8, 1, 54)])
def test_dark_areas_are_the_bright_ones_of_the_negative(level, light):
    image = (1 - 0.8 * blurred_disc()[:, 10:]) * light  # which touches the border
    (curve,) = rk.outlines(image, level=level, dark=True)
    (expected,) = rk.outlines(-image, level=level and -level)
    np.testing.assert_allclose(curve, expected, atol=0.01)
    assert shapely.LinearRing(curve).is_ccw


def scan_of_discs(shape, discs, blur, greys):
    """Draw discs, each given as x, y, radius and its share of the contrast: -1 for a hole."""
    y, x = np.indices(shape, np.float32) + 0.5
    cover = sum(tone * np.clip(r + 0.5 - np.hypot(x - a, y - b), 0, 1) for a, b, r, tone in discs)
    image = greys[0] + (greys[1] - greys[0]) * ndimage.gaussian_filter(cover, blur)
    return np.random.default_rng(0).normal(image, 2)


def radius_errors(curves, discs, blur):
    pairs = zip(curves, discs, strict=True)
    return [np.hypot(*(it - (x, y)).T).mean() + blur**2 / 2 / r - r for it, (x, y, r, _) in pairs]


@pytest.mark.parametrize("greys", [(30, 220), (220, 30)])
@pytest.mark.parametrize(("side", "radius", "blur"), [(100, 8, 2.5), (1000, 4, 1), (600, 12, 2.5)])
def test_a_lone_blurred_dot_has_its_size(side, radius, blur, greys):
    discs = [(0.47 * side + 0.3, 0.52 * side, radius, 1)]
    curves = rk.outlines(scan_of_discs((side, side), discs, blur, greys), dark=greys[0] > greys[1])
    assert radius_errors(curves, discs, blur) == pytest.approx([0], abs=0.1)


@pytest.mark.parametrize("greys", [(30, 220), (220, 30)])
@pytest.mark.parametrize(
    "discs",
    [
        [(200, 200, 140, 0.65), (650, 500, 20, 1)],
        [(200, 200, 140, 1), (650, 500, 20, 0.7)],
        [(200, 200, 140, 0.65), (650, 500, 24, 1), (650, 500, 12, -1)],
        [(200, 200, 30, 1), (300, 210, 30, 0.7), (400, 220, 30, 0.85)],
    ],
    ids=["a pale coin", "a pale pin", "a thin washer", "few and small"],
)
def test_each_part_is_traced_at_its_own_half_height(discs, greys):
    curves = rk.outlines(scan_of_discs((700, 900), discs, 1.2, greys), dark=greys[0] > greys[1])
    assert np.abs(radius_errors(curves, discs, 1.2)).max() < 0.07


def test_one_bright_object_drowns_no_faint_ones():
    faint = [(40 + 50 * (at % 10), 40 + 50 * (at // 10), 5, 0.3) for at in range(60)]
    image = scan_of_discs((520, 520), [*faint, (260, 440, 18, 1)], 1.5, (30, 220))
    assert len(rk.outlines(image)) == 61


def test_a_texture_on_an_uneven_ground_is_a_picture_and_no_noise():
    rng = np.random.default_rng(0)
    grass = 70 * ndimage.gaussian_filter(rng.normal(size=(300, 400)), 1)
    image = rng.normal(grass + np.linspace(80, 170, 400), 3).clip(0, 255).astype(np.uint8)
    areas = [shapely.Polygon(curve).area for curve in rk.outlines(image)]
    assert max(areas) == pytest.approx(image.size / 2, rel=0.3)
