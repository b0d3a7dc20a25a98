"""What `write` replaces, what it refuses to, and what it leaves beside a file."""

import os
import stat

import dask.array as da
import numpy as np
import pytest
import rasterio
import tifffile
import zarr

import regionkit as rk

LABELS = np.kron(np.arange(1, 5).reshape(2, 2), np.ones((16, 16), np.int32))
TRANSFORM = (10.0, 0.0, 500_000.0, 0.0, -10.0, 5_000_000.0)
posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and pipes")


@pytest.fixture(params=["memory", "dask"])
def labels(request):
    return LABELS if request.param == "memory" else da.from_array(LABELS, 10)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def with_notes(path):
    path.mkdir(exist_ok=True)
    (path / "notes.txt").write_text("mine")


def ome_image(path):
    rk.write(path, LABELS)
    group = zarr.open_group(path)
    group.attrs["ome"] = {"multiscales": group.attrs["ome"]["multiscales"]}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (with_notes, "folder that is no Zarr array"),
        (lambda path: path.write_text("mine"), "file that is no Zarr array"),
        (zarr.create_group, "is a Zarr group"),
        (ome_image, "is a Zarr group"),
        (lambda path: zarr.create_array(path, data=LABELS / 2), "float64"),
        (lambda path: zarr.create_array(path, data=LABELS / 2, zarr_format=2), "f8"),
        (lambda path: (zarr.create_array(path, data=LABELS), with_notes(path)), "notes.txt"),
        (lambda path: (rk.write(path, LABELS), with_notes(path / "0")), "notes.txt"),
        (
            lambda path: (rk.write(path, LABELS), zarr.create_array(path / "1", data=LABELS)),
            "also holds 1",
        ),
    ],
)
def test_a_zarr_name_replaces_only_labels(tmp_path, labels, make, cause):
    make(tmp_path / "a.ome.zarr")
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=cause):
        rk.write(tmp_path / "a.ome.zarr", labels)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "make",
    [
        os.mkdir,
        lambda path: rk.write(path, LABELS + 1),
        lambda path: zarr.create_array(path, data=LABELS + 1, chunks=(8, 8), shards=(16, 16)),
        lambda path: zarr.create_array(path, data=LABELS + 1, chunks=(8, 8), zarr_format=2),
    ],
)
def test_earlier_labels_are_replaced(tmp_path, labels, make):
    make(tmp_path / "a.ome.zarr")
    rk.write(tmp_path / "a.ome.zarr", labels)
    assert np.array_equal(rk.read(tmp_path / "a.ome.zarr"), LABELS)
    assert names(tmp_path) == ["a.ome.zarr"]


@pytest.mark.parametrize("name", ["a.zarr", "a.ome.zarr", "a.tif", "a.npy"])
def test_a_lazy_image_is_not_written_over(tmp_path, name):
    rk.write(tmp_path / name, LABELS)
    before, image = contents(tmp_path), rk.read(tmp_path / name, lazy=True)
    for labels, beside in (image, None), (image.pixels + 1, None), (LABELS, image):
        with pytest.raises(ValueError, match="would overwrite the input"):
            rk.write(tmp_path / name, labels, image=beside)
    assert contents(tmp_path) == before


def test_nor_is_the_store_of_a_dask_array(tmp_path):
    rk.write(tmp_path / "a.zarr", LABELS)
    with pytest.raises(ValueError, match="would overwrite the input"):
        rk.write(tmp_path / "a.zarr", da.from_zarr(str(tmp_path / "a.zarr")) + 1)


def test_gdal_shows_no_earlier_overviews_or_mask(tmp_path, labels):
    path, image = tmp_path / "a.tif", rk.Image(LABELS, "YX", transform=TRANSFORM, crs=32633)
    rk.write(path, LABELS + 10, image=image)
    with (
        rasterio.Env(TIFF_USE_OVR=True, GDAL_TIFF_INTERNAL_MASK=False),
        rasterio.open(path, "r+") as old,
    ):
        old.write_mask(LABELS > 1)
        old.build_overviews([2])
    with rasterio.open(path) as old:
        old.stats()
    assert {"a.tif.ovr", "a.tif.msk", "a.tif.aux.xml"} <= set(names(tmp_path))
    rk.write(path, labels, image=image)
    assert names(tmp_path) == ["a.tif"]
    with rasterio.open(path) as new:
        assert np.array_equal(new.read(1, out_shape=(16, 16)), LABELS[::2, ::2])


@pytest.mark.parametrize(
    ("others", "left"),
    [
        (["a.csv"], ["a.pgw"]),
        (["a.png"], ["a.pgw", "a.wld"]),
        (["a.tiff"], ["a.pgw", "a.tfw", "a.wld"]),
    ],
)
def test_a_siblings_world_file_stays(tmp_path, others, left):
    for name in ["a.tif", "a.tfw", "a.TIFW", "a.wld", "a.pgw", "a.aux", *others]:
        (tmp_path / name).write_text("earlier")
    rk.write(tmp_path / "a.tif", LABELS)
    assert names(tmp_path) == sorted(["a.tif", "a.aux", *others, *left])


def test_a_failure_removes_no_sidecar(tmp_path):
    for name in ("a.png", "a.pgw", "a.png.ovr"):
        (tmp_path / name).write_text("earlier")
    with pytest.raises(ValueError, match="holds labels up to"):
        rk.write(tmp_path / "a.png", LABELS + 70_000)
    assert list(contents(tmp_path).values()) == [b"earlier"] * 3


def test_a_system_that_needs_a_sidecar_gets_it(tmp_path, labels):
    image = rk.Image(LABELS, "YX", transform=TRANSFORM, crs="+proj=eqearth +lon_0=3")
    rk.write(tmp_path / "a.tif", labels, image=image)
    assert names(tmp_path) == ["a.tif", "a.tif.aux.xml"]
    with rasterio.open(tmp_path / "a.tif") as written:
        assert written.crs.to_dict()["proj"] == "eqearth"


@posix
@pytest.mark.parametrize("name", ["a.tif", "a.csv", "a.gpkg", "a.zarr"])
def test_permissions_are_those_of_a_plain_write(tmp_path, name):
    path, plain = tmp_path / name, tmp_path / "plain"
    rk.write(path, LABELS)
    plain.mkdir() if path.is_dir() else plain.touch()
    assert path.stat().st_mode == plain.stat().st_mode
    private = 0o700 if path.is_dir() else 0o600
    path.chmod(private)
    rk.write(path, LABELS)
    assert stat.S_IMODE(path.stat().st_mode) == private


@posix
def test_a_link_is_written_through(tmp_path):
    for name in ("real.tif", "real.tif.ovr", "link.tif.ovr"):
        (tmp_path / name).write_text("earlier")
    (tmp_path / "link.tif").symlink_to("real.tif")
    rk.write(tmp_path / "link.tif", LABELS)
    assert np.array_equal(tifffile.imread(tmp_path / "real.tif"), LABELS)
    assert names(tmp_path) == ["link.tif", "real.tif"]
    assert (tmp_path / "link.tif").is_symlink()


@posix
def test_pipes_loops_and_read_only_files_are_refused(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe.csv")
    (tmp_path / "loop.csv").symlink_to("loop.csv")
    (tmp_path / "kept.csv").touch(0o444)
    if os.geteuid() == 0:  # who may write anything
        monkeypatch.setattr(os, "access", lambda path, _: os.stat(path).st_mode & stat.S_IWUSR)  # noqa: PTH116
    for name, cause in ("pipe", "pipe or a device"), ("loop", "links"), ("kept", "read-only"):
        with pytest.raises(OSError, match=cause):
            rk.write(tmp_path / f"{name}.csv", LABELS)
    assert (tmp_path / "pipe.csv").is_fifo()
    assert (tmp_path / "kept.csv").read_text() == ""
