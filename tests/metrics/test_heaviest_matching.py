import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import maximum_bipartite_matching

import regionkit as rk
from regionkit.metrics.matching import heaviest_matching


@pytest.mark.parametrize("top", [2, 4, 1000])  # few distinct weights force ties
@pytest.mark.parametrize("filled", [0.1, 0.4, 1])
def test_the_matching_weighs_as_much_as_scipys(top, filled):
    rng = np.random.default_rng(0)
    for _ in range(40):
        table = rng.integers(1, top, rng.integers(1, 25, 2))
        table *= rng.random(table.shape) < filled
        table[0, 0] = 1
        cells = np.nonzero(table)
        expected = table[linear_sum_assignment(table, maximize=True)].sum()
        assert heaviest_matching(*cells, table[cells]) == expected


def test_many_scattered_ties_give_a_maximum_matching():
    table = coo_array(
        (np.ones(250_000), np.random.default_rng(0).integers(0, 50_000, (2, 250_000)))
    )
    table = table.tocsr()
    expected = np.count_nonzero(maximum_bipartite_matching(table) >= 0)
    assert heaviest_matching(*table.nonzero(), np.ones(table.nnz)) == expected


def test_each_of_many_shifted_squares_keeps_a_quarter():
    y, x = np.indices((600, 600))
    labels, shifted = y // 2 * 600 + x // 2, (y + 1) // 2 * 600 + (x + 1) // 2
    assert rk.metrics.misclassification(labels, shifted).fraction == 0.75
