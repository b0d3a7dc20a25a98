import hashlib
import struct
import zlib

import numpy as np
import PIL.Image
import pytest
import tifffile

import regionkit as rk
from regionkit.image.labels import as_labels
from tests.conftest import CORPUS

NOISE = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)


@pytest.mark.parametrize("name", CORPUS)
def test_corpus_decodes_as_expected(data, name):
    expected, image = CORPUS[name], rk.read(data / "images" / name)
    pixels = image.pixels
    assert [list(pixels.shape), image.axes, pixels.dtype] == [
        expected[key] for key in ("shape", "axes", "dtype")
    ]
    channels = (pixels if "C" in image.axes else pixels[..., None]).astype(float)
    plane = channels[0] if "Z" in image.axes else channels
    corner = plane[: plane.shape[0] // 2, : plane.shape[1] // 2]
    close = {"abs": expected["tolerance"], "rel": expected.get("relative_tolerance", 0)}
    for part, key in (channels, "mean"), (corner, "top_left_mean"):
        means = np.nanmean(part.reshape(-1, part.shape[-1]), axis=0)
        assert means == pytest.approx(expected[key], **close)
    if "sha256" in expected:
        assert hashlib.sha256(pixels.tobytes()).hexdigest() == expected["sha256"]
    for key in {"spacing", "transform", "nodata"} & expected.keys():
        assert getattr(image, key) == pytest.approx(expected[key], rel=1e-7)
    for key in {"unit", "crs"} & expected.keys():
        assert getattr(image, key) == expected[key]
    if "index_mean" in expected:
        assert image.indices.mean() == pytest.approx(expected["index_mean"])
    if expected.get("nodata_pixels_all_bands"):
        assert (~image.mask).sum() == expected["nodata_pixels_all_bands"]
    if not {"spacing", "transform"} & expected.keys():
        assert image.spacing is None


@pytest.mark.parametrize(
    ("name", "axes", "channels", "spacing", "unit"),
    [
        ("landsat7_rgb_nodata", "YXC", "colour", (300.0418, 300.0379), "m"),
        ("bbbc022_cells_3ch_16bit", "YXC", "bands", None, None),
        ("nuclei_3d_anisotropic", "ZYX", "colour", (4, 0.82864, 0.82864), "um"),
        ("spots_3d_16bit", "ZYX", "colour", (0.4, 0.094134, 0.094134), "um"),
    ],
)
def test_real_images_keep_their_calibration(data, name, axes, channels, spacing, unit):
    image = rk.read(data / "real" / f"{name}.tif")
    assert (image.axes, image.channels, image.unit) == (axes, channels, unit)
    assert image.spacing == (spacing and pytest.approx(spacing, rel=1e-4))


def test_imagej_lookup_table_leaves_the_values(tmp_path):
    green = np.outer([0, 257, 0], np.arange(256)).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", NOISE[..., 0], imagej=True, colormap=green)
    assert np.array_equal(rk.read(tmp_path / "a.tif").pixels, NOISE[..., 0])


def test_pages_written_one_by_one_are_a_stack(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for band in range(3):
            file.write(NOISE[..., band])
    image = rk.read(tmp_path / "a.tif")
    assert image.axes == "ZYX"
    assert np.array_equal(image.pixels, NOISE.transpose(2, 0, 1))


def test_bands_saved_without_axes_are_bands(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.tile(NOISE, 2))
    image = rk.read(tmp_path / "a.tif")
    assert (image.axes, image.shape, image.channels) == ("YXC", (40, 50, 6), "bands")


def test_time_series_asks_for_a_time_point(tmp_path):
    movie = np.arange(2 * 3 * 2 * 20 * 30, dtype=np.uint16).reshape(2, 3, 2, 20, 30)
    tifffile.imwrite(tmp_path / "a.tif", movie, imagej=True, metadata={"axes": "TZCYX"})
    image = rk.read(tmp_path / "a.tif")
    assert np.array_equal(image.select(time=1, channel=0).pixels, movie[1, :, 0])
    assert np.array_equal(image.select(time=0, z=2, channel=1).pixels, movie[0, 2, 1])
    with pytest.raises(ValueError, match="2 time points"):
        rk.overlay(image, np.ones((3, 20, 30), int))
    with pytest.raises(ValueError, match="channel must be from 0 to 1"):
        image.select(channel=2)


def test_animation_keeps_every_frame(tmp_path):
    frames = [PIL.Image.new("L", (4, 3), level) for level in (0, 255)]
    frames[0].save(tmp_path / "a.gif", save_all=True, append_images=frames[1:])
    image = rk.read(tmp_path / "a.gif")
    assert [image.select(time=t).pixels.mean() for t in (0, 1)] == [0, 255]


def test_contents_decide_the_format(tmp_path):
    PIL.Image.fromarray(NOISE).save(tmp_path / "a.JPG", "PNG")
    assert np.array_equal(rk.read(tmp_path / "a.JPG").pixels, NOISE)


def test_palette_gives_its_indices_as_labels(tmp_path):
    mask = PIL.Image.fromarray(np.array([[0, 7], [2, 7]], np.uint8))
    mask.putpalette(NOISE.tobytes()[:24])
    mask.save(tmp_path / "a.png")
    assert as_labels(rk.read(tmp_path / "a.png")).tolist() == [[0, 7], [2, 7]]


def test_colour_coded_mask_gives_one_label_a_colour(tmp_path):
    rgb = np.array([[(255, 0, 0), (0, 0, 0), (0, 0, 255), (255, 0, 0), (254, 0, 0)]], np.uint8)
    PIL.Image.fromarray(rgb).save(tmp_path / "a.png")
    assert as_labels(rk.read(tmp_path / "a.png")).tolist() == [[1, 0, 2, 1, 3]]


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "bmp", "gif", "ppm", "tif"])
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.9])
def test_truncated_file_is_refused(tmp_path, suffix, kept):
    path = tmp_path / f"a.{suffix}"
    PIL.Image.fromarray(NOISE).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match=r"cannot read .*a\.\w+: it is"):
        rk.read(path)


@pytest.mark.parametrize("options", [{"imagej": True}, {"metadata": None}, {"compression": "zlib"}])
def test_truncated_stack_is_refused(tmp_path, options):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, np.tile(NOISE[..., 0], (9, 1, 1)), **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match="truncated"):
        rk.read(path)


@pytest.mark.parametrize(("content", "cause"), [(b"", "is empty"), (b"hello", "it is no TIFF")])
def test_other_files_are_refused(tmp_path, content, cause):
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        rk.read(tmp_path / "a.png")


def test_huge_header_is_refused_before_decoding(tmp_path):
    path = tmp_path / "a.png"
    PIL.Image.new("L", (1, 1)).save(path)
    png = bytearray(path.read_bytes())
    png[16:24] = struct.pack(">II", 10**6, 10**6)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    path.write_bytes(png)
    with pytest.raises(ValueError, match="past the limit of 2,000,000,000"):
        rk.read(path)


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "bmp", "gif", "ppm", "tif"])
def test_pixel_limit_is_the_callers(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    PIL.Image.fromarray(NOISE).save(path)
    assert rk.read(path, max_pixels=2000).shape == NOISE.shape
    with pytest.raises(ValueError, match="max_pixels"):
        rk.read(path, max_pixels=1999)
