import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regionkit as rk
from regionkit.distributed.engine.chunks import map_chunks
from regionkit.distributed.engine.raster import raster_of
from regionkit.distributed.engine.tree import gather, reduce_tree
from regionkit.image.arguments import as_raster
from tests.distributed.chunkings import chunked


@settings(max_examples=40)
@given(
    data=st.data(),
    ndim=st.integers(2, 3),
    halo=st.sampled_from([0, 1, (0, 2, 5)]),
    missing=st.sampled_from([0, 0.3, 0.9]),
    nodata=st.sampled_from([None, 0]),
    seed=st.integers(0, 1000),
)
def test_windows_equal_those_of_the_whole_image(data, ndim, halo, missing, nodata, seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 14 if ndim == 2 else 7, ndim))
    pixels = rng.integers(1, 250, (*shape, 3)).astype(np.float32 if nodata is None else np.uint8)
    pixels[rng.random(pixels.shape) < missing] = np.nan if nodata is None else nodata
    mask, axes = rng.random(shape) > 0.1, "ZYXC"[-ndim - 1 :]
    whole = as_raster(rk.Image(pixels, axes, nodata=nodata), mask=mask)
    lazy_pixels = data.draw(chunked(pixels, most_chunks=12))
    lazy = raster_of(rk.Image(lazy_pixels, axes, nodata=nodata), mask=mask)
    assert (lazy.value_range, lazy.n_valid) == (whole.value_range, whole.n_valid)
    valid = np.ones(whole.bands.shape[:3], bool) if whole.valid is None else whole.valid
    for raster, box, window in gather(lazy.tiles(halo, ranged=True)):
        assert window == box.grown(halo)
        assert raster.value_range == whole.value_range
        inside = valid[window.slices]
        assert inside.all() if raster.valid is None else np.array_equal(raster.valid, inside)
        assert np.array_equal(raster.samples[inside], whole.samples[window.slices][inside])


@pytest.mark.parametrize("flat", [False, True])
def test_value_range_of_an_image_larger_than_its_sample(flat):
    pixels = np.random.default_rng(0).normal(size=(300, 410)) * (not flat)
    pixels[4, 4], pixels[200, 204] = 7, 1e6
    lazy = raster_of(da.from_array(pixels, (128, 111)))
    assert lazy.value_range == as_raster(pixels).value_range


def test_a_second_pass_reads_the_image_again_after_the_first():
    events = []

    def read(block):
        events.append("read")
        return block

    raster = raster_of(da.ones((4, 4), chunks=2).map_blocks(read, meta=np.empty((0, 0))))
    sizes = map_chunks(lambda tile: tile.data.n_valid, raster.tiles())
    total = reduce_tree(sizes, lambda _, parts: events.append("sum") or sum(parts))
    shares = map_chunks(lambda tile, n: tile.data.n_valid / n, raster.tiles(after=total), total)
    assert gather(shares) == [0.25] * 4
    assert events == ["read"] * 4 + ["sum"] + ["read"] * 4
