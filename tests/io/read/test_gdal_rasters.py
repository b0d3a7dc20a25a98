"""Georeferenced rasters: GDAL's answer is the right one."""

import json
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
import rasterio
import rasterio.shutil
import shapely
import tifffile
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.enums import ColorInterp

import regionkit as rk
from regionkit._core.notices import gathered_notices
from regionkit.distributed.files import read as lazy_reading
from regionkit.io.read import gdal_rasters
from regionkit.reading import read_bands, read_options
from tests.io.rasters import UTM, placed, valid_of, write_raster

NOISE = np.random.default_rng(0).integers(1, 100, (70, 90, 5))
BYTES = NOISE.astype(np.uint8)
ONES = np.ones((70, 90), np.uint8)
TILES = {"tiled": True, "blockxsize": 16, "blockysize": 32}
both_ways = pytest.mark.parametrize("lazy", [False, True])


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr(lazy_reading, "_CHUNK_SIDES", {2: (32, 48), 3: (2, 32, 48)})
    monkeypatch.setattr(gdal_rasters, "_BYTES_A_TASK", 3000)


def assert_as_rasterio(path):
    with rasterio.open(path) as file:
        pixels, valid = file.read().transpose(1, 2, 0), file.read_masks().any(axis=0)
        transform, crs = file.transform[:6], file.crs
    for lazy in (False, True):
        image = rk.read(path, raw=True, lazy=lazy)
        np.testing.assert_array_equal(np.atleast_3d(np.asarray(image.pixels)), pixels, strict=True)
        assert np.array_equal(valid_of(image), valid)
        assert (image.transform, image.crs) == (transform, crs and crs.to_string())
    return image


LAYOUTS = [
    ("GTiff", {}),
    ("GTiff", {"compress": "lzw", "predictor": 2, **TILES}),
    ("GTiff", {"compress": "zstd", "interleave": "band", "bigtiff": "yes", **TILES}),
    ("GTiff", {"compress": "deflate", "blockysize": 70, "endianness": "big"}),
    ("GTiff", {"compress": "packbits", "sparse_ok": True, **TILES}),
    ("COG", {"blocksize": 128, "overview_count": 1}),
    ("ENVI", {"interleave": "bil"}),
    ("HFA", {}),
]
SAMPLES = [
    ("uint8", None),
    ("uint8", 255),
    ("int16", -9999),
    ("uint16", 0),
    ("int32", -(2**31)),
    ("float32", -3.4e38),
    ("float32", np.nan),
    ("float64", -1.7976931348623157e308),
]


@pytest.mark.parametrize(("driver", "options"), LAYOUTS)
@pytest.mark.parametrize(("dtype", "nodata"), SAMPLES)
@pytest.mark.parametrize("count", [1, 3])
def test_any_raster_reads_as_in_rasterio(tmp_path, driver, options, dtype, nodata, count):
    pixels = NOISE[..., :count].astype(dtype)
    if nodata is not None:
        pixels[:32, :40] = pixels[50, 50, 0] = nodata
    assert_as_rasterio(write_raster(tmp_path / "a.img", pixels, driver, nodata=nodata, **options))


@pytest.mark.parametrize(
    ("name", "driver", "options", "is_lossy"),
    [
        ("a.jp2", "JP2OpenJPEG", {"reversible": True, "quality": 100}, False),
        ("a.jp2", "JP2OpenJPEG", {"blockxsize": 32, "blockysize": 32}, True),
        ("a.tif", "GTiff", {"compress": "jpeg", "photometric": "ycbcr", **TILES}, True),
        ("a.tif", "GTiff", {"compress": "webp"}, True),
        ("a.tif", "GTiff", {"compress": "webp", "webp_lossless": True}, False),
        ("a.tif", "GTiff", {"compress": "lerc"}, False),
        ("a.tif", "GTiff", {"compress": "lerc", "max_z_error": 2}, True),
        ("a.tif", "GTiff", {"profile": "baseline"}, False),
        ("a.png", "PNG", {}, False),
        ("a.jpg", "JPEG", {}, True),
        ("a.bil", "EHdr", {}, False),
    ],
)
def test_codecs_and_sidecars(tmp_path, name, driver, options, is_lossy):
    path = write_raster(tmp_path / name, BYTES[..., :3], driver, **options)
    assert assert_as_rasterio(path).is_lossy == is_lossy


@pytest.mark.parametrize(
    "options",
    [{"photometric": "miniswhite"}, {"nbits": 1}, {"nbits": 4}, {"geotiff_version": "1.1"}],
)
def test_odd_samples_keep_their_nodata(tmp_path, options):
    path = write_raster(tmp_path / "a.tif", BYTES[..., 0] % 2, nodata=0, **options)
    assert assert_as_rasterio(path).unit == "m"


@both_ways
@pytest.mark.parametrize(("dtype", "nodata"), [("f4", -3.4e38), ("i2", 32767), ("i2", 9999)])
def test_unwritten_tiles_are_missing(tmp_path, dtype, nodata, lazy):
    options = {"dtype": np.dtype(dtype), "nodata": nodata, "sparse_ok": True, **TILES, **UTM}
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 90, 70, 1, **options) as file:
        file.write(np.full((32, 16), 8, dtype), 1, window=((0, 32), (0, 16)))
    assert rk.measure(ONES, rk.read(tmp_path / "a.tif", lazy=lazy))["mean_0"] == [8]


def test_a_unit_key_overrides_the_codes_own(tmp_path):
    keys = [1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, 26943, 3076, 0, 1, 9003]
    tags = [(33550, "d", 3, (1, 1, 0)), (33922, "d", 6, (0, 0, 0, 6e6, 2.1e6, 0))]
    tifffile.imwrite(tmp_path / "a.tif", ONES, extratags=[*tags, (34735, "H", 16, keys)])
    image = rk.read(tmp_path / "a.tif")
    rk.write(tmp_path / "a.geojson", image)
    (feature,) = json.loads((tmp_path / "a.geojson").read_text())["features"]
    centre = shapely.geometry.shape(feature["geometry"]).centroid
    assert (centre.x, centre.y) == pytest.approx((-122.44, 37.75), abs=0.01)
    assert image.unit == "us-ft"


@pytest.mark.parametrize(
    ("crs", "unit"),
    [
        ("EPSG:6539+6360", "us-ft"),
        ("EPSG:8857", "m"),
        ("ESRI:54009", "m"),
        ("+proj=utm +zone=33 +ellps=intl +units=km", "km"),
        ("+proj=utm +zone=33 +ellps=intl", "m"),  # which looks like ED50, but has no datum
    ],
)
@pytest.mark.parametrize("suffix", [".tif", ".zarr", ".ome.tif", ".ome.zarr"])
def test_a_reference_system_passes_through_labels_unchanged(tmp_path, crs, unit, suffix):
    image = rk.read(write_raster(tmp_path / "a.tif", ONES, place=placed(crs=crs)))
    assert (image.spacing, image.unit) == ((10, 10), unit)
    rk.write(tmp_path / f"b{suffix}", ONES, image=image)
    rk.write(tmp_path / "c.tif", rk.read(tmp_path / f"b{suffix}"))
    with rasterio.open(tmp_path / "a.tif") as source, rasterio.open(tmp_path / "c.tif") as copy:
        assert (copy.crs, copy.transform) == (source.crs, source.transform)
        assert ("ED50" in copy.crs.to_wkt()) == ("ED50" in source.crs.to_wkt())


@pytest.mark.parametrize(
    ("name", "world"),
    [("a.tif", "a.tfw"), ("a.png", "a.pgw"), ("a.JPG", "a.JGW"), ("a.bmp", "a.wld")],
)
def test_a_world_file_places_a_picture(tmp_path, name, world):
    PIL.Image.fromarray(BYTES[..., :3]).save(tmp_path / name)
    (tmp_path / world).write_bytes(b"2\r\n0\r\n0\r\n-2\r\n101\r\n899\r\n")
    image = rk.read(tmp_path / name)
    assert (image.transform, image.spacing) == ((2, 0, 100, 0, -2, 900), (2, 2))
    assert (image.channels, image.crs) == ("colour", None)


def test_statistics_beside_a_picture_change_nothing(tmp_path):
    PIL.Image.fromarray(BYTES[..., :3]).quantize(9).save(tmp_path / "a.png")
    before = rk.read(tmp_path / "a.png")
    with (
        pytest.warns(rasterio.errors.NotGeoreferencedWarning),
        rasterio.open(tmp_path / "a.png") as file,
    ):
        file.stats()
    assert (tmp_path / "a.png.aux.xml").exists()
    assert np.array_equal(rk.read(tmp_path / "a.png"), before)


@both_ways
def test_scale_and_offset_are_applied_unless_raw(tmp_path, lazy):
    def calibrate(file):
        file.scales, file.offsets = (0.01, 2), (-50, 0)

    stored = np.full((70, 90, 2), 100, np.int16)
    stored[0], stored[1] = -1, 7
    path = write_raster(tmp_path / "a.tif", stored, nodata=-1, change=calibrate)
    image = rk.read(path, lazy=lazy)
    assert np.asarray(image.pixels)[5, 5].tolist() == [-49, 200]
    assert valid_of(image).all(axis=1)[:3].tolist() == [False, True, True]
    assert valid_of(rk.read(path, lazy=lazy, nodata=7)).all(axis=1)[:3].tolist() == [
        True,
        False,
        True,
    ]
    assert np.array_equal(rk.read(path, raw=True, lazy=lazy), stored)


@both_ways
@pytest.mark.parametrize("land", [BYTES[..., 3], 180, 255 - BYTES[..., 3] // 20])
@pytest.mark.parametrize("water", [10, 66])
def test_near_infrared_is_not_alpha(tmp_path, lazy, land, water):
    pixels = BYTES[..., :4].copy()
    pixels[..., 3] = land
    pixels[:water, :, 3] = 0
    image = rk.read(write_raster(tmp_path / "a.tif", pixels), lazy=lazy)
    assert (image.bands.shape[-1], image.channels, image.mask) == (4, "bands", None)


@both_ways
@pytest.mark.parametrize("count", [4, 5])
def test_a_true_alpha_masks(tmp_path, lazy, count):
    def tag(file):
        roles = ("red", "green", "blue", "alpha", "undefined")[:count]
        file.colorinterp = [ColorInterp[role] for role in roles]

    pixels = BYTES[..., :count].copy()
    pixels[..., 3] = 255
    pixels[:20, :, 3], pixels[20, :, 3] = 0, 128
    image = rk.read(write_raster(tmp_path / "a.tif", pixels, change=tag), lazy=lazy)
    assert np.array_equal(image.bands, np.delete(pixels, 3, axis=-1))
    assert np.array_equal(image.mask, pixels[..., 3] > 0)


@pytest.mark.parametrize("internal", [False, True])
@pytest.mark.parametrize("point", [False, True])
def test_mask_band_names_and_a_rotated_grid(tmp_path, internal, point):
    def describe(file):
        file.update_tags(AREA_OR_POINT="Point" if point else "Area")
        file.descriptions = ("a<b & c", "near infrared")
        file.write_mask(NOISE[..., 0] > 30)

    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(2, 1, 100, 0.5, -3, 900)}
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal):
        path = write_raster(tmp_path / "a.tif", BYTES[..., :2], place=place, change=describe)
    assert assert_as_rasterio(path).band_names == ("a<b & c", "near infrared")


def test_a_colour_table_is_for_pictures_only(tmp_path):
    def paint(file):
        file.write_colormap(1, {80: (95, 180, 0)})

    image = rk.read(write_raster(tmp_path / "a.tif", 80 * ONES, change=paint))
    assert rk.measure(ONES, image)["mean_0"] == [80]
    assert rk.mean_colors(image, ONES)[0, 0].tolist() == [95, 180, 0]


def band_xml(number, dtype, name, nodata):
    return f"""<VRTRasterBand dataType="{dtype}" band="{number}">
      <NoDataValue>{nodata}</NoDataValue>
      <SimpleSource><SourceFilename relativeToVRT="1">{name}</SourceFilename></SimpleSource>
    </VRTRasterBand>"""


@both_ways
def test_a_vrt_whose_bands_have_their_own_types_and_nodata(tmp_path, lazy):
    write_raster(tmp_path / "a.tif", np.uint8([[0, 5, 7]]))
    write_raster(tmp_path / "b.tif", np.int16([[0, -9, 300]]))
    bands = band_xml(1, "Byte", "a.tif", 0) + band_xml(2, "Int16", "b.tif", -9)
    (tmp_path / "c.vrt").write_text(
        f'<VRTDataset rasterXSize="3" rasterYSize="1">{bands}</VRTDataset>'
    )
    pixels = rk.read(tmp_path / "c.vrt", lazy=lazy).pixels
    np.testing.assert_array_equal(pixels, [[[np.nan, 0], [5, np.nan], [7, 300]]])
    assert np.array_equal(rk.read(tmp_path / "c.vrt", raw=True), [[[0, 0], [5, -9], [7, 300]]])


def test_vrts_of_vrts_and_warped_ones(tmp_path):
    source = write_raster(tmp_path / "a.tif", BYTES[..., :3], nodata=0)
    rasterio.shutil.copy(source, tmp_path / "b.vrt", driver="VRT")
    with rasterio.open(tmp_path / "b.vrt") as file, rasterio.vrt.WarpedVRT(file, crs=32634) as bent:
        rasterio.shutil.copy(bent, tmp_path / "c.vrt", driver="VRT")
    assert_as_rasterio(tmp_path / "b.vrt")
    assert_as_rasterio(tmp_path / "c.vrt")
    source.unlink()
    with pytest.raises(ValueError, match=r"c\.vrt.*a\.tif, which is no file"):
        rk.read(tmp_path / "c.vrt")


def test_envi_is_opened_by_either_file_whatever_its_first_bytes(tmp_path):
    pixels = BYTES[..., 0].copy()
    pixels[0, :2] = list(b"BM")
    write_raster(tmp_path / "a.dat", pixels, "ENVI")
    for name in ("a.dat", "a.hdr"):
        assert np.array_equal(rk.read(tmp_path / name), pixels)


@both_ways
@pytest.mark.parametrize(
    ("name", "driver", "options"),
    [
        ("a.tif", "GTiff", {}),
        ("a.tif", "COG", {}),
        ("a.tif", "GTiff", {"compress": "jpeg"}),
        ("a.jp2", "JP2OpenJPEG", {}),
        ("a.dat", "ENVI", {}),
        ("a.bil", "EHdr", {}),
        ("a.png", "PNG", {}),
        ("a.jpg", "JPEG", {}),
    ],
)
def test_a_truncated_raster_is_refused(tmp_path, name, driver, options, lazy):
    path = write_raster(tmp_path / name, BYTES[..., :3], driver, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(ValueError, match=f"cannot read .*{name}: it is truncated"):
        np.asarray(rk.read(path, lazy=lazy))


def test_complex_samples_are_refused(tmp_path):
    with pytest.raises(ValueError, match="complex numbers"):
        rk.read(write_raster(tmp_path / "a.tif", ONES.astype(np.complex64)))


@pytest.mark.parametrize("name", ["v1!b.tif", "a;b#c?d.tif", "zip:a.tif", "細胞 %20.tif"])
def test_any_file_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_raster(tmp_path / "a.tif", ONES).rename(name)
    rk.write(f"b{name}", rk.read(name))
    assert rk.read(f"b{name}").transform == UTM["transform"][:6]


def test_pages_in_other_places_are_series(tmp_path):
    write_raster(tmp_path / "a.tif", ONES)
    write_raster(tmp_path / "a.tif", 2 * ONES, place=placed(x=6e5), append_subdataset=True)
    with gathered_notices() as lines:
        assert rk.read(tmp_path / "a.tif").pixels.max() == 1
        second = rk.read(tmp_path / "a.tif", series=1)
    assert (second.pixels.max(), second.transform[2]) == (2, 6e5)
    assert ["holds 2 images; read series 0" in line for line in lines] == [True]


@both_ways
def test_a_georeferenced_volume_of_labels_reads_back(tmp_path, lazy):
    labels = NOISE.transpose(2, 0, 1)
    rk.write(tmp_path / "a.tif", rk.Image(labels, "ZYX", **UTM))
    image = rk.read(tmp_path / "a.tif", lazy=lazy)
    assert np.array_equal(image, labels)
    assert (image.crs, image.spacing, image.nodata) == (UTM["crs"], (1, 10, 10), 0)


def test_longitude_and_latitude_are_measured_on_the_ground(tmp_path):
    labels = np.ones((180, 360), np.uint8)
    labels[29, 10], labels[89, 10] = 2, 3  # one degree each, from 60° and from 0° north
    path = write_raster(tmp_path / "a.tif", labels, place=placed(1, -180, 90, "EPSG:4326"))
    globe = rk.read(path)
    table = rk.measure(globe)
    assert globe.unit == "m"
    assert table["area"].sum() == pytest.approx(510.07e12, rel=0.005)
    assert table["area"][1:] == pytest.approx([6123e6, 12308e6], rel=0.001)
    assert table["feret_min"][1:] == pytest.approx([54_955, 110_575], rel=0.001)
    assert table["edge_perimeter"][1] == pytest.approx(2 * (54_955 + 111_420), rel=0.001)
    assert rk.measure(globe, spacing=(1, 1))["area"][1] == 1
    assert np.array_equal(rk.measure(rk.read(path, lazy=True))["area"], table["area"])
    assert rk.measure(globe.crop((20, 40), (0, 30)))["area"][1] == pytest.approx(table["area"][1])


def test_a_sheared_grid_has_its_true_area():
    image = rk.Image(ONES, "YX", transform=(10, 5, 5e5, 0, -10, 6e6))
    assert rk.measure(image)["area"] == pytest.approx([100 * ONES.size])


def test_control_points_place_an_image_or_its_polygons_are_refused(tmp_path):
    def scene(name, points):
        place = {"crs": "EPSG:32633", "gcps": [GroundControlPoint(*point) for point in points]}
        return rk.read(write_raster(tmp_path / name, ONES, place=place))

    points = [(y, x, 5e5 + 10 * x, 6e6 - 10 * y, 0) for y in (0, 40) for x in (0, 60)]
    assert scene("a.tif", points).transform == pytest.approx((10, 0, 5e5, 0, -10, 6e6), abs=1e-6)
    bent = scene("b.tif", points := [*points, (20, 30, 5e5, 6e6, 0)])
    with pytest.raises(ValueError, match="ground control points"):
        rk.write(tmp_path / "b.gpkg", bent)
    for name in ("c.tif", "c.zarr"):
        rk.write(tmp_path / name, bent)
        back = rk.read(tmp_path / name)
        assert (list(back.control_points), back.crs) == (points, "EPSG:32633")


@pytest.mark.parametrize("transform", [UTM["transform"], list(UTM["transform"][:6])])
@pytest.mark.parametrize(
    "crs", ["epsg:32633", 32633, CRS.from_epsg(32633), CRS.from_epsg(32633).wkt]
)
def test_an_image_takes_the_callers_georeferencing(tmp_path, transform, crs):
    image = rk.Image(BYTES, "YXC", transform=transform, crs=crs)
    assert (image.crs, image.spacing, image.unit) == ("EPSG:32633", (10, 10), "m")
    assert rk.measure(ONES, image)["area"] == [100 * ONES.size]
    rk.write(tmp_path / "a.tif", ONES, image=image)
    with rasterio.open(tmp_path / "a.tif") as file:
        assert (file.crs, file.transform) == (UTM["crs"], UTM["transform"])


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ({"transform": UTM["transform"].to_gdal()}, "GDAL's order"),
        ({"transform": (1, 2, 3)}, "six numbers"),
        ({"transform": (0, 0, 5, 0, 1, 5)}, "no area"),
        ({"crs": "UTM 33"}, "crs must be"),
        ({"crs": "EPSG:1"}, "crs must be"),
    ],
)
def test_bad_georeferencing_is_named(place, cause):
    with pytest.raises(ValueError, match=cause):
        rk.Image(ONES, "YX", **place)


def test_a_plain_file_does_not_load_gdal(tmp_path):
    script = (
        "import sys, regionkit as rk; rk.write('b.tif', rk.read('a.png')); rk.read('b.tif');"
        "print('rasterio' in sys.modules)"
    )
    PIL.Image.fromarray(ONES).save(tmp_path / "a.png")
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"False"


@both_ways
@pytest.mark.parametrize("is_alpha", [False, True])
def test_the_fourth_band_is_judged_where_it_has_data(tmp_path, monkeypatch, lazy, is_alpha):
    monkeypatch.setattr("regionkit.image.opacity._WINDOW_SIDE", 2)
    pixels = BYTES[..., :4] * np.uint8([1, 1, 1, 0])
    pixels[5:15, 5:25, 3] = 255 if is_alpha else BYTES[5:15, 5:25, 3]
    scene = rk.read(write_raster(tmp_path / "a.tif", pixels), lazy=lazy)
    lake = read_bands([tmp_path / "a.tif"], read_options(lazy, None), scene.crop((40, 60), (0, 9)))
    assert scene.has_alpha == lake.has_alpha == is_alpha


def test_a_vrt_is_as_lossy_as_its_sources(tmp_path):
    write_raster(tmp_path / "10.00.tif", ONES, compress="jpeg").rename(tmp_path / "T-10:00.tif")
    band = band_xml(1, "Byte", "T-10:00.tif", 0)
    (tmp_path / "a.vrt").write_text(
        f'<VRTDataset rasterXSize="9" rasterYSize="9">{band}</VRTDataset>'
    )
    assert rk.read(tmp_path / "a.vrt").is_lossy


def test_the_callers_nodata_replaces_a_colour_key(tmp_path):
    path = write_raster(tmp_path / "a.png", np.uint8([[[0] * 3, [9] * 3]]), "PNG", nodata=0)
    assert rk.read(path).mask.tolist() == [[False, True]]
    assert rk.read(path, nodata=9).mask.tolist() == [[True, False]]
