"""Pictures that are easily taken for something else: for noise, a blank page or a photograph."""

import numpy as np
import PIL.Image
import pytest
import skimage.data
from scipy import ndimage

import regionkit as rk
from benchmarks import logos
from benchmarks.logos import document, render

SQUARE = '<path d="M70 70h12v12h-12z"/>'


def picture(body, ground="#ffffff", side=96):
    return render(document(body, ground, (side, side)))


def redrawn(drawing):
    return render(drawing.to_svg()).astype(int)


def n_contours(drawing):
    return len(drawing.contour_offsets) - 1


def test_pale_text_is_not_noise():
    pixels = render(logos.small_text().replace("#1a1a1a", "#d0d0d0"))
    assert rk.trace(pixels).colors == ["#ffffff", "#d0d0d0"]


def test_a_dark_line_icon_on_nothing_is_not_noise():
    body = (
        '<g fill="none" stroke="#333"><circle cx="6.7" cy="6.7" r="4.7"/><path d="M10 10l5 5"/></g>'
    )
    pixels = picture(body, None, 16)
    assert redrawn(rk.trace(pixels))[..., 3].sum() == pytest.approx(pixels[..., 3].sum(), rel=0.2)


def test_a_pale_rule_beside_black_is_kept():
    pixels = picture('<path d="M4 20.5h88M20.5 4v88" stroke="#e5e5e5"/>' + SQUARE)
    drawing = rk.trace(pixels)
    assert drawing.colors == ["#ffffff", "#000000", "#e5e5e5"]
    assert np.abs(redrawn(drawing) - pixels).max() < 8


def test_a_page_with_specks_is_not_blank():
    pixels = np.full((60, 60, 3), 255, np.uint8)
    pixels[10:12, 10:12], pixels[40, 40] = 0, (0, 0, 255)
    assert set(rk.trace(pixels).colors) == {"#ffffff", "#000000", "#0000ff"}


@pytest.mark.parametrize("degrees", [0, 17, 90])
def test_a_thin_line_ends_square(degrees):
    line = f'<path d="M-15 .5h30" stroke="#000" transform="translate(30 30) rotate({degrees})"/>'
    slant = '<path d="M4 60l40 30h-40z"/>'
    assert rk.trace(picture(line + slant)).is_line.tolist() == [True] * (4 + 4 + 3)


def test_the_close_shades_of_a_map_are_exact():
    shades = 120 + np.random.default_rng(0).permutation(64).reshape(8, 8)
    pixels = np.stack([shades, shades + 20, shades + 60], axis=2).astype(np.uint8)
    pixels = pixels.repeat(13, axis=0).repeat(13, axis=1)
    pixels[::13] = pixels[:, ::13] = 40
    assert np.array_equal(redrawn(rk.trace(pixels))[6::13, 6::13, :3], pixels[6::13, 6::13])


def test_the_levels_of_a_gentle_gradient_are_not_colours():
    pixels = np.arange(20, 80, dtype=np.uint8).repeat(10)[None].repeat(60, axis=0)
    assert 2 <= len(rk.trace(pixels).colors) <= 6


@pytest.mark.parametrize("ground", ["#ffffff", None])
def test_a_soft_shadow_in_the_colour_of_its_shape_is_kept(ground):
    body = (
        '<filter id="f" x="-1" y="-1" width="3" height="3"><feGaussianBlur stdDeviation="5"/>'
        '</filter><path d="M50 50h130v130h-130z" opacity="0.4" filter="url(#f)"/>'
        '<path d="M30 30h130v130h-130z"/>'
    )
    pixels = picture(body, ground, 220)
    assert np.abs(redrawn(rk.trace(pixels)) - pixels)[100, 166].max() < 12


@pytest.mark.parametrize("dtype", [np.float32, np.uint16])
def test_a_faint_shape_alone_stays_faint_in_any_type(dtype):
    pixels = picture('<circle cx="48" cy="48" r="30" fill-opacity="0.16"/>', None)
    deep = pixels * (257.0 if dtype == np.uint16 else 1 / 255)
    assert rk.trace(deep.astype(dtype)).colors == ["#00000029"]


def test_a_missing_value_does_not_change_the_colours():
    pixels = picture('<circle cx="48" cy="48" r="30" fill="#012169"/>', "#00843d")[..., :3] / 255
    pixels[:9, :9] = np.nan
    drawing = rk.trace(pixels)
    assert drawing.colors == ["#00843d", "#012169"]
    assert redrawn(drawing)[4, 4, 3] == 0


@pytest.mark.parametrize("zoom", [1, 2, 3])
def test_pixel_art_keeps_its_squares(zoom):
    palette = np.array([[255, 255, 255], [0, 0, 0], [220, 40, 40]], np.uint8)
    sprite = ndimage.median_filter(np.random.default_rng(0).integers(0, 3, (24, 24)), 2)
    pixels = palette[sprite].repeat(zoom, axis=0).repeat(zoom, axis=1)
    assert np.array_equal(redrawn(rk.trace(pixels))[..., :3], pixels)
    assert not rk.trace(pixels, tolerance=2).is_line.all()


def test_blur_makes_no_ink_where_three_colours_meet():
    pixels = ndimage.gaussian_filter(render(logos.logo(4), 2)[..., :3], (3, 3, 0))
    assert len(rk.trace(pixels).colors) == 5


def test_the_ringing_of_an_enlargement_is_no_colour():
    small = PIL.Image.fromarray(render(logos.logo(0))[..., :3])
    assert len(rk.trace(small.resize((1536, 1536), PIL.Image.Resampling.LANCZOS)).colors) == 5


def test_a_scan_keeps_its_dots_and_hairlines():
    body = '<circle cx="40" cy="40" r="25" fill="none" stroke="#000" stroke-width="0.4"/>'
    dots = "".join(f'<circle cx="{x}.5" cy="120.5" r="0.85"/>' for x in range(20, 120, 20))
    drawing = rk.trace(logos.as_scan(picture(body + dots + SQUARE, side=160)))
    assert n_contours(drawing) == 1 + 2 + 5 + 1


@pytest.mark.parametrize("exposure", [1, 0.6])
def test_a_photographed_page_is_ink_on_even_paper(exposure):
    drawing = rk.trace((skimage.data.page() * exposure).astype(np.uint8))
    assert len(drawing.colors) == 2
    assert n_contours(drawing) > 300


def on_board(source, board):
    """Draw in pale ink on a dark board, with half the light at its left edge."""
    ink = np.clip(1.5 - render(source, 2)[..., :3].min(axis=-1, keepdims=True) / 170, 0, 1)
    return (np.multiply(board, 1 - ink) + 235 * ink) * np.linspace(0.5, 1, ink.shape[1])[:, None]


@pytest.mark.parametrize("board", [(50, 62, 55), (25, 70, 160)], ids=["blackboard", "blueprint"])
@pytest.mark.parametrize("source", [logos.line_drawing(), logos.logo(1)], ids=["lines", "logo"])
def test_a_photographed_board_is_pale_ink_on_an_even_ground(source, board):
    drawing = rk.trace(np.random.default_rng(0).normal(on_board(source, board), 2).astype(np.uint8))
    assert len(drawing.colors) == 2
    assert n_contours(drawing) < 30


def test_a_drawn_dark_gradient_is_not_evened():
    pixels = on_board(logos.logo(1), (25, 70, 160)).astype(np.uint8)
    assert np.abs(redrawn(rk.trace(pixels))[2, [2, -3], :3] - pixels[2, [2, -3]]).max() < 16


def test_a_grainy_fade_to_black_is_not_evened():
    pixels = np.tile(np.linspace(0, 60, 300)[:, None, None], (1, 300, 3))
    pixels[120:180, 60:240] = gold = 250, 200, 60
    drawing = rk.trace(np.random.default_rng(0).normal(pixels, 2).clip(0, 255).astype(np.uint8))
    drawn = redrawn(drawing)[..., :3]
    assert np.abs(drawn[150, 150] - gold).max() < 8
    assert drawn[:20].max() < 20


def test_a_masked_scan_is_evened_too(run, tmp_path):
    PIL.Image.fromarray(logos.as_scan(picture(SQUARE, side=160))).save(tmp_path / "scan.png")
    PIL.Image.fromarray(np.indices((160, 160))[1] > 25).save(tmp_path / "mask.png")
    run("trace", "scan.png", "--mask", "mask.png")
    svg = (tmp_path / "scan.svg").read_text()
    assert len(logos.fills_of(svg)) == 2
    assert render(svg)[80, [10, 40], 3].tolist() == [0, 255]


@pytest.mark.parametrize("ground", [255, 0], ids=["white", "nothing"])
def test_a_photograph_on_a_plain_ground_is_a_poster(ground):
    pixels = np.full((900, 900, 4), ground, np.uint8)
    pixels[200:712, 200:712] = np.dstack([skimage.data.astronaut(), np.full((512, 512), 255)])
    drawing = rk.trace(pixels)
    assert len(drawing.colors) <= 16
    assert len(drawing.to_svg()) < 250_000


def strokes(colour):
    lines = "".join(f'<path d="M8 {y}l80 6"/>' for y in (52, 64, 76))
    return f'<path d="M8 8h60v30h-60z"/><g stroke="{colour}" stroke-width="2.5">{lines}</g>'


def scanned(pixels):
    blurred = ndimage.gaussian_filter(pixels[..., :3].astype(float), (0.8, 0.8, 0))
    return np.random.default_rng(0).normal(blurred, 2).clip(0, 255).round().astype(np.uint8)


@pytest.mark.parametrize("spoil", [logos.as_jpeg, scanned])
def test_a_blue_pen_stays_blue_beside_black_print(spoil):
    fills = rk.trace(spoil(picture(strokes("#2040b0")))).fills.astype(int)
    assert len(fills) == 3
    assert (fills[:, 2] - fills[:, 0]).max() > 60


def test_the_coloured_fringes_of_a_lens_are_no_inks():
    pixels = picture(strokes("#000000"))[..., :3].astype(float)
    for band, step in (0, 0.3), (2, -0.3):
        pixels[..., band] = ndimage.shift(pixels[..., band], (step, 0), order=1, mode="nearest")
    assert len(rk.trace(scanned(pixels)).colors) == 2


@pytest.mark.parametrize(("ground", "ink"), [("#1e4fa0", "#ffd200"), ("#ffd200", "#102060")])
def test_the_colour_that_bleeds_beside_a_stroke_is_no_ink(ground, ink):
    body = f'<g fill="{ink}">{strokes(ink)}</g>'.replace("2.5", "1.3")
    assert len(rk.trace(logos.as_jpeg(picture(body, ground), 90)).colors) == 2


def test_one_colour_leaves_nothing_to_draw_and_says_why(caplog):
    assert not len(rk.trace(picture(SQUARE), colors=1))
    assert "one colour is only the ground" in caplog.text
