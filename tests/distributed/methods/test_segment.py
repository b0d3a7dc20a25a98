import dask.array as da
import numpy as np
import pytest
from skimage import data as samples

import regionkit as rk

PHOTO = samples.coffee()


@pytest.mark.parametrize(
    ("chunks", "options"),
    [
        ((170, 256, 3), {}),
        (((399, 1), (1, 299, 300), 3), {"n_regions": 40}),
        ((200, 200, 3), {"region_size": 150}),
        ((256, 170, 3), {"linkage": "contrast"}),
        ((256, 170, 3), {"linkage": "average", "n_regions": 30}),
    ],
)
def test_equals_the_result_in_memory(chunks, options):
    labels = rk.segment(da.from_array(PHOTO, chunks), **options)
    assert np.array_equal(labels.compute(), rk.segment(PHOTO, **options))


def test_a_masked_image_of_several_tiles():
    image = np.tile(PHOTO[:60], (1, 3, 1))
    mask = np.indices(image.shape[:2])[1] % 700 > 150
    labels = rk.segment(da.from_array(image, (60, 500, 3)), mask=mask, region_size=200).compute()
    assert np.array_equal(labels > 0, mask)
    assert np.array_equal(labels, rk.components(labels, connectivity=4))
    assert np.array_equal(labels, rk.segment(image, mask=mask, region_size=200))


def test_a_small_image_and_a_volume():
    for image, channel_axis in (PHOTO[::8, ::8, 0], None), (PHOTO[::10, ::10], None):
        labels = rk.segment(da.from_array(image, 25), channel_axis=channel_axis)
        assert np.array_equal(labels.compute(), rk.segment(image, channel_axis=channel_axis))


def test_boundaries_do_not_favour_chunk_borders():
    labels = rk.segment(da.from_array(PHOTO, (100, 100, 3)), region_size=150).compute()
    shares = [(np.diff(labels, axis=axis) != 0).mean(axis=1 - axis) for axis in (0, 1)]
    on_borders = np.concatenate([share[99::100] for share in shares])
    assert on_borders.mean() < 1.25 * np.concatenate(shares).mean()


def test_an_image_with_no_valid_pixel_is_all_zero():
    assert not rk.segment(da.full((20, 20), np.nan, chunks=10)).compute().any()


def test_leaves_must_be_a_count():
    with pytest.raises(ValueError, match="leaves must be a count"):
        rk.segment(da.zeros((8, 8), chunks=4), leaves="pixels")
