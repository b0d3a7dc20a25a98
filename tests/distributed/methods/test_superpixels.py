import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data as samples

import regionkit as rk
from regionkit.segmentation.superpixels import cells
from tests.distributed.chunkings import chunked
from tests.segmentation.superpixels.test_superpixels import assert_valid

PHOTO = samples.astronaut()


@pytest.fixture(autouse=True)
def _small_tiles(monkeypatch):
    monkeypatch.setattr(cells, "_TILE_SIZE", {2: 12_000, 3: 30_000})


@settings(max_examples=8)
@given(st.data(), st.sampled_from([(9, 1), (31, 40), (391, 405)]), st.sampled_from([1, 9]))
def test_any_chunks_give_the_labels_of_memory(data, shape, n):
    image = PHOTO[: shape[0], : shape[1]]
    lazy = data.draw(chunked(image, 2, most_chunks=9))
    labels = rk.superpixels(lazy, n)
    assert labels.chunks == lazy.chunks[:2]
    np.testing.assert_array_equal(labels.compute(), rk.superpixels(image, n))


def test_three_levels_give_the_labels_of_memory():
    image = PHOTO.repeat(2, 0).repeat(2, 1)[:999, :777]
    labels = rk.superpixels(da.from_array(image, (333, 401, 3)), 300, compactness=0.1)
    np.testing.assert_array_equal(labels.compute(), rk.superpixels(image, 300, compactness=0.1))


def test_a_volume_gives_the_labels_of_memory():
    volume = np.random.default_rng(0).integers(0, 256, (30, 101, 100), np.uint8)
    options = {"spacing": (2, 1, 1), "channel_axis": None}
    labels = rk.superpixels(da.from_array(volume, (17, 64, 51)), 90, **options)
    np.testing.assert_array_equal(labels.compute(), rk.superpixels(volume, 90, **options))


def test_a_ragged_mask_gives_n_connected_regions():
    valid = np.random.default_rng(0).random(PHOTO.shape[:2]) > 0.1
    valid[:200, :260] = valid[301] = False
    labels = rk.superpixels(da.from_array(PHOTO, (199, 256, 3)), 400, mask=valid)
    assert_valid(labels.compute(), 400, valid)


def test_nothing_valid_gives_no_regions_and_too_many_are_refused():
    assert not rk.superpixels(da.full((5, 6), np.nan, chunks=3), 3).compute().any()
    with pytest.raises(ValueError, match="at most the 30 valid pixels"):
        rk.superpixels(da.ones((5, 6), chunks=3), 31)
