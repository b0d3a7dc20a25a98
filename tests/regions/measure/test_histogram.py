import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import regionkit as rk
from regionkit.regions.measure import totals

QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4", "f8"])
def test_quantiles_and_majority_match_numpy_over_several_strips(dtype, monkeypatch):
    monkeypatch.setattr(totals, "_MOST_SPAN", 100)
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 6, (20, 30)) * 10**9
    image = (rng.normal(20, 4, (20, 30, 2)) - 20 * (dtype[0] != "u")).astype(dtype)
    table = rk.measure(labels, image, properties=["quantiles", "majority"])
    for row, label in enumerate(table["label"]):
        values = image[labels == label, 1].astype(float)
        found = [table[f"{name}_1"][row] for name in QUANTILES]
        assert_allclose(found, np.quantile(values, list(QUANTILES.values())))
        mode, count = stats.mode(values)
        assert table["majority_1"][row] == mode
        assert table["majority_share_1"][row] == count / len(values)


def test_missing_samples_count_nowhere():
    groups = ["default", "quantiles", "majority"]
    table = rk.measure([[1, 2, 2, 2]], [[np.nan, np.nan, 3, 5]], properties=groups)
    assert_allclose(table["median_0"], [np.nan, 4])
    assert_allclose(table["majority_share_0"], [np.nan, 0.5])
    assert table["sum_0"].tolist() == [0, 8]
    assert rk.measure([[0]], [[1]], properties=groups).keys() == table.keys()
    assert "median_0" not in rk.measure([[1]], [[1]])


def test_the_majority_of_a_palette_image_is_an_index():
    indices = np.uint8([[2, 2, 1]])
    image = rk.Image(
        np.uint8([[0, 0, 0], [9, 9, 9], [50, 60, 70]])[indices], "YXC", indices=indices
    )
    assert rk.measure([[1, 1, 1]], image, properties="majority")["majority_0"] == 2
    with pytest.raises(ValueError, match="palette image"):
        rk.measure([[1, 1, 1]], image, properties=["default", "majority"])
