"""Whatever image a command is given, it answers or names the cause."""

from xml.etree import ElementTree

import numpy as np
import pytest

import regionkit as rk
from regionkit.cli.commands import warmup_calls

# One file of each kind that is special to some method.
FILES = [
    "bilevel.png",
    "float32_nan.tif",
    "geo_5band_int16.tif",
    "grey_alpha.png",
    "rasterio_float_raster_with_nodata.tif",
    "zcyx.ome.tif",
]
COMMANDS = [
    "segment",
    "felzenszwalb",
    "superpixels -n 9",
    "superpixels -n 9 --quick",
    "minstpixel -n 9",
    "kmeans -k 3",
]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("command", COMMANDS)
def test_every_valid_pixel_is_labelled_and_no_other(run, data, command, name):
    source = data / "images" / name
    run(*command.split(), source, "-o", "a.npy", "-o", "a.csv", "--overlay", "a.png")
    labels, mask = np.load("a.npy"), rk.read(source).mask
    assert np.array_equal(labels > 0, np.ones_like(labels) if mask is None else mask)


@pytest.mark.parametrize("name", FILES)
def test_the_network_labels_no_missing_pixel(run, data, name):
    source = data / "images" / name
    run("objects", source, "--model", "nuclei", "-o", "a.npy", "-o", "a.csv", "--overlay", "a.png")
    labels, raster = np.load("a.npy"), rk.read(source).to_raster()
    assert labels.shape == raster.shape
    assert raster.valid is None or not labels[~raster.valid.reshape(raster.shape)].any()


@pytest.mark.parametrize("name", FILES[:-1])
def test_a_cutout_holds_no_missing_pixel(run, data, name):
    source = data / "images" / name
    run("cutout", source, "--box", "1,1,999,999", "-o", "a.png", "-o", "a.npy")
    mask = rk.read(source).mask
    assert mask is None or not np.load("a.npy")[~mask].any()


@pytest.mark.parametrize("name", FILES[:-1])
def test_any_picture_can_be_traced(run, data, name):
    run("trace", data / "images" / name, "-o", "a.svg")
    assert ElementTree.parse("a.svg").findall(".//{*}path")


def test_warmup_makes_every_call(run, monkeypatch):
    steps, done = warmup_calls.warmup_calls(), []
    on_photo = [
        *steps[:9],
        steps[-4],
        steps[-1],
        lambda: done.append(True),
    ]  # the rest only compile more
    monkeypatch.setattr(warmup_calls, "warmup_calls", lambda: on_photo)
    assert "ready" in run("warmup").stderr
    assert done
