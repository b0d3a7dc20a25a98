"""Data as it is delivered: one file a band, and masks on grids of their own."""

import dataclasses

import numpy as np
import pytest
import rasterio
import rasterio.vrt
import tifffile

import regionkit as rk
from regionkit.distributed.files import read as lazy_reading
from tests.io.rasters import UTM, placed, valid_of, write_raster

FINE = np.random.default_rng(0).integers(1, 5000, (60, 90), np.uint16)
CLASSES = np.random.default_rng(1).integers(1, 9, (30, 45), np.uint8)
both_ways = pytest.mark.parametrize("lazy", [False, True])


@pytest.fixture(autouse=True)
def _small_chunks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lazy_reading, "_CHUNK_SIDES", {2: (32, 48), 3: (2, 32, 48)})


def enlarged(pixels, factor):
    return pixels.repeat(factor, 0).repeat(factor, 1)


@both_ways
def test_bands_of_mixed_resolutions_lie_on_the_finest_grid(lazy):
    lossless = {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}
    write_raster("T33_B01_60m.jp2", FINE[:10, :15], place=placed(60), **lossless)
    write_raster("T33_B04_10m.jp2", FINE, **lossless)
    write_raster("T33_SCL_20m.jp2", CLASSES, place=placed(20), **lossless)
    scene = rk.read(["T33_B01_60m.jp2", "T33_B04_10m.jp2", "T33_SCL_20m.jp2"], lazy=lazy)
    expected = np.dstack([enlarged(FINE[:10, :15], 6), FINE, enlarged(CLASSES, 2)])
    np.testing.assert_array_equal(scene, expected, strict=True)
    assert (scene.transform, scene.spacing, scene.mask) == (UTM["transform"][:6], (10, 10), None)
    assert np.array_equal(scene.select(channel=["scl", "B04"]), expected[..., [2, 1]])


@both_ways
@pytest.mark.parametrize(
    ("nodata", "dtype"), [((0, 0), "u2"), ((0, 7), "f4"), ((None, None), "f4")]
)
def test_each_band_is_missing_where_its_own_file_is(nodata, dtype, lazy):
    first, second = FINE.copy(), FINE[:20, :45].copy()
    first[0, 0], second[1, 1] = (value or 0 for value in nodata)
    write_raster("a.tif", first, nodata=nodata[0])
    write_raster("b.tif", second, place=placed(20), nodata=nodata[1])
    scene = rk.read(["a.tif", "b.tif"], lazy=lazy)
    table = rk.measure(np.ones(FINE.shape, int), scene)
    assert scene.pixels.dtype == dtype
    assert table["mean_0"] == pytest.approx(first[first != nodata[0]].mean())
    assert table["mean_1"] == pytest.approx(second[second != nodata[1]].mean())


def test_channels_of_a_microscope_stack_by_their_shape():
    for name in ("dna", "actin"):
        tifffile.imwrite(
            f"{name}.tif", FINE, imagej=True, resolution=(2, 2), metadata={"unit": "um"}
        )
    cells = rk.read(["dna.tif", "actin.tif"])
    assert (cells.band_names, cells.spacing, cells.channels) == (
        ("dna", "actin"),
        (0.5, 0.5),
        "bands",
    )


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["plain.tif", "small.tif"], r"plain\.tif has \(60, 90\) and small\.tif has \(30, 45\)"),
        (["plain.tif", "a.tif"], r"a\.tif is georeferenced but plain\.tif is not"),
        (["a.tif", "east.tif"], r"east\.tif lies elsewhere"),
        ([], "at least one"),
    ],
)
def test_files_that_are_no_bands_of_one_image(names, cause):
    tifffile.imwrite("plain.tif", FINE)
    tifffile.imwrite("small.tif", CLASSES)
    write_raster("a.tif", FINE)
    write_raster("east.tif", FINE, place=placed(x=5e5 + 900))
    with pytest.raises(ValueError, match=cause):
        rk.read(names)


def test_the_limit_counts_the_bands_on_their_new_grid():
    write_raster("a.tif", FINE)
    write_raster("b.tif", np.dstack([CLASSES] * 5), place=placed(20))
    with pytest.raises(ValueError, match="past the limit"):
        rk.read(["a.tif", "b.tif"], max_pixels=FINE.size)


@both_ways
@pytest.mark.parametrize(
    "place",
    [
        UTM,
        placed(x=5e5 + 200),
        placed(25, 5e5 - 103, 4e6 + 51),
        placed(3, 5e5 + 101, 4e6 - 70),
        {"crs": "EPSG:32633", "transform": rasterio.Affine(20, 0, 5e5, 0, 20, 4e6 - 600)},
        {"crs": "EPSG:32633", "transform": rasterio.Affine(20, 3, 5e5, 4, -20, 4e6)},
        placed(0.0002, 15.001, 36.144, "EPSG:4326"),
    ],
    ids=["smaller", "shifted", "coarser", "finer", "upside down", "rotated", "other system"],
)
@pytest.mark.parametrize("suffix", [".tif", ".zarr"])
def test_labels_are_placed_as_gdal_warps_them(place, suffix, lazy):
    scene = rk.read(write_raster("scene.tif", FINE), lazy=lazy)
    rk.write("classes.zarr", rk.read(write_raster("classes.tif", CLASSES, place=place)))
    with (
        rasterio.open("classes.tif") as file,
        rasterio.vrt.WarpedVRT(file, width=90, height=60, tolerance=1e-6, **UTM) as warped,
    ):
        expected = warped.read(1)
    labels = rk.read_labels(f"classes{suffix}", scene)
    assert expected.any()
    assert np.mean(np.asarray(labels) != expected) <= 0.002 * (place["crs"] != UTM["crs"])
    assert np.array_equal(valid_of(labels), np.asarray(labels) > 0)
    assert (labels.transform, labels.crs, labels.unit) == (scene.transform, scene.crs, "m")


def test_only_the_window_of_a_vast_mask_is_read():
    options = {"dtype": "uint8", "tiled": True, "sparse_ok": True, "blockxsize": 4096}
    with rasterio.open("a.tif", "w", "GTiff", 10**5, 10**5, 1, **options, **placed(x=4e5)) as file:
        file.write(CLASSES, 1, window=((0, 30), (10_000, 10_045)))
    labels = rk.read_labels("a.tif", rk.Image(FINE, "YX", **UTM))
    assert np.array_equal(labels.pixels[:30, :45], CLASSES)


def test_labels_without_a_place_need_the_images_shape():
    rk.write("a.png", CLASSES)
    assert np.array_equal(rk.read_labels("a.png", CLASSES), CLASSES)
    assert rk.read_labels("a.png", rk.Image(CLASSES, "YX", **UTM)).crs == UTM["crs"]
    with pytest.raises(
        ValueError, match=r"a\.png has \(30, 45\) pixels and the image has \(60, 90\)"
    ):
        rk.read_labels("a.png", FINE)
    write_raster("far.tif", CLASSES, place=placed(x=6e5))
    with pytest.raises(ValueError, match=r"far\.tif lies elsewhere"):
        rk.read_labels("far.tif", rk.Image(FINE, "YX", **UTM))


@pytest.mark.parametrize(
    ("channel", "expected"),
    [("B1", [0]), ("b11", [1]), ("Red", [2]), ("edge", [3]), ([3, "B1"], [3, 0]), ((1,), [1])],
)
def test_channels_by_name(channel, expected):
    names = ("S2_B1", "S2_B11", "Red", "red edge")
    image = rk.Image(np.arange(4).reshape(1, 1, 4), "YXC", band_names=names)
    picked = image.select(channel=channel)
    assert picked.bands.ravel().tolist() == expected
    assert picked.band_names == tuple(names[at] for at in expected)


@pytest.mark.parametrize(
    ("channel", "cause"),
    [("S2", r"any of 0 \(S2_B1\), 1"), ("NIR", "channels are S2_B1, S2_B2"), ([], "at least one")],
)
def test_a_channel_that_is_not_one(channel, cause):
    image = rk.Image(np.zeros((1, 1, 2)), "YXC", band_names=("S2_B1", "S2_B2"))
    with pytest.raises(ValueError, match=cause):
        image.select(channel=channel)
    with pytest.raises(ValueError, match="have no names"):
        dataclasses.replace(image, band_names=None).select(channel="S2_B1")


@both_ways
@pytest.mark.parametrize(
    ("rows", "columns"), [((5, 25), (30, None)), (slice(-20, None), range(7, 50))]
)
def test_a_window_keeps_its_place(rows, columns, lazy):
    scene = rk.read(write_raster("a.tif", FINE % 7, nodata=0), lazy=lazy)
    window = scene.crop(rows, columns)
    assert np.array_equal(rk.read_labels("a.tif", window), window)


def test_a_window_with_steps_has_larger_pixels():
    stack = rk.Image(np.zeros((3, 20, 30)), "ZYX", spacing=(5, 1, 2))
    assert stack.crop(slice(0, None, 2), slice(0, None, 3)).spacing == (5, 2, 6)
    with pytest.raises(ValueError, match="rows must pick some of the image's 20"):
        stack.crop((25, 30), (0, 5))


@pytest.mark.parametrize(
    "call",
    [
        lambda scene, labels: rk.felzenszwalb(scene, mask=labels),
        lambda scene, labels: rk.hierarchy(scene, leaves=labels),
        lambda scene, labels: rk.merge_small(labels, 2, scene),
        lambda scene, labels: rk.overlay(scene, labels),
        lambda scene, labels: rk.metrics.covering(scene, labels),
        lambda scene, labels: rk.metrics.scores(labels, image=scene),
    ],
)
@pytest.mark.parametrize("place", [placed(x=5e5 + 200), placed(crs="EPSG:32634")])
def test_images_in_different_places_are_not_paired(call, place):
    with pytest.raises(ValueError, match="another grid"):
        call(rk.Image(CLASSES, "YX", **UTM), rk.Image(CLASSES, "YX", **place))


@both_ways
def test_a_colour_keeps_its_id_in_any_window(lazy):
    scene = rk.read(
        write_raster("a.tif", np.eye(3, dtype="u1")[None].repeat(2, 0) * 255), lazy=lazy
    )
    windows = (scene.crop((0, 2), (at, at + 1)) for at in range(3))
    assert [int(rk.read_labels("a.tif", it).pixels.max()) for it in windows] == [1, 2, 3]


@both_ways
def test_longitudes_from_0_to_360(lazy):
    write_raster("a.tif", np.arange(1, 361, dtype="u2")[None], place=placed(1, 0, 1, "EPSG:4326"))
    write_raster("b.tif", np.ones((1, 4), "u1"), place=placed(1, -2, 1, "EPSG:4326"))
    assert np.array_equal(rk.read_labels("a.tif", rk.read("b.tif", lazy=lazy)), [[359, 360, 1, 2]])


@pytest.mark.parametrize(
    ("size", "systems"),
    [
        ((0.1, 15, 50), ("OGC:CRS84", "EPSG:4326")),
        ((10, 5e5, 4e6), ("EPSG:32633+5773", "EPSG:32633")),
        ((10, 5e5, 4e6), ('LOCAL_CS["site"]', "EPSG:32633")),
    ],
)
def test_systems_that_give_the_same_coordinates_are_one(size, systems):
    labels, image = (rk.Image(CLASSES, "YX", **placed(*size, crs)) for crs in systems)
    assert rk.measure(labels, image)["mean_0"].tolist() == list(range(1, 9))


def test_a_mask_with_only_control_points_is_not_used_as_it_is():
    points = ((0, 0, 10, 50, 0), (0, 9, 11, 50, 0), (9, 0, 10, 49, 0), (9, 9, 40, 9, 0))
    rk.write("a.tif", rk.Image(CLASSES, "YX", crs=4326, control_points=points))
    with pytest.raises(ValueError, match="ground control points"):
        rk.read_labels("a.tif", rk.Image(CLASSES, "YX", **UTM))
