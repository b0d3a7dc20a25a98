"""Damage is named as such, and nothing else is."""

import errno
import struct
import zlib

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile

import regionkit as rk
from regionkit.io.errors import reading
from regionkit.io.read.options import ReadOptions
from regionkit.io.read.tiff.file import read_tiff

COLOURS = np.random.default_rng(0).integers(0, 4, (20, 24, 3), np.uint8) * 64
PICTURE = PIL.Image.fromarray(COLOURS)
STACK = np.stack([COLOURS[..., 0]] * 5)
PAM = b"P7\nWIDTH 24\nHEIGHT 20\nDEPTH 3\nMAXVAL 255\nTUPLTYPE RGB\nENDHDR\n"


def animation(path):
    PICTURE.save(path, save_all=True, append_images=[PICTURE.rotate(90)])


def tiff(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, **options)


def decode_tiff(path, max_pixels):
    """Pass by GDAL, which a corrupt tag's number may summon."""
    with reading(path):
        read_tiff(path, ReadOptions(max_pixels))


WRITERS = {
    **{f"a.{it}": PICTURE.save for it in ("png", "jpg", "webp", "bmp", "gif", "ppm", "tif")},
    **{f"palette.{it}": PICTURE.convert("P").save for it in ("png", "bmp", "tif")},
    **{f"moving.{it}": animation for it in ("png", "webp")},
    "a.npy": lambda path: np.save(path, COLOURS),
    "a.pam": lambda path: path.write_bytes(PAM + COLOURS.tobytes()),
    **{
        f"{codec}.tif": tiff(COLOURS, compression=codec, tile=(16, 16))
        for codec in ("lzw", "jpeg", "jpeg2000", "webp")
    },
    "stack.tif": tiff(STACK, compression="zlib", rowsperstrip=7),
    "imagej.tif": tiff(STACK, imagej=True, resolution=(2, 2), metadata={"unit": "um"}),
    "a.ome.tif": tiff(STACK, metadata={"axes": "ZYX", "PhysicalSizeX": 2, "PhysicalSizeZ": 3}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_file_is_refused_unless_nothing_is_lost(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    data, whole, refusals = path.read_bytes(), rk.read(path), []
    for size in np.linspace(12, len(data) - 1, 40, dtype=int):
        path.write_bytes(data[:size])
        try:
            image = rk.read(path)
        except ValueError as error:
            refusals.append(str(error))
        else:
            assert np.array_equal(image, whole)
            assert image.spacing == whole.spacing
    assert len(refusals) > 25
    assert all("it is truncated" in message for message in refusals), refusals


@pytest.mark.parametrize("name", WRITERS)
def test_a_corrupt_file_is_never_called_our_bug(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    data, rng, refusals = path.read_bytes(), np.random.default_rng(0), []
    for _ in range(40):
        corrupt = bytearray(data)
        corrupt[int(min(len(data), 256) ** rng.random())] ^= 1 << rng.integers(8)
        path.write_bytes(corrupt)
        try:
            (decode_tiff if path.suffix == ".tif" else rk.read)(path, max_pixels=10**6)
        except ValueError as error:
            refusals.append(str(error))
    assert refusals
    assert not [message for message in refusals if "bug in regionkit" in message]


@pytest.mark.parametrize("kind", [TypeError, ValueError])
@pytest.mark.parametrize(
    ("name", "owner", "function"),
    [
        ("a.png", imagecodecs, "png_decode"),
        ("a.gif", PIL.Image.Image, "convert"),
        ("a.npy", np, "load"),
        ("jpeg.tif", imagecodecs, "jpeg_decode"),
        ("a.tif", tifffile.TiffFile, "__init__"),
    ],
)
def test_a_librarys_other_errors_are_not_damage(tmp_path, monkeypatch, name, owner, function, kind):
    def fail(*arguments, **options):
        raise kind("no such option")

    WRITERS[name](tmp_path / name)
    monkeypatch.setattr(owner, function, fail)
    with pytest.raises(ValueError, match=rf"\.\w+: unexpected {kind.__name__} \(no such option"):
        rk.read(tmp_path / name)


def test_a_failing_disk_is_not_damage(tmp_path, monkeypatch):
    def fail(data):
        raise OSError(errno.EIO, "Input/output error")

    PICTURE.save(tmp_path / "a.png")
    monkeypatch.setattr(imagecodecs, "png_decode", fail)
    with pytest.raises(OSError, match="Input/output"):
        rk.read(tmp_path / "a.png")


@pytest.mark.parametrize("lazy", [False, True])
def test_a_strip_that_ends_early_is_not_padded(tmp_path, lazy):
    tifffile.imwrite(path := tmp_path / "a.tif", STACK[0], compression="lzw", metadata=None)
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[0].tags["ImageWidth"].overwrite(29)
    with pytest.raises(ValueError, match="truncated"):
        np.asarray(rk.read(path, lazy=lazy))


def patched(path, at, layout, *values):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, at, *values)
    path.write_bytes(data)


def run_length_bmp(path, side, rows):
    palette = bytes([0, 0, 0, 0, 255, 255, 255, 0, 9, 0, 0, 0])
    header = struct.pack("<IiiHHIIiiII", 40, side, side, 1, 8, 1, len(rows), 0, 0, 3, 0)
    start = 14 + len(header + palette)
    path.write_bytes(
        struct.pack("<2sI4xI", b"BM", start + len(rows), start) + header + palette + rows
    )


def vast_gif(path, side):
    PICTURE.save(path)
    patched(path, 6, "<HH", side, side)


def vast_bmp(path, side):
    PICTURE.save(path)
    patched(path, 18, "<ii", side, side)


def vast_png(path, side, picture=PICTURE):
    picture.save(path)
    patched(path, 16, ">II", side, side)
    patched(path, 29, ">I", zlib.crc32(path.read_bytes()[12:29]))


def vast_webp(path, side):
    PICTURE.save(path, lossless=True)
    patched(path, 21, "<I", (side - 1) | (side - 1) << 14)


def vast_lossy_webp(path, side):
    PICTURE.save(path)
    patched(path, 26, "<HH", side, side)


def vast_moving_webp(path, side):
    animation(path)
    patched(path, 24, "3s3s", *[(side - 1).to_bytes(3, "little")] * 2)


VAST = {
    "a.gif": vast_gif,
    "a.bmp": vast_bmp,
    "runs.bmp": lambda path, side: run_length_bmp(path, side, b"\1\1\0\0" * 700),
    "a.png": vast_png,
    "palette.png": lambda path, side: vast_png(path, side, PICTURE.convert("P")),
    "a.webp": vast_webp,
    "lossy.webp": vast_lossy_webp,
    "moving.webp": vast_moving_webp,
    "a.pgm": lambda path, side: path.write_bytes(b"P5 %d %d 255\n123" % (side, side)),
    "a.pbm": lambda path, side: path.write_bytes(b"P1 %d %d\n1 0 1" % (side, side)),
}


@pytest.mark.parametrize("name", VAST)
def test_a_tiny_file_of_a_vast_picture_is_refused_undecoded(tmp_path, monkeypatch, name):
    VAST[name](tmp_path / name, 15_000)
    monkeypatch.setattr(
        "regionkit.io.read.pictures.decode", lambda _: pytest.fail("it was decoded")
    )
    with pytest.raises(ValueError, match="it is truncated"):
        rk.read(tmp_path / name)


def test_a_later_frame_cannot_enlarge_a_gif(tmp_path):
    animation(path := tmp_path / "a.gif")
    frame = path.read_bytes().rindex(b",\0\0\0\0\x18\0\x14\0")
    patched(path, frame + 1, "<HH", 3000, 3000)
    with pytest.raises(ValueError, match="larger than its first"):
        rk.read(path)


@pytest.mark.parametrize(
    ("name", "mode"), [("a.gif", "P"), ("a.png", "1"), ("a.png", "L"), ("a.webp", "L")]
)
def test_a_blank_mask_opens_however_small_its_file(tmp_path, name, mode):
    PIL.Image.new(mode, (3000, 3000)).save(tmp_path / name, lossless=True, optimize=True, method=0)
    assert rk.read(tmp_path / name).plane_shape == (3000, 3000)


def test_a_mask_of_long_runs_opens(tmp_path):
    run_length_bmp(tmp_path / "a.bmp", 3060, (b"\xff\1" * 12 + b"\0\0") * 3060)
    assert rk.read(tmp_path / "a.bmp").indices.all()
