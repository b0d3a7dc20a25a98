import csv
import json

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from pyogrio import raw

import regionkit as rk

LABELS = np.array([[9, 9, 0, 2], [4, 4, 4, 2]])


@pytest.mark.parametrize("labels", [LABELS, da.from_array(LABELS, 2)])
def test_columns_follow_their_regions_in_every_format(tmp_path, labels):
    columns = {
        "kind": ["007", "=cell, big", None],
        "score": {9: 0.5, 2: None, 4: 2},
        "fid": np.array([True, True, False]),
        "Area": [20, 40, 90],
    }
    for suffix in "csv", "gpkg", "geojson":
        rk.write(tmp_path / f"a.{suffix}", labels, columns=columns, properties=["area"])
    header, *lines = (tmp_path / "a.csv").read_text().splitlines()
    assert header == "label,n_pixels,kind,score,fid,Area"
    ends = [line.split(",", 2)[2] for line in sorted(lines)]
    assert ends == ["007,,1,20", '"\'=cell, big",2.0,1,40', ",0.5,0,90"]

    about, _, _, fields = raw.read(tmp_path / "a.gpkg")
    layer = pd.DataFrame(dict(zip(about["fields"], fields, strict=True))).set_index("label")
    assert layer.loc[2, ["kind", "fid", "Area"]].tolist() == ["007", 1, 20]

    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    (fourth,) = (it["properties"] for it in features if it["properties"]["label"] == 4)
    assert (fourth["kind"], fourth["measurements"]["score"]) == ("=cell, big", 2)


def test_a_label_column_says_which_row_is_whose(tmp_path):
    frame = pd.DataFrame({"label": [9, 7, 4, 2], "kind": pd.array(["c", "x", None, "a"], "string")})
    rk.write(tmp_path / "a.csv", LABELS, columns=frame, properties=[])
    assert (tmp_path / "a.csv").read_text() == "label,kind\n2,a\n4,\n9,c\n"


@pytest.mark.parametrize(
    ("name", "columns", "cause"),
    [
        ("a.csv", {"x": [1, 2]}, "each of the 3 regions"),
        ("a.csv", {"x": {2: 1, 9: 1}}, "no value for label 4"),
        ("a.csv", {"label": [2, 4, 9, 4], "x": [1, 2, 3, 4]}, "several values for label 4"),
        ("a.csv", {"x": np.eye(3)}, "shape"),
        ("a.csv", {"x": [1, 2, 3], "X": [1, 2, 3]}, "only in case"),
        ("a.csv", [1, 2, 3], "must be a dict"),
        ("a.tif", {"x": [1, 2, 3]}, "holds no columns"),
    ],
)
def test_mistakes_name_their_cause(tmp_path, name, columns, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        rk.write(tmp_path / name, LABELS, columns=columns)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        (["a\r=1", "b\r\n", "007"], ["a\r=1", "b\r\n", "007"]),
        ([np.inf, -np.inf, np.nan], ["inf", "-inf", ""]),
        (np.ma.array([1.5, 2.5, 3.5], mask=[0, 1, 0]), ["1.5", "", "3.5"]),
        (pd.Series([90, 20, 50], index=[9, 2, 5]), ["20", "50", "90"]),
        (pd.Series([20, 50, 90]), ["20", "50", "90"]),
    ],
)
def test_each_cell_reaches_its_own_row(values, cells, tmp_path):
    rk.write(tmp_path / "a.csv", [[5, 0, 2, 9]], columns={"own": values})
    with (tmp_path / "a.csv").open(newline="") as file:
        assert [row["own"] for row in csv.DictReader(file)] == cells
