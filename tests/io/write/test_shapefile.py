import subprocess
import sys
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import shapely

import regionkit as rk
from tests.io.rasters import UTM
from tests.io.vectors import read_vector

LABELS = rk.Image(np.random.default_rng(0).integers(0, 4, (12, 14)), "YX", **UTM)
FILL_THE_DISK = """
import os, resource, signal, numpy as np, regionkit as rk
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
labels = np.arange(400).reshape(20, 20)
for largest, properties in ((".shp", ["area"]), (".dbf", None)):
    rk.write("whole.shp", labels, properties=properties)
    size = os.path.getsize("whole" + largest)
    for room in (size // 2, size - 9):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, -1))
        try:
            rk.write("a.shp", labels, properties=properties)
        except OSError:
            print("refused")
        resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
"""


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {file.name: file.read_bytes() for file in Path().iterdir()}


@pytest.mark.parametrize("convert", [np.asarray, lambda it: da.from_array(it, 5)])
def test_it_holds_the_polygons_and_every_column(convert):
    bands = rk.Image(np.random.default_rng(1).random((12, 14, 12)), "YXC", channels="bands", **UTM)
    own = {"class": ["=1+1", "细胞", None], "population_a": [1e12, 2, 3], "population_b": [4, 5, 6]}
    own["größenklasse"] = [7, 8, 9]
    options = {"image": bands, "columns": own, "properties": ["default", "majority"]}
    for name in ("a.shp", "a.gpkg"):
        rk.write(name, LABELS.map_arrays(convert), **options)
    (facts, shapes, columns), (_, expected, full) = read_vector("a.shp"), read_vector("a.gpkg")
    assert facts["crs"] == "EPSG:32633"
    assert shapely.equals(shapes, expected).all()
    assert {"edge_perim", "maj_sha_11", "majorit_11", "populati_b", "größenkl"} <= {*columns}
    for (name, column), other in zip(columns.items(), full.values(), strict=True):
        assert column.tolist() == pytest.approx(other.tolist()), name
    assert Path("a.cpg").read_text() == "UTF-8"


def test_no_earlier_part_is_left():
    rk.write("v1!a.b.shp", LABELS)
    Path("v1!a.b.qix").touch()
    rk.write("v1!a.b.shp", np.zeros((2, 2), int))
    assert sorted(contents()) == [f"v1!a.b.{it}" for it in ("cpg", "dbf", "shp", "shx")]


@pytest.mark.parametrize("failing", range(9))
def test_a_failed_move_leaves_the_earlier_files(monkeypatch, failing):
    rk.write("a.shp", LABELS)
    before, calls, rename = contents(), iter(range(99)), Path.rename

    def failing_once(source, target):
        if next(calls) == failing:
            raise PermissionError(13, "in use", str(source))
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing_once)
    with pytest.raises(PermissionError):
        rk.write("a.shp", [[1, 2]])
    assert contents() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_leaves_the_earlier_files():
    rk.write("a.shp", LABELS)
    before = contents()
    done = subprocess.run([sys.executable, "-c", FILL_THE_DISK], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, ["refused"] * 4), done.stderr
    assert {name: it for name, it in contents().items() if not name.startswith("whole")} == before


def test_a_table_of_the_same_stem_is_spared():
    Path("a.dbf").write_text("mine")
    with pytest.raises(ValueError, match=r"would replace a\.dbf"):
        rk.write("a.shp", LABELS)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"note": ["é" * 128]}, "text of up to 254 bytes, but 'note' has 256"),
        ({"fill": [-3.4e38]}, "numbers below"),
        ({f"c{at}": [at] for at in range(255)}, "255 columns"),
    ],
)
def test_what_would_be_cut_off_is_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        rk.write("a.shp", [[1]], columns=columns)
    assert not contents()


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg"])
def test_whole_numbers_of_64_bits_stay_exact(name):
    huge, large = [2**64 - 1, 2**63, 1], [2**63 - 1, 2**53 + 1, 1]
    columns = {"a": np.array(huge, np.uint64), "b": huge, "c": np.array(large, np.uint64)}
    rk.write(name, LABELS, columns=columns)
    found = read_vector(name, **{"ADJUST_TYPE": "YES"} if name == "a.shp" else {})[2]
    assert found["a"].tolist() == found["b"].tolist() == list(map(str, huge))
    assert list(map(int, found["c"])) == large
