import numpy as np
import pytest

import regionkit as rk
from regionkit.image.labels import as_labels
from regionkit.io.write.drafts import atomic_path


def labels_up_to(largest, shape=(5, 7)):
    labels = np.random.default_rng(0).integers(0, largest, shape, endpoint=True)
    labels.flat[0] = largest
    return labels


@pytest.mark.parametrize("suffix", ["tif", "TIFF", "png", "pgm", "NPY"])
@pytest.mark.parametrize("largest", [0, 1, 255, 256, 65535])
def test_labels_read_back_equal(tmp_path, suffix, largest):
    rk.write(tmp_path / f"a.{suffix}", labels_up_to(largest))
    assert np.array_equal(as_labels(rk.read(tmp_path / f"a.{suffix}")), labels_up_to(largest))


@pytest.mark.parametrize("suffix", ["tif", "npy"])
@pytest.mark.parametrize(
    "shape", [(1, 1), (3, 4, 3), (4, 30, 4), (20, 30, 5), (1, 5, 6), (5, 1, 1)]
)
@pytest.mark.parametrize("largest", [9, 70_000, 3_000_000_001, 2**40])
def test_volumes_and_large_ids_read_back_equal(tmp_path, suffix, shape, largest):
    labels = labels_up_to(largest, shape)
    rk.write(tmp_path / f"a.{suffix}", labels)
    assert np.array_equal(rk.read(tmp_path / f"a.{suffix}").pixels, labels)


@pytest.mark.parametrize("largest", [9, 70_000])
@pytest.mark.parametrize(
    ("spacing", "unit"), [((0.3, 0.2), "nm"), ((4, 0.83, 0.81), "um"), ((2, 3), None)]
)
def test_tiff_keeps_spacing(tmp_path, spacing, unit, largest):
    labels = labels_up_to(largest, (3, 5, 7)[-len(spacing) :])
    image = rk.Image(labels, "ZYX"[-len(spacing) :], spacing=spacing, unit=unit)
    rk.write(tmp_path / "a.tif", labels, image=image)
    back = rk.read(tmp_path / "a.tif")
    assert np.array_equal(back.pixels, labels)
    assert (back.spacing, back.unit) == (pytest.approx(spacing), unit)


@pytest.mark.parametrize("name", ["geo_5band_int16", "rasterio_goes", "rasterio_rgb_byte_tenth"])
def test_gdal_sees_the_same_georeferencing(data, tmp_path, name):
    import rasterio

    source = data / "images" / f"{name}.tif"
    image = rk.read(source)
    labels = labels_up_to(70_000, image.shape[:2])
    rk.write(tmp_path / "a.tif", labels, image=image)
    with rasterio.open(source) as scene, rasterio.open(tmp_path / "a.tif") as written:
        assert (written.crs, written.transform, written.nodata) == (scene.crs, scene.transform, 0)
        assert np.array_equal(written.read(1), labels)


def test_a_transform_of_the_callers_is_kept(tmp_path):
    image = rk.Image(labels_up_to(3), "YX", transform=(2, 1, 10, 0, -2, 50))
    rk.write(tmp_path / "a.tif", image)
    assert rk.read(tmp_path / "a.tif").transform == image.transform


@pytest.mark.parametrize(
    ("name", "labels", "cause"),
    [
        ("a.png", [[70_000]], "up to 65,535"),
        ("a.pgm", [[70_000]], "up to 65,535"),
        ("a.png", [[[1]]], "is a volume"),
        ("a.gpkg", [[[1]]], "is a volume"),
        ("a.jpg", [[1]], "extension must be"),
        ("a.tif", [[0.5]], "whole numbers"),
        ("a.tif", [[-1]], "negative"),
        ("a.tif", [[]], "with pixels"),
    ],
)
def test_what_does_not_fit_is_refused_and_leaves_no_file(tmp_path, name, labels, cause):
    with pytest.raises(ValueError, match=cause):
        rk.write(tmp_path / name, labels)
    assert not list(tmp_path.iterdir())


def test_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="its folder does not exist"):
        rk.write(tmp_path / "no" / "a.tif", [[1]])


def test_failed_write_leaves_the_earlier_file(tmp_path):
    def fill_the_disk():
        with atomic_path(tmp_path / "a.txt") as draft:
            draft.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "a.txt").write_text("earlier")
    with pytest.raises(OSError, match=r"cannot write .*a\.txt: No space"):
        fill_the_disk()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
