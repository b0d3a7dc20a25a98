import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

import regionkit as rk
from tests.shapes.parts import draw_part, place
from tests.shapes.samples import ELL, disc, regular, turned


def table(result):
    return pd.read_csv(io.StringIO(result.stdout))


def save_points(name, points):
    np.savetxt(name, points, delimiter=",", header="x,y", comments="")


@pytest.fixture(scope="module")
def part():
    return draw_part(0.3)


@pytest.fixture
def files(run, part):
    rng = np.random.default_rng(0)
    ring = rng.normal(regular(200, 30) + 50, 0.2)
    save_points("points.csv", np.vstack([ring, rng.uniform(0, 100, (80, 2))]))
    save_points("ell.csv", ELL)
    Image.fromarray(part).save("part.png")


pytestmark = pytest.mark.usefixtures("files")


@pytest.mark.parametrize("options", [[], ["--threshold", 0.6], ["--threshold", 0.6, "--many"]])
def test_fit_finds_a_circle_among_outliers(run, options):
    (row,) = json.loads(run("fit", "points.csv", "--json", *options).stdout)
    assert (row["x"], row["y"], row["radius"]) == pytest.approx((50, 50, 30), abs=0.1)


def test_fit_measures_each_outline_in_the_images_units(run, part):
    tifffile.imwrite("part.tif", part)
    rows = table(run("fit", "part.tif", "--model", "ellipse", "--spacing", "0.1,0.2"))
    assert rows.semi_minor[1:].tolist() == pytest.approx([2.4, 1.45, 0.8], abs=0.005)
    assert rows.semi_major[1:].tolist() == pytest.approx([4.8, 2.9, 1.6], abs=0.01)


def test_describe_finds_the_same_pieces_on_a_bright_background(run, part):
    Image.fromarray(255 - part).save("dark.png")
    for name in "part.png", "dark.png":
        counts = table(run("describe", name)).groupby(["hole", "kind"]).size()
        assert counts.to_dict() == {(0, "arc"): 4, (0, "line"): 8, (1, "arc"): 3}


def test_a_label_image_is_described_by_its_ids(run):
    labels = np.full((30, 30), 7, np.uint8)
    labels[:10], labels[20:] = 200, 3
    Image.fromarray(labels).save("labels.png")
    assert table(run("describe", "labels.png", "--method", "elliptic"))["shape"].tolist() == [
        3,
        7,
        200,
    ]
    assert len(table(run("describe", "labels.png", "--method", "elliptic", "--no-labels"))) == 1


@pytest.mark.parametrize(
    ("method", "column", "expected"),
    [
        ("lines_and_arcs", "length", [8, 2, 5, 3, 3, 5]),
        ("polyline", "turn", [90, 90, 90, -90, 90, 90]),
        ("psi_s", "psi", [0, 90, 180, 90, 180, 270]),
        ("slope_density", "at_0", [8 / 26]),
        ("fourier", "perimeter", [26]),
        ("elliptic", "a1", [1]),
    ],
)
def test_every_description_is_written_and_drawn(run, method, column, expected):
    result = run(
        "describe", "ell.csv", "--method", method, "-o", "a.CSV", "-o", "a.json", "-o", "a.svg"
    )
    assert result.stdout == ""
    for rows in pd.read_csv("a.CSV"), pd.read_json("a.json"):
        assert sorted(rows[column]) == pytest.approx(sorted(expected))
    assert "<svg" in Path("a.svg").read_text(encoding="utf-8")


def test_match_ranks_files_and_keeps_their_names_as_text(run):
    save_points("=$a^$.csv", turned(ELL, 1) * 9)
    Image.fromarray(disc(9, 24)).save("disc.png")
    result = run("match", "ell.csv", "disc.png", "part.png", "=$a^$.csv", "--top", 2, "-o", "m.png")
    assert table(result).file.tolist() == ["'=$a^$.csv", "part.png"]
    assert rk.read("m.png").shape[1] > 500


def test_snake_finds_a_hole_from_each_kind_of_start(run):
    x, y = center = place((-95, -45), 0.3)
    save_points("start.csv", regular(12, 20) + center)
    box = f"{x - 24},{y - 24},{x + 24},{y + 24}"
    for start in ("--circle", f"{x},{y},29"), ("--box", box), ("--start", "start.csv"):
        found = table(run("snake", "part.png", *start)).to_numpy()
        assert rk.Circle(center, 24).distance(found).max() < 1
    steps = table(run("snake", "part.png", *start, "--history", "--method", "kass", "-o", "s.png"))
    assert steps.step.nunique() > 5


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("fit line.csv", 1, "collinear"),
        ("fit points.csv --many", 2, "need --threshold"),
        ("fit points.csv -o points.csv", 1, "overwrite"),
        ("fit points.csv -o fit.xlsx", 1, ".csv or .json"),
        ("describe part.png --order 5", 2, "--order does not apply"),
        ("describe part.png --min-area 1e9", 1, "no outline"),
        ("describe part.png ell.csv -o both.png", 2, "one input"),
        ("match part.png ell.csv --shape 99", 1, "no shape 99"),
        ("snake part.png", 2, "give one start"),
        ("snake part.png --circle 1,2", 2, "X,Y,R"),
    ],
)
def test_mistakes_are_explained(run, arguments, status, message):
    save_points("line.csv", [(i, 2 * i) for i in range(9)])
    assert message in run(*arguments.split(), status=status).stderr


def test_options_that_do_not_go_together_get_the_usage(run):
    assert run("fit", "points.csv", "--many", status=2).stderr.startswith("Usage:")
