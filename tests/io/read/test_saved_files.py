"""Files as other programs and people really save them."""

import numpy as np
import PIL.Image
import pytest
import tifffile

import regionkit as rk

PICTURE = np.random.default_rng(0).integers(0, 255, (40, 60, 3), np.uint8)
BLOBS = np.zeros((40, 60), bool)
BLOBS[5:15, 5:15] = BLOBS[20:35, 30:50] = True


@pytest.mark.parametrize(
    "text",
    [
        b"P5\r\n# c\r\n3 2\r\n255\r\n\n\2\3\4\5\6",
        b"P5 3 2 255\r\n\2\3\4\5\6",
        b"P2#c\n3#w\n2 255 10 2 3 4 5 6",
        b"P2\n# a\n\n# b 1 1 1\n3 2\n255\n10 2 3\n4 5 6\n",
        b"P5\n# " + b"long " * 2000 + b"\n3 2\n255\n\n\2\3\4\5\6",
        b"P5\n3 2\n255\n\n\2\3\4\5\6P5\n3 2\n255\n\1\1\1\1\1\1",
    ],
    ids=["CRLF", "CR", "tight comments", "blank line", "long comment", "two images"],
)
def test_netpbm_headers(tmp_path, text):
    (tmp_path / "a.pgm").write_bytes(text)
    assert rk.read(tmp_path / "a.pgm").pixels.tolist() == [[10, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("first", [{}, {"subfiletype": 1}, {"subfiletype": 1, "subifds": 1}])
def test_a_thumbnail_is_not_the_image(tmp_path, first, lazy):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(PICTURE[:9, :11], metadata=None, **first)
        file.write(PICTURE, metadata=None, compression="zlib")
    assert np.array_equal(rk.read(tmp_path / "a.tif", lazy=lazy), PICTURE)


def test_no_page_of_a_stack_is_dropped(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for compression in (None, "zlib", None):
            file.write(PICTURE[..., 0], metadata=None, compression=compression)
    with pytest.raises(ValueError, match="stored in different ways"):
        rk.read(tmp_path / "a.tif")


@pytest.mark.parametrize("layout", [{}, {"tile": (16, 16)}])
def test_a_tiny_tiff_with_a_huge_header_is_refused(tmp_path, layout):
    tifffile.imwrite(tmp_path / "a.tif", PICTURE, metadata=None, compression="zlib", **layout)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+b") as file:
        for name in ("ImageWidth", "ImageLength"):
            file.pages[0].tags[name].overwrite(200_000, dtype=4)
    with pytest.raises(ValueError, match="tiles or strips are missing"):
        rk.read(tmp_path / "a.tif", lazy=True)


def test_a_tiny_jpeg_with_a_large_header_is_refused(tmp_path):
    PIL.Image.fromarray(BLOBS).save(path := tmp_path / "a.jpg")
    data = path.read_bytes()
    size = data.index(b"\xff\xc0") + 5
    path.write_bytes(data[:size] + (4000).to_bytes(2) * 2 + data[size + 4 :])
    with pytest.raises(ValueError, match="too short"):
        rk.read(path)


def test_a_jpeg_in_a_tiff_is_no_label_image(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", BLOBS * np.uint8(255), compression="jpeg")
    with pytest.raises(ValueError, match="lossy"):
        rk.components(rk.read(tmp_path / "a.tif"))


def test_rgb_of_numpys_default_type_is_no_volume(tmp_path):
    np.save(tmp_path / "a.npy", PICTURE.astype(np.int64))
    assert rk.read(tmp_path / "a.npy").axes == "YXC"


def drawing(ink):
    return PIL.Image.fromarray(np.uint8(BLOBS[..., None] * [ink, ink, ink, 255]))


def palette(indices, colours, **info):
    picture = PIL.Image.fromarray(np.uint8(indices))
    picture.putpalette(colours)
    picture.info.update(info)
    return picture


DRAWINGS = [drawing(0), drawing(255), palette(~BLOBS, [200, 0, 0, 9, 9, 9], transparency=1)]


@pytest.mark.parametrize("picture", DRAWINGS)
def test_a_drawing_on_a_transparent_background_is_its_shapes(tmp_path, picture):
    picture.save(tmp_path / "a.png")
    image = rk.read(tmp_path / "a.png")
    assert np.array_equal(rk.components(image), rk.components(BLOBS))
    assert np.array_equal(rk.objects(image), rk.components(BLOBS))
    assert np.array_equal(np.vstack(rk.outlines(image)), np.vstack(rk.outlines(BLOBS)))


@pytest.mark.parametrize(
    ("picture", "name"),
    [
        *((picture, "a.png") for picture in DRAWINGS),
        (drawing(255).convert("RGB"), "a.png"),
        (drawing(255).convert("RGB"), "a.jpg"),
        (palette(~BLOBS, [255, 255, 255, 0, 0, 0]), "a.png"),
        (palette(BLOBS, [68, 1, 84, 253, 231, 36]), "a.png"),
    ],
)
def test_any_saved_mask_serves(tmp_path, picture, name):
    picture.save(tmp_path / name)
    assert np.array_equal(rk.minstpixel(PICTURE, 2, mask=rk.read(tmp_path / name)) > 0, BLOBS)
