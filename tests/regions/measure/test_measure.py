import itertools

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from skimage.measure import regionprops, regionprops_table
from skimage.segmentation import clear_border

import regionkit as rk
from regionkit.regions.measure import totals
from regionkit.regions.measure.measurement import Measurement

small_labels = arrays(
    int, array_shapes(min_dims=2, max_dims=3, max_side=5), elements=st.integers(0, 3)
)


def blobs(shape, seed=0, blur=1.5):
    fields = np.random.default_rng(seed).normal(size=(5, *shape))
    classes = ndimage.gaussian_filter(fields, (0, *[blur] * len(shape))).argmax(axis=0)
    return rk.components(classes)


def corners(mask, spacing):
    offsets = list(itertools.product((0, 1), repeat=mask.ndim))
    return (
        np.unique((np.argwhere(mask)[:, None] + offsets).reshape(-1, mask.ndim), axis=0) * spacing
    )


def slow_width(points):
    """The least extent along the normal to any two edges of the hull."""
    hull = ConvexHull(points)
    edges = (points[hull.simplices] - points[np.roll(hull.simplices, 1, axis=1)]).reshape(-1, 3)
    normals = np.cross(edges[:, None], edges).reshape(-1, 3)
    lengths = np.linalg.norm(normals, axis=1)
    normals = normals[lengths > 1e-9] / lengths[lengths > 1e-9, None]
    return np.ptp(normals @ points[hull.vertices].T, axis=1).min()


@pytest.mark.parametrize("spacing", [(1, 1), (0.5, 2), (1, 1, 1), (3, 0.5, 0.7)])
def test_columns_agree_with_scikit_image(spacing):
    labels = blobs((40, 150) if len(spacing) == 2 else (9, 12, 70))
    image = np.random.default_rng(0).integers(0, 4096, (*labels.shape, 2)).astype(np.uint16)
    ours, n = rk.measure(labels, image, spacing=spacing), len(spacing)
    same = {"label": "label", "n_pixels": "num_pixels", "area": "area"}
    same |= {"euler_number": "euler_number", "axis_major": "axis_major_length"}
    for name, band in itertools.product(("mean", "std", "min", "max"), range(2)):
        same[f"{name}_{band}"] = f"intensity_{name}-{band}"
    for i, axis in enumerate("zyx"[-n:]):
        same |= {f"bbox_min_{axis}": f"bbox-{i}", f"bbox_max_{axis}": f"bbox-{i + n}"}
        same[f"centroid_{axis}"] = f"centroid-{i}"
        ours[f"centroid_{axis}"] -= spacing[i] / 2  # theirs is 0 at the first pixel's centre
    if n == 2:
        same |= {"axis_minor": "axis_minor_length", "eccentricity": "eccentricity"}
    names = {name.split("-")[0] for name in same.values()}
    theirs = regionprops_table(labels, image, names, spacing=spacing)
    for name, their_name in same.items():
        assert_allclose(ours[name], theirs[their_name], atol=1e-6, err_msg=name)


@given(small_labels)
def test_sides_and_euler_numbers_follow_their_definitions(labels):
    spacing = np.array([2, 3, 5][-labels.ndim :])
    table = rk.measure(labels, spacing=spacing, properties=["perimeter"])
    assert table["euler_number"].tolist() == [region.euler_number for region in regionprops(labels)]
    for label, total in zip(table["label"], table["edge_perimeter"], strict=True):
        mask = np.pad(labels == label, 1)
        sides = [np.diff(mask, axis=axis).sum() for axis in range(mask.ndim)]
        assert total == np.dot(sides, spacing.prod() / spacing)


def test_flat_hulls_agree_with_shapely():
    labels, spacing = blobs((40, 50)) % 30, (0.7, 2)
    table = rk.measure(labels, spacing=spacing)
    points = [corners(labels == label, spacing) for label in table["label"]]
    hulls = shapely.convex_hull([shapely.multipoints(each) for each in points])
    assert_allclose(table["convex_area"], shapely.area(hulls))
    assert_allclose(table["solidity"], table["area"] / shapely.area(hulls))
    assert_allclose(table["feret_max"], [pdist(each).max() for each in points])
    for hull, width in zip(hulls, table["feret_min"], strict=True):
        ring = np.array(hull.exterior.coords)
        normals = np.diff(ring, axis=0)[:, ::-1] * (1, -1)
        assert width == pytest.approx((np.ptp(normals @ ring.T, 1) / np.hypot(*normals.T)).min())


@pytest.mark.parametrize("seed", range(3))
def test_solid_hulls_agree_with_qhull(seed):
    labels, spacing = blobs((6, 7, 8), seed, blur=0.6 * seed) % 12, (2, 0.5, 0.7)
    table = rk.measure(labels, spacing=spacing)
    points = [corners(labels == label, spacing) for label in table["label"]]
    assert_allclose(table["convex_area"], [ConvexHull(each).volume for each in points])
    assert_allclose(table["feret_max"], [pdist(each).max() for each in points])
    assert_allclose(table["feret_min"], [slow_width(each) for each in points])


def test_a_tetrahedron_is_narrowest_between_two_edges():
    labels = np.zeros((21, 21, 21), int)
    labels[(0, 0, 20, 20), (0, 20, 0, 20), (0, 20, 20, 0)] = 1
    assert rk.measure(labels)["feret_min"] == pytest.approx(21)


@pytest.mark.parametrize(("shape", "sides"), [((1, 1), 4), ((1, 5), 12), ((3, 4), 14)])
def test_tiny_regions_have_a_perimeter_and_a_circularity(shape, sides):
    table = rk.measure(np.ones(shape, int))
    assert table["edge_perimeter"] == sides
    assert table["perimeter"] > 0
    assert 0 < table["circularity"] <= 1
    assert all(np.isfinite(column).all() for column in table.values())


@pytest.mark.parametrize("spacing", [(1, 1), (2, 0.5), (4, 4, 4), (8, 2, 2)])
def test_smooth_estimate_of_a_disc_or_ball_is_within_a_percent(spacing):
    axes = np.meshgrid(*(np.arange(-104.3, 104, step) for step in spacing), indexing="ij")
    table = rk.measure(sum(axis**2 for axis in axes) <= 100**2, spacing=spacing)
    expected = 200 * np.pi if len(spacing) == 2 else 4 * np.pi * 100**2
    assert table["perimeter"] == pytest.approx(expected, rel=0.01)
    assert table["circularity"] == pytest.approx(1, abs=0.02)
    assert table["axis_minor"] == pytest.approx(200, rel=0.01)


@pytest.mark.parametrize("degrees", [-60, 0, 30, 90])
def test_orientation_runs_from_x_towards_y(degrees):
    y, x = np.indices((99, 99)) - 49
    turned = (x + 1j * y) * np.exp(-1j * np.radians(degrees))
    table = rk.measure((turned.real / 40.2) ** 2 + (turned.imag / 15.2) ** 2 < 1)
    assert np.degrees(table["orientation"]) == pytest.approx(degrees, abs=0.5)


def test_orientation_in_a_volume_is_the_major_axis():
    labels = np.zeros((9, 1, 9), int)
    labels[np.arange(9), 0, np.arange(8, -1, -1)] = 1
    table = rk.measure(labels, spacing=(4, 1, 3))
    assert_allclose([table[f"orientation_{axis}"][0] for axis in "xyz"], [-0.6, 0, 0.8], atol=1e-9)
    assert table["eccentricity"] == pytest.approx(1)


def test_huge_ids_are_kept():
    table = rk.measure([[7, 3_000_000_000, 3_000_000_001]])
    assert table["label"].tolist() == [7, 3_000_000_000, 3_000_000_001]
    assert table["area"].tolist() == [1, 1, 1]


def test_only_the_groups_asked_for_appear():
    assert list(rk.measure([[1]], [[1]], properties=["feret"])) == [
        "label",
        "feret_min",
        "feret_max",
    ]
    assert list(rk.measure([[1]], properties="area")) == ["label", "n_pixels", "area"]


@pytest.mark.parametrize("shape", [(3, 4), (2, 3, 4)])
def test_no_regions_give_every_column_and_no_row(shape):
    empty, full = (pd.DataFrame(rk.measure(np.full(shape, i), np.ones(shape))) for i in (0, 1))
    assert len(empty) == 0
    assert empty.dtypes.equals(full.dtypes)


def test_missing_samples_are_left_out_of_their_band_only():
    pixels = np.array([[[1, 10], [np.nan, 30], [5, -9], [np.nan, 7]]])
    table = rk.measure([[1, 1, 1, 2]], rk.Image(pixels, "YXC", channels="bands", nodata=-9))
    assert_array_equal(table["area"], [3, 1])
    for name, first, second in [("mean", 3, 20), ("std", 2, 10), ("min", 1, 10), ("max", 5, 30)]:
        assert_array_equal(table[f"{name}_0"], [first, np.nan])
        assert table[f"{name}_1"][0] == second


def test_masked_pixels_belong_to_no_region():
    table = rk.measure([[1, 1, 2]], [[4, 900, 900]], mask=[[True, False, False]])
    assert (table["label"], table["area"], table["max_0"]) == (1, 1, 4)


def test_a_large_offset_costs_the_deviation_no_precision():
    noise = np.random.default_rng(0).normal(size=(30, 30))
    assert rk.measure(np.ones((30, 30)), noise + 1e9)["std_0"] == pytest.approx(noise.std())


def test_a_calibrated_image_gives_physical_units():
    image = rk.Image(np.ones((2, 4)), "YX", spacing=(30, 10), transform=(10, 0, 500, 0, -30, 900))
    table = rk.measure(np.ones((2, 4)), image)
    names = ["n_pixels", "area", "edge_perimeter", "feret_min", "centroid_y", "map_x", "map_y"]
    assert [table[name] for name in names] == [8, 2400, 200, 40, 30, 520, 870]
    assert rk.measure(np.ones((2, 4)), image, spacing=(1, 1))["area"] == 8


def test_threads_and_spans_change_nothing(monkeypatch):
    labels = blobs((6, 30, 70)) % 9
    image = np.ma.masked_less(np.random.default_rng(0).integers(0, 99, labels.shape), 9)
    whole = rk.measure(labels, image)
    monkeypatch.setattr("regionkit.regions.measure.totals._LEAST_SPAN", 100)
    monkeypatch.setattr("regionkit.regions.measure.properties.convex_hull._EXTENTS_PER_TASK", 50)
    rk.set_threads(3)
    np.testing.assert_equal(rk.measure(labels, image), whole)


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        ([[1, 2]], {"image": np.ones((2, 2))}, "shape"),
        ([[1, 2]], {"mask": np.ones((2, 2))}, "shape"),
        ([[1.5]], {}, "whole numbers"),
        ([[-1]], {}, "negative"),
        ([[1]], {"properties": ["size"]}, "'area'.*not 'size'"),
        ([[1]], {"properties": ["intensity"]}, "needs an image"),
        ([[1]], {"spacing": (1, 1, 1)}, "spacing"),
    ],
)
def test_bad_input_is_refused_with_the_cause(labels, options, cause):
    with pytest.raises(ValueError, match=cause):
        rk.measure(labels, **options)


class TopRow(Measurement):
    groups = ("top_row",)

    @classmethod
    def total(cls, strip):
        scan = strip.scan
        is_at_top = scan.start == 0 and strip.origin[1] == 0
        row = scan.flat[: scan.width * is_at_top]
        return cls(np.bincount(row, minlength=strip.n_slots)[None, strip.used])

    def report(self, geometry):
        return {"top_row": self.sums[0]}


def test_a_new_measurement_needs_only_its_class_and_the_list(monkeypatch):
    da = pytest.importorskip("dask.array")
    listed = [*totals.MEASUREMENTS, TopRow]
    monkeypatch.setattr(totals, "MEASUREMENTS", listed)
    monkeypatch.setattr("regionkit.regions.measure.method.MEASUREMENTS", listed)
    monkeypatch.setattr(totals, "_LEAST_SPAN", 1)
    labels = np.repeat([[1, 1, 1, 2, 2, 1], [3, 3, 1, 2, 2, 2]], 9000, axis=0)
    for form in (labels, da.from_array(labels, (7000, 2))):
        assert rk.measure(form, properties=["top_row"])["top_row"].tolist() == [4, 2, 0]


@pytest.mark.parametrize("shape", [(40, 50), (12, 14, 16)])
def test_sum_diameter_and_border_match_scikit_image(shape):
    labels = blobs(shape)
    image = np.random.default_rng(0).integers(-50, 900, shape)
    table, regions = rk.measure(labels, image), regionprops(labels)
    assert_array_equal(table["sum_0"], ndimage.sum_labels(image, labels, table["label"]))
    assert_allclose(table["equivalent_diameter"], [it.equivalent_diameter_area for it in regions])
    inner = rk.keep(labels, table["label"][~table["touches_border"]])
    assert inner.any()
    assert_array_equal(inner, clear_border(labels))


@pytest.mark.parametrize(
    ("names", "endings"),
    [
        (("DAPI", "Alexa 488"), ["DAPI", "Alexa 488"]),
        (("GFP", "gfp"), ["GFP_0", "gfp_1"]),
        (("", "B04"), ["0", "B04"]),
        (None, ["0", "1"]),
    ],
)
def test_columns_may_be_named_after_the_bands(names, endings):
    image = rk.Image(np.array([[[3, 4]]]), "YXC", channels="bands", band_names=names)
    table = rk.measure([[1]], image, named_columns=True)
    assert [table[f"mean_{ending}"][0] for ending in endings] == [3, 4]
    assert "mean_0" in rk.measure([[1]], image)
