import dask.array as da
import numpy as np
import pytest

import regionkit as rk
from regionkit.segmentation.objects.learned import maps
from tests.segmentation.objects.nuclei import draw_nuclei, stained

COUNTS, _ = draw_nuclei()
STACK, _ = draw_nuclei(16, (3, 4, 4), (2, 1, 1))
HOT = np.where(np.random.default_rng(0).random(COUNTS.shape) < 0.004, 65535, COUNTS)
CASES = {
    "grey": (COUNTS, (50, 77), {}),
    "one chunk": (COUNTS, -1, {}),
    "colour": (stained(COUNTS), (120, 90, 1), {}),
    "small nuclei": (draw_nuclei(12)[0], 40, {}),
    "large nuclei": (draw_nuclei(70, (4, 7))[0], 130, {}),
    "masked": (COUNTS, 90, {"mask": np.indices(COUNTS.shape).sum(axis=0) > 120}),
    "hot pixels and a margin": (np.pad(HOT, (30, 0)), 90, {}),
    "large min_size": (COUNTS, 90, {"min_size": 520, "diameter": 26}),
    "empty": (np.zeros((50, 60)), 25, {}),
    "stack": (STACK, (7, 40, 64), {"spacing": (2, 1, 1), "channel_axis": None}),
}


@pytest.mark.parametrize("case", CASES)
def test_chunks_give_the_labels_of_memory(case, monkeypatch):
    monkeypatch.setattr(maps, "_TILE_SIDE", 80)
    image, chunks, options = CASES[case]
    expected = rk.objects(image, model="nuclei", **options)
    lazy = rk.objects(da.from_array(image, chunks), model="nuclei", **options)
    assert lazy.chunks == da.from_array(image, chunks).chunks[: expected.ndim]
    assert expected.any() == (case != "empty")
    assert np.array_equal(lazy.compute(), expected)
