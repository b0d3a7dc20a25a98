import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

import regionkit as rk
from tests.segmentation.objects.nuclei import draw_nuclei

COUNTS, TRUTH = draw_nuclei(26, (5, 5))
TRAIN = "train", "images", "masks", "--steps", 2


@pytest.fixture(autouse=True)
def _folders(run):
    for folder in ("images", "masks"):
        Path(folder).mkdir()
    for name in "ab":
        tifffile.imwrite(f"images/{name}.tif", COUNTS)
        rk.write(f"masks/{name}.png", TRUTH)


def test_it_writes_the_model_of_the_library_which_objects_takes(run):
    said = run(*TRAIN, "-o", "mine.npz", "--seed", 3).stderr
    network = rk.train([COUNTS] * 2, [TRUTH] * 2, steps=2, seed=3, progress=False)
    assert np.array_equal(rk.Network.load("mine.npz").weights, network.weights)
    assert "2/2" in said
    assert f"score {network.extras['score']:.3f}" in said
    for model in ("mine.npz", "nuclei"):
        for way in ("--in-memory", "--lazy"):
            run("objects", "images/a.tif", "--model", model, way, "-o", "a.npy")
            assert np.array_equal(np.load("a.npy"), rk.objects(COUNTS, model=model))


def test_masks_may_be_imagej_rois_or_named_by_a_pattern(run):
    for name in "ab":
        rk.write(f"{name}_rois.zip", TRUTH)
    run("train", "images", "{stem}_rois.zip", "--steps", 2, "--start", "none", "--no-progress")
    assert rk.Network.load("model.npz").extras["diameter"] == pytest.approx(26, abs=1)


def test_cells_takes_a_model(run):
    run("cells", "images/a.tif", "--nuclei", 0, "--model", "nuclei", "--save-nuclei", "a.npy")
    assert np.array_equal(np.load("a.npy"), rk.objects(COUNTS, model="nuclei"))


def test_mistakes_name_their_cause_and_write_nothing(run):
    Path("broken.npz").write_bytes(b"no network")
    for arguments, cause in [
        ((*TRAIN, "-o", "mine.txt"), "must end in .npz"),
        ((*TRAIN, "--start", "broken.npz"), "cannot read broken.npz as a network"),
        ((*TRAIN, "--start", "broken.npz", "-o", "broken.npz"), "would overwrite the input"),
        ((*TRAIN, "--channel", "DAPI"), "DAPI"),
        (("train", "images", "images"), "both an image and a mask"),
        (("train", "images", "masks/a.png"), "a mask of its own"),
    ]:
        assert cause in run(*arguments, status=1).stderr
    rk.write("masks/b.png", TRUTH[:50])
    assert "b.png has (50, 130) pixels, but its image b.tif" in run(*TRAIN, status=1).stderr
    Path("masks/b.png").unlink()
    assert "masks has no mask for b.tif" in run(*TRAIN, status=1).stderr
    assert not Path("model.npz").exists()


def test_a_bad_model_stops_a_batch_with_one_message(run):
    Path("broken.npz").write_bytes(b"no network")
    said = run("objects", "images", "--model", "broken.npz", status=1).stderr
    assert said.count("cannot read broken.npz") == 1


def test_no_output_replaces_the_model(run):
    run(*TRAIN)
    said = run(
        "objects", "images/a.tif", "--model", "model.npz", "-o", "model.npz", status=1
    ).stderr
    assert "would overwrite" in said


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_leaves_an_earlier_model_and_nothing_else():
    Path("model.npz").write_bytes(b"earlier")
    command = [Path(sys.executable).with_name("regionkit"), "train", "images", "masks"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        said = b""
        while b"training" not in said and (more := process.stderr.read1()):
            said += more
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert sorted(path.name for path in Path().iterdir()) == ["images", "masks", "model.npz"]
    assert Path("model.npz").read_bytes() == b"earlier"


def test_masks_may_lie_beside_their_images(run):
    for name in "ab":
        rk.write(f"images/{name}_mask.png", TRUTH)
    run("train", "images", "images/{stem}_mask.png", "--steps", 2, "--no-progress")
    assert rk.Network.load("model.npz").extras["diameter"] == pytest.approx(26, abs=1)


@pytest.mark.parametrize("field", [None, "class"])
def test_masks_may_be_coco_whose_crowds_are_unlabelled(run, field):
    run("export", "masks", "--image=images", "-o", "all.json")
    coco = json.loads(Path("all.json").read_text())
    coco["annotations"][0]["iscrowd"] = 1
    Path("all.json").write_text(json.dumps(coco))
    images = [rk.read(f"images/{name}.tif") for name in "ab"]
    masks = [rk.read_labels("all.json", it, field=field) for it in images]
    plain = [np.ma.array(masks[0].pixels, mask=TRUTH == 1), masks[1].pixels]
    wanted = rk.train(images, plain, steps=2, progress=False).weights
    assert np.array_equal(rk.train(images, masks, steps=2, progress=False).weights, wanted)
    run("train", "images", "all.json", "--steps", 2, *(["--field", field] if field else []))
    assert np.array_equal(rk.Network.load("model.npz").weights, wanted)


@pytest.mark.parametrize("name", ["drawn.geojson", "drawn.txt"])
def test_shapes_in_pixels_serve_one_image(run, name):
    rk.write(name, TRUTH)
    assert "a mask of its own" in run("train", "images", name, status=1).stderr
    run("train", "images/a.tif", name, "--steps", 2, "--start", "none", "--no-progress")
    assert rk.Network.load("model.npz").extras["diameter"] == pytest.approx(26, abs=1)
