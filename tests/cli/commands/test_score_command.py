import csv
import io
import json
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


def test_objects_get_a_row_for_each_file_and_threshold(run):
    rk.write("a.png", HALVES)
    rk.write("b.png", WHOLE)
    rk.write("truth.png", HALVES)
    options = ["--truth", "truth.png", "--objects"]
    table = rows(run("score", "a.png", "b.png", *options, "--iou", "0.5,0.75").stdout)
    assert [(row["file"], float(row["iou"]), float(row["accuracy"])) for row in table] == [
        ("a.png", 0.5, 1),
        ("a.png", 0.75, 1),
        ("b.png", 0.5, 0.5),
        ("b.png", 0.75, 0),
        ("mean", 0.5, 0.75),
        ("mean", 0.75, 0.5),
    ]
    (row,) = rows(run("score", "b.png", *options).stdout)
    assert (row["iou"], row["true_positives"], row["false_negatives"]) == ("0.5", "1", "1")


def test_a_binary_truth_and_misplaced_options_are_pointed_out(run):
    rk.write("found.png", np.array([[1, 0, 2]]))
    rk.write("binary.png", np.array([[255, 0, 255]]))
    scored = ["score", "found.png", "--truth", "binary.png"]
    assert "count as one object" in run(*scored, "--objects").stderr
    assert "from 0 to 1" in run(*scored, "--objects", "--iou", "50", status=2).output
    assert "is for --objects" in run(*scored, "--iou", "0.5", status=2).output
    assert "needs --truth" in run("score", "found.png", "--objects", status=2).output


def test_a_crowd_is_not_missed_and_what_is_found_in_it_is_not_false(run):
    rk.write("a.png", np.array([[1, 1, 0, 2, 3, 3, 3, 0, 4]]))
    rk.write("truth.json", np.array([[1, 1, 0, 2, 2, 2, 0, 0, 0]]))
    coco = json.loads(Path("truth.json").read_text())
    coco["annotations"][1]["iscrowd"] = 1
    Path("truth.json").write_text(json.dumps(coco))

    def counts(*labels):
        found = rows(run("score", *labels, "--truth=truth.json", "--objects", "--iou=.5,.9").stdout)
        names = "true_positives", "false_positives", "false_negatives"
        return [[int(row[it]) for it in names] for row in found]

    assert counts("a.png") == [[1, 1, 0], [1, 2, 0]]  # two thirds of object 3 lie in the crowd
    assert counts("truth.json", "--image=a.png") == [[1, 0, 0]] * 2
    truth = rk.read_labels("truth.json", rk.read("a.png", lazy=True)).crop((0, 1), (2, 9))
    assert np.asarray(truth.crowds).tolist() == [[0, 1, 1, 1, 0, 0, 0]]
