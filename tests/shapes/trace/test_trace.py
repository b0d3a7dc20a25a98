from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest

import regionkit as rk
from benchmarks import logos
from benchmarks.logos import document, render

PHOTO = rk.read(f"{rk.__path__[0]}/data/coffee.jpg")


def on_white(rgba):
    return 255 - (255 - rgba[..., :3].astype(float)) * (rgba[..., 3:] / 255)


def error(drawing, source):
    """The mean difference in levels, at four times the size."""
    return np.abs(on_white(render(drawing.to_svg(), 4)) - on_white(render(source, 4))).mean()


def traced(body, ground=None, side=96, **options):
    return rk.trace(render(document(body, ground, (side, side))), **options)


def ink(svg):
    """The dark area in pixels."""
    return (1 - on_white(render(svg, 8)).mean(axis=2) / 255).sum() / 64


@pytest.mark.parametrize("ground", ["#ffffff", "#f4e9d0", None])
@pytest.mark.parametrize("seed", range(201, 204))
def test_a_logo_comes_back_in_its_own_colours(seed, ground):
    source = logos.logo(seed, ground)
    drawing = rk.trace(render(source))
    assert set(drawing.colors) == logos.fills_of(source)
    assert error(drawing, source) < 0.3
    assert len(drawing.to_svg()) < 6000


@pytest.mark.parametrize("radius", [4, 7.3, 12, 25.5, 44])
def test_a_disc_takes_at_most_four_curves(radius):
    drawing = traced(f'<circle cx="48.2" cy="47.6" r="{radius}"/>')
    assert len(drawing.curves) <= 4
    assert not drawing.is_line.any()
    t = np.linspace(0, 1, 30)[:, None]
    points = (
        np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ drawing.curves
    )
    assert np.abs(np.linalg.norm(points - [48.2, 47.6], axis=2) - radius).max() < 0.25


@pytest.mark.parametrize("degrees", [0, 0.4, 2, 3.7, 17, 30, 44, 45, 71, 88])
def test_a_rectangle_is_four_lines_between_its_corners(degrees):
    placed = f"translate(48.3 47.8) rotate({degrees})"
    drawing = traced(f'<rect x="-30" y="-17" width="60" height="34" transform="{placed}"/>')
    assert drawing.is_line.tolist() == [True] * 4
    corners = (drawing.curves[:, 0] @ [1, 1j] - 48.3 - 47.8j) * np.exp(-1j * np.radians(degrees))
    assert np.abs(corners.real) == pytest.approx(30, abs=0.2)
    assert np.abs(corners.imag) == pytest.approx(17, abs=0.2)


def test_rounded_corners_stay_round_and_tangent():
    placed = "translate(48 48) rotate(20)"
    drawing = traced(f'<rect x="-33" y="-24" width="66" height="48" rx="9" transform="{placed}"/>')
    assert sorted(drawing.is_line) == [False] * 4 + [True] * 4
    points = drawing.curves @ [1, 1j]
    turns = np.angle(np.roll(points[:, 1] - points[:, 0], -1) / (points[:, 3] - points[:, 2]))
    assert np.abs(turns).max() < 0.01


def test_a_star_keeps_its_points():
    assert traced(logos.star(48, 50, 42, 5, "#000000", 0.2)).is_line.tolist() == [True] * 10


@pytest.mark.parametrize("width", [0.4, 0.7, 1, 1.5])
@pytest.mark.parametrize("end", ["88 10", "88 31", "80 82", "20 88"])
def test_a_hairline_is_one_piece_of_its_own_width(width, end):
    body = f'<path d="M8 10L{end}" stroke="#000" stroke-width="{width}"/><path d="M40 86h9v9h-9z"/>'
    source = document(body, size=(96, 96))
    exact = render(source, 8).reshape(96, 8, 96, 8, 4).mean(axis=(1, 3)).round().astype(np.uint8)
    drawing = rk.trace(exact)
    assert drawing.colors == ["#ffffff", "#000000"]
    assert len(drawing.contour_offsets) - 1 == 3
    assert ink(drawing.to_svg()) - 81 == pytest.approx(ink(source) - 81, rel=0.2)


def test_a_stroke_of_two_pixels_has_its_own_colour():
    body = '<path d="M8 10h70v60" stroke="#00a3e0" stroke-width="2" fill="none"/>'
    assert traced(body + '<circle cx="40" cy="50" r="20"/>', "#ffffff").colors[1:] == [
        "#000000",
        "#00a3e0",
    ]


def test_small_text_has_its_ink_although_no_part_of_it_is_flat():
    source = logos.small_text()
    drawing = rk.trace(render(source))
    assert drawing.colors == ["#ffffff", "#1a1a1a"]
    assert ink(drawing.to_svg()) == pytest.approx(ink(source), rel=0.06)
    assert error(drawing, source) < 4


def test_the_rim_between_black_and_white_does_not_turn_grey():
    body = '<circle cx="30" cy="48" r="22"/><path d="M66 20h20v50h-20z" fill="#808080"/>'
    assert len(traced(body, "#ffffff").contour_offsets) - 1 == 3


def test_close_colours_stay_apart():
    assert traced('<circle cx="48" cy="48" r="30" fill="#f7f7f7"/>', "#ffffff").colors == [
        "#ffffff",
        "#f7f7f7",
    ]


def test_a_faint_shadow_stays_faint():
    body = (
        '<circle cx="55" cy="55" r="30" fill="#000" fill-opacity="0.16"/>'
        '<circle cx="44" cy="44" r="30" fill="#c8102e"/>'
    )
    drawing = traced(body)
    assert set(drawing.colors) == {"#c8102e", "#00000029"}
    drawn = render(drawing.to_svg())
    assert drawn[[75, 44, 2], [70, 44, 2], 3].tolist() == [41, 255, 0]


def test_a_hole_shows_through_everything_beneath_it():
    rings = "".join(
        f'<circle cx="48" cy="48" r="{radius}" fill="none" stroke="{fill}" stroke-width="{width}"/>'
        for radius, fill, width in [(28, "#012169", 30), (20, "#ffb81c", 20)]
    )
    assert render(traced(rings).to_svg())[48, [48, 66, 86], 3].tolist() == [0, 255, 255]


@pytest.mark.parametrize("zoom", [0.75, 1, 3.25])
def test_neighbours_leave_no_gap(zoom):
    assert render(rk.trace(render(logos.flag())).to_svg(), zoom)[..., 3].min() == 255


@pytest.mark.parametrize("spoil", [logos.as_jpeg, logos.as_scan], ids=["jpeg", "scan"])
def test_noise_and_uneven_paper_add_no_colours_or_specks(spoil):
    pixels = render(logos.logo(201))
    clean, spoilt = rk.trace(pixels), rk.trace(spoil(pixels))
    assert len(spoilt.colors) == len(clean.colors)
    assert len(spoilt.contour_offsets) <= len(clean.contour_offsets) + 3
    assert len(spoilt.curves) < 1.3 * len(clean.curves)


@pytest.mark.parametrize("resample", [PIL.Image.Resampling.BICUBIC, PIL.Image.Resampling.LANCZOS])
@pytest.mark.parametrize("side", [256, 1152])
def test_resampling_adds_no_colours(resample, side):
    source = logos.logo(202)
    resized = PIL.Image.fromarray(render(source)[..., :3]).resize((side, side), resample)
    found, wanted = (
        np.array([list(bytes.fromhex(code[1:])) for code in codes])
        for codes in (rk.trace(resized).colors, logos.fills_of(source))
    )
    assert len(found) == len(wanted)
    assert np.abs(found[:, None] - wanted).max(axis=2).min(axis=0).max() <= 1


def test_edges_without_antialiasing_lose_their_steps():
    y, x = np.indices((120, 120))
    drawing = rk.trace(np.hypot(x - 60.3, y - 59.1) > 41)
    assert drawing.colors == ["#ffffff", "#000000"]
    assert len(drawing.curves) <= 8


@pytest.mark.parametrize(
    "convert", [lambda it: it / 255, lambda it: it.astype(np.uint16) * 257, np.int64]
)
def test_the_type_of_the_values_does_not_matter(convert):
    pixels = render(logos.flag())[..., :3]
    assert rk.trace(convert(pixels)).to_svg() == rk.trace(pixels).to_svg()


def test_colors_keeps_some_of_the_exact_colours():
    pixels = render(logos.flag())
    few = rk.trace(pixels, colors=3).colors
    assert len(few) == 3
    assert set(few) < set(rk.trace(pixels).colors)


def test_a_larger_tolerance_takes_fewer_curves():
    pixels = render(logos.logo(200))
    assert len(rk.trace(pixels, tolerance=1).curves) < len(rk.trace(pixels, tolerance=0.1).curves)


@pytest.mark.parametrize("zoom", [1, 3])
def test_a_photograph_becomes_a_poster_of_bounded_size(zoom):
    pixels = PHOTO.pixels.repeat(zoom, axis=0).repeat(zoom, axis=1)
    drawing = rk.trace(pixels)
    assert len(drawing.colors) <= 16
    assert len(drawing.to_svg()) < 400_000
    drawn = render(drawing.to_svg(), 1 / zoom)
    assert np.abs(drawn[..., :3].astype(int) - PHOTO.pixels).mean() < 12


def test_noise_is_a_poster_too():
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    assert len(rk.trace(noise, colors=5).colors) <= 5


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 2), (3, 40), (7, 7)])
def test_tiny_pictures_are_covered(shape):
    pixels = np.random.default_rng(1).integers(0, 2, shape) * 255
    drawing = rk.trace(pixels)
    assert np.isfinite(drawing.curves).all()
    assert (len(drawing) == 0) == (np.ptp(pixels) == 0)


def test_the_threads_change_nothing():
    pixels = np.tile(render(logos.small_text()), (6, 1, 1))
    try:
        drawings = [(rk.set_threads(n), rk.trace(pixels).to_svg())[1] for n in (1, 3)]
    finally:
        rk.set_threads(None)
    assert drawings[0] == drawings[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colors": 0}, "at least 1"),
        ({"colors": 999}, "at most 255"),
        ({"tolerance": 0}, "above 0"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        rk.trace(np.eye(9), **options)


def test_a_volume_is_refused():
    with pytest.raises(ValueError, match="must be 2-D"):
        rk.trace(np.zeros((5, 6, 7)), channel_axis=None)


def test_the_command_traces_a_folder(run, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "<b>&", "flag":
        PIL.Image.fromarray(render(logos.flag())).save(tmp_path / "in" / f"{name}.png")
    run("trace", "in", "--colors", "4")
    assert ElementTree.parse("<b>&.svg").findtext("{*}title") == "<b>&.png"
    assert len(logos.fills_of((tmp_path / "flag.svg").read_text())) == 4


@pytest.mark.parametrize("spoil", [np.asarray, logos.as_scan])
def test_a_blank_page_gives_an_empty_drawing_and_says_so(run, tmp_path, spoil):
    PIL.Image.fromarray(spoil(np.full((200, 160, 3), 255, np.uint8))).save(tmp_path / "blank.png")
    assert "blank, so the drawing is empty" in run("trace", "blank.png").stderr
    assert not ElementTree.parse("blank.svg").findall(".//{*}path")


def test_a_drawing_is_written_only_as_svg(tmp_path):
    with pytest.raises(ValueError, match=r"written as \.svg"):
        rk.write(tmp_path / "a.png", rk.trace(np.eye(9)))
