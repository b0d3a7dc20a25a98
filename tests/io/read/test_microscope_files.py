"""TIFF and OME-Zarr files of microscopes, slide scanners and ImageJ."""

import math

import numpy as np
import PIL.Image
import pytest
import tifffile
import zarr

import regionkit as rk
from regionkit._core.notices import gathered_notices

RNG = np.random.default_rng(0)
PLANE = RNG.integers(0, 255, (64, 80), np.uint8)
STACK = RNG.integers(0, 255, (5, 64, 80), np.uint8)
PHOTO = RNG.integers(0, 255, (64, 80, 3), np.uint8)
DISC = np.uint8(np.hypot(*(np.indices((64, 80)) - 30)) < 20) * 200 + 20


def read(path, **options):
    """Read a file, which must be the same in memory and lazily."""
    whole, lazy = (rk.read(path, lazy=lazy, **options) for lazy in (False, True))
    np.testing.assert_array_equal(lazy.pixels.compute(), whole.pixels, strict=True)
    assert (lazy.axes, lazy.spacing) == (whole.axes, whole.spacing)
    return whole


@pytest.fixture
def saved(tmp_path):
    def saved(pixels, **options):
        tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
        return tmp_path / "a.tif"

    return saved


def curve(number, *coefficients):
    return {"cf": number, "vunit": "v"} | {f"c{at}": it for at, it in enumerate(coefficients)}


def test_signed_values_of_imagej(saved):
    path = saved(np.uint16([[32808, 0]]), imagej=True, metadata=curve(0, -32768, 1))
    assert read(path).pixels.tolist() == [[40, -32768]]
    assert read(path, raw=True).pixels.tolist() == [[32808, 0]]
    assert read(path, nodata=0).mask.tolist() == [[True, False]]
    path = saved(np.int16([[40, -7]]), imagej=True, metadata=curve(0, -32768, 1))
    assert read(path).pixels.tolist() == [[40, -7]]


@pytest.mark.parametrize(
    ("metadata", "of_four"),
    [
        (curve(1, 1, 2, 3), 57),
        (curve(3, 1, 0, 0, 0, 2), 513),
        (curve(4, 2, 0.5), 2 * math.e**2),
        (curve(5, 3, 0.5), 6),
        (curve(6, 2, 5), 2 * math.log(20)),
        (curve(7, 11, 2, 2, 1), 3),
        (curve(8, 2, 3, 2, 2), 12 / math.e),
        (curve(9, 1, 2, 1), 1 + 2 * math.log(3)),
        (curve(10, 0, 2, 3, 5), 6),
        (curve(11, 2, 0.25, 1), 2 / math.e + 1),
        (curve(12, 1, 3, 2, 2), 1 + 2 * math.exp(-0.5)),
        (curve(13, 2, 0.25, 1), 3 - 2 / math.e),
        (curve(21), math.log10(255 / 4)),
        (curve(0, -9, 1) | {"zeroclip": "true"}, 0),
    ],
)
def test_calibration_functions_of_imagej(saved, metadata, of_four):
    path = saved(np.uint8([[4, 0]]), imagej=True, metadata=metadata)
    assert read(path).pixels[0, 0] == pytest.approx(of_four, rel=1e-6)


def test_imagej_calibrates_no_floats(saved):
    path = saved(np.float32([[4, 0]]), imagej=True, metadata=curve(0, 5, 2))
    assert read(path).pixels.tolist() == [[4, 0]]


def test_eight_bit_colour_of_imagej(saved):
    palette = RNG.integers(0, 256, (3, 256), np.uint16)
    path = saved(PLANE, imagej=True, colormap=palette * 257, metadata={"8bitcolor": "true"})
    assert np.array_equal(read(path), palette.T[PLANE])


@pytest.mark.parametrize(("value", "tint"), [(3000, [1, 1, 1]), (3000, [0, 1, 0]), (80, [1, 1, 1])])
def test_a_palette_that_only_displays_values_leaves_them(saved, value, tint):
    pixels = np.full((4, 5), value, np.min_scalar_type(value))
    ramp = np.linspace(0, 65535, 256**pixels.itemsize)
    image = read(saved(pixels, photometric="palette", colormap=np.uint16(np.outer(tint, ramp))))
    assert np.array_equal(image, pixels)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["DAPI", "GFP\nnotes"] * 3, ("DAPI", "GFP")),
        (list("abcdef"), None),
        (["c:1/2 - a.czi", "c:2/2 - a.czi"] * 3, None),
    ],
)
def test_channel_names_of_imagej(saved, labels, names):
    metadata = {"axes": "ZCYX", "Labels": labels}
    path = saved(np.zeros((3, 2, 8, 9), np.uint8), imagej=True, metadata=metadata)
    assert read(path).band_names == names


def ome_sizes(**sizes):
    pairs = {"X": (0.5, "nm"), "Y": (0.5, "nm")} | sizes
    metadata = {"axes": "ZYX"}
    for axis, (size, unit) in pairs.items():
        metadata |= {f"PhysicalSize{axis}": size, f"PhysicalSize{axis}Unit": unit}
    return {"ome": True, "metadata": metadata}


def imagej_sizes(**metadata):
    return {"imagej": True, "resolution": (2, 2), "metadata": {"axes": "ZYX", **metadata}}


@pytest.mark.parametrize(
    ("options", "depth", "unit", "is_guess"),
    [
        (ome_sizes(Z=(300, "pm")), 0.3, "nm", False),
        (ome_sizes(Z=(3, "Å")), 0.3, "nm", False),
        (ome_sizes(Z=(1e-6, "in"), Y=(500, "pm")), 25.4, "nm", False),
        (ome_sizes(Z=(7, "reference frame")), 1, "nm", True),
        (ome_sizes(), 1, "nm", True),
        (imagej_sizes(unit="micrometers", zunit="nm", spacing=300), 0.3, "um", False),
        (imagej_sizes(unit="\\u00B5m", zunit="Microns", spacing=-3), 3, "um", False),
        (imagej_sizes(unit="um", zunit="steps", spacing=300), 1, "um", True),
        (imagej_sizes(unit="steps", spacing=300), 300, "steps", False),
    ],
)
def test_sizes_are_in_the_unit_of_x(saved, options, depth, unit, is_guess):
    with gathered_notices() as lines:
        image = read(saved(STACK, **options))
    assert (image.spacing, image.unit) == (pytest.approx((depth, 0.5, 0.5)), unit)
    assert ["how far apart its slices are" in line for line in lines] == [True] * is_guess


def test_a_depth_of_zero_keeps_the_other_sizes(saved):
    path = saved(STACK, **ome_sizes(Z=(7, "nm")))
    path.write_bytes(path.read_bytes().replace(b'PhysicalSizeZ="7"', b'PhysicalSizeZ="0"'))
    assert read(path).spacing == (1, 0.5, 0.5)


@pytest.mark.parametrize("unit", ["um", "inch", "mm", "A", "µ-steps", None])
def test_labels_keep_their_spacing(tmp_path, unit):
    like = rk.Image(STACK, "ZYX", spacing=(3, 0.25, 0.5), unit=unit)
    rk.write(tmp_path / "a.tif", STACK * np.int32(999), image=like)
    image = read(tmp_path / "a.tif")
    assert (image.spacing, image.unit) == (like.spacing, unit)
    assert np.array_equal(image, STACK * np.int32(999))


def test_an_ome_tiff_without_its_end_is_refused(tmp_path, data):
    (tmp_path / "a.ome.tif").write_bytes((data / "images/zcyx.ome.tif").read_bytes()[:-300])
    with pytest.raises(ValueError, match="truncated"):
        rk.read(tmp_path / "a.ome.tif")


def ome_xml(images, uuid):
    """Describe images, each of which is a list of files with one channel."""
    text = f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="{uuid}">'
    for at, files in enumerate(images):
        text += (
            f'<Image ID="Image:{at}"><Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="80" '
            f'SizeY="64" SizeC="{len(files)}" SizeZ="1" SizeT="1" PhysicalSizeX="{at + 2}">'
        )
        for channel, name in enumerate(files):
            text += f'<TiffData FirstC="{channel}" IFD="0" PlaneCount="1">'
            text += f'<UUID FileName="{name}.tif">{name}</UUID></TiffData>'
        text += "</Pixels></Image>"
    return text + "</OME>"


def write_set(folder, images, description=None, **options):
    for plane, name in zip(STACK, "".join(images), strict=False):
        text = description or ome_xml(images, name)
        tifffile.imwrite(folder / f"{name}.tif", plane, description=text, metadata=None, **options)


@pytest.mark.parametrize("options", [{}, {"compression": "zlib", "tile": (16, 16)}])
def test_one_image_in_several_files(tmp_path, options):
    write_set(tmp_path, ["abc"], **options)
    assert np.array_equal(read(tmp_path / "b.tif"), np.dstack(STACK[:3]))
    (tmp_path / "c.tif").unlink()
    for lazy in (False, True):
        with pytest.raises(ValueError, match="files that hold them, are missing"):
            rk.read(tmp_path / "b.tif", lazy=lazy)


def test_metadata_in_a_companion_file(tmp_path):
    write_set(tmp_path, ["ab"], '<OME><BinaryOnly MetadataFile="all.companion.ome"/></OME>')
    (tmp_path / "all.companion.ome").write_text(ome_xml(["ab"], "all"))
    image = read(tmp_path / "b.tif")
    assert np.array_equal(image, np.dstack(STACK[:2]))
    assert image.spacing == (2, 2)


def test_each_file_of_a_set_of_positions_gives_its_own(tmp_path):
    write_set(tmp_path, ["a", "b", "c"])
    assert np.array_equal(read(tmp_path / "b.tif"), STACK[1])
    (tmp_path / "a.tif").unlink()
    assert read(tmp_path / "b.tif").spacing == (3, 3)
    assert np.array_equal(read(tmp_path / "b.tif", series=2), STACK[2])
    with pytest.raises(ValueError, match="series 0 are missing"):
        rk.read(tmp_path / "b.tif", series=0)


def test_positions_are_series(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.ome.tif") as file:
        for at, name in enumerate(["left", "middle", "right"]):
            file.write(STACK[at], metadata={"Name": name, "PhysicalSizeX": at + 1})
    with gathered_notices() as lines:
        assert np.array_equal(read(path), STACK[0])
    assert ["holds 3 images; read series 0 (left)" in line for line in lines] == [True]
    assert np.array_equal(read(path, series=1), STACK[1])
    assert read(path, series="right").spacing == (3, 3)
    with pytest.raises(ValueError, match=r"no series 3, only 0 \(left\), 1"):
        rk.read(path, series=3)


@pytest.mark.parametrize("ome", [False, True])
def test_a_thumbnail_before_a_stack_is_passed_over(tmp_path, ome):
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=ome) as file:
        file.write(PHOTO[::8, ::8])
        file.write(STACK, metadata={"axes": "CYX"})
    with gathered_notices() as lines:
        assert np.array_equal(read(tmp_path / "a.tif"), np.dstack(STACK))
    assert not lines


def test_aperio_slide(tmp_path):
    notes = "Aperio Image Library v12\r\n80x64 (16x16) RAW|AppMag = 20|MPP = 0.4990|Left = 2"
    label = RNG.integers(0, 255, (90, 90, 3), np.uint8)
    with tifffile.TiffWriter(path := tmp_path / "a.svs") as file:
        file.write(PHOTO, tile=(16, 16), description=notes, metadata=None)
        file.write(PHOTO[::2, ::2], description=notes, metadata=None)
        file.write(label, subfiletype=1, description="Aperio \nlabel 90x90", metadata=None)
        file.write(label[:50], subfiletype=9, description="Aperio \nmacro 90x50", metadata=None)
    with gathered_notices() as lines:
        image = read(path)
    assert np.array_equal(image, PHOTO)
    assert (image.spacing, image.unit, lines) == ((0.499, 0.499), "um", [])
    assert np.array_equal(read(path, series="Label"), label)
    assert read(path, series="Thumbnail").spacing is None


def note(tag, text):
    data = text.replace("\n", "\r\n").encode("cp1252")
    return {"extratags": [(tag, 1, len(data), data, True)]}


METASERIES = (
    '<MetaData><PlaneInfo><prop id="spatial-calibration-state" type="bool" value="on"/>'
    '<prop id="spatial-calibration-x" type="float" value="0.65"/>'
    '<prop id="spatial-calibration-y" type="float" value="0.65"/>'
    '<prop id="spatial-calibration-units" type="string" value="um"/></PlaneInfo></MetaData>'
)


@pytest.mark.parametrize(
    ("options", "spacing", "unit"),
    [
        (note(34682, "[Scan]\nPixelWidth=2.5e-009\nPixelHeight=5e-009\n"), (0.005, 0.0025), "um"),
        (note(34118, "0\nAP_IMAGE_PIXEL_SIZE\nImage Pixel Size = 2.5 nm\n"), (2.5, 2.5), "nm"),
        (
            note(34118, "AP_PIXEL_SIZE\nPixel Size = 9 nm\nAP_WIDTH\nWidth = 8 µm\n"),
            (0.1, 0.1),
            "um",
        ),
        ({"description": METASERIES, "software": "MetaSeries"}, (0.65, 0.65), "um"),
        ({"resolution": (40_000, 20_000), "resolutionunit": "centimeter"}, (0.5, 0.25), "um"),
    ],
)
def test_makers_notes_give_the_pixel_size(saved, options, spacing, unit):
    image = read(saved(PLANE, metadata=None, **options))
    assert (image.spacing, image.unit) == (pytest.approx(spacing), unit)


def test_zeiss_lsm_with_two_positions(tmp_path):
    info = np.zeros((), tifffile.TIFF.CZ_LSMINFO)
    sizes = {"X": 80, "Y": 64, "Z": 2, "Channels": 3, "Time": 1, "P": 2}
    fields = {f"Dimension{axis}": size for axis, size in sizes.items()}
    fields |= {"VoxelSizeX": 5e-7, "VoxelSizeY": 5e-7, "VoxelSizeZ": 2e-6}
    for name, value in (fields | {"MagicNumber": 67127628, "StructureSize": info.nbytes}).items():
        info[name] = value
    planes = RNG.integers(0, 255, (4, 3, 64, 80), np.uint8)
    layout = {"photometric": "rgb", "planarconfig": "separate", "metadata": None}
    with tifffile.TiffWriter(path := tmp_path / "a.lsm") as file:
        for plane in planes:
            file.write(plane, extratags=[(34412, 1, info.nbytes, info.tobytes(), True)], **layout)
            file.write(plane[:, ::4, ::4], subfiletype=1, **layout)
    image = read(path, series=1)
    assert np.array_equal(image, np.moveaxis(planes[2:], 1, -1))
    assert (image.axes, image.channels) == ("ZYXC", "bands")
    assert image.spacing == pytest.approx((2, 0.5, 0.5))


@pytest.mark.parametrize("compression", [None, "tiff_lzw", "jpeg"])
def test_ycbcr_becomes_rgb(tmp_path, compression):
    picture = PIL.Image.new("RGB", (16, 16), (90, 40, 140)).convert("YCbCr")
    picture.save(tmp_path / "a.tif", compression=compression)
    image = read(tmp_path / "a.tif")
    assert image.channels == "colour"
    assert np.abs(image.pixels - np.array([90, 40, 140])).max() <= 3


@pytest.mark.parametrize(
    ("codec", "exact", "lossy"),
    [
        ("jpeg", {"lossless": True}, {}),
        ("jpeg2000", {}, {"level": 40}),
        ("jpeg2000", {"resolutions": 2}, {"level": 30, "reversible": True}),
        ("webp", {"lossless": True}, {"level": 50, "lossless": False}),
        ("jpegxl", {"lossless": True}, {"distance": 2, "lossless": False}),
        ("lerc", {"compression": "zstd"}, {"level": 8}),
    ],
)
def test_only_exact_codecs_hold_labels(saved, codec, exact, lossy):
    pixels = np.dstack([DISC] * 3) if codec == "webp" else DISC
    image = read(saved(pixels, compression=codec, compressionargs=dict(exact)))
    assert rk.components(image).max() == 2
    with pytest.raises(ValueError, match="lossy"):
        rk.components(read(saved(pixels, compression=codec, compressionargs=dict(lossy))))


def test_a_flipped_axis_of_ome_zarr_has_a_size(tmp_path):
    units = {"z": "picometer", "y": "nanometer", "x": "nanometer"}
    scale = {"type": "scale", "scale": [-300, -0.5, 0.5]}
    multiscale = {
        "axes": [{"name": name, "type": "space", "unit": unit} for name, unit in units.items()],
        "datasets": [{"path": "0", "coordinateTransformations": [scale]}],
    }
    group = zarr.create_group(tmp_path / "a.zarr", attributes={"multiscales": [multiscale]})
    group.create_array("0", data=np.ones((2, 3, 4), np.uint8))
    image = read(tmp_path / "a.zarr")
    assert (image.spacing, image.unit) == (pytest.approx((0.3, 0.5, 0.5)), "nm")
    assert rk.measure(image)["area"] == pytest.approx([24 * 0.075])
    rk.write(tmp_path / "b.zarr", image)
    assert rk.read(tmp_path / "b.zarr").spacing == image.spacing
