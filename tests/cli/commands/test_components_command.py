import numpy as np
import pytest

import regionkit as rk


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [[1, 0, 2, 2], [0, 3, 3, 0], [3, 0, 0, 0]]),
        (["--min-size=2"], [[0, 0, 1, 1], [0, 2, 2, 0], [2, 0, 0, 0]]),
        (["--min-size=2", "--connectivity=4"], [[0, 0, 1, 1], [0, 2, 2, 0], [0, 0, 0, 0]]),
        (["--background=none"], [[1, 2, 3, 3], [2, 4, 4, 2], [4, 2, 2, 2]]),
        (["--background=9"], [[1, 2, 3, 3], [2, 0, 0, 2], [0, 2, 2, 2]]),
    ],
)
def test_options(run, options, expected):
    rk.write("classes.pgm", np.array([[5, 0, 5, 5], [0, 9, 9, 0], [9, 0, 0, 0]]))
    run("components", "classes.pgm", "-o", "labels.pgm", *options)
    assert rk.read("labels.pgm").pixels.tolist() == expected


def test_bad_background(run):
    assert "neither a number" in run("components", "a.png", "--background=x", status=2).stderr
