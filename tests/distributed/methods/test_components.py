import dask
import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regionkit as rk
from tests.distributed.chunkings import chunked


@settings(max_examples=30)
@given(
    data=st.data(),
    connectivity=st.sampled_from([4, 8, 6, 18, 26]),
    background=st.sampled_from([0, None]),
    n_classes=st.integers(1, 4),
    masked=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_components_equal_memory(data, connectivity, background, n_classes, masked, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 14, 2) if connectivity in (4, 8) else rng.integers(1, 8, 3)
    classes = rng.integers(0, n_classes, shape, np.uint8)
    mask = rng.random(shape) > 0.2 if masked else None
    options = {"connectivity": connectivity, "background": background}
    lazy_mask = data.draw(chunked(mask)) if masked else None
    labels = rk.components(data.draw(chunked(classes)), mask=lazy_mask, **options)
    assert isinstance(labels, da.Array)
    computed = labels.compute()
    assert computed.dtype == labels.dtype == np.int32
    assert np.array_equal(computed, rk.components(classes, mask=mask, **options))


@settings(max_examples=20)
@given(data=st.data(), ndim=st.integers(2, 3), min_size=st.integers(0, 9), seed=st.integers(0, 99))
def test_remove_small_equals_memory(data, ndim, min_size, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice([0, 1, 2, 3, 4, 900, 3_000_000_000], rng.integers(1, 7, ndim))
    kept = rk.remove_small(data.draw(chunked(labels)), min_size)
    assert np.array_equal(kept.compute(), rk.remove_small(labels, min_size))


@pytest.mark.parametrize("side", [1, 3, 4, 5, 12])
def test_a_region_that_closes_far_below_keeps_its_number(side):
    mask = np.zeros((12, 12), bool)
    mask[:, [1, 10]] = mask[11, 1:11] = mask[[0, 5, 1], [6, 3, 8]] = True
    labels = rk.components(da.from_array(mask, side)).compute()
    assert labels.max() == 4
    assert np.array_equal(labels, rk.components(mask))


def test_a_diagonal_through_chunk_corners_is_one_region():
    assert rk.components(da.from_array(np.eye(8)[::-1], 4)).max().compute() == 1


def test_tasks_and_their_inputs_grow_linearly_with_the_chunks():
    def measure(side):
        graph = dict(rk.components(da.ones((side, side), chunks=1)).dask)
        inputs = [len(getattr(task, "dependencies", ())) for task in graph.values()]
        return len(graph) / side**2, max(inputs)

    (few, _), (many, most_inputs) = measure(8), measure(16)
    assert many < 1.1 * few
    assert most_inputs <= 64


def test_each_chunk_is_read_once_and_not_before_it_is_needed():
    reads = []

    def read(block):
        reads.append(block.shape)
        return block

    labels = rk.components(da.ones((6, 6), chunks=2).map_blocks(read, meta=np.empty((0, 0))))
    assert not reads
    labels.compute()
    assert len(reads) == 9


def test_result_is_the_same_when_everything_waits_on_disk():
    classes = np.random.default_rng(0).integers(0, 3, (20, 20))
    with dask.config.set({"regionkit.waiting-memory": 0, "scheduler": "threads"}):
        assert np.array_equal(
            rk.components(da.from_array(classes, 6)).compute(), rk.components(classes)
        )


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("background", [None, 0, 2])
def test_images_with_colours_and_nodata(grey, background):
    pixels = np.random.default_rng(0).integers(0, 3, (9, 8, 1 if grey else 3), np.uint8)
    pixels = np.broadcast_to(pixels, (9, 8, 3))
    expected, found = (
        rk.components(rk.Image(array, "YXC", nodata=1), background=background)
        for array in (pixels, da.from_array(pixels, (4, 3, 1)))
    )
    assert np.array_equal(found.compute(), expected)


def test_masked_arrays_empty_chunks_and_a_lazy_mask_alone():
    classes = np.ma.masked_equal([[0, 0, 9, 0], [1, 9, 1, 1]], 9)
    lazy = da.from_array(classes, ((2,), (1, 0, 3)), asarray=False)
    expected = rk.components(classes, background=None)
    assert np.array_equal(rk.components(lazy, background=None).compute(), expected)
    mask = da.from_array(~classes.mask, 1)
    assert np.array_equal(
        rk.components(classes.data, background=None, mask=mask).compute(), expected
    )


def test_bad_input():
    array = da.ones((4, 4), chunks=2)
    with pytest.raises(ValueError, match="2-D or 3-D"):
        rk.components(array[0])
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        rk.components(array[array[0] > 0])
    with pytest.raises(ValueError, match="must not be negative"):
        rk.remove_small(-array, 2).compute()
