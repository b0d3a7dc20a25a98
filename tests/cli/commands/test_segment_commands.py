import csv
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data as samples

import regionkit as rk

PHOTO = samples.chelsea()[::3, ::3]


@pytest.fixture
def photo(run):
    Image.fromarray(PHOTO).save("photo.png")
    return "photo.png"


@pytest.mark.parametrize(
    "options", [{}, {"n_regions": 12}, {"region_size": 40}, {"linkage": "ward", "leaves": 50}]
)
def test_segment_writes_the_librarys_labels(run, photo, options):
    run("segment", photo, *(f"--{name.replace('_', '-')}={it}" for name, it in options.items()))
    assert np.array_equal(rk.read("photo.labels.tif").pixels, rk.segment(PHOTO, **options))
    assert Path("photo.overlay.png").is_file()


def test_segment_starts_from_a_label_file(run, photo):
    leaves = rk.superpixels(PHOTO, 20)
    rk.write("leaves.png", leaves)
    run("segment", photo, "--start-from", "leaves.png", "-n", 3, "-o", "out.npy")
    assert np.array_equal(np.load("out.npy"), rk.segment(PHOTO, n_regions=3, leaves=leaves))
    both = run("segment", photo, "--start-from", "leaves.png", "--leaves", 9, status=1)
    assert "not both" in both.output


def test_the_tree_file_rebuilds_a_cut_from_the_leaves(run, photo):
    run("hierarchy", photo, "--leaves", 30, "-o", "leaves.npy", "--tree", "tree.csv")
    labels = np.load("leaves.npy")
    for row in list(csv.DictReader(Path("tree.csv").read_text().splitlines()))[:25]:
        labels[np.isin(labels, [int(row["first"]), int(row["second"])])] = int(row["label"])
    assert rk.metrics.rand_index(labels, rk.segment(PHOTO, n_regions=5, leaves=30)) == 1


def test_the_boundary_map_as_levels_and_as_a_picture(run, photo):
    for name in ("map.npy", "map.png"):
        run("hierarchy", photo, "--boundary-map", name)
    levels, shades = np.load("map.npy"), rk.read("map.png").bands[..., 0]
    assert np.array_equal(levels, rk.hierarchy(PHOTO).boundary_map())
    assert (shades[levels == 0] == 255).all()
    assert (shades[levels == levels.max()] == 0).all()


@pytest.mark.parametrize("asked", [[], ["--n-regions=1500"], ["--region-size=20.0"]])
def test_the_pages_command_reproduces_any_cut_of_its_hierarchy(run, photo, asked, monkeypatch):
    pages = []
    monkeypatch.setattr(
        "regionkit.io.page.explorer._page_data", lambda regions: pages.append(regions)
    )
    run("segment", photo, *asked, "-o", "page.html")
    (page,) = pages
    words = [word for word in page.command.split()[1:] if word not in asked]
    for count in (7, page.hierarchy.n_leaves):
        run(*words, "-n", count, "-o", "cut.npy")
        assert np.array_equal(np.load("cut.npy"), page.hierarchy.cut(count))


@pytest.mark.parametrize("words", ["superpixels -n 7 --no-learned", "kmeans -k 3 --space lab"])
def test_the_command_on_a_page_gives_its_labels_again(run, words):
    np.save("noise.npy", np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8))
    run(*words.split(), "noise.npy", "-o", "a.html", "-o", "first.npy")
    shown = re.search(r'"command":"regionkit ([^"]*)"', Path("a.html").read_text("utf-8"))[1]
    run(*shlex.split(shown), "-o", "again.npy")
    assert np.array_equal(np.load("first.npy"), np.load("again.npy"))
