"""A GeoPackage gains or changes one layer, wholly or not at all."""

import contextlib
import http.server
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from pyogrio import raw
from rasterio.crs import CRS

import regionkit as rk

LABELS = np.kron(np.arange(1, 13).reshape(3, 4), np.ones((4, 4), int))
TRANSFORM = (10.0, 0.0, 500_000.0, 0.0, -10.0, 5_000_000.0)
OWN_SYSTEM = "+proj=tmerc +lon_0={} +ellps=GRS80 +units=m"


def placed(crs=32633, labels=LABELS):
    return rk.Image(labels, "YX", transform=TRANSFORM, crs=crs)


def add_roads(path, layer="roads", crs="EPSG:4326", **options):
    lines = shapely.to_wkb([shapely.LineString([(0, 0), (1, 1)])])
    kind = {"driver": "GPKG", "geometry_type": "LineString"}
    raw.write(path, lines, [np.array([7])], ["lanes"], layer=layer, crs=crs, **kind, **options)


def query(path, script):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        return database.execute(script).fetchall()


def layers(path):
    return sorted(name for (name,) in query(path, "SELECT table_name FROM gpkg_contents"))


def labels_near_origin(path, layer="regions"):
    """Ask through the spatial index."""
    assert pyogrio.read_info(path, layer=layer)["capabilities"]["fast_spatial_filter"]
    box = (500_001, 4_999_990, 500_050, 4_999_999)
    return sorted(raw.read(path, layer=layer, bbox=box)[3][0])


@pytest.fixture
def project(tmp_path):
    """Two vector layers, a raster, a style, a table and a view."""
    path = tmp_path / "project.gpkg"
    grid = {"width": 4, "height": 4, "count": 1, "dtype": "uint8", "crs": "EPSG:32633"}
    place = rasterio.Affine(*TRANSFORM)
    with rasterio.open(path, "w", "GPKG", transform=place, RASTER_TABLE="ortho", **grid) as raster:
        raster.write(np.full((1, 4, 4), 9, np.uint8))
    shutil.copy(path, tmp_path / "raster.gpkg")
    add_roads(path, append=True)
    add_roads(path, "Parcels", CRS.from_proj4(OWN_SYSTEM.format(7)).to_wkt(), append=True)
    query(path, "CREATE TABLE layer_styles AS SELECT 'regions' f_table_name, '<qml/>' styleQML")
    query(path, "CREATE VIEW wide AS SELECT * FROM roads")
    return path


@pytest.mark.parametrize("lazy", [False, True])
def test_everything_else_stays(project, lazy):
    tables = ("roads", "Parcels", "ortho", "layer_styles", "wide", "rtree_roads_geom")
    before = [query(project, f"SELECT * FROM {table}") for table in tables]
    for labels in (LABELS + 100, LABELS):
        rk.write(project, da.from_array(labels, 5) if lazy else labels, image=placed())
    assert layers(project) == ["Parcels", "ortho", "regions", "roads"]
    assert [query(project, f"SELECT * FROM {table}") for table in tables] == before
    assert labels_near_origin(project) == [1, 2]
    assert pyogrio.read_info(project, layer="regions")["features"] == 12
    assert query(project, "PRAGMA foreign_key_check") == []
    with rasterio.open(project) as raster:
        assert (raster.read(1) == 9).all()


def test_a_file_of_rasters_alone_takes_a_layer(project):
    rk.write(project.with_name("raster.gpkg"), placed())
    assert layers(project.with_name("raster.gpkg")) == ["ortho", "regions"]
    assert labels_near_origin(project.with_name("raster.gpkg")) == [1, 2]


@pytest.mark.parametrize("version", ["1.2", "1.4"])
def test_the_layer_follows_the_files_version(tmp_path, version):
    add_roads(path := tmp_path / "a.gpkg", dataset_options={"VERSION": version})
    rk.write(path, LABELS)
    triggers = [name for (name,) in query(path, "SELECT name FROM sqlite_master ORDER BY name")]
    ours, theirs = (
        [it.replace(of, "") for it in triggers if of in it] for of in ("regions", "roads")
    )
    assert ours == theirs


def test_a_gis_can_go_on_editing_the_layer(project):
    rk.write(project, placed())
    info, _, shapes, columns = raw.read(project, layer="regions", max_features=1)
    kind = {"geometry_type": "MultiPolygon", "crs": info["crs"]}
    raw.write(project, shapes, columns, info["fields"], layer="regions", append=True, **kind)
    assert labels_near_origin(project) == [1, 1, 2]


def test_each_layer_keeps_its_reference_system(project):
    systems = [
        OWN_SYSTEM.format(9),
        OWN_SYSTEM.format(11),
        8857,
        "+proj=eqearth +lon_0=3",
        4979,
        None,
    ]
    for at, crs in enumerate(systems):
        rk.write(project, placed(crs), layer=f"layer {at}")
    for at, crs in enumerate(systems):
        rk.write(alone := project.with_name(f"{at}.gpkg"), placed(crs))
        assert pyogrio.read_info(project, f"layer {at}")["crs"] == pyogrio.read_info(alone)["crs"]
        ((srs_id,),) = query(
            project, f"SELECT srs_id FROM gpkg_contents WHERE table_name = 'layer {at}'"
        )
        headers = query(project, f'SELECT DISTINCT substr(geom, 5, 4) FROM "layer {at}"')
        assert headers == [(srs_id.to_bytes(4, sys.byteorder, signed=True),)]
    assert CRS.from_wkt(pyogrio.read_info(project, "Parcels")["crs"]).to_dict()["lon_0"] == 7


@pytest.mark.parametrize("layer", ["2024 fields", 'it\'s "ours"; --', "細胞", "select"])
def test_a_layer_may_have_any_name(project, layer):
    for _ in range(2):
        rk.write(project, placed(), layer=layer)
    assert labels_near_origin(project, layer) == [1, 2]


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        ("parcels", "beside its 'Parcels'"),
        ("ortho", "is not replaced"),
        ("WIDE", "is not replaced"),
        ("layer_styles", "reserved"),
        ("gpkg_contents", "reserved"),
        ("", "cannot be called"),
    ],
)
def test_only_a_vector_layer_of_the_very_name_is_replaced(project, layer, cause):
    before = project.read_bytes()
    with pytest.raises(ValueError, match=cause):
        rk.write(project, LABELS, layer=layer)
    assert project.read_bytes() == before


def test_no_regions_make_an_empty_layer(project):
    rk.write(project, 0 * LABELS)
    assert pyogrio.read_info(project, layer="regions")["features"] == 0


def test_another_kind_of_file_is_left_alone(tmp_path):
    (tmp_path / "text.gpkg").write_text("notes")
    query(tmp_path / "database.gpkg", "CREATE TABLE notes (line)")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(ValueError, match="no GeoPackage"):
            rk.write(path, LABELS)
        assert path.read_bytes() == before
    (tmp_path / "empty.gpkg").touch()
    rk.write(tmp_path / "empty.gpkg", LABELS)
    assert layers(tmp_path / "empty.gpkg") == ["regions"]


def test_edits_in_the_journal_of_an_open_file_stay(project, monkeypatch):
    monkeypatch.setattr("regionkit.io.write.geopackage_layers._LOCK_SECONDS", 0)
    with contextlib.closing(sqlite3.connect(project, isolation_level=None)) as gis:
        gis.executescript("PRAGMA journal_mode = WAL; CREATE TABLE edits AS SELECT 5")
        rk.write(project, placed())
        assert gis.execute("SELECT count(*) FROM regions").fetchall() == [(12,)]
        journal = project.with_name("project.gpkg-wal").read_bytes()
        gis.execute("BEGIN IMMEDIATE")
        with pytest.raises(OSError, match="locked"):
            rk.write(project, LABELS + 100)
    assert query(project, "SELECT * FROM edits") == [(5,)]
    assert labels_near_origin(project) == [1, 2]

    project.unlink()
    project.with_name("project.gpkg-wal").write_bytes(journal)
    rk.write(project, LABELS)
    assert layers(project) == ["regions"]


def test_layers_written_at_once_all_arrive(tmp_path):
    names = [f"tile{at}" for at in range(6)]
    rk.write(tmp_path / "warm.gpkg", LABELS)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: rk.write(tmp_path / "a.gpkg", LABELS, layer=name), names))
    assert layers(tmp_path / "a.gpkg") == names


@pytest.mark.parametrize(
    "name",
    [
        "v1!b.gpkg",
        "!maps/a.gpkg",
        "a;b.gpkg",
        "a?b#c/%41 'd'.GPKG",
        "x.zip/a.gpkg",
        "caf\udce9/a.gpkg",
    ],
)
def test_any_legal_name_will_do(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    for layer in "ab":
        rk.write(name, LABELS, layer=layer)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / name]
    assert layers(tmp_path / name) == ["a", "b"]


def test_neither_name_nor_contents_reach_the_network(project, monkeypatch):
    requests = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)
            return False

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/a.gpkg"
        monkeypatch.chdir(project.parent)
        for name in (address, f"b!/vsicurl/{address}"):
            (project.parent / name).parent.mkdir(parents=True)
            rk.write(name, LABELS)
            assert layers(project.parent / name) == ["regions"]
        with contextlib.closing(sqlite3.connect(project)) as database:
            database.executescript(
                "PRAGMA writable_schema = ON; INSERT INTO sqlite_master VALUES ('table', 'far', "
                f"""'far', 0, "CREATE VIRTUAL TABLE far USING VirtualOGR('/vsicurl/{address}')")"""
            )
        rk.write(project, LABELS)
        server.shutdown()
    assert "regions" in layers(project)
    assert requests == []


FILL_THE_DISK = """
import resource, shutil, signal, sys
from pathlib import Path
import numpy as np
import regionkit as rk

signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
labels, project = np.arange(1, 901).reshape(30, 30), Path(sys.argv[1])
for kind in ("new", "added"):
    for share in (1, 0.5, 0.9, 0.94, 0.96, 0.98, 0.999):
        path = project.with_name(f"{kind}-{share}.gpkg")
        if kind == "added":
            shutil.copy(project, path)
        if share < 1:
            resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * whole), -1))
        try:
            rk.write(path, labels, properties=["area"])
            whole = path.stat().st_size
            print(path.name)
        except OSError:
            pass
        resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_leaves_things_as_they_were(project):
    done = subprocess.run(
        [sys.executable, "-c", FILL_THE_DISK, project], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.split()) == (0, ["new-1.gpkg", "added-1.gpkg"]), (
        done.stderr
    )
    assert not [*project.parent.glob("new-0*"), *project.parent.glob(".regionkit*")]
    failed = [path.read_bytes() for path in project.parent.glob("added-0*")]
    assert failed == [project.read_bytes()] * 6
