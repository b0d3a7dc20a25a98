import importlib.util

import numpy as np
import pandas
import pytest
import tifffile
import zarr
from pyogrio import raw

import regionkit as rk
from regionkit.distributed.files import read as lazy_reading

CLASSES = np.random.default_rng(0).integers(0, 3, (20, 25), np.uint8).repeat(3, 0).repeat(3, 1)


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.setattr(lazy_reading, "_CHUNK_SIDES", {2: (32, 48), 3: (2, 32, 48)})
    zarr.create_array(tmp_path / "a.zarr", data=CLASSES, chunks=(16, 16))
    tifffile.imwrite(tmp_path / "a.tif", CLASSES, tile=(16, 16), compression="zlib")


def pixels(path):
    return rk.read(path, lazy=False).pixels


def test_zarr_input_gives_the_files_of_the_in_memory_path(run):
    for source, name in ("a.tif", "whole"), ("a.zarr", "lazy"):
        outputs = [f"-o{name}.{suffix}" for suffix in ("zarr", "tif", "png", "csv", "gpkg")]
        result = run("components", source, "--min-size=10", *outputs, f"--overlay={name}.bmp")
        assert ("pass 1" in result.stderr) == (name == "lazy")
        assert f"{pixels('whole.tif').max()} regions" in result.stderr
    for suffix in ("zarr", "tif", "png", "bmp"):
        assert np.array_equal(pixels(f"lazy.{suffix}"), pixels(f"whole.{suffix}"))
    tables = [pandas.read_csv(f"{name}.csv", index_col="label") for name in ("lazy", "whole")]
    pandas.testing.assert_frame_equal(tables[0].sort_index(), tables[1])
    shapes = [
        dict(zip(fields[0], geometry, strict=True))
        for _, _, geometry, fields in map(raw.read, ("lazy.gpkg", "whole.gpkg"))
    ]
    assert shapes[0] == shapes[1]


def test_input_too_large_for_memory_goes_by_chunks_with_its_mask(run, monkeypatch):
    monkeypatch.setattr("regionkit._core.memory.fits", lambda n_bytes: n_bytes < 64_000)
    monkeypatch.setattr("regionkit.cli.frame.pictures._MOST_PREVIEW_PIXELS", 1000)
    mask = np.eye(60, 75) == 0
    rk.write("mask.png", mask)
    result = run("components", "a.tif", "--mask=mask.png")
    assert np.array_equal(pixels("a.labels.tif"), rk.components(CLASSES, mask=mask))
    assert "1/3 of its size" in result.stderr
    assert pixels("a.overlay.png").shape == (20, 25, 3)
    assert "past the limit" in run("components", "a.tif", "--max-pixels=2000", status=1).stderr


def test_a_format_that_needs_the_whole_image_is_refused_beyond_memory(run, monkeypatch):
    monkeypatch.setattr("regionkit.distributed.files.write.fits", lambda n_bytes: False)
    assert (
        "write one of .tif .tiff .npy .zarr"
        in run("components", "a.zarr", "-o", "a.svg", status=1).stderr
    )


def test_export_counts_the_ids_of_lazy_labels(run):
    assert "2 regions" in run("export", "a.zarr", "-o", "a.npy").stderr


@pytest.mark.parametrize("words", [["a.zarr"], ["a.tif", "--lazy"], ["a.tif", "--scheduler=x"]])
def test_without_the_extra_the_message_names_it(run, monkeypatch, words):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name != "zarr" and find(name))
    assert "regionkit[dask]" in run("components", *words, status=1).stderr
