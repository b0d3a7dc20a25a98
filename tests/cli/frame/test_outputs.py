"""No command destroys anything but an earlier output of the same kind."""

import json
import os

import numpy as np
import PIL.Image
import pyogrio
import pytest
import rasterio
import tifffile
import zarr
from click.testing import CliRunner

import regionkit as rk
from regionkit.cli.main import cli

HALVES = np.kron([[20, 200]], np.ones((24, 16))).astype(np.uint8)
TRANSFORM = (10.0, 0.0, 500_000.0, 0.0, -10.0, 5_000_000.0)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rk.write("map.tif", HALVES, image=rk.Image(HALVES, "YX", transform=TRANSFORM, crs=32633))
    return tmp_path


def run(line, status=0):
    result = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refused(line, folder):
    before = contents(folder)
    message = run(line, status=1)
    assert contents(folder) == before
    return message


def experiment(zarr_format=3):
    group = zarr.create_group("exp.zarr", zarr_format=zarr_format)
    for name in ("raw", "dark"):
        group.create_array(name, data=HALVES)


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("exp.zarr", "holds the input"),
        ("link.zarr", "holds the input"),
        ("exp.zarr/raw", "would overwrite the input"),
        ("exp.zarr/raw/c/table.csv", "part of the input"),
        ("exp.zarr/dark", "another program"),
        ("exp.zarr/dark/zarr.json", "metadata"),
        ("exp.zarr/dark/labels.zarr", "inside the Zarr array"),
        ("exp.zarr/zarr.json", "metadata"),
        ("new.zarr -o new.zarr/table.csv", "inside the output"),
    ],
)
def test_a_store_is_safe_from_its_own_outputs(folder, output, cause):
    experiment()
    (folder / "link.zarr").symlink_to("exp.zarr")
    assert cause in refused(f"components exp.zarr/raw -o {output}", folder)


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("name", ["cells", "cells.zarr", "cells.ome.zarr"])
@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_labels_join_a_group(zarr_format, name):
    experiment(zarr_format)
    zarr.consolidate_metadata("exp.zarr")
    for _ in range(2):
        run(f"components exp.zarr/raw -o exp.zarr/{name}")
    group = zarr.open_group("exp.zarr", mode="r")
    assert sorted(group) == sorted(["raw", "dark", name])
    assert np.array_equal(group["raw"][...], HALVES)
    assert np.array_equal(rk.read(f"exp.zarr/{name}"), rk.components(HALVES))


def test_every_file_of_an_input_is_an_input(folder):
    (folder / "mosaic.vrt").write_text(
        '<VRTDataset rasterXSize="32" rasterYSize="24"><VRTRasterBand dataType="Byte" band="1">'
        '<SimpleSource><SourceFilename relativeToVRT="1">map.tif</SourceFilename></SimpleSource>'
        "</VRTRasterBand></VRTDataset>"
    )
    assert "part of the input mosaic.vrt" in refused("components mosaic.vrt -o map.tif", folder)

    HALVES.tofile("cube.dat")
    (folder / "cube.hdr").write_text("ENVI\nsamples = 32\nlines = 24\nbands = 1\ndata type = 1\n")
    (folder / "map.tfw").write_text("1\n0\n0\n-1\n0\n0\n")
    for source, part in ("cube.hdr", "cube.dat"), ("cube.dat", "cube.hdr"), ("map.tif", "map.tfw"):
        assert "part of the input" in refused(f"score {source} -o {part}", folder)

    tifffile.imwrite("c1.ome.tif", HALVES)
    xml = '<OME><TiffData><UUID FileName="c1.ome.tif">urn:uuid:1</UUID></TiffData></OME>'
    tifffile.imwrite("c0.ome.tif", HALVES, description=xml, metadata=None)
    assert "part of the input" in refused("components c0.ome.tif -o c1.ome.tif", folder)

    os.link("map.tif", "twin.tif")
    assert "would overwrite" in refused("components map.tif -o twin.tif", folder)


def test_an_input_is_never_removed_as_a_stale_sidecar(folder):
    tifffile.imwrite("out.tif.msk", HALVES)
    assert "would overwrite" in refused("components map.tif --mask out.tif.msk -o out.tif", folder)


@pytest.mark.parametrize("command", ["quadtree", "describe", "colorize"])
@pytest.mark.parametrize("mask", ["masks", "masks/{stem}.png"])
def test_a_mask_found_by_its_stem_is_an_input(folder, command, mask):
    (folder / "masks").mkdir()
    PIL.Image.fromarray(HALVES).save("masks/map.png")
    assert "overwrite" in refused(f"{command} map.tif --mask {mask} -o masks/map.png", folder)


@pytest.mark.parametrize("line", ["export masks -o all.json", "score masks -o all.csv"])
def test_a_partial_result_does_not_replace_a_whole_one(folder, line):
    (folder / "masks").mkdir()
    for name in "ab":
        rk.write(f"masks/{name}.png", HALVES)
    run(line)
    (folder / "masks/b.png").write_bytes(b"\x89PNG and no more")
    assert "is left as it was" in refused(line, folder)


def test_a_report_is_written_with_its_figure_or_not_at_all(folder, monkeypatch):
    def fail(*_, **__):
        raise OSError("no room")

    (folder / "parts.csv").write_text("earlier")
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", fail)
    assert "no room" in refused("describe map.tif -o parts.csv -o parts.png", folder)


def test_layers_are_named_and_skipped_by_name():
    run("components map.tif -o p.gpkg --layer first")
    assert "skipped" not in run("components map.tif -o p.gpkg --skip-existing")
    assert "skipped" in run("components map.tif -o p.gpkg --skip-existing")
    run("components map.tif -o p.gpkg --layer lazy --lazy")
    assert sorted(pyogrio.list_layers("p.gpkg")[:, 0]) == ["first", "lazy", "regions"]


@pytest.mark.parametrize(
    "line",
    [
        "components map.tif --overlay out.tif",
        "components map.tif --colorize out.tif --lazy",
        "components map.tif --mean-colors out.tif",
        "export map.tif --overlay out.tif",
        "colorize map.tif -o out.tif",
        "hierarchy map.tif --boundary-map out.tif",
        "quadtree map.tif --decode out.tif",
    ],
)
def test_pictures_keep_their_place_and_spacing(line):
    run(line)
    with rasterio.open("out.tif") as picture:
        assert (picture.transform[:6], picture.crs) == (TRANSFORM, "EPSG:32633")
        assert picture.nodata is None or picture.count == 1
    rk.write("map.tif", HALVES, image=rk.Image(HALVES, "YX", spacing=(0.5, 0.25), unit="um"))
    run(line)
    picture = rk.read("out.tif")
    assert (picture.spacing, picture.unit, picture.transform) == ((0.5, 0.25), "um", None)


def test_a_reduced_preview_covers_the_same_ground(monkeypatch):
    monkeypatch.setattr("regionkit.cli.frame.pictures._MOST_PREVIEW_PIXELS", HALVES.size // 4)
    run("components map.tif --lazy --overlay out.tif")
    with rasterio.open("out.tif") as picture, rasterio.open("map.tif") as source:
        assert picture.shape == (12, 16)
        assert picture.bounds == pytest.approx(source.bounds, abs=5)


def test_a_world_file_puts_geojson_on_its_map(folder):
    PIL.Image.fromarray(HALVES).save("plan.png")
    (folder / "plan.pgw").write_text("2\n0\n0\n-2\n101\n899\n")
    run("components plan.png -o plan.geojson")
    ring = json.loads((folder / "plan.geojson").read_text())["features"][0]["geometry"]
    corners = np.reshape(ring["coordinates"], (-1, 2))
    assert [*corners.min(0), *corners.max(0)] == [100, 852, 132, 900]
