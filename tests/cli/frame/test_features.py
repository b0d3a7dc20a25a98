"""Vector files, COCO and YOLO as the inputs of commands."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pytest
import rasterio
import shapely
from pycocotools import mask as coco_mask

import regionkit as rk
from regionkit._core import memory
from regionkit.io.read import gdal_rasters
from tests.io.rasters import placed, write_raster
from tests.io.vectors import on_map, read_vector, write_vector

PIXELS = np.random.default_rng(0).integers(1, 200, (60, 80), np.uint8)
PARCELS = [*shapely.box([20, 24, 200], [10, 14, 0], [30, 40, 210], [20, 30, 9]), None]
FIELDS = {
    "owner": ["=Müller", 'a "b", c', "007", None],
    "crop": ["rye", "oat", "rye", "rye"],
    "number": np.ma.array([2**53 + 1, 2, 0, 4], mask=[0, 0, 1, 0]),
    "sown": np.array(["2020-03-01", "NaT", "2021-04-02", "2021-04-03"], "M8[D]"),
}
MEANS = [PIXELS[10:20, 20:30].mean(), PIXELS[14:30, 24:40].mean(), np.nan, np.nan]


@pytest.fixture
def run(run):
    write_raster("scene.tif", PIXELS)
    write_vector("parcels.gpkg", on_map(PARCELS, 4326), FIELDS, "EPSG:4326")
    write_vector("farm.gpkg", on_map([shapely.box(20, 10, 40, 30)]))
    return run


@pytest.mark.parametrize("where", ["--in-memory", "--lazy"])
def test_each_parcel_keeps_its_attributes_and_geometry(run, where):
    outputs = [f"--output=out.{it}" for it in ("csv", "gpkg", "geojson", "shp")]
    assert "4 regions" in run("export", "parcels.gpkg", "--image=scene.tif", where, *outputs).stderr
    table = pd.read_csv("out.csv", dtype={"owner": str, "number": "Int64"})
    assert table.owner.tolist()[:3] == ["'=Müller", 'a "b", c', "007"]
    assert table.number.tolist() == [2**53 + 1, 2, pd.NA, 4]
    assert table.sown.fillna("").tolist()[:2] == ["2020-03-01", ""]
    assert table.n_pixels.tolist() == [100, 256, 0, 0]
    assert table.bbox_min_x.tolist()[:2] == [20, 24]  # though only a window was read
    np.testing.assert_allclose(table.mean_0, MEANS)
    own_facts, own, _ = read_vector("parcels.gpkg")
    for name in ("out.gpkg", "out.geojson", "out.shp"):
        facts, shapes, columns = read_vector(name)
        assert facts["crs"] == "EPSG:4326"
        assert shapely.equals(shapes, own).tolist() == [True, True, True, False]
        assert columns["owner"].tolist() == FIELDS["owner"]
        assert facts["dtypes"][1:5].tolist() == own_facts["dtypes"].tolist()
        np.testing.assert_allclose(columns["mean_0"], MEANS)


@pytest.mark.parametrize("place", [placed(), placed(0.5, 0, 70, "EPSG:4326")])
def test_the_table_of_a_window_is_that_of_the_scene(run, place):
    scene = rk.read(write_raster("scene.tif", PIXELS, place=place))
    shapes = shapely.transform(
        PARCELS[:2], lambda it: it * place["transform"][0:5:4] + place["transform"][2:6:3]
    )
    write_vector("a.gpkg", shapes, crs=place["crs"])
    run("export", "a.gpkg", "--image=scene.tif", "-o", "a.csv")
    table, expected = pd.read_csv("a.csv"), rk.measure_features("a.gpkg", scene)
    assert list(table) == list(expected)
    for name, column in expected.items():
        np.testing.assert_allclose(table[name], column, atol=1e-9, err_msg=name)


def test_parcels_join_the_layers_of_a_geopackage(run):
    run("export", "parcels.gpkg", "--image=scene.tif", "-o", "farm.gpkg", "--min-size=200")
    assert read_vector("farm.gpkg", layer="regions")[2]["label"].tolist() == [2]
    run("export", "parcels.gpkg", "--image=scene.tif", "-o", "farm.gpkg")
    assert len(read_vector("farm.gpkg", layer="regions")[1]) == 4


def test_a_field_gives_classes_and_overlapping_instances_stay_whole(run):
    outputs = ("-o", "a.tif", "-o", "a.json")
    run("export", "parcels.gpkg", "--image=scene.tif", "--field=crop", *outputs)
    classes = rk.read("a.tif")
    assert (classes.shape, classes.class_names) == (PIXELS.shape, {1: "oat", 2: "rye"})
    assert np.bincount(classes.pixels.ravel())[1:].tolist() == [220, 100]
    found = json.loads(Path("a.json").read_text())["annotations"]
    assert [(it["category_id"], it["area"]) for it in found] == [(2, 100), (1, 256)]


def test_each_parcel_takes_the_commonest_class_of_all_its_pixels(run):
    cover = np.zeros(PIXELS.shape, np.uint8)
    cover[14:20, 24:30], cover[29, 24:40] = 1, 2  # where the two overlap, and in the larger alone
    write_raster("cover.tif", cover)
    options = ("--image=scene.tif", "--classes=cover.tif", "--class-names=wet,dry")
    run("export", "parcels.gpkg", *options, "-o", "a.csv")
    assert pd.read_csv("a.csv")["class"].fillna("").tolist() == ["wet", "wet", "", ""]


def test_one_file_of_parcels_serves_a_folder_of_scenes(run):
    Path("scenes").mkdir()
    for month in (1, 2):
        write_raster(f"scenes/{month}.tif", PIXELS + month)
    write_vector("scenes/own.gpkg", on_map(PARCELS), {"image": list("abcd")})
    run("export", "scenes/own.gpkg", "--image=scenes", "-o", "all.csv")
    table = pd.read_csv("all.csv")
    assert table.image.tolist() == list("abcd") * 2
    assert table.input_image.tolist() == ["1.tif"] * 4 + ["2.tif"] * 4
    np.testing.assert_allclose(table.mean_0, np.add([[1], [2]], MEANS).ravel())


def test_masks_to_coco_to_yolo_and_back(run):
    for folder in ("photos", "objects", "kinds"):
        Path(folder).mkdir()
    objects = {"a": [[1, 1, 2, 0], [3, 3, 3, 3]], "b": [[0, 0, 0, 1], [0, 0, 0, 1]]}
    kinds = {"a": [[2, 2, 2, 0], [1, 1, 1, 255]], "b": [[0, 0, 0, 2], [0, 0, 0, 2]]}
    for name in "ab":
        rk.write(f"photos/{name}.png", np.ones((2, 4), int))
        rk.write(f"objects/{name}.png", objects[name])
        rk.write(f"kinds/{name}.png", kinds[name])
    naming = ("--classes=kinds", "--class-names=background,cat,dog", "--ignore=255")
    run("export", "objects", "--image=photos", *naming, "-o", "all.json")
    run("export", "all.json", "--image=photos", "-o", "yolo/{stem}.txt")
    assert Path("yolo/classes.txt").read_text() == "cat\ndog\n"
    run("export", "yolo", "--image=photos", "--field=class", "-o", "back/{stem}.png")
    run("export", "yolo", "--image=photos", "-o", "ids/{stem}.png")
    assert rk.read("back/a.png").pixels.tolist() == [[2, 2, 2, 0], [1, 1, 1, 0]]
    assert rk.read("back/b.png").class_names == {1: "cat", 2: "dog"}
    assert rk.read("ids/a.png").pixels.tolist() == [[1, 1, 2, 0], [3, 3, 3, 0]]
    for truth in ("all.json", "yolo"):
        scores = run("score", "ids", "--truth", truth, "--objects", "-o", "s.csv")
        assert pd.read_csv("s.csv").f1.tolist() == [1, 1, 1], scores.output


@pytest.mark.parametrize("where", ["--in-memory", "--lazy"])
def test_a_mask_reads_only_its_window(run, monkeypatch, where):
    write_raster("coarse.tif", PIXELS[::2, ::2], place=placed(20))
    sizes, read = [], gdal_rasters._read_window
    monkeypatch.setattr(
        gdal_rasters, "_read_window", lambda *it: sizes.append((a := read(*it)).size) or a
    )
    bands = ("coarse.tif", "scene.tif", "--as-bands")
    result = run("felzenszwalb", *bands, "--mask=farm.gpkg", where, "-o", "a.tif")
    assert "rows 9:31 and columns 19:41" in result.stderr
    assert max(sizes) == 22 * 22
    with rasterio.open("a.tif") as file:
        assert tuple(file.bounds) == (5e5 + 190, 4e6 - 310, 5e5 + 410, 4e6 - 90)
        assert np.array_equal(file.read(1) > 0, np.pad(np.ones((20, 20)), 1))


def on_scene(path):
    return rk.read_labels(path, rk.read("scene.tif")).pixels


@pytest.mark.parametrize("where", ["--in-memory", "--lazy"])
@pytest.mark.parametrize("suffix", ["png", "pgm", "npy", "json", "txt", "zip"])
def test_an_output_without_georeferencing_has_the_same_regions_on_the_scene(run, suffix, where):
    line = "superpixels", "scene.tif", "--mask=farm.gpkg", "-n", 9, where
    run(*line, "-o", "alone.tif")
    run(*line, "-o", f"a.{suffix}", "-o", "beside.tif")
    assert np.array_equal(rk.read("beside.tif"), rk.read("alone.tif"))
    assert np.array_equal(on_scene(f"a.{suffix}"), on_scene("alone.tif"))
    assert np.array_equal(on_scene("alone.tif") > 0, on_scene("farm.gpkg"))


@pytest.mark.parametrize("where", ["--in-memory", "--lazy"])
def test_masked_features_and_their_classes_lie_on_the_scene(run, where):
    Path("scenes").mkdir()
    for name in ("scene", "other"):
        write_raster(f"scenes/{name}.tif", PIXELS)
    line = "export", "parcels.gpkg", "--mask=farm.gpkg", "--field=crop", where
    run(*line, "--image=scene.tif", "-o", "a.json", "-o", "a.npy", "-o", "a.tif")
    run(*line, "--image=scenes", "-o", "all.json")
    assert np.array_equal(np.load("a.npy"), on_scene("a.tif"))
    assert np.load("a.npy")[[12, 25], [22, 35]].tolist() == [2, 1]
    for name, n_images in ("a.json", 1), ("all.json", 2):
        coco = json.loads(Path(name).read_text())
        assert {(it["height"], it["width"]) for it in coco["images"]} == {PIXELS.shape}
        boxes = [it["bbox"] for it in coco["annotations"]]
        assert boxes == [[20, 10, 10, 10], [24, 14, 16, 16]] * n_images


@pytest.mark.parametrize(
    "line",
    [
        "kmeans -k 2 --components",
        "cells --nuclei=0 --nucleus-threshold=100 --diameter=4 --save-nuclei",
        "classify --samples=parcels.gpkg --field=crop --region-size=9 --confidence",
    ],
)
def test_further_label_files_lie_on_the_scene(run, line):
    for name in ("a.tif", "a.npy"):
        run(*line.split(), name, "scene.tif", "--mask=farm.gpkg")
    assert np.load("a.npy").any()
    assert np.array_equal(np.load("a.npy"), on_scene("a.tif"))


def test_the_values_of_a_boundary_map_lie_on_the_scene(run):
    run("hierarchy", "scene.tif", "--mask=farm.gpkg", "--boundary-map=a.npy")
    levels = np.load("a.npy")
    assert levels.shape == PIXELS.shape
    assert np.count_nonzero(levels) == np.count_nonzero(levels[9:31, 19:41]) > 0


def test_a_scene_too_large_for_a_bare_file_is_refused(run, monkeypatch):
    monkeypatch.setattr(memory, "fits", lambda n_bytes: n_bytes < PIXELS.size)
    line = "felzenszwalb", "scene.tif", "--mask=farm.gpkg", "--in-memory"
    assert "a file of the whole scene needs" in run(*line, "-o", "a.png", status=1).stderr


@pytest.mark.parametrize(
    "line",
    [
        "felzenszwalb {} -o a.tif",
        "felzenszwalb {} -o a.png --lazy",
        "export {} -o a.csv",
        "cutout {} --box 5,5,30,30",
        "score {}",
        "colorize {}",
        "describe {}",
    ],
)
@pytest.mark.parametrize(
    ("image", "mask", "message"),
    [
        ("scene.tif", "empty.gpkg", "empty.gpkg holds no polygons, lines or points"),
        ("scene.tif", "empty.geojson", "empty.geojson holds no polygons, lines or points"),
        ("plain.png", "empty.geojson", "empty.geojson holds no polygons, lines or points"),
        ("scene.tif", "far.gpkg", "every feature of far.gpkg lies outside the image"),
        ("plain.png", "far.geojson", "every feature of far.geojson lies outside the image"),
    ],
)
def test_a_mask_with_nothing_on_the_image_is_refused(run, line, image, mask, message):
    rk.write("plain.png", PIXELS)
    write_vector("empty.gpkg", np.array([], object))
    write_vector("far.gpkg", on_map([shapely.box(200, 0, 210, 9)]))
    Path("empty.geojson").write_text('{"type": "FeatureCollection", "features": []}')
    Path("far.geojson").write_text(shapely.to_geojson(shapely.box(200, 0, 210, 9)))
    assert message in run(*line.format(image).split(), "--mask", mask, status=1).stderr


@pytest.mark.parametrize("others", [(), ("-o", "a.tif")])
def test_labels_without_features_give_a_table_without_rows(run, others):
    write_vector("empty.gpkg", np.array([], object))
    run("export", "empty.gpkg", "--image=scene.tif", "-o", "a.csv", *others)
    assert len(pd.read_csv("a.csv")) == 0


def test_markers_and_mask_from_the_layers_of_one_file(run):
    write_vector("farm.gpkg", on_map(shapely.points([25.5, 35.5], 20.5)), layer="wells")
    layers = ("--from-layer=wells", "--from-layer=mask=farm")
    run("watershed", "scene.tif", "--markers=farm.gpkg", "--mask=farm.gpkg", *layers, "-o", "a.tif")
    found = rk.read("a.tif").pixels
    assert (found[11, 6], found[11, 16], np.count_nonzero(found)) == (1, 2, 400)
    markers = np.zeros(PIXELS.shape, int)
    markers[20, [25, 35]] = 1, 2
    rk.write("markers.png", markers)
    inputs = ("--markers=markers.png", "--mask=farm.gpkg", "--from-layer=farm")
    run("watershed", "scene.tif", *inputs, "-o", "b.tif")
    assert np.array_equal(rk.read("b.tif"), found)


def test_bad_input_is_named(run):
    write_vector("far.shp", shapely.box([0], 0, 9, 9))
    Path("names.txt").write_text("cat")
    for arguments, message in [
        (("export", "scene.tif", "--class-names=names.txt", "-o", "names.txt"), "overwrite the in"),
        (("segment", "scene.tif", "--mask=far.shp"), "every feature of far.shp lies outside"),
        (("segment", "scene.tif", "--mask=farm.gpkg", "--from-layer=x"), "its layers are 'farm'"),
        (("export", "parcels.gpkg", "-o", "a.csv"), "export --image"),
        (("export", "far.shp", "--image=scene.tif", "-o", "far.shp"), "would overwrite the input"),
        (("export", "farm.gpkg", "--image=scene.tif", "--field=x"), "has no field 'x'"),
        (("export", "scene.tif", "--field=x", "-o", "a.csv"), "--field"),
        (("export", "scene.tif", "--class-names=none.txt", "-o", "a.json"), "none.txt"),
    ]:
        result = run(*arguments, status=2 if arguments[2] == "--field=x" else 1)
        assert message in result.stderr


def test_the_numbers_of_a_field_can_be_named_and_ignored(run):
    boxes = shapely.box([0, 10, 20], 0, [5, 15, 25], 5)
    write_vector("codes.gpkg", on_map(boxes), {"code": [0, -1, 3]})
    options = ("--field=code", "--class-names=0=land,3=sea", "--ignore=-1")
    run("export", "codes.gpkg", "--image=scene.tif", *options, "-o", "a.csv", "-o", "a.tif")
    assert pd.read_csv("a.csv")[["code", "class"]].to_numpy().tolist() == [[0, "land"], [3, "sea"]]
    classes = rk.read("a.tif")
    assert [classes.class_names.get(it) for it in classes.pixels[0, :30:10]] == [
        "land",
        None,
        "sea",
    ]


@pytest.mark.parametrize("values", [["oat", "rye", "soy"], [0, 1, 2]])
def test_a_class_has_one_id_in_all_files(run, values):
    Path("drawn").mkdir()
    boxes = on_map(shapely.box([0, 10], 0, [5, 15], 5))
    write_vector("drawn/a.gpkg", boxes, {"crop": values[:2]})
    write_vector("drawn/b.gpkg", boxes, {"crop": values[1:]})
    line = "export", "drawn", "--image=scene.tif", "--field=crop", "-o", "{stem}.tif"
    for options in ((), ("--skip-existing",)):
        run(*line, *options)
        assert [rk.read(f"{it}.tif").pixels[0, :20:10].tolist() for it in "ab"] == [[1, 2], [2, 3]]
        Path("b.tif").unlink()


@pytest.mark.parametrize("option", ["--categories", "--classes=masks"])
def test_a_colour_is_one_category_in_all_files(run, option):
    Path("masks").mkdir()
    red, green = [255, 0, 0], [0, 255, 0]
    for name, row in {"a": [red, green, green], "b": [green, green, red]}.items():
        PIL.Image.fromarray(np.uint8([row])).save(f"masks/{name}.png")
    run("export", "masks", option, "-o", "all.json")
    coco = json.loads(Path("all.json").read_text())
    names = {it["id"]: it["name"] for it in coco["categories"]}
    found = {(names[it["category_id"]], it["area"]) for it in coco["annotations"]}
    assert found == {("#ff0000", 1), ("#00ff00", 2)}
    done = run("export", "masks", option, "--class-names=a,b", "-o", "all.json", status=1)
    assert "are colours" in done.stderr


@pytest.mark.parametrize(
    ("place", "options"),
    [(placed(), ["--lazy"]), (placed(), ["--spacing=2,3"]), (placed(0.5, 0, 70, "EPSG:4326"), [])],
)
def test_a_vector_mask_gives_the_positions_of_a_raster_mask(run, place, options):
    scene = rk.read(write_raster("scene.tif", PIXELS // 50, place=place))
    shapes = shapely.transform(
        PARCELS[:2], lambda it: it * place["transform"][0:5:4] + place["transform"][2:6:3]
    )
    write_vector("mask.gpkg", shapes, crs=place["crs"])
    rk.write("mask.tif", rk.read_labels("mask.gpkg", scene))
    for inputs in (["components", "scene.tif"], ["export", "mask.gpkg", "--image=scene.tif"]):
        for kind in ("gpkg", "tif"):
            outputs = [f"--output={kind}.csv", *[f"--output={kind}.npz"] * ("--lazy" in options)]
            run(*inputs, f"--mask=mask.{kind}", *options, *outputs)
        columns = ["bbox_min_x", "bbox_max_y", "centroid_x", "centroid_y", "map_x", "area"]
        np.testing.assert_allclose(*(pd.read_csv(f"{it}.csv")[columns] for it in ("gpkg", "tif")))
        if "--lazy" in options:
            np.testing.assert_allclose(np.load("gpkg.npz")["pos"], np.load("tif.npz")["pos"], 1e-6)


def test_a_crowd_stays_one_in_coco_and_is_no_object_in_yolo(run):
    crowd = {"iscrowd": 1, "segmentation": {"size": [60, 80], "counts": [70, 5, 4725]}}
    listed = [{"image_id": 1, "category_id": 1, **it} for it in (crowd, {"bbox": [9, 9, 5, 5]})]
    Path("a.json").write_text(json.dumps({"images": [{"id": 1}], "annotations": listed}))
    done = run("export", "a.json", "--image=scene.tif", "-o", "b.json", "-o", "b.txt")
    assert "1 crowd(s) are left out" in done.stderr
    assert len(Path("b.txt").read_text().splitlines()) == 1
    found = json.loads(Path("b.json").read_text())["annotations"]
    assert [(it["iscrowd"], type(it["segmentation"])) for it in found] == [(1, dict), (0, list)]
    assert coco_mask.toBbox(found[0]["segmentation"]).tolist() == [1, 10, 1, 5]


@pytest.mark.parametrize("order", ["abc", "bca", "cab"])
def test_yolo_without_names_keeps_its_indices_in_any_order(run, order):
    Path("in").mkdir()
    Path("out").mkdir()
    for name in order:
        index = {"a": 2, "b": 0, "c": 5}[name]
        Path(f"in/{name}.txt").write_text(f"{index} .5 .5 .2 .2\n")
        run("export", f"in/{name}.txt", "--image=scene.tif", "-o", f"out/{name}.txt")
        assert Path(f"out/{name}.txt").read_text().split()[0] == str(index)
