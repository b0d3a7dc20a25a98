"""Objects of xarray, Pillow and PyTorch behave as their files would."""

import subprocess
import sys
import types

import dask.array as da
import numpy as np
import PIL.Image
import pytest
import rasterio
import rioxarray
import xarray as xr

import regionkit as rk
from regionkit._core.notices import gathered_notices
from regionkit.image.arguments import as_image

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*differ across bands", "ignore:Use `@` matmul:PendingDeprecationWarning"
)

Y, X = np.indices((24, 30))
LABELS = (1 + (X >= 12) + 2 * (Y >= 10)).astype(np.int32)
RGB = np.array([[0, 0, 0], [200, 30, 30], [30, 200, 30], [30, 30, 200], [250] * 3], "u1")[LABELS]
VALID = X >= 3
SEEDS = LABELS * ((X % 12 == 6) & (Y % 10 == 5))
PLACE = rasterio.Affine(10, 0, 500_000, 0, -10, 4_000_000)


# Each takes an image, labels, a mask and markers, all in one library's type.
CALLS = {
    "segment": lambda i, _l, m, _s: rk.segment(i, n_regions=4, mask=m),
    "hierarchy": lambda i, lab, m, _s: rk.hierarchy(i, leaves=lab, mask=m).cut(2),
    "kmeans": lambda i, _l, m, _s: rk.kmeans(i, 3).predict(i, mask=m),
    "objects": lambda i, _l, m, _s: rk.objects(i, mask=m),
    "watershed": lambda i, _l, m, seeds: rk.watershed(i, seeds, mask=m),
    "outlines": lambda i, lab, m, _s: np.vstack(rk.outlines(i, mask=m) + rk.outlines(lab)),
    "components": lambda _i, lab, m, _s: rk.components(lab, mask=m),
    "measure": lambda i, lab, m, _s: rk.measure(lab, i, mask=m),
    "adjacency": lambda i, lab, m, _s: rk.adjacency(lab, i, mask=m).lengths,
    "merge_small": lambda i, lab, m, _s: rk.merge_small(lab, 130, i, mask=m),
    "remove_small": lambda _i, lab, _m, _s: rk.remove_small(lab, 130),
    "polygons": lambda _i, lab, _m, _s: [it.wkt for it in rk.polygons(lab).to_shapely()],
    "scores": lambda i, lab, m, s: rk.metrics.scores(lab, [s, lab], image=i, mask=m),
    "covering": lambda _i, lab, _m, seeds: rk.metrics.covering(lab, seeds),
    "overlay": lambda i, lab, _m, _s: [rk.overlay(i, lab), rk.mean_colors(i, lab)],
    "quadtree": lambda _i, _l, m, _s: rk.QuadTree.from_mask(m).to_text(),
    "backdrop": lambda i, _l, _m, _s: np.array(rk.plot.backdrop(i).images[0].get_array()),
}


def save_geotiff(path, pixels, transform=PLACE, crs="EPSG:32633", nodata=None, **properties):
    bands = np.moveaxis(np.atleast_3d(pixels), -1, 0)
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, crs, transform, bands.dtype, nodata
    ) as file:
        file.write(bands)
        for name, value in properties.items():
            setattr(file, name, value)
    return path


@pytest.fixture
def scene(tmp_path):
    pixels = np.dstack([RGB, 50 * LABELS]).astype(np.int16)
    pixels[:2] = -999
    return save_geotiff(
        tmp_path / "scene.tif",
        pixels,
        nodata=-999,
        descriptions=("B2", "B3", "B4", "B8"),
        scales=(0.01, 0.01, 0.01, 0.5),
        offsets=(-50, 0, 0, 1),
    )


def assert_same_image(found, wanted):
    for field in ("axes", "channels", "has_alpha", "band_names", "crs", "unit", "is_lossy"):
        assert getattr(found, field) == getattr(wanted, field), field
    for field in ("transform", "spacing"):
        assert getattr(found, field) == pytest.approx(getattr(wanted, field), abs=1e-6), field
    np.testing.assert_allclose(np.asarray(found.pixels), wanted.pixels, rtol=1e-6)
    np.testing.assert_equal(found.mask, wanted.mask)
    np.testing.assert_equal(found.indices, wanted.indices)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_data_arrays_give_what_their_files_give(call, scene, tmp_path):
    others = LABELS, VALID.astype("u1"), SEEDS
    paths = [scene, *(save_geotiff(tmp_path / f"{at}.tif", it) for at, it in enumerate(others))]
    found = call(*map(rioxarray.open_rasterio, paths))
    np.testing.assert_equal(found, call(*map(rk.read, paths)))


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_pillow_images_give_what_their_files_give(call, tmp_path):
    paths = [tmp_path / f"{name}.png" for name in ("image", "labels", "mask", "seeds")]
    classes = PIL.Image.fromarray(LABELS.astype("u1"))
    classes.putpalette([0, 0, 0, 9, 9, 200, 200, 9, 9, 9, 200, 9, 99, 99, 99])
    classes.save(paths[1])
    PIL.Image.fromarray(np.dstack([RGB, 255 * (Y > 1)]).astype("u1")).save(paths[0])
    PIL.Image.fromarray(VALID).save(paths[2])
    PIL.Image.fromarray(SEEDS.astype("u2") * 300).save(paths[3])
    found = call(*(loaded(path) for path in paths))
    np.testing.assert_equal(found, call(*map(rk.read, paths)))


def loaded(path):
    with PIL.Image.open(path) as picture:
        picture.load()
    return picture


@pytest.mark.parametrize("options", [{}, {"masked": True}, {"mask_and_scale": True}])
def test_a_scene_is_read_as_from_its_file(scene, options):
    assert_same_image(as_image(rioxarray.open_rasterio(scene, **options)), rk.read(scene))


@pytest.mark.parametrize("fourth", [255 * VALID, 60 * LABELS * VALID], ids=["alpha", "infrared"])
def test_only_a_true_alpha_masks(fourth, tmp_path):
    path = save_geotiff(tmp_path / "a.tif", np.dstack([RGB, fourth]).astype("u1"))
    assert_same_image(as_image(rioxarray.open_rasterio(path)), rk.read(path))
    assert as_image(rioxarray.open_rasterio(path, chunks={})).has_alpha == (fourth.max() == 255)


def test_a_dataset_of_bands_is_one_image(scene):
    found = as_image(rioxarray.open_rasterio(scene, band_as_variable=True))
    np.testing.assert_allclose(found.pixels, rk.read(scene).pixels, rtol=1e-6)
    assert found.transform == tuple(PLACE)[:6]


def test_a_dataset_keeps_the_nodata_of_each_band():
    bands = {
        "red": xr.DataArray([[0, 4, 6]], dims=("y", "x"), attrs={"nodata": 0}),
        "nir": xr.DataArray([[0, 9, 6]], dims=("y", "x"), attrs={"_FillValue": 9}),
    }
    table = rk.measure([[1, 1, 1]], xr.Dataset(bands))
    assert (table["mean_0"][0], table["mean_1"][0]) == (5, 3)
    with pytest.raises(ValueError, match=r"red, nir, cube; pass one"):
        rk.segment(xr.Dataset(bands | {"cube": (("z", "y", "x"), np.ones((2, 1, 3)))}))


def test_slices_keep_their_place_names_and_scales(scene):
    array, whole = rioxarray.open_rasterio(scene), rk.read(scene)
    part = array.isel(y=slice(1, 9), x=slice(7, 20)).sel(band=[4, 1])
    assert_same_image(as_image(part), whole.crop((1, 9), (7, 20)).select(channel=[3, 0]))
    one = as_image(array.sel(band=4).isel(y=slice(None, None, -2), x=[5]))
    assert (one.band_names, one.pixels[0, 0]) == (("B8",), 76)
    assert one.transform == (10, 0, 500_050, 0, 20, 3_999_755)


def test_a_rotated_slice_keeps_its_place(tmp_path):
    path = save_geotiff(tmp_path / "a.tif", LABELS, PLACE * rasterio.Affine.rotation(20))
    part = rioxarray.open_rasterio(path)[:, 4:, 7:]
    assert_same_image(as_image(part), rk.read(path).crop((4, None), (7, None)))


def test_uneven_coordinates_are_no_place(scene):
    with gathered_notices() as lines:
        image = as_image(rioxarray.open_rasterio(scene).isel(x=[0, 1, 5, 6]))
    assert image.transform is None
    assert "in pixels" in lines[0]


def test_only_an_array_that_holds_dask_is_lazy(scene):
    eager = rk.objects(rioxarray.open_rasterio(scene), threshold=30)
    lazy = rk.objects(rioxarray.open_rasterio(scene, chunks={"x": 16}), threshold=30)
    assert (type(eager), type(lazy)) == (np.ndarray, da.Array)
    np.testing.assert_array_equal(lazy, eager)


def test_what_is_written_lies_on_the_map(scene, tmp_path):
    rk.write(tmp_path / "labels.tif", LABELS, image=rioxarray.open_rasterio(scene))
    with rasterio.open(tmp_path / "labels.tif") as file:
        assert (file.transform, file.crs) == (PLACE, "EPSG:32633")


def test_labels_and_masks_do_not_inherit_a_scale():
    attributes = {"scale_factor": 0.5, "add_offset": -50, "_FillValue": 255}
    image = xr.DataArray([[100, 104, 120]], dims=("y", "x"), attrs=attributes)
    table = rk.measure(image.copy(data=[[3, 3, 3]]), image, mask=image < 110)
    assert (table["label"].tolist(), table["mean_0"].tolist()) == ([3], [1])


@pytest.fixture(params=[None, {"x": 16}], ids=["in memory", "lazy"])
def counts(request, tmp_path):
    pixels = np.dstack([1000 * LABELS, 2000 + 0 * LABELS]).astype("u2") * VALID[..., None]
    path = save_geotiff(
        tmp_path / "a.tif", pixels, nodata=0, scales=(1e-4,) * 2, offsets=(-0.1,) * 2
    )
    return rioxarray.open_rasterio(path, chunks=request.param)


COMPUTED = {
    "index": lambda a: (a[0].astype("f4") - a[1]) / (a[0] + a[1] + 1),
    "scaled by hand": lambda a: a[0] * 1e-4 - 0.1,
    "difference": lambda a: a[0].astype("i4") - a[1],
    "mask": lambda a: (a[0] > 2000).astype(int),
    "new nodata": lambda a: (a[0] / 7).rio.write_nodata(np.nan),
    "new data": lambda a: a[0].copy(data=a[0].data / 7),
}


@pytest.mark.parametrize("compute", COMPUTED.values(), ids=COMPUTED)
def test_computed_values_are_not_calibrated_again(counts, compute):
    computed = compute(counts).assign_attrs(scale_factor=1e-4)
    with gathered_notices() as lines:
        image = as_image(computed)
    np.testing.assert_array_equal(image.pixels, computed)
    assert image.mask is None or image.mask.all()
    assert "ignored" in lines[0]


def test_a_change_of_type_alone_keeps_the_calibration(counts):
    with gathered_notices() as lines:
        wanted = as_image(counts).pixels
        assert not lines
        found = as_image(counts.astype(float).assign_attrs(counts.attrs)).pixels
    np.testing.assert_allclose(found, wanted, atol=1e-6)
    assert "are applied" in lines[0]


def test_a_far_fill_value_outlives_arithmetic():
    mean = xr.DataArray([[-9999, 0, 2.5]], dims=("y", "x"), attrs={"_FillValue": np.int16(-9999)})
    assert as_image(mean).mask.tolist() == [[False, True, True]]


@pytest.mark.parametrize(
    ("names", "has_alpha"),
    [("R G B A", True), ("gray alpha", True), ("B A", False), ("delta theta beta alpha", False)],
)
def test_only_colours_and_greys_have_alpha(names, has_alpha):
    array = xr.DataArray(np.ones((len(names.split()), 4, 5)), {"c": names.split()}, [*"cyx"])
    assert as_image(array).has_alpha == has_alpha


def test_transposing_is_said():
    with gathered_notices() as lines:
        as_image(xr.DataArray(RGB.transpose(2, 0, 1), dims=[*"cyx"]))
        assert not lines
        assert as_image(xr.DataArray(LABELS.T, dims=[*"xy"])).shape == LABELS.shape
    assert "('y', 'x')" in lines[0]


def test_markers_of_one_bit_are_boolean():
    found = rk.watershed(RGB, PIL.Image.fromarray(SEEDS > 0))
    np.testing.assert_array_equal(found, rk.watershed(RGB, SEEDS > 0))
    assert found.max() > 1


def test_a_mask_that_lies_elsewhere_is_refused(scene):
    array = rioxarray.open_rasterio(scene)
    mask = array[0] > -999
    for moved in (mask.assign_coords(x=mask.x + 2000), mask.sortby("y")):
        for function in (rk.objects, rk.outlines):
            with pytest.raises(ValueError, match="mask puts it on another grid"):
                function(array, mask=moved)


def test_dimension_names_give_the_axes():
    coordinates = {
        "C": ["DAPI", "Actin", "pH3"],
        **{name: (name, np.arange(size) * step, {"units": "µm"})
           for name, size, step in (("Z", 4, 2.0), ("Y", 20, 0.5), ("X", 30, 0.5))},
    }  # fmt: skip
    stack = xr.DataArray(np.zeros((1, 3, 4, 20, 30)), coordinates, [*"TCZYX"])
    image = as_image(stack)
    assert (image.axes, image.shape, image.channels) == ("ZYXC", (4, 20, 30, 3), "bands")
    assert (image.spacing, image.unit, image.transform) == ((2, 0.5, 0.5), "µm", None)
    series = xr.DataArray(np.zeros((5, 20, 30)), dims=("time", "y", "x"))
    with pytest.raises(ValueError, match="5 time points"):
        as_image(series)
    assert as_image(series, channel_axis=0).shape == (20, 30, 5)
    assert as_image(series, channel_axis=None).axes == "ZYX"


def test_unnamed_dimensions_follow_the_rules_for_arrays():
    assert as_image(xr.DataArray(RGB)).channels == "colour"
    assert as_image(xr.DataArray(RGB, attrs={"nodata": 250})).mask.sum() == (LABELS != 4).sum()
    with pytest.raises(ValueError, match="channel_axis=0"):
        as_image(xr.DataArray(np.moveaxis(RGB, -1, 0)))


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        *((mode, "png") for mode in ("RGBA", "LA", "P", "1", "I;16")),
        *((mode, "tif") for mode in ("I", "F", "I;16B", "RGB")),
        ("CMYK", "jpg"),
        ("RGB", "jpg"),
        ("RGB", "webp"),
        ("P", "gif"),
    ],
)
def test_each_mode_is_read_as_from_its_file(mode, suffix, tmp_path):
    picture = PIL.Image.fromarray(np.dstack([RGB, 255 * VALID]).astype("u1"))
    if mode[0] in "IF":
        picture = PIL.Image.fromarray(LABELS * 1000)
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    picture.convert(mode).save(path := tmp_path / f"a.{suffix}", exif=exif, compression="tiff_lzw")
    assert_same_image(as_image(loaded(path)), rk.read(path))


def test_an_animation_gives_the_frame_that_it_is_at(tmp_path):
    frames = [PIL.Image.new("L", (5, 4), grey) for grey in (10, 200)]
    frames[0].save(tmp_path / "a.tif", save_all=True, append_images=frames[1:])
    with PIL.Image.open(tmp_path / "a.tif") as picture:
        picture.seek(1)
        assert as_image(picture).pixels.tolist() == [[200] * 5] * 4


class StandInTensor:
    """Like a tensor that needs a gradient, NumPy cannot take it as it is."""

    def __init__(self, values):
        self.values, self.shape = values, values.shape

    def __array__(self, *_, **__):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad")

    def detach(self):
        return self

    to_dense = detach

    def is_floating_point(self):
        return False

    def numpy(self, *, force):
        return self.values


@pytest.fixture(params=["stand-in", "torch"])
def tensor(request, monkeypatch):
    if request.param == "torch":
        torch = pytest.importorskip("torch")
        return lambda values: torch.tensor(values, dtype=torch.bfloat16, requires_grad=True)
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(Tensor=StandInTensor))
    return lambda values: StandInTensor(np.float32(values))


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_tensors_give_what_arrays_give(call, tensor):
    arrays = RGB, LABELS, VALID, SEEDS
    wanted = call(*map(np.float32, arrays))
    np.testing.assert_equal(call(*map(tensor, arrays)), wanted)


def test_points_may_be_tensors(tensor):
    square = np.array([[0, 0], [4, 0], [4, 4], [0, 4]])
    assert rk.fit(tensor(square), rk.Circle).model.radius == pytest.approx(8**0.5)
    assert rk.cluster.kmeans(tensor(square), 4).sse == 0


@pytest.mark.parametrize(
    ("shape", "advice"),
    [
        ((3, 188, 250), "pass channel_axis=0 if"),
        ((40, 188, 250), "pass channel_axis=None for a volume"),
        ((4, 3, 188, 250), r"batch \(N, C, H, W\), pass each image in turn with channel_axis=0"),
        ((2, 40, 50, 60), "such as channel_axis=0"),
    ],
)
def test_advice_fits_the_shape(shape, advice):
    with pytest.raises(ValueError, match=advice):
        rk.superpixels(np.zeros(shape, np.uint8), 10)


def test_labels_settle_that_channels_come_first():
    table = rk.measure(LABELS, np.moveaxis(RGB, -1, 0))
    np.testing.assert_equal(table, rk.measure(LABELS, RGB))


@pytest.mark.parametrize("wrap", [np.asarray, PIL.Image.fromarray, as_image])
@pytest.mark.parametrize("picture", [RGB, RGB[:, :9, 0]], ids=["colour", "grey"])
def test_a_list_of_pictures_is_no_volume(wrap, picture):
    batch = [wrap(picture)] * 2
    with pytest.raises(ValueError, match="not a list of 2; pass each in turn"):
        rk.superpixels(batch, 10)
    if wrap is np.asarray and picture.ndim == 2:  # classes have no channels, so these are slices
        np.testing.assert_array_equal(rk.components(batch), rk.components(np.stack(batch)))
    else:
        with pytest.raises(ValueError, match="not a list of 2; pass each in turn"):
            rk.components(batch)


def test_a_list_of_planes_may_be_declared_a_volume():
    assert as_image([LABELS] * 2, channel_axis=None).axes == "ZYX"


def test_no_library_is_imported_to_test_a_type():
    program = (
        "import sys, regionkit as rk; rk.components([[1, 0, 1]]);"
        "assert not {'xarray', 'PIL', 'torch', 'dask'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
