import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import Image

import regionkit as rk
from tests.segmentation.cutout.drawn import block_means, disc, painted

DISC = disc()
BOX = "--box", "29,13,91,75"


@pytest.fixture(autouse=True)
def _photo(run):
    Image.fromarray(painted(DISC)).save("photo.png")


def opaque(path):
    return np.array(Image.open(path))[..., 3] > 127


def write_on_map(path, bands, left=500_000, size=10):
    count, height, width = bands.shape
    transform = rasterio.Affine(size, 0, left, 0, -size, 4_000_000)
    place = {"crs": "EPSG:32633", "transform": transform}
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=bands.dtype, **place
    ) as file:
        file.write(bands)


def test_the_default_is_a_transparent_picture(run):
    assert (
        f"{DISC.sum():,} pixels; wrote photo.cutout.png" in run("cutout", "photo.png", *BOX).stderr
    )
    assert np.array_equal(opaque("photo.cutout.png"), DISC)


def test_every_kind_of_output(run):
    outputs = "-o", "a.webp", "-o", "a.tif", "-o", "a.npy", "-o", "a.geojson"
    pictures = "--output-mask", "mask.png", "--overlay", "outline.jpg"
    run("cutout", "photo.png", "--point", "60,44", "--background", "5,5", *outputs, *pictures)
    assert np.array_equal(opaque("a.webp"), DISC)
    assert np.array_equal(opaque("a.tif"), DISC)
    assert np.array_equal(np.load("a.npy"), DISC)
    assert np.array_equal(Image.open("mask.png"), 255 * DISC)
    assert len(json.loads(Path("a.geojson").read_bytes())["features"]) == 1
    assert Image.open("outline.jpg").size == (128, 96)


def test_sixteen_bits_and_the_place_on_the_map_are_kept(run):
    bands = np.moveaxis(painted(DISC), -1, 0)[:1] * np.uint16(257)
    write_on_map("scene.tif", bands)
    run("cutout", "scene.tif", *BOX, "--crop", "-o", "a.tif", "-o", "a.png", "-o", "a.webp")
    with rasterio.open("a.tif") as file:
        assert file.colorinterp[3].name == "alpha"
        assert max(file.shape) <= 56
        assert next(file.sample([(500_605, 3_999_555)]))[0] == bands[0, 44, 60]
    assert rk.read("a.png").pixels.dtype == np.uint16


@pytest.mark.parametrize("n_bits", [12, 16])
def test_webp_shows_as_many_bits_as_the_picture_uses(run, n_bits):
    grey = np.where(DISC, 200, 40).astype(np.uint16)
    Image.fromarray(grey << (n_bits - 8)).save("deep.png")
    run("cutout", "deep.png", *BOX, "-o", "a.webp")
    assert Image.open("a.webp").getpixel((60, 44)) == pytest.approx((200, 200, 200, 255), abs=3)


def test_a_folder_with_its_rough_masks(run):
    for folder in "photos", "rough":
        Path(folder).mkdir()
    wanted = {"first": DISC, "second": disc(80, 50, 30)}
    for name, mask in wanted.items():
        Image.fromarray(painted(mask)).save(f"photos/{name}.png")
        Image.fromarray(np.uint8(255 * block_means(mask, 16))).save(f"rough/{name}.png")
    run("cutout", "photos", "--rough", "rough", "--output-mask", "{stem}.png")
    for name, mask in wanted.items():
        assert np.array_equal(Image.open(f"{name}.png"), 255 * mask)
    refused = run("cutout", "photos", "--rough", "rough", "-o", "one.png", status=2)
    assert "needs {stem}" in refused.stderr


def test_rough_masks_on_the_map(run):
    write_on_map("scene.tif", np.moveaxis(painted(DISC), -1, 0))
    write_on_map("part.tif", np.float32(block_means(DISC, 8))[None, :, 2:], 500_160, 80)
    rk.write("drawn.geojson", disc(63, 42).astype(int), image=rk.read("scene.tif"), tolerance=3)
    for rough in "part.tif", "drawn.geojson":
        run("cutout", "scene.tif", "--rough", rough, "-o", "a.npy")
        assert np.array_equal(np.load("a.npy"), DISC)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ((), 2, "say which object"),
        (("--box", "1,2,3"), 2, "X0,Y0,X1,Y1"),
        (("--point", "a,b"), 2, "X,Y"),
        (("--box", "200,0,300,50"), 1, "lies outside the picture"),
        (("--point", "9,9", "--background", "9,9"), 1, "contradict each other"),
        ((*BOX, "-o", "a.jpg"), 1, "no transparency"),
        ((*BOX, "-o", "a.png", "-o", "a.what"), 1, "a.what"),
        ((*BOX, "-o", "photo.png"), 1, "photo.png"),
        (("--rough", "absent.png"), 1, "absent.png"),
    ],
)
def test_mistakes_are_named_and_write_nothing(run, words, status, cause):
    assert cause in run("cutout", "photo.png", *words, status=status).stderr
    assert [it.name for it in Path().iterdir()] == ["photo.png"]


def test_a_blank_picture_has_no_object(run):
    Image.new("RGB", (120, 90), "white").save("blank.png")
    assert "nothing stands out in the box" in run("cutout", "blank.png", *BOX).stderr
    assert not opaque("blank.cutout.png").any()
