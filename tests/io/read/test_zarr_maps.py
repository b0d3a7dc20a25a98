"""Georeferenced Zarr, as other programs and earlier versions write it."""

import numpy as np
import pytest
import rioxarray
import zarr

import regionkit as rk
from regionkit._core.notices import gathered_notices
from tests.io.rasters import UTM, valid_of, write_raster

BANDS = np.random.default_rng(0).integers(1, 5000, (20, 30, 4), np.int16)
BANDS[:5] = -9999
PLACE = {"spatial:transform": UTM["transform"][:6], "proj:code": UTM["crs"]}


def assert_is_the_scene(image):
    assert (image.axes, image.crs, image.spacing) == ("YXC", UTM["crs"], (10, 10))
    assert image.transform == UTM["transform"][:6]
    assert np.array_equal(np.asarray(image)[5:], BANDS[5:])
    assert np.array_equal(valid_of(image), BANDS[..., 0] > 0)


@pytest.fixture
def scene(tmp_path):
    return write_raster(tmp_path / "a.tif", BANDS, nodata=-9999)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("name", ["a.zarr", "a.zarr/scene"])
def test_from_rioxarray(scene, tmp_path, zarr_format, masked, name):
    with rioxarray.open_rasterio(scene, masked=masked) as array:
        array.to_dataset(name="scene").to_zarr(tmp_path / "a.zarr", zarr_format=zarr_format)
    assert_is_the_scene(rk.read(tmp_path / name))


@pytest.mark.parametrize("single", [False, True])
def test_from_gdal(tmp_path, single):
    nodata = None if single else -9999  # which GDAL cannot set on one array of all bands
    write_raster(tmp_path / "a.zarr", BANDS, "Zarr", nodata=nodata, single_array=single)
    assert_is_the_scene(rk.read(tmp_path / "a.zarr", nodata=-9999 if single else None))


def test_the_group_holds_the_place_and_names_the_axes(tmp_path):
    attributes = PLACE | {"spatial:dimensions": ["bands", "y", "x"]}
    group = zarr.create_group(tmp_path / "a.zarr", attributes=attributes)
    group.create_array("scene", data=BANDS.transpose(2, 0, 1))
    assert_is_the_scene(rk.read(tmp_path / "a.zarr", nodata=-9999))


def test_packed_values_are_calibrated(tmp_path):
    attributes = {"scale_factor": 0.01, "add_offset": -50, "_FillValue": -1}
    zarr.create_array(tmp_path / "a.zarr", data=np.int16([[100, -1]]), attributes=attributes)
    np.testing.assert_array_equal(rk.read(tmp_path / "a.zarr"), [[-49, np.nan]])
    assert np.array_equal(rk.read(tmp_path / "a.zarr", raw=True), [[100, -1]])


def test_the_default_fill_value_is_no_nodata(tmp_path):
    zarr.create_array(tmp_path / "a.zarr", data=np.int16([[0, 1]]), attributes=PLACE, zarr_format=2)
    assert rk.read(tmp_path / "a.zarr").nodata is None


def test_numbered_members_are_series(tmp_path):
    group = zarr.create_group(tmp_path / "a.zarr")
    for number in range(11):
        group.create_array(str(number), data=np.full((2, 2), number))
    with gathered_notices() as lines:
        assert rk.read(tmp_path / "a.zarr", lazy=False).pixels.max() == 0
    assert "holds 11 images; read series 0" in lines[0]
    assert rk.read(tmp_path / "a.zarr", lazy=False, series=10).pixels.max() == 10
    with pytest.raises(ValueError, match="no series 11"):
        rk.read(tmp_path / "a.zarr", series=11)


KEYS = [1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633]
BENT = [0, 0, 0, 5, 9, 0, 2, 0, 0, 7, 9, 0, 0, 2, 0, 5, 7, 0, 2, 2, 0, 90, 0, 0]


@pytest.mark.parametrize("is_regular", [False, True])
def test_labels_of_version_1_keep_their_place(tmp_path, is_regular):
    tags = {"34735": KEYS, "34737": "UTM|", "33922": [0, 0, 0, 5e5, 4e6, 0] if is_regular else BENT}
    own = {"spacing": [10, 10] if is_regular else None, "unit": "m", "geotags": tags}
    attributes = {"regionkit": own}
    if is_regular:
        tags["33550"] = [10, 10, 0]
        attributes["spatial:transform"] = UTM["transform"][:6]
    zarr.create_array(tmp_path / "a.zarr", data=np.int32([[1, 2]]), attributes=attributes)
    image = rk.read(tmp_path / "a.zarr")
    assert image.crs == UTM["crs"]
    assert image.transform == (UTM["transform"][:6] if is_regular else None)
    assert image.control_points[3:] == (() if is_regular else ((2, 2, 90, 0, 0),))


def test_a_later_version_is_refused(tmp_path):
    zarr.create_array(tmp_path / "a.zarr", data=BANDS, attributes={"regionkit": {"version": 3}})
    with pytest.raises(ValueError, match="newer regionkit"):
        rk.read(tmp_path / "a.zarr")
