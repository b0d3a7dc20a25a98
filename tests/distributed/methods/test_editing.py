import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal, assert_equal
from scipy import ndimage

import regionkit as rk
from tests.distributed.chunkings import chunked

RANDOM = np.random.default_rng(0)
SEEDS = RANDOM.integers(1, 30, (40, 50)) * (RANDOM.random((40, 50)) < 0.02)
VOLUME = RANDOM.integers(1, 9, (6, 12, 14)) * (RANDOM.random((6, 12, 14)) < 0.02)
IMAGE = ndimage.gaussian_filter(RANDOM.random((40, 50)), 2)


@settings(max_examples=10)
@given(st.one_of(chunked(SEEDS), chunked(VOLUME)), st.sampled_from([0, 2.5, 6, None]))
def test_expand_by_distance_is_as_in_memory(lazy, distance):
    spacing = (2.5, 1, 1)[: lazy.ndim]
    grown = rk.expand(lazy, distance, spacing=spacing)
    assert grown.chunks == lazy.chunks
    assert_array_equal(grown.compute(), rk.expand(lazy.compute(), distance, spacing=spacing))


@pytest.mark.parametrize("distance", [4, None])
@pytest.mark.parametrize("lazy", ["labels", "image", "mask"])
def test_expand_along_an_image_with_any_lazy_argument(lazy, distance):
    arguments = {"labels": SEEDS, "image": IMAGE, "mask": IMAGE > 0.47, "distance": distance}
    grown = rk.expand(**arguments | {lazy: da.from_array(arguments[lazy], 17)})
    assert_array_equal(grown.compute(), rk.expand(**arguments))


@settings(max_examples=5)
@given(chunked(rk.expand(SEEDS, 3), most_chunks=8))
def test_tables_and_look_ups_are_as_in_memory(lazy):
    labels, parents, image = lazy.compute(), np.roll(lazy.compute(), 2), np.uint8(IMAGE * 255)
    assert_equal(rk.relate(lazy, da.from_array(parents, 23)), rk.relate(labels, parents))
    assert_equal(rk.relate(parents, lazy), rk.relate(parents, labels))
    groups = ["bbox", "border", "sum", "quantiles", "majority"]
    table = rk.measure(labels, image, properties=groups)
    assert_equal(rk.measure(lazy, image, properties=groups), table)
    assert_array_equal(rk.keep(lazy, [3, 7]).compute(), rk.keep(labels, [3, 7]))
    for values in (table["median_0"], np.c_[table["label"], table["bbox_min_x"]]):
        assert_array_equal(rk.paint(lazy, values).compute(), rk.paint(labels, values))
