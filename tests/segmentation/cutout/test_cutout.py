import numpy as np
import pytest
from PIL import Image

import regionkit as rk
from regionkit.io.read.truth import read_truths
from regionkit.segmentation.cutout import view
from tests.segmentation.cutout.drawn import SHAPE, block_means, box_around, disc, iou, painted

DISC = disc()
PICTURE = painted(DISC)
BOX = box_around(DISC)
PROMPTS = {
    "box": {"box": BOX},
    "click": {"points": (60, 44)},
    "probabilities": {"rough": block_means(DISC, 16)},
    "coarse mask": {"rough": block_means(DISC, 8) > 0.5},
    "shifted mask": {"rough": disc(64, 41)},
    "all": {"box": BOX, "points": [(60, 44)], "background": [(33, 17)], "rough": disc(62, 44)},
}


@pytest.fixture(scope="module")
def cutter():
    return rk.Cutter(PICTURE)


@pytest.mark.parametrize("kind", PROMPTS)
def test_each_prompt_finds_the_object_to_the_pixel(kind):
    found = rk.cutout(PICTURE, **PROMPTS[kind])
    assert found.dtype == bool
    assert np.array_equal(found, DISC)


def in_last_of_eight_bands():
    rng = np.random.default_rng(0)
    bands = rng.normal(1000, 20, (*SHAPE, 8))
    bands[..., 7] += 400 * DISC
    return bands.astype(np.uint16)


def with_hot_pixel():
    image = PICTURE[..., 0].astype(np.float32)
    image[3, 3] = 1e9
    return image


@pytest.mark.parametrize("kind", ["box", "click", "probabilities"])
@pytest.mark.parametrize(
    "image",
    [
        PICTURE[..., 0],
        PICTURE * np.uint16(16),
        PICTURE * 1e-9 - 1,
        DISC,
        in_last_of_eight_bands(),
        with_hot_pixel(),
    ],
    ids=["grey", "12-bit", "tiny floats", "Boolean", "bands", "hot pixel"],
)
def test_any_kind_of_image(image, kind):
    assert iou(rk.cutout(image, **PROMPTS[kind]), DISC) > 0.98


@pytest.mark.parametrize("kind", ["box", "click", "probabilities"])
def test_missing_pixels_are_left_out_and_influence_nothing(kind):
    valid = np.broadcast_to(np.arange(SHAPE[1]) < 75, SHAPE)
    found = rk.cutout(PICTURE, mask=valid, **PROMPTS[kind])
    assert np.array_equal(found, DISC & valid)
    holed = np.where(valid[..., None], PICTURE, np.nan)
    assert np.array_equal(rk.cutout(holed, **PROMPTS[kind]), found)


@pytest.mark.parametrize(
    ("x", "y", "radius"),
    [(8, 8, 45), (64, 92, 40), (64, 48, 58), (64, 48, 68)],
    ids=["corner", "side", "two sides", "all sides"],
)
def test_objects_that_touch_the_border(x, y, radius):
    wanted = disc(x, y, radius)
    cutter = rk.Cutter(painted(wanted))
    assert iou(cutter.cut(box=box_around(wanted, 8)), wanted) > 0.99
    assert iou(cutter.cut(points=(x, y)), wanted) > 0.99


def test_a_box_around_the_picture_finds_its_subject(cutter):
    assert np.array_equal(cutter.cut(box=(0, 0, 128, 96)), DISC)


def test_a_click_on_a_plain_backdrop_takes_all_of_it():
    assert np.array_equal(rk.cutout(painted(DISC, noise=4), points=(110, 80)), ~DISC)


def test_a_look_alike_needs_its_own_click():
    first, second = disc(32, 40, 20), disc(96, 56, 20)
    cutter = rk.Cutter(painted(first | second))
    assert np.array_equal(cutter.cut(points=(32, 40)), first)
    assert np.array_equal(cutter.cut(points=[(32, 40), (96, 56)]), first | second)


@pytest.mark.parametrize("radius", [5, 400])
def test_large_pictures_are_cut_at_full_resolution(radius):
    wanted = disc(811, 533, radius, (1201, 1603))
    valid = ~disc(811 + radius, 533, radius / 2, wanted.shape)
    cutter = rk.Cutter(painted(wanted), mask=valid)
    for prompt in {"box": box_around(wanted, 1 + radius // 5)}, {"points": (810, 533)}:
        assert np.array_equal(cutter.cut(**prompt), wanted & valid)


def test_a_fine_rough_mask_keeps_its_details_but_for_those_clicked_away():
    wanted, speck = disc(400, 300, 200, (640, 800)), disc(680, 100, 30, (640, 800))
    wanted[298:304, 400:760] = True
    cutter, rough = rk.Cutter(painted(wanted)), block_means(wanted | speck, 4)
    assert np.array_equal(cutter.cut(rough=rough, background=(680, 100)), wanted)


def test_one_click_takes_a_whole_wrong_part_off_a_rough_mask():
    wanted, other = disc(100, 90, 55, (180, 260)), disc(165, 90, 45, (180, 260))
    picture = painted(wanted)
    picture[other & ~wanted, 2] += 120
    cutter, both = rk.Cutter(picture), wanted | other
    for rough in both, block_means(both, 4):
        assert iou(cutter.cut(rough=rough, background=(185, 90)), wanted) > 0.98
    assert iou(cutter.cut(rough=wanted, points=(185, 90)), both) > 0.98


def test_every_click_is_obeyed_and_the_box_is_never_left(cutter):
    rng = np.random.default_rng(3)
    for box in None, (40, 20, 70, 60):
        first = rng.permutation(np.mgrid[40:69:2, 20:60].reshape(2, -1).T)[:6]
        second = first + np.array([1, 0])
        found = cutter.cut(box=box, points=first, background=second)
        assert found[first[:, 1], first[:, 0]].all()
        assert not found[second[:, 1], second[:, 0]].any()
    assert found.sum() == found[20:60, 40:70].sum()


def test_results_depend_on_the_prompts_alone(data):
    photo = np.array(Image.open(data / "bsds500/images/val/3096.jpg"))
    clicks = {"points": [(250, 160), (120, 150), (380, 170)], "background": [(30, 30), (250, 260)]}
    used = rk.Cutter(photo)
    used.cut(box=(100, 100, 160, 170))
    found = used.cut(**{name: it[::-1] for name, it in clicks.items()})
    rk.set_threads(3)
    assert np.array_equal(found, rk.cutout(photo, **clicks))


def test_further_prompts_build_no_further_hierarchy(monkeypatch):
    built, find_leaves = [], view.find_leaves
    monkeypatch.setattr(view, "find_leaves", lambda it: built.append(it) or find_leaves(it))
    cutter = rk.Cutter(PICTURE)
    for prompts in PROMPTS.values():
        cutter.cut(**prompts)
    assert len(built) == 1


@pytest.mark.parametrize("name", ["3096", "42049", "296059"])
def test_boxes_in_photographs(data, name):
    photo = np.array(Image.open(data / f"bsds500/images/val/{name}.jpg"))
    truth = min(read_truths(data / f"bsds500/groundTruth/val/{name}.mat"), key=np.max)
    areas = np.bincount(truth.ravel())
    areas[truth[[0, -1]]] = areas[truth[:, [0, -1]]] = 0
    wanted = truth == areas.argmax()
    assert iou(rk.cutout(photo, box=box_around(wanted, 8)), wanted) > 0.7


def cup_on_plate(contrast):
    cup, plate = disc(64, 48, 26), disc(64, 48, 40)
    return rk.Cutter(painted(cup) + np.uint8(contrast) * plate[..., None]), cup, plate


def test_a_loose_box_is_tightened_unless_a_point_lies_further_out():
    cutter, cup, shadow = cup_on_plate(12)
    box = box_around(shadow, 2)
    assert iou(cutter.cut(box=box), cup) > 0.98
    assert iou(cutter.cut(box=box, points=[(64, 48), (26, 48)]), shadow) > 0.9
    assert iou(cutter.cut(box=box), cup) > 0.98


def test_a_tight_box_keeps_its_object_around_a_clearer_one():
    cutter, _, plate = cup_on_plate(30)
    assert iou(cutter.cut(box=box_around(plate, 2)), plate) > 0.95


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (3, 2), (9, 2000)])
def test_flat_images_of_odd_shapes(shape):
    cutter = rk.Cutter(np.zeros(shape))
    assert cutter.cut(points=(0, 0))[0, 0]
    assert cutter.cut(rough=[[True]]).all()
    assert cutter.cut(box=(0, 0, *shape[::-1])).shape == shape


def test_a_rough_mask_means_the_same_in_any_form(cutter):
    shares = block_means(DISC, 8)
    grey = (255 * shares).round().astype(np.uint8)
    cut_out = rk.Image(np.dstack([255 - grey, grey]), "YXC", has_alpha=True)
    forms = grey, grey * np.uint16(257), 7 * (shares > 0.5), shares[None, None], cut_out
    for rough in *forms, Image.fromarray(grey).resize((20, 20)):
        assert np.array_equal(cutter.cut(rough=rough), DISC)


def test_an_empty_rough_mask_gives_no_object(cutter):
    assert not cutter.cut(rough=np.zeros((6, 8))).any()
    assert np.array_equal(cutter.cut(rough=np.zeros((6, 8)), box=BOX), DISC)


def test_a_rough_mask_on_the_map_must_cover_the_image():
    cutter = rk.Cutter(rk.Image(PICTURE, "YXC", transform=(1, 0, 500, 0, -1, 900)))
    same, other = (
        rk.Image(block_means(DISC, 8), "YX", transform=(8, 0, left, 0, -8, 900))
        for left in (500, 540)
    )
    assert np.array_equal(cutter.cut(rough=same), DISC)
    with pytest.raises(ValueError, match="another extent"):
        cutter.cut(rough=other)


@pytest.mark.parametrize(
    ("prompts", "cause"),
    [
        ({}, "say which object"),
        ({"background": (3, 3)}, "say which object"),
        ({"box": (130, 10, 150, 40)}, r"\(130, 10, 150, 40\) lies outside .* 0 to 128"),
        ({"box": (-30, -30, 0, 0)}, "lies outside"),
        ({"box": (60, 40, 30, 30)}, "not a corner and a size"),
        ({"box": (0.1, 0.2, 0.8, 0.9)}, "give it in pixels"),
        ({"box": (1, 2, 3)}, "four numbers"),
        ({"box": (1, 2, np.nan, 9)}, "finite"),
        ({"points": (44, 120)}, r"point \(44, 120\) lies outside"),
        ({"points": (4, 4), "background": (-1, 4)}, "background point"),
        ({"points": [(1, 2, 3)]}, r"one \(x, y\)"),
        ({"points": (60.2, 44.9), "background": [(60.7, 44)]}, r"contradict.*\(60, 44\)"),
        ({"box": BOX, "points": (2, 2)}, "contradict.*outside its box"),
        ({"rough": DISC.T}, "turned"),
        ({"rough": np.zeros((2, 6, 8))}, "one mask"),
        ({"rough": 9.0 * DISC - 4}, "sigmoid"),
        ({"rough": [[0, 1, 1, 255]]}, "one of several labels"),
        ({"rough": np.arange(12).reshape(3, 4)}, "one of several labels"),
    ],
)
def test_bad_prompts_name_their_cause(cutter, prompts, cause):
    with pytest.raises(ValueError, match=cause):
        cutter.cut(**prompts)


def test_prompts_on_missing_pixels():
    cutter = rk.Cutter(PICTURE, mask=DISC)
    with pytest.raises(ValueError, match="on a missing pixel"):
        cutter.cut(points=(2, 2))
    with pytest.raises(ValueError, match="only missing pixels"):
        cutter.cut(box=(0, 0, 9, 9))
    assert np.array_equal(cutter.cut(points=(60, 44), background=(2, 2)), DISC)
    assert not cutter.cut(rough=disc(120, 90, 5)).any()


def test_a_volume_is_refused():
    with pytest.raises(ValueError, match="2-D image, not a volume"):
        rk.Cutter(np.zeros((4, 20, 20)), channel_axis=None)


@pytest.mark.parametrize("colour", [0, 0.5, np.uint8([200, 30, 90])])
@pytest.mark.parametrize("has_other_object", [False, True])
def test_a_box_of_one_colour_holds_nothing_but_what_is_clicked(colour, has_other_object, caplog):
    image = np.full((60, 90, *np.shape(colour)), colour)
    image[:10, :10] += has_other_object
    cutter, box = rk.Cutter(image), (30, 20, 70, 50)
    assert not cutter.cut(box=box).any()
    assert not cutter.cut(box=box, background=(35, 25)).any()
    clicked = cutter.cut(box=box, points=(60, 40))
    assert clicked.sum() == clicked[20:50, 30:70].sum() == 30 * 40
    parted = cutter.cut(box=box, points=(60, 40), background=(35, 25))
    assert (parted[40, 60], parted[25, 35]) == (True, False)
    assert caplog.text.count("nothing stands out in the box") == 4


@pytest.mark.parametrize("inset", [0, 2])
def test_a_box_that_a_one_colour_object_fills_is_not_blank(inset):
    square = np.pad(np.ones((60, 60), bool), 20)
    box = (20 + inset, 20 + inset, 80 - inset, 80 - inset)
    wanted = np.pad(np.ones((60 - 2 * inset,) * 2, bool), 20 + inset)
    assert np.array_equal(rk.cutout(200 * square, box=box), wanted)


def test_a_stripe_of_one_colour_stands_out_on_its_one_side():
    image = np.zeros((40, 90))
    image[:, :30] = 1
    assert np.array_equal(rk.cutout(image, box=(0, 0, 30, 40)), image > 0)
    assert not rk.cutout(image, box=(30, 10, 50, 30)).any()  # which only touches it


def test_one_colour_stands_out_from_missing_pixels():
    found = rk.cutout(np.zeros(DISC.shape), mask=DISC, box=box_around(DISC, 4))
    assert np.array_equal(found, DISC)


@pytest.mark.parametrize("margin", [0, 5, 20])
@pytest.mark.parametrize("ground", [255, np.linspace(130, 240, 540)[:, None]])
def test_a_box_around_a_ring_does_not_give_just_its_hole(margin, ground):
    radii = np.hypot(*(np.indices((400, 540)) - np.reshape([200, 270], (2, 1, 1))))
    ring = (radii > 70) & (radii < 120)
    cutter = rk.Cutter(np.where(ring[..., None], (220, 30, 30), ground).astype(np.uint8))
    box = 150 - margin, 80 - margin, 390 + margin, 320 + margin
    assert cutter.cut(box=box)[ring].mean() > 0.98
    assert iou(cutter.cut(box=box, background=(270, 200)), ring) > 0.98
