import dask
import dask.array as da
import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st

import regionkit as rk
from regionkit.distributed.engine.paged import is_paged, paged_empty
from tests.distributed.chunkings import chunked
from tests.felzenszwalb_reference import cases

Y, X = np.indices((64, 64))
HARD = {
    "flat": np.full((64, 64), 7, np.uint8),
    "ramp": (X + 2 * Y).astype(np.uint8),
    "bowl": (X**2 + 1.3 * Y**2) / 40,
    "noise": np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8),
}


@settings(max_examples=30)
@given(cases(), st.booleans(), st.data())
def test_any_chunking_equals_memory(case, default_scale, data):
    options = case.options | {"mask": case.mask} | ({"scale": None} if default_scale else {})
    labels = rk.felzenszwalb(data.draw(chunked(case.image, case.mask.ndim)), **options)
    expected = rk.felzenszwalb(case.image, **options)
    assert labels.dtype == expected.dtype
    assert np.array_equal(labels.compute(), expected)


def test_one_pixel_chunks_equal_memory():
    image, options = HARD["noise"][:5, :6], {"scale": 30, "sigma": 0.4, "min_size": 3}
    labels = rk.felzenszwalb(da.from_array(image, 1), **options)
    assert np.array_equal(labels.compute(), rk.felzenszwalb(image, **options))


def test_a_photograph_with_missing_samples_and_a_large_offset_equals_memory():
    image = 1e9 + skimage.data.astronaut()[:200, 100:330] / 7
    image[60:90, 50:120] = image[120:140, :, 1] = np.nan
    labels = rk.felzenszwalb(da.from_array(image, (70, 90, 3)))
    assert np.array_equal(labels.compute(), rk.felzenszwalb(image))


@pytest.mark.parametrize("name", HARD)
def test_hard_images_equal_memory_when_all_spills_to_disk(name):
    with dask.config.set({"regionkit.largest-array": 500, "regionkit.waiting-memory": 0}):
        labels = rk.felzenszwalb(da.from_array(HARD[name], 22), scale=5).compute()
    assert np.array_equal(labels, rk.felzenszwalb(HARD[name], scale=5))


def test_a_disc_across_four_chunks_is_one_region():
    disc = (Y - 32) ** 2 + (X - 32) ** 2 <= 400
    labels = rk.felzenszwalb(da.from_array(np.where(disc, 200, 50), 32), scale=100, sigma=0)
    assert np.array_equal(labels.compute(), 1 + disc)


def test_the_number_of_tasks_is_linear_in_the_chunks():
    def tasks_per_chunk(side):
        labels = rk.felzenszwalb(da.zeros((16 * side,) * 2, chunks=16, dtype=np.uint8), scale=1)
        return len(labels.dask) / side**2

    assert tasks_per_chunk(16) < 1.15 * tasks_per_chunk(8)


def test_only_large_arrays_are_files():
    with dask.config.set({"regionkit.largest-array": "1 kB"}):
        assert [is_paged(paged_empty(count, np.int32)) for count in (250, 251)] == [False, True]


def test_an_unusable_spill_folder_is_named(tmp_path):
    with dask.config.set({"temporary-directory": str(tmp_path / "absent")}):
        assert paged_empty(10, np.uint8).size == 10
        with pytest.raises(OSError, match=r"absent.*DASK_TEMPORARY_DIRECTORY"):
            paged_empty(10**8, np.uint8)
