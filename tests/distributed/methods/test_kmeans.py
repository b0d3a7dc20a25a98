import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regionkit as rk
from regionkit.segmentation.classes import fitting
from tests.distributed.chunkings import chunked

CASES = {
    "RGB": ("u1", 3, {}),
    "Lab": ("u1", 3, {"space": "lab"}),
    "16-bit grey": ("u2", 1, {"init": "cube"}),
    "16-bit bands": ("u2", 5, {}),
    "float Lab": ("f4", 3, {"space": "lab", "init": "random"}),
    "float with gaps": ("f8", 2, {}),
    "position": ("u1", 3, {"position_weight": 20}),
}


@pytest.mark.filterwarnings("ignore:k is")
@pytest.mark.parametrize(("dtype", "channels", "options"), CASES.values(), ids=CASES)
@settings(max_examples=6)
@given(data=st.data(), shape=st.sampled_from([(7, 9), (3, 4, 5)]), seed=st.integers(0, 99))
def test_equals_memory_for_any_chunking(monkeypatch, dtype, channels, options, data, shape, seed):
    # So small an image would otherwise be one tile, clustered whole.
    monkeypatch.setattr(fitting, "TILE_PIXELS", 32)
    monkeypatch.setattr(fitting, "MOST_SAMPLED_PIXELS", 20)
    rng = np.random.default_rng(seed)
    image = rng.uniform(0, 255, (*shape, channels)).astype(dtype)
    if dtype == "f8":
        image[rng.random(image.shape) < 0.1] = np.nan
    options = options | {"k": "auto" if seed % 3 == 1 and "init" not in options else 4}
    options["mask"] = rng.random(shape) < 0.7 if seed % 2 else None
    lazy, expected = (
        rk.kmeans(data.draw(chunked(image, len(shape))), **options),
        rk.kmeans(image, **options),
    )
    np.testing.assert_array_equal(lazy.labels.compute(), expected.labels)
    assert lazy.centers.tobytes() == expected.centers.tobytes()
    assert (lazy.sse, lazy.rounds) == (expected.sse, expected.rounds)


def test_one_pixel_chunks_keep_their_chunks():
    image = np.random.default_rng(0).integers(0, 256, (4, 5, 3), np.uint8)
    labels = rk.kmeans(da.from_array(image, (1, 1, 1)), 3).labels
    assert labels.chunksize == (1, 1)
    np.testing.assert_array_equal(labels.compute(), rk.kmeans(image, 3).labels)
