import json
import logging
import zipfile
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import shapely

import regionkit as rk
from tests.io.rasters import placed, write_raster
from tests.io.read.test_no_network import server  # noqa: F401
from tests.io.vectors import UTM, on_map, write_vector

BOXES = shapely.box([2, 12, 20], [3, 3, 15], [10, 18, 28], [9, 12, 19])
CROPS = ["wheat", "=1+1", "wheat"]
EXPECTED = np.zeros((20, 30), int)
EXPECTED[3:9, 2:10], EXPECTED[3:12, 12:18], EXPECTED[15:19, 20:28] = 1, 2, 3


@pytest.fixture
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return rk.read(write_raster("scene.tif", np.arange(600, dtype=np.uint16).reshape(20, 30)))


@pytest.mark.parametrize(
    ("name", "crs"),
    [
        ("a.shp", UTM),
        ("a.shp", "EPSG:3857"),
        ("a.gpkg", "EPSG:3035"),
        ("v1!a;b?.gpkg", "EPSG:4326"),
        ("v1!a;b?.shp", "EPSG:4326"),
        ("a.geojson", "EPSG:4326"),
        ("a.geojson", UTM),
        ("a.json", UTM),
        ("a.geojsonl", "EPSG:4326"),
        ("a.fgb", UTM),
        ("a.gml", "EPSG:4326"),
        ("a.kml", "EPSG:4326"),
        ("a.gdb", UTM),
        ("a.tab", UTM),
        ("a.sqlite", UTM),
    ],
)
def test_any_format_in_any_system(scene, name, crs):
    suffix = Path(name).suffix
    options = {".json": {"driver": "GeoJSON"}, ".fgb": {"SPATIAL_INDEX": "NO"}}.get(suffix, {})
    if driver := {".gdb": "OpenFileGDB", ".kml": "KML"}.get(suffix):
        options["driver"] = driver
    write_vector(f"a{suffix}", on_map(BOXES, crs), {"crop": CROPS}, crs, **options)
    for file in list(Path().glob("a.*")):
        file.rename(Path(name).stem + file.suffix)
    before = set(Path().iterdir())
    labels, classes = rk.read_labels(name, scene), rk.read_labels(name, scene, field="crop")
    assert np.array_equal(labels, EXPECTED)
    assert (labels.transform, labels.crs, labels.mask) == (scene.transform, scene.crs, None)
    assert classes.class_names == {1: "=1+1", 2: "wheat"}
    assert np.array_equal(classes, np.array([0, 2, 1, 2])[EXPECTED])
    assert set(Path().iterdir()) == before


def test_a_zipped_shapefile(scene):
    write_vector("a.shp", on_map(BOXES), {"crop": CROPS})
    with zipfile.ZipFile("parcels.zip", "w") as archive:
        for file in Path().glob("a.*"):
            archive.write(file, f"folder/{file.name}")
    assert np.array_equal(rk.read_labels("parcels.zip", scene), EXPECTED)


@pytest.mark.parametrize(
    ("values", "ids", "names"),
    [
        ([311, 7, 311], [311, 7, 311], {7: "7", 311: "311"}),
        ([311.0, 7.0, 311.0], [311, 7, 311], {7: "7", 311: "311"}),
        (["311", "7", "311"], [311, 7, 311], {7: "7", 311: "311"}),
        (np.float32([0.1, 2, 0.1]), [1, 2, 1], {1: "0.1", 2: "2"}),
        ([0, 10, 2], [1, 3, 2], {1: "0", 2: "2", 3: "10"}),
        (["007", "7", ""], [1, 2, 0], {1: "007", 2: "7"}),
        (np.ma.array([2**53 + 1, 0, 5], mask=[0, 1, 0]), [2**53 + 1, 0, 5], None),
    ],
)
def test_the_ids_of_classes(scene, values, ids, names):
    write_vector("a.gpkg", on_map(BOXES), {"Code": values})
    classes = rk.read_labels("a.gpkg", scene, field="code")
    assert np.array_equal(classes, np.array([0, *ids])[EXPECTED])
    assert classes.class_names == (names or {it: str(it) for it in ids if it})


def test_layers(scene):
    write_vector("a.gpkg", on_map(BOXES), layer="fields")
    write_vector("a.gpkg", on_map([shapely.Point(4.5, 2.5)]), layer="wells")
    assert np.argwhere(rk.read_labels("a.gpkg", scene, layer="wells").pixels).tolist() == [[2, 4]]
    with pytest.raises(ValueError, match="the layers 'fields', 'wells'; pick one"):
        rk.read_labels("a.gpkg", scene)
    with pytest.raises(ValueError, match="no single layer 'roads'; its layers are 'fields'"):
        rk.read_labels("a.gpkg", scene, layer="roads")


def test_a_lazy_image_gets_lazy_labels(scene):
    shapes = [*BOXES, shapely.LineString([(0, 0), (30, 19)]), shapely.box(-5, 5, 25, 17)]
    write_vector("a.gpkg", on_map(shapes))
    lazy = scene.map_arrays(lambda it: da.from_array(it, (7, 11)))
    labels = rk.read_labels("a.gpkg", lazy)
    assert labels.pixels.chunks == lazy.pixels.chunks
    assert np.array_equal(labels, rk.read_labels("a.gpkg", scene))
    expected = rk.measure_features("a.gpkg", scene)
    for name, column in rk.measure_features("a.gpkg", lazy).items():
        np.testing.assert_allclose(column, expected[name], atol=1e-9, err_msg=name)


def test_geojson_in_pixels_as_qupath_writes_it(tmp_path):
    features = [
        {
            "type": "Feature",
            "geometry": box.__geo_interface__,
            "properties": {"classification": {"name": name, "color": [1, 2, 3]}, "p": np.nan},
        }
        for box, name in zip(BOXES, ["Tumor", "Stroma", "Tumor"], strict=True)
    ]
    (tmp_path / "a.geojson").write_text(json.dumps(features), "utf-8-sig")
    volume = rk.Image(np.zeros((2, 20, 30)), "ZYX")
    classes = rk.read_labels(tmp_path / "a.geojson", volume, field="classification")
    assert classes.class_names == {1: "Stroma", 2: "Tumor"}
    assert np.array_equal(classes, [np.array([0, 2, 1, 2])[EXPECTED]] * 2)


def test_features_far_away_on_the_globe_do_no_harm(scene):
    world = [shapely.box(100, -5, 110, 5), shapely.box(-170, -80, 170, 80), *on_map(BOXES, 4326)]
    write_vector("a.gpkg", world, crs="EPSG:4326")
    assert np.array_equal(rk.read_labels("a.gpkg", scene), EXPECTED + 2)


def test_longitudes_from_0_to_360(tmp_path):
    globe = rk.Image(np.zeros((1, 36)), "YX", **placed(10, 0, 10, "EPSG:4326"))
    write_vector(tmp_path / "a.gpkg", shapely.box([-20, -100], 0, [10, -90], 10), crs="EPSG:4326")
    labels = rk.read_labels(tmp_path / "a.gpkg", globe).pixels[0]
    assert {at: it for at, it in enumerate(labels) if it} == {0: 1, 26: 2, 34: 1, 35: 1}


def test_every_feature_is_measured_whole(scene, caplog):
    shapes = [*BOXES, BOXES[0], shapely.box(0, 0, 30, 20), shapely.box(4.1, 4.1, 4.2, 4.2)]
    shapes += [shapely.box(50, 50, 60, 60), None]
    write_vector("a.gpkg", on_map(shapes), {"Area": np.arange(8), "label": list("abcdefgh")})
    table = rk.measure_features("a.gpkg", scene)
    assert list(table)[:5] == ["region_label", "Area", "label", "n_pixels", "region_area"]
    assert table["n_pixels"].tolist() == [48, 54, 32, 48, 600, 1, 0, 0]
    means = [scene.pixels[it == EXPECTED].mean() for it in (1, 2, 3, 1)]
    np.testing.assert_allclose(table["mean_0"], [*means, 299.5, 124, np.nan, np.nan])
    assert table["label"].tolist() == list("abcdefgh")
    with caplog.at_level(logging.INFO):
        rk.read_labels("a.gpkg", scene)
    for said in ("2 of the 8 features", "1 polygon(s) of a.gpkg hold no", "1 feature(s) of a.gpkg"):
        assert said in caplog.text


@pytest.mark.parametrize(
    ("name", "shapes", "crs", "options", "message"),
    [
        ("a.shp", BOXES, UTM, {}, "every feature of a.shp lies outside the image: it spans x 2 "),
        ("a.shp", on_map(BOXES), None, {}, r"no coordinate reference system \(CRS\)"),
        ("a.gpkg", on_map(BOXES), None, {}, r"no coordinate reference system \(CRS\)"),
        ("a.geojson", on_map(BOXES), None, {}, "is not in longitude and latitude"),
        ("a.shp", on_map(BOXES), "EPSG:4326", {}, "lies outside the image"),
        ("a.shp", on_map(BOXES), UTM, {"field": "kind"}, "no field 'kind'; its fields are 'crop'"),
        ("a.gpkg", [None] * 3, UTM, {}, "holds no polygons, lines or points"),
    ],
)
def test_bad_input_is_named(scene, name, shapes, crs, options, message):
    write_vector(name, shapes, {"crop": CROPS}, crs)
    with pytest.raises(ValueError, match=message):
        rk.read_labels(name, scene, **options)


def test_files_and_images_that_do_not_go_together(scene):
    write_vector("a.shp", on_map(BOXES), {"crop": CROPS})
    with pytest.raises(ValueError, match="the image has no georeferencing"):
        rk.read_labels("a.shp", scene.pixels)
    with pytest.raises(ValueError, match="is no image"):
        rk.read("a.shp")
    with pytest.raises(ValueError, match="has no fields or layers"):
        rk.read_labels("scene.tif", scene, field="crop")


@pytest.mark.parametrize("name", ["a.shp", "a.dbf", "a.shx", "a.gpkg", "a.geojson", "a.fgb"])
def test_a_truncated_file_is_refused(scene, name):
    main = name.replace("dbf", "shp").replace("shx", "shp")
    write_vector(main, on_map(BOXES), {"crop": CROPS})
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(ValueError, match=f"cannot read {main}: .*it is truncated"):
        rk.read_labels(main, scene)


@pytest.mark.parametrize("name", ["a.gml", "a.kml", "a.shp", "a.gpkg", "a.geojson", "a.json"])
def test_no_vector_file_leads_to_the_network(scene, server, name):  # noqa: F811
    source = f"<SrcDataSource>{server.url}/a.geojson</SrcDataSource>"
    text = f'<OGRVRTDataSource><OGRVRTLayer name="a">{source}</OGRVRTLayer></OGRVRTDataSource>'
    if "json" in name:
        link = {"type": "link", "properties": {"href": f"{server.url}/crs"}}
        text = json.dumps({"type": "FeatureCollection", "features": [], "crs": link})
    Path(name).write_text(text)
    with pytest.raises(ValueError, match="cannot read"):
        rk.read_labels(name, scene)
    assert not server.was_called()


@pytest.mark.parametrize(
    ("encoding", "page"),
    [("UTF-8", "65001\r\n"), ("cp1252", "ANSI 1252"), ("latin1", "88591"), ("latin1", None)],
)
def test_the_code_pages_of_shapefiles(scene, encoding, page):
    write_vector("a.shp", on_map(BOXES), {"catégorie": ["blé", "forêt", "blé"]}, encoding=encoding)
    Path("a.cpg").write_text(page) if page else Path("a.cpg").unlink()
    with zipfile.ZipFile("b.zip", "w") as archive:
        for file in Path().glob("a.*"):
            archive.write(file, f"folder/{file.name}")
    for name in ("a.shp", "b.zip"):
        assert rk.read_labels(name, scene, field="catégorie").class_names == {1: "blé", 2: "forêt"}


def test_geojson_with_open_rings_and_measures(tmp_path):
    def read(*rings):
        shapes = [{"type": "Polygon", "coordinates": [it]} for it in rings]
        features = [{"type": "Feature", "geometry": it} for it in shapes]
        (tmp_path / "a.geojson").write_text(json.dumps(features))
        return rk.read_labels(tmp_path / "a.geojson", np.zeros(EXPECTED.shape))

    first, second, third = (shapely.get_coordinates(it).tolist() for it in BOXES)
    assert np.array_equal(read(first, second[:-1], [[*it, 0, 7] for it in third]), EXPECTED)
    with pytest.raises(ValueError, match="feature 2 has no valid geometry"):
        read(first, second[:2])
