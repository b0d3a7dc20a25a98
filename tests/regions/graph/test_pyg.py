import numpy as np
import pytest

import regionkit as rk

LABELS = np.array([[1, 1, 7], [3, 3, 7]])


def test_the_arrays_are_those_of_the_file(tmp_path):
    image = np.arange(6.0).reshape(2, 3)
    rk.write(tmp_path / "a.npz", LABELS, image=image)
    arrays = rk.adjacency(LABELS, image).to_pyg(LABELS)
    assert arrays["x"].tolist() == [[0.5, 2], [3.5, 2], [3.5, 2]]
    assert arrays["pos"].tolist() == [[1, 0.5], [1, 1.5], [2.5, 1]]
    with np.load(tmp_path / "a.npz") as stored:
        np.testing.assert_equal(arrays, dict(stored))


def test_positions_need_the_graphs_own_labels():
    assert "pos" not in rk.adjacency(LABELS).to_pyg()
    with pytest.raises(ValueError, match="those of the graph"):
        rk.adjacency(LABELS).to_pyg(LABELS + 1)
