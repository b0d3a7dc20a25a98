"""Any window of a TIFF, decoded from no more of the file than it needs."""

import pickle

import numpy as np
import PIL.Image
import pytest
import tifffile

import regionkit as rk
from regionkit.io.read.options import ReadOptions
from regionkit.io.read.tiff.file import read_tiff

RNG = np.random.default_rng(0)
CODED = {"compression": "zlib"}
GREY = {"photometric": "minisblack"}
PLANAR = {"photometric": "rgb", "planarconfig": "separate"}


def samples_of(path):
    """Return what the decoder hands over for a lazy read."""
    found = []

    def keep(samples):
        found.append(samples)
        return np.zeros(samples.shape, samples.dtype)

    read_tiff(path, ReadOptions(in_chunks=keep))
    return found[0]


@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        ((37, 45), "u2", {"byteorder": ">"}),
        ((37, 45), "u2", {"tile": (16, 32), "byteorder": ">"}),
        ((37, 45), "?", {"rowsperstrip": 5}),
        ((37, 45), "f4", CODED | {"rowsperstrip": 5, "predictor": True}),
        ((37, 1), "u1", CODED | {"rowsperstrip": 5}),
        ((1, 1), "u1", CODED),
        ((37, 45, 1), "u1", CODED),
        ((37, 45, 6), "u1", CODED | GREY),
        ((37, 45, 3), "u1", {"compression": "jpeg", "tile": (16, 16)}),
        ((3, 37, 45), "i2", CODED | PLANAR | {"tile": (16, 16)}),
        ((2, 3, 37, 45), "u1", PLANAR | {"rowsperstrip": 4, "compression": "lzw"}),
        ((5, 1, 2, 37, 45), "u1", CODED | GREY | {"tile": (16, 16)}),
        ((5, 37, 45), "u1", CODED | {"tile": (2, 16, 16), "volumetric": True}),
        ((5, 37, 45), "u1", CODED | {"rowsperstrip": 8, "volumetric": True}),
        ((5, 2, 37, 45), "u2", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ((5, 2, 37, 45), "u2", CODED | {"ome": True, "metadata": {"axes": "ZCYX"}}),
    ],
)
def test_windows_equal_tifffiles_whole(tmp_path, shape, dtype, options):
    pixels = RNG.integers(0, 2 if dtype == "?" else 200, shape).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    assert_windows_agree(tmp_path / "a.tif", tifffile.imread(tmp_path / "a.tif"))


def assert_windows_agree(path, expected):
    samples = pickle.loads(pickle.dumps(samples_of(path)))
    assert np.array_equal(samples.decode(), expected)
    for _ in range(20):
        ends = (sorted(RNG.choice(length + 1, 2, replace=False)) for length in expected.shape)
        window = tuple(slice(*pair) for pair in ends)
        assert np.array_equal(samples[window], expected[window])


def test_plain_pages_that_lie_apart(tmp_path):
    stack = RNG.integers(0, 999, (5, 37, 45), np.uint16)
    with tifffile.TiffWriter(tmp_path / "a.tif", byteorder=">") as file:
        for plane in stack:
            file.write(plane, rowsperstrip=9)
    assert_windows_agree(tmp_path / "a.tif", stack)


def test_jpeg_tables_of_each_page(tmp_path):
    first, second = map(PIL.Image.fromarray, RNG.integers(0, 255, (2, 37, 45, 3), np.uint8))
    first.save(tmp_path / "a.tif", compression="jpeg", save_all=True, append_images=[second])
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert file.pages[1].jpegtables
        assert_windows_agree(tmp_path / "a.tif", file.asarray())


def test_unwritten_tiles_are_zero(tmp_path):
    tiles = iter([np.full((16, 16), 8, np.uint8), None, None, None])
    tifffile.imwrite(tmp_path / "a.tif", tiles, shape=(32, 32), dtype="u1", tile=(16, 16), **CODED)
    assert_windows_agree(tmp_path / "a.tif", np.kron([[8, 0], [0, 0]], np.ones((16, 16))))


def test_a_window_needs_only_its_own_tiles(tmp_path):
    stack = RNG.integers(0, 255, (2, 32, 32), np.uint8)
    tifffile.imwrite(path := tmp_path / "a.tif", stack, tile=(16, 16), **CODED, **GREY)
    with tifffile.TiffFile(path) as file:
        others = [*file.pages[0].dataoffsets, *file.pages[1].dataoffsets[:-1]]
    with path.open("r+b") as file:
        for offset in others:
            file.seek(offset)
            file.write(bytes(9))
    samples = samples_of(path)
    assert samples.blocks == (1, 16, 16)
    assert np.array_equal(samples[1:, 16:, 16:], stack[1:, 16:, 16:])
    with pytest.raises(ValueError, match="truncated"):
        samples[1:, 15:, 16:]


def test_a_process_parses_the_file_once_for_all_its_tasks(tmp_path, monkeypatch):
    tifffile.imwrite(tmp_path / "a.tif", np.ones((64, 64), np.uint8), tile=(16, 16), **CODED)
    sent, opened, real = pickle.dumps(samples_of(tmp_path / "a.tif")), [], tifffile.TiffFile
    monkeypatch.setattr(tifffile, "TiffFile", lambda path: opened.append(path) or real(path))
    for row in range(0, 64, 16):
        assert pickle.loads(sent)[(slice(row, row + 16),)].all()
    assert len(opened) == 1


@pytest.mark.parametrize("threads", [1, 3])
def test_a_large_image_is_the_same_on_any_threads(tmp_path, threads):
    pixels = RNG.integers(0, 9, (1300, 1500), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", pixels, tile=(128, 128), compression="zstd")
    rk.set_threads(threads)
    assert np.array_equal(rk.read(tmp_path / "a.tif"), pixels)
