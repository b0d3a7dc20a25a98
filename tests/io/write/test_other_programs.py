"""Outputs hold what their names promise, in the form that other programs need."""

import json
import logging

import dask.array as da
import numpy as np
import pytest
import tifffile
import zarr

import regionkit as rk
from regionkit.io.write.export import Export
from regionkit.io.write.file import write_export

LABELS = np.kron(np.arange(1, 5).reshape(2, 2), np.ones((16, 16), np.int32))


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("name", ["a.ome.tif", "a.OME.TIFF", "a.ome.zarr"])
@pytest.mark.parametrize(
    ("spacing", "unit"),
    [
        ((0.5, 0.25), "um"),
        ((3.0, 0.5, 0.25), "nm"),
        ((2.0, 3.0), "A"),
        ((2.0, 3.0), None),
        (None, None),
    ],
)
def test_an_ome_name_gets_ome_metadata(tmp_path, name, spacing, unit, lazy):
    labels = np.stack([LABELS] * 3) if spacing and len(spacing) == 3 else LABELS
    image = rk.Image(labels, "ZYX"[-labels.ndim :], spacing=spacing, unit=unit)
    rk.write(tmp_path / name, da.from_array(labels, 10) if lazy else labels, image=image)
    if name.endswith("zarr"):
        assert "image-label" in zarr.open_group(tmp_path / name).attrs["ome"]
    else:
        with tifffile.TiffFile(tmp_path / name) as file:
            assert file.series[0].kind == "ome"
    back = rk.read(tmp_path / name)
    assert np.array_equal(back, labels)
    assert (back.axes, back.spacing, back.unit) == (image.axes, spacing, unit)


@pytest.mark.parametrize("name", ["a.ome.tif", "a.ome.zarr"])
def test_an_ome_file_of_a_map_keeps_its_spacing(tmp_path, name):
    image = rk.Image(LABELS, "YX", transform=(10, 0, 500, 0, -10, 900), crs=32633)
    rk.write(tmp_path / name, image)
    back = rk.read(tmp_path / name)
    assert (back.spacing, back.unit) == ((10, 10), "m")


@pytest.mark.parametrize("shape", [(700, 530), (1, 9), (100, 3000), (5, 300, 600)])
@pytest.mark.parametrize("fits_imagej", [True, False])
def test_lazy_labels_are_tiled_only_beyond_imagej(tmp_path, monkeypatch, shape, fits_imagej):
    if not fits_imagej:
        monkeypatch.setattr("regionkit.distributed.files.label_files._MOST_IMAGEJ_PIXELS", 1)
    monkeypatch.setattr("regionkit.distributed.files.tiff_segments._DECODED_PIXELS", 20_000)
    monkeypatch.setattr("regionkit.distributed.files.tiff_segments._STRIP_PIXELS", 9_000)
    labels = np.random.default_rng(0).integers(0, 2, shape) * 70_000
    rk.write(tmp_path / "a.tif", da.from_array(labels, (2, 128, 200)[-len(shape) :]))
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert (file.pages[0].is_tiled, file.is_bigtiff) == (not fits_imagej, False)
        assert np.array_equal(file.asarray(), labels)


@pytest.mark.parametrize("lazy", [False, True])
def test_coco_names_its_image_and_no_field_of_fiftyones(tmp_path, lazy):
    rk.write(tmp_path / "photo.png", LABELS)
    rk.write(tmp_path / "a.json", LABELS, image=rk.read(tmp_path / "photo.png", lazy=lazy))
    coco = json.loads((tmp_path / "a.json").read_text())
    assert coco["images"][0]["file_name"] == "photo.png"
    # Its importer passes these to `Detection`, beside each further field of the annotation.
    assert not {"label", "bounding_box", "mask", "confidence"} & set(coco["annotations"][0])


def test_geojson_without_a_reference_system_says_so(tmp_path, caplog):
    with caplog.at_level(logging.WARNING, "regionkit"):
        rk.write(tmp_path / "a.geojson", rk.Image(LABELS, "YX", transform=(2, 0, 0, 0, -2, 0)))
    assert "a.geojson is in the map's own coordinates" in caplog.text


def test_what_is_shown_gives_colours_and_not_measurements(tmp_path):
    image = rk.Image(np.full((32, 32), 77, np.uint8), "YX")
    red = rk.Image(np.full((32, 32, 3), (255, 0, 0), np.uint8), "YXC")
    for name in ("a.svg", "a.csv"):
        write_export(tmp_path / name, Export(LABELS, image, shown=red))
    assert (tmp_path / "a.svg").read_text().count('fill="#ff0000"') == 4
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    assert [table[name][0] for name in table.dtype.names if "mean" in name] == [77]
