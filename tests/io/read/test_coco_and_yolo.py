import json
from pathlib import Path

import numpy as np
import pytest
from pycocotools import mask as coco_mask

import regionkit as rk

PHOTO = rk.Image(np.zeros((20, 40), np.uint8), "YX", name="b.jpg")


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_coco(*annotations, first_category=3):
    images = [
        {"id": at, "file_name": f"train\\{name}.jpg", "height": 20, "width": 40}
        for at, name in enumerate("abc")
    ]
    categories = [{"id": first_category, "name": "cat"}, {"id": 9, "name": "<dog>"}]
    listed = [{"image_id": 1, "category_id": 9, **it} for it in annotations]
    content = {"images": images, "annotations": listed, "categories": categories}
    Path("a.json").write_text(json.dumps(content))


@pytest.mark.parametrize("seed", range(4))
def test_run_lengths_as_pycocotools_writes_them(seed):
    mask = np.random.default_rng(seed).random((20, 40)) < [0.5, 0.01, 0.99, 0.3][seed]
    mask[:, : 3 * seed] = mask[:, 40 - seed :] = False
    runs = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    write_coco({"segmentation": runs | {"counts": runs["counts"].decode()}})
    assert np.array_equal(rk.read_labels("a.json", PHOTO), mask)


def test_polygons_boxes_and_plain_run_lengths():
    write_coco(
        {"segmentation": [[2, 2, 6, 2, 6, 5, 2, 5], [30, 0, 31, 0, 31, 1, 30, 1]]},
        {"image_id": 0, "bbox": [0, 0, 40, 20]},
        {"segmentation": [], "bbox": [10, 4, 5, 6], "category_id": 0},
        {"segmentation": {"size": [20, 40], "counts": [797, 3]}, "iscrowd": 1},
        first_category=0,
    )
    expected = np.zeros((20, 40), int)
    expected[2:5, 2:6], expected[0, 30], expected[4:10, 10:15], expected[17:, 39] = 1, 1, 2, 3
    assert np.array_equal(rk.read_labels("a.json", PHOTO), expected)
    classes = rk.read_labels("a.json", PHOTO, field="class")
    assert classes.class_names == {1: "cat", 10: "<dog>"}
    assert np.array_equal(classes, np.array([0, 10, 1, 10])[expected])
    assert rk.read_labels("a.json", PHOTO.pixels, layer="a.jpg").pixels.all()
    assert not rk.read_labels("a.json", PHOTO, layer="c").pixels.any()


def test_coco_that_is_not_for_this_image():
    write_coco({"segmentation": {"size": [20, 40], "counts": [5, 3]}})
    for like, message in [
        (PHOTO, "run lengths of a mask do not fill"),
        (PHOTO.crop((0, 10), (0, 10)), "has 20 × 40 pixels, but the image has 10 × 10"),
        (PHOTO.pixels, "the image has no name to look up; pick one of its 3"),
        (rk.Image(PHOTO.pixels, "YX", name="z.jpg"), "no image named 'z.jpg'"),
    ]:
        with pytest.raises(ValueError, match=message):
            rk.read_labels("a.json", like)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("labels/train/classes.txt", "no\r\n007\r\n\r\n"),
        ("data.yaml", "path: x\nnames:\n  0: no\n  1: 007\n"),
        ("data.yaml", "nc: 2\nnames: ['no', \"007\"]\n"),
    ],
)
def test_yolo_boxes_polygons_and_names(name, text):
    Path("labels/train").mkdir(parents=True)
    Path(name).write_text(text, newline="")
    path = Path("labels/train/b.txt")
    path.write_text("1 0.25 0.5 0.1 0.2\n\n0\t.5 0 1 0 1 .5 .5 .5 0.93\n", "utf-8-sig")
    expected = np.zeros((20, 40), int)
    expected[8:12, 8:12], expected[:10, 20:] = 1, 2
    assert np.array_equal(rk.read_labels(path, PHOTO), expected)
    classes = rk.read_labels(path, PHOTO, field="class")
    assert classes.class_names == {1: "no", 2: "007"}
    assert np.array_equal(classes, np.array([0, 2, 1])[expected])


def test_an_empty_yolo_file_is_an_image_without_objects():
    Path("b.txt").touch()
    for field in (None, "class"):
        assert not rk.read_labels("b.txt", PHOTO, field=field).pixels.any()


@pytest.mark.parametrize("line", ["0 10 10 5 5", "0 0,5 0,5 0,1 0,1", "cat .5 .5 .1 .1", "0 .5"])
def test_a_line_that_is_no_yolo_is_named(line):
    Path("b.txt").write_text(f"0 .5 .5 .1 .1\n{line}\n")
    with pytest.raises(ValueError, match="its line 2"):
        rk.read_labels("b.txt", PHOTO)


@pytest.mark.parametrize("keypoints", [".45 .45 .55 .55", ".45 .45 2 .55 .55 1"])
def test_keypoints_are_no_corners(keypoints):
    Path("data.yaml").write_text("names: [cat]\nkpt_shape: [2, 3]\n")
    Path("b.txt").write_text(f"0 .5 .5 .2 .2 {keypoints}")
    assert np.array_equal(rk.read_labels("b.txt", PHOTO), np.pad(np.ones((4, 8)), [[8], [16]]))
