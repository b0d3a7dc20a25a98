import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import regionkit as rk
from regionkit.distributed.methods.measure import measured_batches
from tests.distributed.chunkings import chunked
from tests.regions.polygons.test_polygons import UTM, blobs


def assert_identical(ours, expected):
    assert list(ours) == list(expected)
    for name, values in expected.items():
        assert_array_equal(ours[name], values, strict=True, err_msg=name)


def regions(seed, shape):
    """Ids that are scattered over the image, or else connected."""
    return blobs(seed, shape) if seed % 4 == 0 else rk.components(blobs(seed, shape))


@settings(max_examples=15)
@given(st.data(), st.integers(0, 99), st.sampled_from([(14, 17), (4, 12, 9)]))
def test_table_equals_that_in_memory(data, seed, shape):
    labels = regions(seed, (np.prod(shape[:-1]), shape[-1])).reshape(shape)
    rng = np.random.default_rng(seed)
    bands = rng.integers(0, 9, (*shape, 2), np.uint8)
    options = {"mask": rng.random(shape) < 0.9, "spacing": (2, 0.3, 1)[: len(shape)]}
    image, lazy_image = (
        rk.Image(pixels, "ZYXC"[-bands.ndim :], channels="bands", nodata=0)
        for pixels in (bands, da.from_array(bands, 8))
    )
    ours = rk.measure(data.draw(chunked(labels, most_chunks=12)), lazy_image, **options)
    assert_identical(ours, rk.measure(labels, image, **options))


def test_float_statistics_agree_to_rounding_when_only_the_image_is_lazy():
    labels, image = blobs(2), np.random.default_rng(0).normal(1e6, 1, (40, 48))
    ours = rk.measure(labels, da.from_array(image, 16), properties=["intensity"])
    for name, column in rk.measure(labels, image, properties=["intensity"]).items():
        assert_allclose(ours[name], column, rtol=1e-9)


@settings(max_examples=25)
@given(st.data(), st.integers(0, 99), st.sampled_from([0, 0.8, 1.5, 3, 1e9]))
def test_polygons_equal_those_in_memory(data, seed, tolerance):
    labels = regions(seed, (40, 48))
    ours = rk.polygons(data.draw(chunked(labels, most_chunks=16)), tolerance=tolerance)
    assert_identical(vars(ours), vars(rk.polygons(labels, tolerance=tolerance)))


def test_huge_ids_and_georeferencing_are_kept():
    labels = blobs(2) * 3_000_000_000
    ours = rk.polygons(rk.Image(da.from_array(labels, 25), "YX", transform=UTM))
    assert_identical(vars(ours), vars(rk.polygons(rk.Image(labels, "YX", transform=UTM))))


def test_batches_hold_each_region_once_with_its_polygon():
    labels = rk.components(blobs(1))
    batches = list(measured_batches(da.from_array(labels, 16), tolerance=0, properties=["area"]))
    assert max(len(batch.ids) for batch in batches) < labels.max() / 3
    assert sorted(np.concatenate([batch.ids for batch in batches])) == [*range(1, labels.max() + 1)]
    for _, table, polygons in batches:
        assert_array_equal(table["label"], polygons.ids)
        assert table["area"].tolist() == [shape.area for shape in polygons.to_shapely()]


def test_no_regions_give_empty_results():
    labels = np.zeros((4, 4), int)
    assert_identical(rk.measure(da.from_array(labels, 2), labels), rk.measure(labels, labels))
    assert len(rk.polygons(da.from_array(labels, 2), tolerance=1)) == 0


def test_bad_input_is_refused_with_the_cause():
    with pytest.raises(ValueError, match="volume"):
        rk.polygons(da.ones((2, 2, 2), dtype=int))
    with pytest.raises(ValueError, match="shape"):
        rk.measure(da.ones((2, 2), dtype=int), np.ones((3, 3)))
    with pytest.raises(ValueError, match="negative"):
        rk.measure(-da.ones((2, 2), dtype=int))
