import dask.array as da
import numpy as np
import pytest

import regionkit as rk
from tests.segmentation.classify.scenes import fields

IMAGE, TRUTH, SAMPLES = fields()
CHUNKS = ((27, 1, 32), (45, 35))


def lazy(array):
    return da.from_array(array, CHUNKS + array.shape[2:])


@pytest.mark.parametrize("size", [1, None])
def test_chunks_change_no_feature(size):
    image = IMAGE.astype(np.float32)
    image[20:30, 40:50] = image[5:9, 42:47, 1] = np.nan
    options = {"region_size": 1} if size else {"regions": rk.superpixels(IMAGE, 200)}
    whole, chunked = (rk.classify(it, SAMPLES, **options) for it in (image, lazy(image)))
    assert np.array_equal(chunked.regions.compute(), whole.regions)
    assert chunked.training.features == pytest.approx(whole.training.features, rel=1e-5, abs=1e-4)
    assert (chunked.labels.compute() == whole.labels).mean() > 0.99


def test_everything_lazy():
    result = rk.classify(lazy(IMAGE), lazy(SAMPLES))
    assert all(isinstance(it, da.Array) for it in (result.labels, result.confidence))
    assert np.array_equal(result.labels.compute(), TRUTH)
    assert result.report.n_samples.tolist() == [4, 4, 4]
    assert np.array_equal(result.dissolve().regions.compute(), rk.components(TRUTH, connectivity=4))
    other, truth, _ = fields(1)
    assert np.array_equal(result.predict(other), truth)


def test_a_volume():
    truth = 1 + (np.indices((10, 16, 16))[2] > 7)
    volume = truth + np.random.default_rng(0).normal(0, 0.05, truth.shape)
    samples = truth * (np.indices(truth.shape)[0] % 6 == 2)
    result = rk.classify(da.from_array(volume, (5, 16, 9)), samples)
    assert np.array_equal(result.labels.compute(), truth)


def test_a_table_too_large_for_memory_is_refused():
    image = da.zeros((10**6, 10**6), dtype=np.uint8, chunks=10**5)
    learnt = rk.classify(IMAGE[..., 0], SAMPLES)
    with pytest.raises(ValueError, match="region size 20 is too small for this image"):
        learnt.predict(image)
