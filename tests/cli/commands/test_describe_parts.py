import collections
import io
import re
from pathlib import Path
from xml.etree import ElementTree

import ezdxf
import numpy as np
import pandas as pd
import pytest
import resvg_py
import tifffile
from PIL import Image

from tests.shapes.parts import Plate, filleted, hole, scan, slot
from tests.shapes.samples import ELL

PER_MM = 300 / 25.4
ANGLE = 0.3


@pytest.fixture(scope="module")
def plate():
    """40 × 25 mm with one fillet. The hole is near the first corner, and the slot far from it."""
    corners = PER_MM * np.array([0, 40, 40 + 25j, 25j])
    contours = [
        filleted(corners, [0, 0, 4 * PER_MM, 0]),
        hole(PER_MM * (10 + 9j), 12 * PER_MM),
        slot(PER_MM * (27 + 17j), 8 * PER_MM, 4 * PER_MM),
    ]
    return Plate(contours, ()).placed(ANGLE)


@pytest.fixture(scope="module")
def picture(plate):
    return scan(plate, np.random.default_rng(0))


@pytest.fixture(autouse=True)
def files(run, picture):
    Image.fromarray(picture).save("plate.png")
    np.savetxt("ell.csv", ELL, delimiter=",", header="x,y", comments="")


def table(result):
    return pd.read_csv(io.StringIO(result.stdout))


def ends(entity):
    if entity.dxftype() == "LINE":
        return entity.dxf.start, entity.dxf.end
    return entity.start_point, entity.end_point


def test_the_table_gives_a_shaded_plates_dimensions(run):
    rows = table(run("describe", "plate.png", "--dpi", 300))
    sides = rows.query("hole == 0 and kind == 'line'")
    assert sorted(sides.length) == pytest.approx([21, 25, 36, 40], abs=0.03)
    assert sorted(sides.angle) == pytest.approx(np.degrees(ANGLE) + np.r_[-180:180:90], abs=0.05)
    assert sorted(rows.query("hole == 0").turn) == pytest.approx([0, 0, 90, 90, 90], abs=0.05)
    assert sides.straightness.max() < 0.02
    arcs = rows.query("hole == 1 and kind == 'arc'")
    assert arcs.diameter.tolist() == pytest.approx([12, 4, 4], abs=0.005)
    assert arcs.roundness.max() < 0.02


def test_the_dxf_reads_back_closed_in_millimetres_and_not_mirrored(run, plate):
    run("describe", "plate.png", "--dpi", 300, "-o", "plate.dxf")
    drawing = ezdxf.readfile("plate.dxf")
    audit = drawing.audit()
    assert (audit.errors, audit.fixes, drawing.units) == ([], [], ezdxf.units.MM)
    space = drawing.modelspace()
    kinds = collections.Counter((it.dxf.layer, it.dxftype()) for it in space)
    assert kinds == {
        ("OUTLINES", "LINE"): 4,
        ("OUTLINES", "ARC"): 1,
        ("HOLES", "CIRCLE"): 1,
        ("HOLES", "LINE"): 2,
        ("HOLES", "ARC"): 2,
    }

    def on_plate(point):  # the picture's y runs down from its top, and the drawing's up
        in_picture = point.x + 1j * (plate.shape[0] / PER_MM - point.y)
        return (in_picture - plate.contours[0][0][0] / PER_MM) * np.exp(-1j * ANGLE)

    (circle,) = space.query("CIRCLE")
    assert (on_plate(circle.dxf.center), circle.dxf.radius) == pytest.approx(
        (10 + 9j, 6), abs=0.003
    )
    middles = [on_plate(*arc.vertices([list(arc.angles(3))[1]])) for arc in space.query("ARC")]
    expected = [21 + 17j, 33 + 17j, 36 + 21j + 4 * 1j**0.5]
    assert sorted(middles, key=abs) == pytest.approx(expected, abs=0.02)
    points = np.array([end.xyz for it in space.query("LINE ARC") for end in ends(it)])
    n_meeting = (np.linalg.norm(points - points[:, None], axis=2) < 1e-8).sum(axis=1)
    assert set(n_meeting) == {2}


@pytest.mark.parametrize("options", [["--drawing", "a.svg"], ["-o", "a.svg", "--drawing"]])
def test_the_drawing_has_true_size_and_lies_on_the_edges(run, plate, options):
    run("describe", "plate.png", "--dpi", 300, "--unit", "inch", *options)
    root = ElementTree.parse("a.svg").getroot()
    sides = [float(root.get(name).removesuffix("mm")) for name in ("height", "width")]
    assert sides == pytest.approx(np.divide(plate.shape, PER_MM))
    filled = re.sub("<g [^>]*>", "<g>", Path("a.svg").read_text("utf-8"))
    rendered = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(filled, dpi=300))))
    solid = Plate(plate.contours[:1], plate.shape).coverage()
    assert abs(np.asarray(rendered)[..., 3] / 255 - solid).max() < 0.5


@pytest.mark.parametrize(
    ("options", "diameter", "code"),
    [
        (["--dpi", 300, "--unit", "inches"], 12 / 25.4, 1),
        (["--spacing", 84.667, "--unit", "µm"], 12_000, 13),
        (["--reference", 40], 12, 4),
        (["--reference", 2.4, "--reference-on", 2, "--unit", "cm"], 2.4, 5),
        (["--reference", 25.4, "--reference-on", "10,20,190,260"], 12, 4),
    ],
)
def test_each_way_to_give_the_scale(run, options, diameter, code):
    rows = table(run("describe", "plate.png", *options, "-o", "a.dxf"))
    assert rows.diameter.max() == pytest.approx(diameter, rel=4e-4)
    assert ezdxf.readfile("a.dxf").units == code


def test_a_files_own_calibration_is_used_converted_or_replaced(run, picture):
    resolution = {"resolution": (0.5, 0.5), "metadata": {"unit": "um"}}
    tifffile.imwrite("a.tif", picture, imagej=True, **resolution)
    for options, expected in (
        ([], 2 * PER_MM),
        (["--unit", "mm"], 0.002 * PER_MM),
        (["--dpi", 300], 1),
    ):
        rows = table(run("describe", "a.tif", *options))
        assert rows.diameter.max() == pytest.approx(12 * expected, rel=4e-4)


def test_an_uncalibrated_drawing_is_in_pixels_and_says_so(run):
    assert "a.dxf is in pixels" in run("describe", "plate.png", "-o", "a.dxf").stderr
    drawing = ezdxf.readfile("a.dxf")
    assert drawing.units == 0
    assert drawing.query("CIRCLE").first.dxf.radius == pytest.approx(6 * PER_MM, abs=0.05)
    assert "a.dxf has no unit" in run("describe", "plate.png", "--spacing", 2, "-o", "a.dxf").stderr


@pytest.mark.parametrize("is_bright", [False, True])
def test_a_part_that_is_cut_off_keeps_its_outline_and_is_pointed_out(run, picture, is_bright):
    Image.fromarray((255 - picture if is_bright else picture)[:, :300]).save("cut.png")
    result = run("describe", "cut.png", "--dpi", 300)
    assert "shape 1 runs along the image's border" in result.stderr
    rows = table(result)
    assert rows.query("shape == 1 and hole == 0").length.max() == pytest.approx(25, abs=0.03)
    assert rows.query("shape == 2 and hole == 1").diameter.item() == pytest.approx(12, abs=0.005)
    assert "border" not in run("describe", "plate.png").stderr


def test_each_of_several_dark_parts_is_followed_by_its_holes(run, picture):
    Image.fromarray(np.hstack([picture, picture])).save("two.png")
    shapes = table(run("describe", "two.png")).groupby("shape").hole.first()
    assert shapes.tolist() == [0, 1, 1, 0, 1, 1]


def test_a_table_keeps_its_coordinates(run):
    run("describe", "ell.csv", "--unit", "cm", "-o", "a.dxf")
    drawing = ezdxf.readfile("a.dxf")
    starts = sorted(line.dxf.start.round(6).xyz[:2] for line in drawing.modelspace())
    assert (starts, drawing.units) == (sorted(map(tuple, np.array(ELL).tolist())), ezdxf.units.CM)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--dpi", 0], 1, "--dpi"),
        (["--dpi", 300, "--spacing", 1], 2, "only one of"),
        (["--unit", "mm"], 1, "needs --dpi"),
        (["--unit", "kg"], 2, "no unit of length"),
        (["--reference-on", 1], 2, "needs its length"),
        (["--reference", 5, "--reference-on", 9], 1, "no shape 9"),
        (["--reference", 5, "--reference-on", "1,2,1,2"], 2, "two different points"),
        (["--drawing", "a.png"], 2, "must end in .svg"),
        (["--drawing"], 2, "ends in .svg"),
        (["--method", "elliptic"], 2, "takes lines and arcs"),
        (["ell.csv"], 2, "one input"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(run, options, status, cause):
    assert cause in run("describe", "plate.png", "-o", "a.dxf", *options, status=status).stderr
    assert not Path("a.dxf").exists()


@pytest.mark.parametrize("widths", [1, 6, ((8, 0), (8, 0)), ((0, 0), (8, 0))])
def test_a_scanners_dark_border_is_no_part(run, picture, widths):
    framed = np.pad(picture, widths)
    grain = np.random.default_rng(0).integers(25, 35, framed.shape, np.uint8)
    Image.fromarray(np.where(framed, framed, grain)).save("framed.png")
    result = run("describe", "framed.png", "--reference", 40)
    assert "dark strip along the image's border is left out" in result.stderr
    rows = table(result)
    assert rows.groupby("shape").hole.first().tolist() == [0, 1, 1]
    assert rows.query("shape == 2").diameter.item() == pytest.approx(12, abs=0.02)


def test_a_tightly_cropped_dark_part_is_no_border(run):
    grey = np.pad(np.full((280, 380), 30, np.uint8), 10, constant_values=230)
    grey[100:150, 100:150] = 230
    Image.fromarray(grey).save("tight.png")
    rows = table(run("describe", "tight.png"))
    assert rows.groupby("hole").length.max().tolist() == pytest.approx([380, 50], abs=0.5)


def test_a_bright_shape_that_may_be_framed_paper_is_pointed_out(run):
    Image.fromarray(np.pad(np.full((200, 300), 255, np.uint8), 3, constant_values=20)).save(
        "tight.png"
    )
    result = run("describe", "tight.png")
    assert "a bright shape fills the picture" in result.stderr
    assert table(result).length.max() == pytest.approx(300, abs=0.5)


def test_a_part_on_a_transparent_ground_ends_where_its_opacity_does(run, plate):
    rng = np.random.default_rng(0)
    grey = scan(plate, rng).astype(float)
    dark, bright = np.percentile(grey, [10, 90])
    opacity = (2 * (bright - grey) / (bright - dark) - 0.5).clip(0, 1)
    rgba = np.dstack([rng.uniform(0, 255, (*grey.shape, 3)), 255 * opacity])
    Image.fromarray(rgba.round().astype(np.uint8)).save("cut-out.png")
    rows = table(run("describe", "cut-out.png", "--dpi", 300))
    assert rows.groupby("shape").hole.first().tolist() == [0, 1, 1]
    assert rows.query("shape == 2").diameter.item() == pytest.approx(12, abs=0.02)
