"""Bands, channels, series and masks as the command takes them, and where it then works."""

import io
from pathlib import Path

import numpy as np
import pandas
import PIL.Image
import pyogrio
import pytest
import tifffile

import regionkit as rk
from regionkit._core import memory
from tests.io.rasters import placed, write_raster

QUARTERS = np.kron([[1, 2], [3, 4]], np.ones((20, 20), np.uint16)).astype(np.uint16)
SEGMENT = ("felzenszwalb", "--sigma=0", "--scale=1")
both_ways = pytest.mark.parametrize("way", ["--in-memory", "--lazy"])


def table(name="a.csv"):
    return pandas.read_csv(name).sort_values("label")


@pytest.fixture
def bands(run):
    Path("scene").mkdir()
    lossless = {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}
    write_raster("scene/T33_B02.jp2", 100 * (QUARTERS % 2), **lossless)
    write_raster("scene/T33_B03.jp2", 0 * QUARTERS + 7, **lossless)
    write_raster("scene/T33_B11.jp2", 1000 * QUARTERS[::2, ::2], place=placed(20), **lossless)
    return sorted(Path("scene").glob("*.jp2"))


@both_ways
def test_a_folder_of_bands_goes_into_a_geopackage(run, bands, way):
    run("components", write_raster("roads.tif", QUARTERS), "-o", "a.gpkg", "--layer=roads")
    run(*SEGMENT, "scene", "--as-bands", way, "-o", "a.gpkg", "-o", "{stem}.csv")
    assert sorted(pyogrio.list_layers("a.gpkg")[:, 0]) == ["regions", "roads"]
    assert table("scene.csv")["mean_2"].tolist() == [1000, 2000, 3000, 4000]
    assert table("scene.csv")["area"].tolist() == [200 * 200] * 4


def test_band_files_are_named_by_what_they_share_and_are_never_overwritten(run, bands):
    message = run(*SEGMENT, *bands, "--as-bands").stderr
    assert "the bands are T33_B02, T33_B03, T33_B11\n4 regions: wrote T33.labels.tif" in message
    write_raster("b.tif", QUARTERS)
    result = run(*SEGMENT, *bands, "b.tif", "--as-bands", "-o", "b.tif", status=1)
    assert "overwrite the input" in result.stderr


def test_labels_are_measured_in_a_folder_of_bands(run, bands):
    write_raster("part.tif", QUARTERS[20:], place=placed(y=4e6 - 200))
    run("export", "part.tif", "--image=scene", "--as-bands", "--channel=B11", "-o", "a.csv")
    assert table()["mean_0"].tolist() == [3000, 4000]


@pytest.mark.parametrize("words", ["--channel 2 --channel 0", "--channel 2,0", "--channel b11,B02"])
def test_several_channels(run, bands, words):
    run(*SEGMENT, "scene", "--as-bands", *words.split(), "-o", "a.csv")
    assert table().filter(like="mean_").values[0].tolist() == [1000, 100]


def test_a_channel_named_by_its_wavelength(run):
    names = {"axes": "CYX", "Channel": {"Name": ["405", "488"]}}
    tifffile.imwrite("a.ome.tif", np.stack([QUARTERS, 2 * QUARTERS]), metadata=names)
    run(*SEGMENT, "a.ome.tif", "--channel=488", "-o", "a.csv")
    assert table()["mean_0"].tolist() == [2, 4, 6, 8]
    assert "the channels are 405, 488" in run(*SEGMENT, "a.ome.tif", "--channel=x", status=1).stderr


@both_ways
def test_rgb_changes_the_pictures_and_nothing_else(run, bands, way):
    outputs = ("--mean-colors=a.png", "-oa.csv", "-oa.svg")
    run(*SEGMENT, "scene", "--as-bands", "--channel=B11", "--rgb=B03,B11,B02", way, *outputs)
    assert rk.read("a.png").pixels[[0, -1], [0, -1]].tolist() == [[128, 0, 255], [128, 255, 0]]
    assert 'fill="#8000ff"' in Path("a.svg").read_text()
    assert table().filter(like="mean_").shape == (4, 1)
    assert "three channels" in run(*SEGMENT, "scene", "--as-bands", "--rgb=0,1", status=1).stderr


def test_nodata_raw_and_one_spacing(run):
    def calibrate(file):
        file.scales = [0.5]

    write_raster("a.tif", QUARTERS, change=calibrate)
    run(*SEGMENT, "a.tif", "--nodata=2", "--spacing=0.25", "-o", "a.csv")
    assert table()[["mean_0", "area"]].values.tolist() == [[0.5, 25], [1.5, 25], [2, 25]]
    run(*SEGMENT, "a.tif", "--raw", "-o", "a.csv")
    assert table()["mean_0"].tolist() == [1, 2, 3, 4]
    assert "decimal points" in run(*SEGMENT, "a.tif", "--spacing=0,5", status=2).stderr


def test_the_series_that_was_read_is_named_once(run):
    with tifffile.TiffWriter("a.ome.tif") as file:
        for name, pixels in ("left", QUARTERS), ("right", QUARTERS % 2):
            file.write(pixels, metadata={"Name": name})
    assert run(*SEGMENT, "a.ome.tif").stderr.count("read series 0 (left)") == 1
    for series in (1, "right"):
        message = run(*SEGMENT, "a.ome.tif", "--series", series).stderr
        assert "2 regions" in message
        assert "series" not in message


def test_a_batch_says_once_that_it_averaged(run):
    for name in "abc":
        write_raster(f"{name}.tif", np.dstack([QUARTERS] * 2))
    message = run("objects", ".", "-o", "out/{stem}.npy").stderr
    assert message.count("the 2 channels") == 1
    assert "a.tif and 2 other files: " in message


@both_ways
def test_a_mask_is_placed_by_its_georeferencing(run, way):
    write_raster("a.tif", QUARTERS)
    write_raster("mask.tif", np.ones_like(QUARTERS), place=placed(x=5e5 + 200))
    run(*SEGMENT, "a.tif", "--mask=mask.tif", way, "-o", "b.tif")
    assert np.array_equal(rk.read("b.tif"), QUARTERS // 2 * (QUARTERS % 2 == 0))
    write_raster("mask.tif", np.ones_like(QUARTERS), place=placed(x=5e5 + 2000))
    assert "lies elsewhere" in run(*SEGMENT, "a.tif", "--mask=mask.tif", way, status=1).stderr


def test_markers_on_a_finer_grid_and_those_that_it_loses(run):
    write_raster("a.tif", QUARTERS)
    markers = np.zeros((120, 120), np.uint8)
    markers[10:16, 10:16], markers[100:106, 100:106], markers[0, 90] = 5, 9, 7
    write_raster("markers.tif", markers, place=placed(10 / 3))
    message = run("watershed", "a.tif", "--markers=markers.tif", "-o", "b.tif").stderr
    assert "1 piece(s) of markers.tif" in message
    assert rk.read("b.tif").pixels[[0, -1], [0, -1]].tolist() == [5, 9]


def test_the_truth_is_placed_on_the_labels(run):
    write_raster("a.tif", QUARTERS)
    write_raster("truth.tif", np.pad(QUARTERS[::2, ::2], 3), place=placed(20, 5e5 - 60, 4e6 + 60))
    scores = pandas.read_csv(io.StringIO(run("score", "a.tif", "--truth=truth.tif").stdout))
    assert scores["covering"].tolist() == [1]


def test_a_folder_offers_envi_files_by_their_headers(run):
    write_raster("a.dat", QUARTERS, "ENVI")
    Path("notes.dat").touch()
    assert "wrote a.labels.tif" in run(*SEGMENT, ".").stderr


@pytest.mark.parametrize("others", [[], ["--components=c.png"]])
def test_min_size_takes_the_specks_out_of_a_poster(run, others):
    picture = np.uint8(60 * QUARTERS)
    picture[5, 5] = picture[30, 7] = 240
    PIL.Image.fromarray(picture).save("a.png")
    run("kmeans", "a.png", "-k4", "--min-size=5", "-o", "a.svg", "-o", "a.npy", *others)
    assert Path("a.svg").read_text().count("Z") == 4
    assert np.array_equal(rk.components(np.load("a.npy")), QUARTERS)


@pytest.mark.parametrize(
    ("words", "by_chunks"),
    [
        ("components", False),
        ("felzenszwalb", True),
        ("segment", False),
        ("segment --region-size 8", True),
    ],
)
def test_each_method_goes_by_chunks_when_its_own_cost_does_not_fit(
    run, monkeypatch, words, by_chunks
):
    monkeypatch.setattr(memory, "fits", lambda n_bytes: n_bytes < 200 * QUARTERS.size)
    tifffile.imwrite("a.tif", QUARTERS)
    assert ("pass 1" in run(*words.split(), "a.tif", "-o", "a.npy").stderr) == by_chunks


def test_a_method_without_chunks_is_refused_before_it_runs_out_of_memory(run, monkeypatch):
    monkeypatch.setattr(memory, "fits", lambda n_bytes: n_bytes < 200 * QUARTERS.size)
    tifffile.imwrite("a.tif", QUARTERS)
    words = ("hierarchy", "a.tif", "--leaves=pixels", "--linkage=ward")
    assert "--in-memory tries all the same" in run(*words, status=1).stderr
    run(*words, "--in-memory")


def test_the_bands_of_a_picture_count_towards_the_memory(run, monkeypatch):
    monkeypatch.setattr(memory, "fits", lambda n_bytes: n_bytes < 100 * QUARTERS.size)
    write_raster("a.tif", QUARTERS)
    write_raster("cube.tif", np.dstack([QUARTERS] * 60))
    assert "pass 1" not in run("export", "a.tif", "-o", "a.csv").stderr
    assert "pass 1" in run("export", "a.tif", "--image=cube.tif", "-o", "a.csv").stderr
