import csv
import json
from pathlib import Path

import dask.array as da
import numpy as np
import PIL.Image
import PIL.PngImagePlugin
import pytest
import rasterio
from pycocotools.coco import COCO

import regionkit as rk
from tests.io.rasters import UTM, write_raster

NAMES = {1: '=a<b & "c"', 2: "Wälder, alt"}
INSTANCES = np.zeros((12, 16), np.int32)
INSTANCES[1:8, 1:8], INSTANCES[1:8, 8:12], INSTANCES[9:, :3], INSTANCES[9:, 13:] = 4, 255, 7, 7
INSTANCES[3:5, 3:5] = 0
CLASSES = np.select([INSTANCES == 7, INSTANCES > 0], [1, 2]).astype(np.uint8)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def named_masks(path):
    coco = COCO(path)
    return [(coco.cats[it["category_id"]]["name"], coco.annToMask(it)) for it in coco.anns.values()]


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.ome.tif"])
@pytest.mark.parametrize("place", [{}, UTM, {"spacing": (2, 3), "unit": "um"}])
@pytest.mark.parametrize("convert", [np.asarray, da.from_array])
def test_a_label_file_keeps_the_names(name, place, convert):
    classes = rk.Image(convert(CLASSES), "YX", class_names=NAMES, **place)
    rk.write(name, classes)
    found = rk.read_labels(name, CLASSES)
    assert found.class_names == NAMES
    assert np.array_equal(found, CLASSES)
    assert name == "a.png" or found.spacing == classes.spacing
    with rasterio.open(name) as file:
        assert json.loads(file.tags()["CLASS_NAMES"])["1"] == NAMES[1]


@pytest.mark.parametrize("mode", ["P", "LA"])
def test_transparent_pixels_among_named_classes_are_unlabelled(mode):
    text = PIL.PngImagePlugin.PngInfo()
    text.add_itxt("CLASS_NAMES", json.dumps(NAMES, ensure_ascii=False))
    picture = PIL.Image.fromarray(np.dstack([CLASSES, np.uint8(255) * (CLASSES > 0)]))
    if mode == "P":
        picture = PIL.Image.fromarray(CLASSES)
        picture.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
        picture.info["transparency"] = 0
    picture.save("a.png", pnginfo=text)
    found = rk.read_labels("a.png", CLASSES)
    assert found.class_names == NAMES
    assert np.array_equal(found, CLASSES)
    assert np.array_equal(found.mask, CLASSES > 0)


def test_the_category_names_of_gdal():
    write_raster("a.tif", CLASSES)
    names = "<CategoryNames><Category/><Category>a &amp; b</Category></CategoryNames>"
    band = f'<PAMRasterBand band="1">{names}</PAMRasterBand>'
    Path("a.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    assert rk.read("a.tif").class_names == {1: "a & b"}


@pytest.mark.parametrize(
    "options",
    [
        {"classes": CLASSES, "class_names": NAMES},
        {"classes": rk.Image(da.from_array(CLASSES, 5), "YX", class_names=NAMES)},
        {"classes": {4: NAMES[2], 7: NAMES[1], 255: NAMES[2]}},
        {"classes": [2, 1, 2], "class_names": NAMES},
        {"columns": {"class": [NAMES[2], NAMES[1], NAMES[2]]}},
    ],
)
def test_instances_that_have_classes(options):
    for name in ("a.json", "a.txt", "a.csv"):
        rk.write(name, INSTANCES, **options)
    for (name, mask), label, kind in zip(
        named_masks("a.json"), (4, 7, 255), (2, 1, 2), strict=True
    ):
        assert name == NAMES[kind]
        assert np.array_equal(mask, label == INSTANCES)
    assert np.array_equal(rk.read_labels("a.json", CLASSES), INSTANCES)
    assert np.array_equal(rk.read_labels("a.txt", CLASSES), np.searchsorted([0, 4, 7], INSTANCES))
    for name in ("a.json", "a.txt"):
        found = rk.read_labels(name, CLASSES, field="class")
        assert found.class_names == NAMES
        assert np.array_equal(found, CLASSES)
    with Path("a.csv").open(encoding="utf-8") as file:
        assert [it["class"] for it in csv.DictReader(file)] == [NAMES[2], f"'{NAMES[1]}", NAMES[2]]


@pytest.mark.parametrize("convert", [np.asarray, da.from_array])
def test_a_label_file_of_regions_with_classes_holds_the_classes(convert):
    rk.write("a.tif", convert(INSTANCES), classes=[NAMES[2], NAMES[1], NAMES[2]])
    assert np.array_equal(rk.read("a.tif"), CLASSES)
    assert rk.read("a.tif").class_names == NAMES


@pytest.mark.parametrize("void", [255, -100])
def test_an_ignored_value(void):
    classes = CLASSES.astype(int)
    classes[1] = void
    rk.write("a.json", classes, class_names=NAMES, ignore=void)
    areas = [(name, mask.sum()) for name, mask in named_masks("a.json")]
    assert areas == [(NAMES[2], 62), (NAMES[1], 9), (NAMES[1], 9)]
    rk.write("a.json", INSTANCES, classes=classes, ignore=void)  # instance 255 is a real one
    assert [mask.sum() for _, mask in named_masks("a.json")] == [38, 18, 24]


def test_yolo_is_a_line_an_instance_in_shares_of_the_size():
    rk.write("a.txt", [[0, 0, 0, 0], [0, 5, 5, 0]], categories=True)
    index, *shares = map(float, Path("a.txt").read_text().split())
    corners = {*zip(shares[::2], shares[1::2], strict=True)}
    assert (index, corners) == (4, {(0.25, 0.5), (0.75, 0.5), (0.75, 1), (0.25, 1)})
    rk.write("b.txt", np.zeros((2, 2), int))
    assert {it.name: it.stat().st_size > 0 for it in Path().iterdir()} == {"a.txt": 1, "b.txt": 0}


def test_yolo_holds_any_pieces_and_holes():
    labels = np.random.default_rng(0).integers(0, 4, (19, 23))
    rk.write("a.txt", labels)
    assert np.array_equal(rk.read_labels("a.txt", labels), labels)


def test_the_yolo_files_of_a_folder_share_their_indices():
    rk.write("a.txt", [[1, 2]], classes=["dog", "emu"])
    rk.write("b.txt", [[1, 2]], classes=["cat", "emu"])
    assert Path("classes.txt").read_text() == "dog\nemu\ncat\n"
    assert [line[0] for line in Path("b.txt").read_text().splitlines()] == ["2", "1"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.json", {"class_names": {4: "a", 7: "b"}}, "class 255 has no name"),
        ("a.json", {"classes": [1, 2]}, "one value for each of the 3 regions"),
        ("a.json", {"classes": [1, 2.5, 3]}, "whole numbers from 0, not 2.5"),
        ("a.json", {"classes": CLASSES[1:]}, "must have the labels' shape"),
        ("a.json", {"classes": CLASSES, "categories": True}, "cannot have others"),
        ("a.json", {"classes": list("abc"), "class_names": {1: "a"}}, "'b' is not among"),
        ("a.txt", {"classes": [0, 1, 2]}, "must count from 1"),
        ("classes.txt", {}, "that name is for the list"),
    ],
)
def test_bad_classes_are_refused(name, options, message):
    with pytest.raises(ValueError, match=message):
        rk.write(name, INSTANCES, **options)
    assert not list(Path().iterdir())
