import csv
import io
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import regionkit as rk

HALVES = np.repeat([[1, 1, 2, 2]], 4, axis=0)
WHOLE = np.ones((4, 4), int)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def save_annotators(path, *truths):
    cells = np.empty((1, len(truths)), object)
    cells[0] = [{"Segmentation": truth.astype(np.uint16)} for truth in truths]
    savemat(path, {"groundTruth": cells})


def test_scores_one_file_as_the_library_does(run):
    rk.write("found.png", WHOLE)
    rk.write("truth.tif", HALVES)
    (row,) = rows(run("score", "found.png", "--truth", "truth.tif", "--image", "truth.tif").stdout)
    expected = rk.metrics.scores(WHOLE, HALVES, image=HALVES)
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected, abs=1e-6)


def test_a_folder_pairs_by_name_and_weights_covering_by_annotators(run):
    for folder in "found", "truth":
        Path(folder).mkdir()
    for name in "ab":
        rk.write(f"found/{name}.labels.tif", WHOLE)
    save_annotators("truth/a.mat", HALVES, HALVES, HALVES)
    rk.write("truth/b.png", WHOLE)
    run("score", "found", "--truth", "truth", "-o", "scores.csv")
    table = rows(Path("scores.csv").read_text())
    assert [float(row["covering"]) for row in table] == [0.5, 1, 0.625]
    assert [float(row["variation_of_information"]) for row in table] == [1, 0, 0.5]


def test_mistakes_name_their_cause(run):
    rk.write("found.png", WHOLE)
    rk.write("small.png", WHOLE[:2])
    Path("broken.mat").write_bytes(b"not MATLAB")
    for options, cause in [
        (["--truth", "broken.mat"], "not a BSDS500 truth"),
        (["--truth", "small.png"], "labels' shape"),
        (["--truth", "absent.mat"], "absent.mat"),
        (["-o", "found.png"], "would overwrite"),
    ]:
        assert cause in run("score", "found.png", *options, status=1).output
