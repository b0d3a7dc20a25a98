"""Filters, sizes with units, and one table for many images or time points."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile

import regionkit as rk

# Of 6, 4, 9 and 16 pixels. The first touches the border.
SQUARES = np.zeros((12, 24), np.uint8)
SQUARES[0:2, 1:4] = SQUARES[3:5, 6:8] = SQUARES[4:7, 10:13] = SQUARES[5:9, 16:20] = 200
FIND = ["--threshold", 100, "--properties", "area,intensity"]


def save(path, pixels, axes="YX", **metadata):
    Path(path).parent.mkdir(exist_ok=True)
    metadata = {"axes": axes, "unit": "um", **metadata}
    tifffile.imwrite(path, pixels, imagej=True, resolution=(2, 2), metadata=metadata)


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ("--no-border", [4, 9, 16]),
        ("--no-border --lazy", [4, 9, 16]),
        ("--max-size 9", [6, 4, 9]),
        ("--min-size 1.5um2 --max-size 2.25µm²", [6, 9]),
        ("--min-size 2e6nm^2 --max-size 15px", [9]),
        ("--max-size 0", []),
    ],
)
def test_filters_leave_objects_numbered_from_one(run, options, sizes):
    save("a.tif", SQUARES)
    run("objects", "a.tif", *FIND, *options.split(), "-o", "a.npy")
    assert np.bincount(np.load("a.npy").ravel())[1:].tolist() == sizes


def test_a_label_file_keeps_its_ids_and_takes_its_images_unit(run):
    save("a.tif", SQUARES)
    rk.write("labels.png", rk.components(SQUARES) * 10)
    said = run("export", "labels.png", "--image", "a.tif", "--min-size", "2um2", "-o", "a.csv")
    assert pd.read_csv("a.csv")["label"].tolist() == [30, 40]
    assert "2 regions" in said.stderr


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("a.tif --max-size 5um", 2, "like 50um2"),
        ("a.tif --max-size 5,5", 2, "like 50um2"),
        ("a.tif --max-size 5um3", 1, "is 2-D"),
        ("a.tif --max-size 5cubits2", 1, "cannot turn"),
        ("bare.png --max-size 5um2", 1, "add --spacing"),
        ("a.tif --measure GFP", 1, "none is 'GFP'"),
        ("a.tif --channel-names a,b", 1, "gives 2, but a.tif has 1"),
        ("a.tif --quality a.txt", 2, "one .csv"),
        ("a.tif a.tif --quality q.csv -o q.csv", 1, "written twice"),
        ("movie.tif", 1, "put {time} in that name"),
        ("movie.tif movie_1.tif -o {stem}_{time}.tif", 1, "overwrite the input"),
        ("movie.tif movie_1.tif -o {stem}.{time}.npy -o movie_{time}.tif", 1, "overwrite"),
    ],
)
def test_mistakes_name_their_cause(run, line, status, cause):
    save("a.tif", SQUARES)
    save("movie_1.tif", SQUARES)
    save("movie.tif", np.stack([SQUARES] * 2), "TYX")
    rk.write("bare.png", SQUARES)
    assert cause in run("objects", *line.split(), status=status).output


def test_objects_of_one_channel_are_measured_in_all(run):
    save("a.tif", np.stack([SQUARES * 0 + 7, SQUARES]), "CYX", Labels=["GFP", "DAPI"])
    find = ["objects", "a.tif", *FIND, "-o", "a.csv", "--measure", "all", "--named-columns"]
    run(*find, "--channel", "DAPI")
    assert pd.read_csv("a.csv")[["mean_GFP", "mean_DAPI"]].to_numpy().tolist() == [[7, 200]] * 4
    run(*find, "--channel", "DNA", "--channel-names", "Tubulin,DNA")
    assert pd.read_csv("a.csv")["mean_Tubulin"].tolist() == [7] * 4


def test_the_channels_may_be_one_file_each(run):
    for well, level in {"A01": 7, "A02": 9}.items():
        save(f"plate/{well}_DAPI.tif", SQUARES)
        save(f"plate/{well}_GFP.tif", SQUARES * 0 + level)
    run("objects", "plate", *FIND, "--channel", "dapi", "--measure", "all", "-o", "a.csv")
    assert pd.read_csv("a.csv").groupby("image")["mean_1"].mean().to_dict() == {"A01": 7, "A02": 9}


def test_a_folder_goes_into_one_table(run):
    save("plate/=a, b.tif", SQUARES)
    run("objects", "plate", *FIND, "-o", "all.csv")
    assert pd.read_csv("all.csv")["image"].tolist() == ["'=a, b.tif"] * 4
    save("plate/empty.tif", SQUARES * 0)
    rk.write("plate/uncalibrated.png", SQUARES)
    said = run("objects", "plate", *FIND, "--no-border", "-o", "all.csv", "--quality", "q.csv")
    assert "empty.tif: an image without regions" in said.stderr
    table = pd.read_csv("all.csv")
    assert table.groupby("unit")["area"].sum().to_dict() == {"pixel": 29, "um": 29 / 4}
    assert pd.read_csv("q.csv")[["regions", "left_out"]].sum().tolist() == [6, 2]


def test_images_of_one_name_and_other_channels_stay_apart(run):
    save("one/a.tif", SQUARES)
    save("two/a.tif", np.stack([SQUARES] * 2), "CYX")
    run("objects", "one", "two", *FIND, "-o", "all.csv")
    counts = pd.read_csv("all.csv").groupby("image")["mean_1"].count()
    assert counts.to_dict() == {"one/a.tif": 0, "two/a.tif": 4}


def test_a_partial_table_names_the_missing_and_replaces_no_whole_one(run):
    save("plate/a.tif", SQUARES)
    find = ["objects", "plate", *FIND, "-o"]
    run(*find, "whole.csv")
    whole = Path("whole.csv").read_bytes()
    for name in "bc":
        Path(f"plate/{name}.tif").write_text("no image")
        assert "is left as it was" in run(*find, "whole.csv", status=1).stderr
        run(*find, "partial.csv", status=1)
    assert Path("whole.csv").read_bytes() == whole
    table = pd.read_csv("partial.csv")
    assert table["image"].tolist() == ["a.tif"] * 4 + ["b.tif", "c.tif"]
    assert table["error"].str.startswith("cannot read", na=False).tolist() == [0] * 4 + [1, 1]


@pytest.mark.parametrize("where", ["--in-memory", "--lazy"])
def test_all_time_points_go_into_one_table(run, where):
    save("plate/movie.tif", np.stack([SQUARES, SQUARES * (np.arange(24) > 9)]), "TYX")
    save("plate/still.tif", SQUARES)
    run("objects", "plate/movie.tif", *FIND, where, "-o", "a.csv")
    assert pd.read_csv("a.csv")["time"].tolist() == [0, 0, 0, 0, 1, 1]
    run("objects", "plate", *FIND, where, "-o", "all.csv", "-o", "out/{stem}_{time}.npy")
    counts = pd.read_csv("all.csv").groupby(["image", "time"]).size().to_dict()
    assert counts == {("movie.tif", 0): 4, ("movie.tif", 1): 2, ("still.tif", 0): 4}
    found = {path.stem: np.load(path).max() for path in Path("out").iterdir()}
    assert found == {"movie_0": 4, "movie_1": 2, "still": 4}


def test_still_labels_are_measured_at_each_time(run):
    save("movie.tif", np.stack([SQUARES, SQUARES // 2]), "TYX")
    rk.write("labels.png", SQUARES)
    run("export", "labels.png", "--image", "movie.tif", "-o", "a.csv")
    assert pd.read_csv("a.csv")["mean_0"].tolist() == [200, 100]


def test_a_large_plate_reports_each_polarity_once_and_each_level_in_its_table(run):
    for well in range(1, 7):
        save(f"plate/{well}.tif", SQUARES // 20 * well + 10 * well)
    save("plate/negative.tif", 250 - SQUARES)
    said = run("objects", "plate", "-o", "all.csv", "--quality", "q.csv").stderr
    bright, dark = (line for line in said.splitlines() if "objects are" in line)
    assert "1.tif and 5 other files: " in bright
    assert bright.endswith("objects are bright, and cut 5 to 30 above a background of 10 to 60")
    assert dark.endswith("negative.tif: objects are dark, and cut 100 below a background of 250")
    notes = pd.read_csv("q.csv").set_index("image")["notes"]
    assert notes["2.tif"] == "objects are bright, and cut 10 above a background of 20"
