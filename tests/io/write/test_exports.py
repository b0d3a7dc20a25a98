"""Each format is read back by a program that people use on it."""

import dataclasses
import io
import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import PIL.Image
import pyogrio
import pytest
import rasterio
import resvg_py
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from rasterio import features, warp

import regionkit as rk
from regionkit.io.write.table import write_csv

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # from pycocotools

Y, X = np.indices((40, 60))
LABELS = np.where(np.hypot(X - 15, Y - 20) < 6, 9, 1 + (30 + 5 * np.sin(Y / 3) < X))
LABELS[:4, 50:] = 0
PHOTO = np.array([(0, 0, 0), (200, 30, 30), (30, 200, 30), *[(30, 30, 200)] * 7], np.uint8)[LABELS]
random_labels = arrays(
    np.int32, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.integers(0, 2)
)


def scene(folder, crs, transform):
    place = {"crs": crs, "transform": rasterio.Affine(*transform)}
    with rasterio.open(
        folder / "scene.tif", "w", "GTiff", 60, 40, 3, dtype="uint8", **place
    ) as file:
        file.write(PHOTO.transpose(2, 0, 1))
    return rk.read(folder / "scene.tif")


def strict_json(path):
    return json.loads(path.read_text(), parse_constant=pytest.fail)


def read_shapes(path):
    return np.array([shapely.geometry.shape(f["geometry"]) for f in strict_json(path)["features"]])


def test_csv_holds_the_table(tmp_path):
    image = np.where(LABELS == 9, np.nan, X / 7)
    rk.write(tmp_path / "a.csv", LABELS, image=image)
    expected = pd.DataFrame(rk.measure(LABELS, image))
    found = pd.read_csv(tmp_path / "a.csv")
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-14)


def test_csv_text_is_never_a_formula():
    file = io.StringIO()
    write_csv(file, [{"=name": ["@a,b", "plain"], "value": [-1.5, np.nan]}])
    assert file.getvalue() == "'=name,value\n\"'@a,b\",-1.5\nplain,\n"


@pytest.mark.parametrize("suffix", ["csv", "geojson", "gpkg", "json", "svg", "npz", "html"])
def test_no_regions_still_give_a_file(tmp_path, suffix):
    rk.write(tmp_path / f"a.{suffix}", LABELS * 0, image=PHOTO)
    assert (tmp_path / f"a.{suffix}").stat().st_size > 0


def test_pixel_geojson_has_what_qupath_reads(tmp_path):
    rk.write(tmp_path / "a.geojson", LABELS, image=np.where(LABELS == 9, np.nan, 1))
    first, _, last = (f["properties"] for f in strict_json(tmp_path / "a.geojson")["features"])
    assert (first["objectType"], first["measurements"]["mean_0"]) == ("detection", 1)
    assert None not in last["measurements"].values()
    painted = features.rasterize(
        zip(read_shapes(tmp_path / "a.geojson"), [1, 2, 9], strict=True), X.shape
    )
    assert np.array_equal(painted, LABELS)


@pytest.mark.parametrize(
    ("crs", "transform", "crosses"),
    [
        ("EPSG:32633", (30, 0, 5e5, 0, -30, 4e6), False),
        ("EPSG:32660", (1000, 0, 8.15e5, 0, -1000, 1e6), True),
        ("EPSG:4326", (0.1, 0, 178.5, 0, -0.1, 10), True),
        ("EPSG:4326", (6, 0, -180, 0, -4, 80), True),
        ("EPSG:3413", (1e4, 0, -1.53e5, 0, -1e4, 2.04e5), True),
    ],
    ids=["UTM", "UTM on the antimeridian", "past 180", "whole world", "north pole"],
)
def test_georeferenced_geojson_follows_rfc_7946(tmp_path, crs, transform, crosses):
    rk.write(tmp_path / "a.geojson", LABELS, image=scene(tmp_path, crs, transform))
    shapes = read_shapes(tmp_path / "a.geojson")
    assert shapely.is_valid(shapes).all()
    assert all(part.exterior.is_ccw for part in shapely.get_parts(shapes))
    west, _, east, _ = shapely.total_bounds(shapes)
    assert ((west, east) == (-180, 180)) == crosses
    assert shapely.union_all(shapes).area == pytest.approx(shapely.area(shapes).sum())

    a, _, c, _, e, f = transform
    lon, lat = warp.transform(
        crs, "EPSG:4326", (a * (X + 0.5) + c).ravel(), (e * (Y + 0.5) + f).ravel()
    )
    lon = (np.array(lon) + 180) % 360 - 180
    found = sum(
        label * shapely.intersects_xy(shape, lon, lat)
        for label, shape in zip([1, 2, 9], shapes, strict=True)
    )
    assert np.array_equal(found, LABELS.ravel())
    assert pyogrio.read_info(tmp_path / "a.geojson")["features"] == 3


def test_geopackage_lies_on_the_scene(tmp_path):
    image = scene(tmp_path, "EPSG:32633", (30, 0, 5e5, 0, -20, 4e6))
    rk.write(tmp_path / "a.gpkg", LABELS, image=image)
    info, _, wkb, columns = pyogrio.raw.read(tmp_path / "a.gpkg")
    table, shapes = dict(zip(info["fields"], columns, strict=True)), shapely.from_wkb(wkb)
    assert info["crs"] == "EPSG:32633"
    assert table["area"] == pytest.approx(shapely.area(shapes))
    pairs, transform = zip(shapes, table["label"], strict=True), rasterio.Affine(*image.transform)
    assert np.array_equal(features.rasterize(pairs, X.shape, transform=transform), LABELS)


def check_coco(path, labels, **options):
    rk.write(path, labels, **options)
    coco = COCO(path)
    annotations = list(coco.anns.values())
    assert [a["mask_value"] for a in annotations] == np.unique(labels[labels > 0]).tolist()
    for annotation in annotations:
        mask = labels == annotation["mask_value"]
        assert np.array_equal(coco.annToMask(annotation), mask)
        encoded = coco_mask.encode(np.asfortranarray(mask))
        assert annotation["bbox"] == coco_mask.toBbox(encoded).tolist()
        assert (annotation["area"], annotation["iscrowd"]) == (mask.sum(), 0)
        if options["rle"]:
            assert annotation["segmentation"]["counts"] == encoded["counts"].decode()


@given(labels=random_labels, rle=st.booleans())
def test_coco_decodes_to_the_exact_mask(tmp_path, labels, rle):
    check_coco(tmp_path / "a.json", labels, rle=rle)


@pytest.mark.parametrize("rle", [False, True])
@pytest.mark.parametrize("share", [0.02, 0.2, 0.4])
def test_coco_keeps_many_holes(tmp_path, share, rle):
    holes = np.random.default_rng(0).random((70, 90)) < share
    check_coco(tmp_path / "a.json", np.where(holes, 3_000_000_000, 1), rle=rle)


def test_simplified_coco_rings_keep_their_area(tmp_path):
    labels = 1 + np.kron(np.random.default_rng(0).random((40, 40)) < 0.3, np.ones((2, 2), int))
    rk.write(tmp_path / "a.json", labels, tolerance=2)
    shapes = rk.polygons(labels, tolerance=2).to_shapely()
    for annotation, shape in zip(
        strict_json(tmp_path / "a.json")["annotations"], shapes, strict=True
    ):
        rings = [shapely.Polygon(np.reshape(ring, (-1, 2))) for ring in annotation["segmentation"]]
        assert shapely.area(rings).sum() == pytest.approx(shape.area)


def test_coco_categories_split_into_pieces(tmp_path):
    rk.write(tmp_path / "a.json", [[4, 0, 4, 7]], categories=True)
    coco = COCO(tmp_path / "a.json")
    assert [a["category_id"] for a in coco.anns.values()] == [4, 4, 7]
    assert sorted(coco.cats) == [4, 7]


def render(path, zoom):
    return np.array(
        PIL.Image.open(io.BytesIO(resvg_py.svg_to_bytes(svg_path=str(path), zoom=zoom)))
    )


def test_svg_paints_the_mean_colours(tmp_path):
    rk.write(tmp_path / "a.svg", LABELS, image=PHOTO)
    drawn = render(tmp_path / "a.svg", 1)
    assert np.array_equal(drawn[..., :3], PHOTO)
    assert np.array_equal(drawn[..., 3] > 0, LABELS > 0)


@pytest.mark.parametrize("options", [{}, {"tolerance": 2}, {"smooth": True}])
@pytest.mark.parametrize("zoom", [0.7, 3.3])
def test_svg_has_no_seams(tmp_path, options, zoom):
    rk.write(tmp_path / "a.svg", LABELS + 1, **options)
    assert render(tmp_path / "a.svg", zoom)[..., 3].min() == 255


def test_a_name_stays_text_in_svg(run, tmp_path):
    name = "<b>&\x01'.png"
    rk.write(tmp_path / name, LABELS)
    run("export", name, "-o", "a.svg")
    assert ElementTree.parse("a.svg").findtext("{*}title") == "<b>&\ufffd'.png"


def test_graph_is_what_pytorch_geometric_takes(tmp_path):
    image = dataclasses.replace(rk.Image(np.array([[10, 20, 20, 50]]), "YX"), spacing=(2, 1))
    rk.write(tmp_path / "a.npz", [[7, 3, 3, 9]], image=image)
    graph = np.load(tmp_path / "a.npz")
    assert graph["edge_index"].dtype == np.int64
    assert graph["edge_index"].tolist() == [[0, 0, 1, 2], [1, 2, 0, 0]]
    assert graph["ids"].tolist() == [3, 7, 9]
    assert graph["x"].tolist() == [[20, 2], [10, 1], [50, 1]]
    assert graph["edge_attr"].tolist() == [[2, 10, 15], [2, 30, 35]] * 2
    assert graph["pos"].tolist() == [[2, 1], [0.5, 1], [3.5, 1]]


@pytest.mark.parametrize("name", ["a.svg", "a.html"])
def test_labels_without_an_image_have_a_plain_title(tmp_path, name):
    rk.write(tmp_path / name, np.array([[1, 2]]))
    assert "<title>Regions" in (tmp_path / name).read_text("utf-8")
