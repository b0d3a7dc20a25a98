import numpy as np
import pandas as pd
import pytest

import regionkit as rk

LABELS = np.array([[0, 5, 5], [2, 2**40, 0]])


@pytest.mark.parametrize("kind", [list, set, iter, np.array, pd.Series])
def test_keep_takes_any_collection(kind):
    assert rk.keep(LABELS, kind([2**40, 5, 77])).tolist() == [[0, 5, 5], [0, 2**40, 0]]


def test_keep_one_or_none():
    assert rk.keep([[1, 2]], 2).tolist() == [[0, 2]]
    assert rk.keep([[1, 2]], []).tolist() == rk.keep([[1, 2]], [2**32 + 1]).tolist() == [[0, 0]]


def test_paint_follows_the_rows_of_a_table():
    assert rk.paint(LABELS, rk.measure(LABELS)["area"]).tolist() == [[0, 2, 2], [1, 1, 0]]


def test_paint_keeps_the_dtype_unless_the_background_needs_more():
    assert rk.paint(LABELS, [True, False, True]).dtype == bool
    colours = rk.paint(LABELS, np.eye(3, dtype=np.uint8), background=(9, 9, 255))
    assert (colours.dtype, colours[0, :2].tolist()) == (np.uint8, [[9, 9, 255], [0, 1, 0]])
    assert rk.paint(LABELS, np.uint8([1, 2, 3]), background=-1)[0].tolist() == [-1, 2, 2]
    np.testing.assert_array_equal(rk.paint(LABELS, {5: 3}, background=np.nan)[0], [np.nan, 3, 3])
    assert rk.paint([[0]], []).tolist() == [[0]]


@pytest.mark.parametrize(
    ("function", "argument", "cause"),
    [
        (rk.keep, [True, False, True], "not True and False"),
        (rk.keep, [1.5], "whole numbers"),
        (rk.keep, [-1], "from 0"),
        (rk.paint, [1, 2], "each of the 3 regions"),
        (rk.paint, ["a", "b", "c"], "must be numbers"),
    ],
)
def test_mistakes_name_their_cause(function, argument, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        function(LABELS, argument)


def test_a_pandas_column_goes_by_an_index_of_ids():
    table = pd.DataFrame({"label": [9, 2], "size": [90, 20]}).set_index("label")
    assert rk.paint([[5, 0, 2, 9]], table["size"]).tolist() == [[0, 0, 20, 90]]
    assert rk.paint([[2, 9]], pd.Series([90, 20], index=[9, 2])).tolist() == [[20, 90]]
