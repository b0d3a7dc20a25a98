"""What all segmentation commands share, tried through one of them."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile

import regionkit as rk

QUARTERS = np.kron([[40, 90], [150, 210]], np.ones((16, 16))).astype(np.uint8)
LABELS = np.kron([[1, 2], [3, 4]], np.ones((16, 16), int))
SEGMENT = ("felzenszwalb", "--sigma", 0)


def save(name, pixels=QUARTERS):
    Path(name).parent.mkdir(exist_ok=True)
    PIL.Image.fromarray(pixels).save(name)


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize("stem", ["photo", "my {stem} {0} é", "a.b"])
def test_default_outputs_are_labels_and_an_overlay(run, stem):
    save(f"in/{stem}.PNG")
    result = run(*SEGMENT, f"in/{stem}.PNG")
    assert result.stdout == ""
    assert result.stderr.endswith(f"4 regions: wrote {stem}.labels.tif, {stem}.overlay.png\n")
    assert np.array_equal(rk.read(f"{stem}.labels.tif").pixels, LABELS)
    assert np.array_equal(rk.read(f"{stem}.overlay.png").pixels, rk.overlay(QUARTERS, LABELS))


def test_input_options_pick_mask_and_calibrate(run):
    movie = np.zeros((2, 3, 32, 32), np.uint8)
    movie[1, 2] = QUARTERS
    tifffile.imwrite("a.tif", movie, imagej=True, metadata={"axes": "TCYX"})
    save("masks/a.png", LABELS < 4)
    assert "--time" in run(*SEGMENT, "a.tif", status=1).stderr
    run(
        *SEGMENT, "a.tif", "--time=1", "--channel=2", "--mask=masks", "--spacing=2,3", "-o", "b.tif"
    )
    labels = rk.read("b.tif")
    assert np.array_equal(labels.pixels, LABELS % 4)
    assert labels.spacing == pytest.approx((2, 3))


def test_a_batch_goes_past_a_bad_file_and_resumes(run):
    save("in/a.png")
    save("in/c.png")
    Path("in/b.png").write_text("no image")
    Path("in/notes.txt").touch()
    arguments = (*SEGMENT, "in", "-o", "out/{stem}.npy", "--skip-existing")
    message = run(*arguments, status=1).stderr
    assert "1 of 3 files failed:\n  cannot read in/b.png" in message
    assert [name for name in files() if name.startswith("out")] == ["out/a.npy", "out/c.npy"]
    save("in/b.png")
    assert "wrote out/b.npy; skipped 2 finished inputs" in run(*arguments).stderr


def test_a_folder_can_be_run_again_in_place(run):
    save("a.png")
    save("a.bmp")
    run(*SEGMENT, ".")
    first = files()
    assert {"a.png.labels.tif", "a.bmp.labels.tif"} < set(first)
    run(*SEGMENT, ".")
    assert files() == first


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.png"], "missing.png: No such file"),
        (["a.png", "-o", "a.png"], "would overwrite the input"),
        (["a.png", "--overlay", "link.png"], "would overwrite the input"),
        (["a.png", "--mask", "in/a.png", "-o", "in/a.png"], "would overwrite the input"),
        (["a.png", "-o", "b.png", "--overlay", "b.png"], "written twice"),
        (["a.png", "in/a.png"], "written twice"),
        (["a.png", "in/b.png", "-o", "x.tif"], "{stem}"),
        (["a.png", "-o", "no/b.tif"], "folder does not exist"),
        (["a.png", "-o", "a.png/b.tif"], "cannot write a.png/b.tif"),
        (["a.png", "-o", "b.doc"], "extension must be one of"),
        (["a.png", "--overlay", "b.csv"], "must be one of"),
        (["a.png", "--scale", "-1"], "scale must be"),
        (["a.png", "--channel", "3"], "channel must be from 0 to 0"),
        (["a.png", "--max-pixels", "1000"], "past the limit"),
        (["a.png", "-o", "b.tif", "-o", "b.csv", "--properties", "size"], "properties"),
        (["empty"], "holds no images"),
    ],
)
def test_a_mistake_gets_one_message_and_no_file(run, arguments, cause):
    for name in ("a.png", "in/a.png", "in/b.png"):
        save(name)
    Path("link.png").symlink_to("a.png")
    Path("empty").mkdir()
    before = files()
    assert cause in run(*SEGMENT, *arguments, status=1).stderr
    assert files() == before
    assert np.array_equal(rk.read("a.png").pixels, QUARTERS)


def test_a_missing_extra_is_named_before_any_work(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyogrio", None)
    assert "regionkit[geo]" in run(*SEGMENT, "unread.png", "-o", "a.gpkg", status=1).stderr


def test_a_folder_of_masks_becomes_one_coco_file(run):
    for stem in "ab":
        save(f"masks/{stem}.png", LABELS.astype(np.uint8))
        save(f"photos/{stem}.jpg")
    run("export", "masks", "--image", "photos", "-o", "all.json")
    coco = json.loads(Path("all.json").read_text())
    assert [image["file_name"] for image in coco["images"]] == ["a.jpg", "b.jpg"]
    assert [(a["id"], a["image_id"]) for a in coco["annotations"]][3:5] == [(4, 1), (5, 2)]


def test_lossy_masks_are_refused(run):
    save("a.jpg")
    assert "lossy" in run("export", "a.jpg", "-o", "a.csv", status=1).stderr


def test_colorize_draws_every_slice_of_a_tiff(run):
    rk.write("a.tif", np.stack([LABELS * 0, LABELS]))
    run("colorize", "a.tif")
    run("colorize", "a.tif", "-o", "b.tif")
    assert np.array_equal(rk.read("a.colors.png").pixels, rk.colorize(LABELS))
    assert np.array_equal(rk.read("b.tif").pixels[1], rk.colorize(LABELS))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_ends_a_stuck_run_and_removes_its_drafts(tmp_path):
    script = """
import threading
import regionkit.io.write.label_files
from regionkit.cli.main import main

def stall(path, regions):
    path.write_text("half")
    print(flush=True)
    threading.Event().wait()

regionkit.io.write.label_files.write_npy = stall
main()
"""
    save(tmp_path / "a.png")
    command = [sys.executable, "-c", script, "export", "a.png", "-o", "a.npy"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


def test_the_summary_names_the_units_of_a_table(run):
    options = {"resolution": (2, 2), "metadata": {"unit": "um"}}
    tifffile.imwrite("a.tif", QUARTERS, imagej=True, **options)
    assert "lengths are in um, areas in um²" in run(*SEGMENT, "a.tif", "-o", "a.csv").stderr
    assert "lengths" not in run(*SEGMENT, "a.tif", "-o", "a.npy").stderr


def test_input_options_reach_the_picture_of_an_export(run):
    save("labels.png", LABELS.astype(np.uint8))
    series = np.arange(4, dtype=np.uint8).reshape(2, 2, 1, 1) + QUARTERS
    tifffile.imwrite("a.tif", series, imagej=True, metadata={"axes": "TCYX", "unit": "um"})
    picks = ("--time", 1, "--channel", 1, "--spacing", "2,2", "--properties", "area,intensity")
    run("export", "labels.png", "--image", "a.tif", "-o", "a.csv", *picks)
    assert Path("a.csv").read_text().splitlines()[1] == "1,256,1024.0,43.0,0.0,43.0,43.0"
