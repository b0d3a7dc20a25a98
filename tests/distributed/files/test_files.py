import errno
import json

import dask
import dask.array as da
import numpy as np
import pytest
import rasterio
import tifffile
import zarr

import regionkit as rk
from regionkit.distributed.files import read as lazy_reading
from tests.conftest import CORPUS

PHOTO = np.random.default_rng(0).integers(1, 255, (70, 90, 3), np.uint8)
UTM = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}
FACTS = ("axes", "channels", "has_alpha", "nodata", "spacing", "unit", "transform", "band_names")


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    monkeypatch.setattr(lazy_reading, "_CHUNK_SIDES", {2: (32, 48), 3: (2, 32, 48)})


def assert_reads_lazily_as_in_memory(path):
    whole, lazy = rk.read(path, lazy=False), rk.read(path, lazy=True)
    assert isinstance(lazy.pixels, da.Array)
    assert lazy.pixels.dtype == whole.pixels.dtype
    np.testing.assert_array_equal(lazy.pixels.compute(), whole.pixels)
    assert repr([getattr(lazy, it) for it in FACTS]) == repr([getattr(whole, it) for it in FACTS])
    assert np.all(np.equal(*(True if it.mask is None else it.mask for it in (lazy, whole))))
    return lazy


def write_geotiff(path, driver="GTiff", **options):
    with rasterio.open(path, "w", driver, 90, 70, 3, dtype="uint8", **UTM, **options) as file:
        file.write(np.moveaxis(PHOTO, -1, 0))
    return path


def write_ome_zarr(path, pixels, zarr_format):
    """Store (T, C, Z, Y, X) pixels in two levels, with z in nanometres."""
    units = {"z": "nanometer", "y": "micrometer", "x": "micrometer"}
    multiscale = {
        "axes": [{"name": "t", "type": "time"}, {"name": "c", "type": "channel"}]
        + [{"name": name, "type": "space", "unit": unit} for name, unit in units.items()],
        "datasets": [
            {
                "path": f"s{step}",
                "coordinateTransformations": [
                    {"type": "scale", "scale": [1, 1, 1000, step / 4, step / 4]},
                    {"type": "translation", "translation": [0, 0, 0, 3, 4]},
                ],
            }
            for step in (1, 2)
        ],
        "coordinateTransformations": [{"type": "scale", "scale": [1, 1, 2, 2, 2]}],
    }
    names = [{"label": f"dye {at}"} for at in range(pixels.shape[1])]
    attributes = {"multiscales": [multiscale], "omero": {"channels": names}}
    attributes = attributes if zarr_format == 2 else {"ome": {"version": "0.5", **attributes}}
    group = zarr.create_group(path, zarr_format=zarr_format, attributes=attributes)
    for step in (1, 2):
        group.create_array(f"s{step}", data=pixels[..., ::step, ::step], chunks=(1, 1, 2, 16, 16))
    return path


@pytest.mark.parametrize(
    "options",
    [
        {"tile": (16, 16), "compression": "zlib"},
        {"tile": (32, 16), "bigtiff": True, "planarconfig": "separate"},
        {"rowsperstrip": 3, "compression": "lzw"},
        {"byteorder": ">"},
    ],
)
def test_tiff_layouts(tmp_path, options):
    pixels = PHOTO * np.uint16(9)
    stored = np.moveaxis(pixels, -1, 0) if "planarconfig" in options else pixels
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", **options)
    lazy = assert_reads_lazily_as_in_memory(tmp_path / "a.tif")
    assert lazy.pixels.numblocks[:2] == (3, 2)


def test_cloud_optimised_geotiff_with_overviews(tmp_path):
    path = write_geotiff(tmp_path / "a.tif", "COG", overview_count=2, nodata=7)
    assert assert_reads_lazily_as_in_memory(path).crs == "EPSG:32633"


def test_every_ordinary_tiff_reads_the_same_lazily(data, monkeypatch):
    monkeypatch.undo()
    real = list(data.glob("real/*.tif"))
    assert len(real) >= 4
    for path in [*real, *(data / "images" / name for name in CORPUS if name.endswith(".tif"))]:
        assert_reads_lazily_as_in_memory(path)


@pytest.mark.parametrize("name", ["a.npy", "a.png"])
def test_other_formats(tmp_path, name):
    rk.write(tmp_path / name, PHOTO[..., 0])
    assert assert_reads_lazily_as_in_memory(tmp_path / name).pixels.npartitions == 6


@pytest.mark.parametrize("names", [None, ["band", "y", "x"]])
def test_plain_zarr(tmp_path, names):
    stored = np.moveaxis(PHOTO, -1, 0) if names else PHOTO
    zarr.create_array(tmp_path / "a.zarr", data=stored, chunks=(16, 16, 16), dimension_names=names)
    image = rk.read(tmp_path / "a.zarr")
    assert (image.axes, image.channels) == ("YXC", "colour")
    assert np.array_equal(image.pixels.compute(), PHOTO)


def test_georeferencing_by_zarr_conventions(tmp_path):
    attributes = {"spatial:transform": UTM["transform"][:6], "proj:code": UTM["crs"]}
    zarr.create_array(tmp_path / "a.zarr", data=PHOTO[..., 0], attributes=attributes)
    image = rk.read(tmp_path / "a.zarr")
    assert (image.spacing, image.unit) == ((10, 10), "m")
    rk.write(tmp_path / "a.tif", image)
    with rasterio.open(tmp_path / "a.tif") as file:
        assert (file.crs, file.transform) == (UTM["crs"], UTM["transform"])


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("depth", [1, 5])
def test_ome_zarr_gives_a_label_image_with_the_same_levels(tmp_path, zarr_format, depth):
    pixels = np.random.default_rng(0).integers(0, 3, (1, 2, depth, 40, 50), np.uint16)
    image = assert_reads_lazily_as_in_memory(
        write_ome_zarr(tmp_path / "a.zarr", pixels, zarr_format)
    )
    ndim = 2 if depth == 1 else 3
    assert (image.axes, image.band_names) == ("ZYXC"[-ndim - 1 :], ("dye 0", "dye 1"))
    assert (image.spacing, image.unit) == ((2, 0.5, 0.5)[-ndim:], "um")
    rk.write(tmp_path / "b.zarr", rk.components(image.select(channel=1)), image=image)

    expected = rk.components(pixels[0, 1].squeeze())
    group = zarr.open_group(tmp_path / "b.zarr", mode="r")
    attributes = group.attrs["ome"] if zarr_format == 3 else group.attrs
    assert attributes["image-label"]["version"] == {2: "0.4", 3: "0.5"}[zarr_format]
    assert np.array_equal(group["0"][...], expected)
    assert np.array_equal(group["1"][...], expected[..., 1::2, 1::2])
    (multiscale,) = attributes["multiscales"]
    assert multiscale["axes"][-1] == {"name": "x", "type": "space", "unit": "micrometer"}
    assert multiscale["datasets"][1]["coordinateTransformations"] == [
        {"type": "scale", "scale": [2, 1, 1][-ndim:]},
        {"type": "translation", "translation": [0, 6, 8][-ndim:]},
    ]
    assert rk.read(tmp_path / "b.zarr").spacing == image.spacing


def test_a_group_of_several_images_lists_them(tmp_path):
    group = zarr.create_group(tmp_path / "a.zarr")
    group.create_array("x", data=np.arange(3))
    group.create_array("red", data=PHOTO[..., 0])
    assert rk.read(tmp_path / "a.zarr").shape == (70, 90)
    group.create_array("green", data=PHOTO[..., 1])
    with pytest.raises(ValueError, match=r"name one image in it: .*green, .*red"):
        rk.read(tmp_path / "a.zarr")


@pytest.mark.parametrize("suffix", [".zarr", ".tif", ".npy"])
@pytest.mark.parametrize(
    ("shape", "chunks"), [((300, 1100), (270, 333)), ((5, 260, 300), (2, 200, 200))]
)
def test_labels_read_back_equal(tmp_path, suffix, shape, chunks):
    labels = np.arange(np.prod(shape)).reshape(shape) // 3
    rk.write(tmp_path / f"a{suffix}", da.from_array(labels, chunks))
    assert np.array_equal(rk.read(tmp_path / f"a{suffix}", lazy=False).pixels, labels)


@pytest.mark.parametrize("lazy", [False, True])
def test_georeferencing_passes_through_zarr_to_tiff(tmp_path, lazy):
    image = rk.read(write_geotiff(tmp_path / "a.tif"), lazy=lazy)
    rk.write(tmp_path / "b.zarr", image.pixels[..., 0], image=image)
    assert zarr.open_array(tmp_path / "b.zarr").attrs["proj:code"] == UTM["crs"]
    rk.write(tmp_path / "c.tif", rk.read(tmp_path / "b.zarr"))
    with rasterio.open(tmp_path / "c.tif") as file:
        assert (file.crs, file.transform) == (UTM["crs"], UTM["transform"])
        assert file.block_shapes == [(32, 90)]
        assert np.array_equal(file.read(1), PHOTO[..., 0])


def test_a_full_disk_keeps_the_earlier_output(tmp_path, monkeypatch):
    rk.write(tmp_path / "a.zarr", [[7]])
    assign = zarr.Array.__setitem__

    def fill_disk(array, slices, block):
        if slices[0].start:
            raise OSError(errno.ENOSPC, "No space left on device")
        assign(array, slices, block)

    monkeypatch.setattr(zarr.Array, "__setitem__", fill_disk)
    with dask.config.set(scheduler="threads"), pytest.raises(OSError, match=r"a\.zarr: No space"):
        rk.write(tmp_path / "a.zarr", da.ones((3000, 9), int, chunks=1024))
    assert [path.name for path in tmp_path.iterdir()] == ["a.zarr"]
    assert rk.read(tmp_path / "a.zarr", lazy=False).pixels.tolist() == [[7]]


def test_no_room_for_intermediate_results(tmp_path):
    settings = {"regionkit.waiting-memory": 0, "temporary-directory": tmp_path / "absent"}
    with dask.config.set(settings), pytest.raises(OSError, match="DASK_TEMPORARY_DIRECTORY"):
        rk.write(tmp_path / "a.tif", da.ones((4, 4), int, chunks=2))
    assert not list(tmp_path.iterdir())


def test_damaged_input_is_named(tmp_path):
    zarr.create_array(tmp_path / "a.zarr", data=PHOTO[..., 0], chunks=(32, 32))
    (tmp_path / "a.zarr/c/1/1").write_bytes(b"not zstd")
    tifffile.imwrite(tmp_path / "a.tif", PHOTO[..., 0], tile=(16, 16), compression="zlib")
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:3000])
    for name in ("a.zarr", "a.tif"):
        with pytest.raises(ValueError, match=f"cannot read .*{name}: it is truncated"):
            rk.write(tmp_path / "b.tif", rk.read(tmp_path / name, lazy=True))
    assert not (tmp_path / "b.tif").exists()


def test_a_vast_array_is_refused_from_its_header(tmp_path):
    zarr.create_array(tmp_path / "a.zarr", shape=(10**7, 10**7), dtype="u1", chunks=(512, 512))
    for lazy in (False, True):
        with pytest.raises(ValueError, match="past the limit"):
            rk.read(tmp_path / "a.zarr", lazy=lazy)
    header = json.loads((tmp_path / "a.zarr/zarr.json").read_text())
    header["shape"] = header["chunk_grid"]["configuration"]["chunk_shape"] = [10**5, 10**5]
    (tmp_path / "a.zarr/zarr.json").write_text(json.dumps(header))
    with pytest.raises(ValueError, match="one stored chunk"):
        rk.read(tmp_path / "a.zarr")
