import json

import numpy as np
import pytest
from PIL import Image

from tests.shapes.parts import draw_part


@pytest.fixture(autouse=True)
def pictures(run):
    y, x = np.indices((420, 420)) + 0.5
    noise = np.random.default_rng(0).normal(20, 4, x.shape)
    horizon = 60 + 80 * np.clip(y - 0.1 * x - 200, 0, 1)
    for name, picture in {"part": draw_part(0.3), "horizon": horizon, "blank": 0 * x}.items():
        Image.fromarray((picture * (0.3 + x / 700) + noise).astype(np.uint8)).save(f"{name}.png")


def rows(run, words):
    return json.loads(run("fit", "--edges", "--json", *words.split()).stdout)


def test_the_best_circle_or_all_in_the_images_units(run):
    assert [it["radius"] for it in rows(run, "part.png")] == pytest.approx([24], abs=0.05)
    found = rows(run, "part.png --many --min-inliers 60 --spacing 0.1 -o holes.png")
    assert [it["radius"] for it in found] == pytest.approx([2.4, 1.45], abs=0.005)


@pytest.mark.parametrize("words", ["", "--many", "--loss huber", "--sigma 2 --threshold 0.5"])
def test_an_edge_that_does_not_close(run, words):
    (line,) = rows(run, f"horizon.png --model line {words}")
    assert line["angle"] == pytest.approx(np.degrees(np.arctan(0.1)), abs=0.02)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("blank.png --edges", 1, "no edge"),
        ("horizon.png --edges", 1, "hold no circle"),
        ("part.png --sigma 2", 2, "--sigma is for --edges"),
        ("part.png --edges --level 99", 2, "--level is for outlines"),
        ("part.png --edges --many --loss huber", 2, "one model"),
        ("points.csv --edges", 2, "needs an image"),
    ],
)
def test_mistakes_get_a_message(run, words, status, cause):
    assert cause in run("fit", *words.split(), status=status).output


def test_a_black_disc_on_a_transparent_ground(run):
    rgba = np.zeros((100, 100, 4), np.uint8)
    rgba[..., 3] = 255 * (30.5 - np.hypot(*np.indices((100, 100)) - 49.5)).clip(0, 1)
    Image.fromarray(rgba).save("clear.png")
    names, row = run("fit", "clear.png", "--edges", "--model=circle").stdout.split()
    assert float(row.split(",")[names.split(",").index("radius")]) == pytest.approx(30, abs=0.1)
