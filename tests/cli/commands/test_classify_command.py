import csv
from pathlib import Path

import numpy as np
import PIL.Image
import pyogrio.raw
import pytest
import shapely

import regionkit as rk
from tests.io.vectors import write_vector
from tests.segmentation.classify.scenes import NAMES, fields

IMAGE, TRUTH, SAMPLES = fields()
TRUE_NAMES = np.vectorize(NAMES.get)(TRUTH)
CRS = "EPSG:32633"


def write_scene(path, pixels, east=5e5):
    import rasterio

    place = {"crs": CRS, "transform": rasterio.Affine(10, 0, east, 0, -10, 53e5), "nodata": 0}
    with rasterio.open(path, "w", "GTiff", 80, 60, 3, dtype="uint8", **place) as file:
        file.write(pixels.transpose(2, 0, 1))


def squares(margin=7, east=5e5):
    y, x = 20 * np.indices((3, 4)).reshape(2, -1)
    near, far = margin, 20 - margin
    left, right = east + 10 * (x + near), east + 10 * (x + far)
    return shapely.box(left, 53e5 - 10 * (y + far), right, 53e5 - 10 * (y + near))


def write_features(path, shapes, names=None, crs=CRS, field="crop"):
    names = TRUE_NAMES[::20, ::20].ravel() if names is None else names
    options = {"geometry_type": "Unknown", "crs": crs}
    pyogrio.raw.write(path, shapely.to_wkb(shapes), [np.array(names, object)], [field], **options)


def named_pixels(path):
    classes = rk.read(path)
    return np.vectorize({0: "", **classes.class_names}.get)(np.asarray(classes))


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def classify(run, monkeypatch):
    monkeypatch.setattr("regionkit.segmentation.classify.classifier._N_TREES", 16)  # for speed
    write_scene("scene.tif", IMAGE)
    write_features("samples.gpkg", squares())
    return lambda line, **options: run("classify", *line.split(), **options)


USUAL = "--samples samples.gpkg --field crop"


@pytest.mark.parametrize("where", ["--in-memory", "--lazy"])
def test_from_a_scene_to_a_map(classify, where):
    valid = np.indices(TRUTH.shape)[0] > 2
    write_scene("scene.tif", IMAGE * valid[..., None])
    outputs = "-o map.gpkg -o map.tif -o map.csv --confidence sure.tif --accuracy accuracy.csv"
    done = classify(f"scene.tif {USUAL} --dissolve {outputs} {where}")
    assert "Accuracy 100.0%" in done.stdout
    assert np.array_equal(named_pixels("map.tif"), np.where(valid, TRUE_NAMES, ""))
    meta, _, shapes, columns = pyogrio.raw.read("map.gpkg")
    table = dict(zip(meta["fields"], columns, strict=True))
    assert len(shapes) == rk.components(TRUTH, connectivity=4).max()
    for name in NAMES.values():
        area = shapely.area(shapely.from_wkb(shapes[table["class"] == name])).sum()
        assert area == table["area"][table["class"] == name].sum()
        assert area == 100 * np.count_nonzero((name == TRUE_NAMES) & valid)
    sure = rk.read("sure.tif")
    assert sure.crs == CRS
    assert np.array_equal((sure.pixels > 33) & (sure.pixels <= 100), valid)
    for path in ("map.csv", "accuracy.csv"):
        assert {row["class"] for row in rows_of(path)} == {"forest", f"'{NAMES[2]}", NAMES[5]}


def test_a_saved_table_serves_a_folder(classify):
    classify(f"scene.tif {USUAL} --region-size 3000m2 --save-training table.csv -o first.tif")
    assert float(rows_of("table.csv")[0]["region_size"]) == 30
    Path("later").mkdir()
    for seed in (1, 2):
        write_scene(f"later/{seed}.tif", fields(seed)[0])
    done = classify("later --training table.csv -o {stem}.tif -o all.csv")
    assert not done.stdout
    assert len(rows_of("all.csv")) == 2 * TRUTH.size // 30
    for seed in (1, 2):
        assert np.array_equal(named_pixels(f"{seed}.tif"), np.vectorize(NAMES.get)(fields(seed)[1]))


def test_scenes_without_samples_are_classified_too(classify):
    write_scene("east.tif", IMAGE, east=6e5)
    done = classify(f"scene.tif east.tif {USUAL} -o maps/{{stem}}.tif")
    assert "samples on 1 of 2 images" in done.stderr
    assert np.array_equal(named_pixels("maps/east.tif"), TRUE_NAMES)


def test_the_parts_of_a_multipolygon_are_one_sample(classify):
    names = TRUE_NAMES[::20, ::20].ravel()
    shapes = [shapely.union_all(squares()[names == name]) for name in NAMES.values()]
    write_features("parts.gpkg", shapes, list(NAMES.values()), field="Class")
    assert "accuracy is unknown" in classify("scene.tif --samples parts.gpkg -o map.tif").stdout
    scene = rk.read("scene.tif")
    samples = rk.read_labels("parts.gpkg", scene, field="class")
    for window in (((0, 60), (0, 80)), ((0, 60), (20, 80))):
        assert len({*rk.training_table(scene.crop(*window), samples.crop(*window)).samples}) == 3


def test_points_classify_parcels(classify):
    write_features("points.gpkg", shapely.centroid(squares()))
    write_features("parcels.gpkg", squares(margin=0), field="owner")
    classify("scene.tif --samples points.gpkg --field crop --regions parcels.gpkg -o map.csv")
    found = [row["class"].removeprefix("'") for row in rows_of("map.csv")]
    assert found == [name.removeprefix("'") for name in TRUE_NAMES[::20, ::20].ravel()]


@pytest.mark.parametrize("samples", ["photos/a.samples.png", "photos/{stem}.samples.png"])
def test_a_label_image_goes_with_its_own_picture(classify, samples):
    Path("photos").mkdir()
    for name, seed in (("a", 0), ("b", 1)):
        PIL.Image.fromarray(fields(seed)[0]).save(f"photos/{name}.png")
    rk.write("photos/a.samples.png", rk.Image(SAMPLES, "YX", class_names=NAMES))
    classify(f"photos --samples {samples} -o maps/{{stem}}.png")
    assert sorted(it.name for it in Path("maps").iterdir()) == ["a.png", "b.png"]
    assert np.array_equal(named_pixels("maps/b.png"), np.vectorize(NAMES.get)(fields(1)[1]))
    Path("photos/a.samples.png").rename("drawn.png")
    done = classify("photos --samples drawn.png -o maps/{stem}.png", status=1)
    assert "nothing tells which image drawn.png was drawn on" in done.stderr


def test_transparent_and_ignored_pixels_are_unlabelled(classify):
    grey = np.where(SAMPLES, SAMPLES, 9).astype(np.uint8)
    alpha = np.where(SAMPLES, 255, 0).astype(np.uint8)
    grey[:3], alpha[:3] = 255, 255
    PIL.Image.fromarray(np.dstack([grey, alpha])).save("drawn.png")
    classify("scene.tif --samples drawn.png --ignore 255 --class-names 1=a,2=b,5=c -o map.tif")
    assert rk.read("map.tif").class_names == {1: "a", 2: "b", 5: "c"}
    assert np.array_equal(rk.read("map.tif"), TRUTH)


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("", 2, "give --samples, or --training"),
        ("--samples samples.gpkg", 1, "--field must name the attribute"),
        ("--samples samples.gpkg --field kind", 1, "no field 'kind'; its fields are 'crop'"),
        ("--samples outside.gpkg --field crop", 1, "lies outside the image"),
        ("--samples bare.gpkg --field crop", 1, "CRS"),
        ("--samples one.gpkg --field crop", 1, "all of one class, 'forest'"),
        ("--samples {stem}.png", 1, "has no samples for scene.tif"),
        ("--training samples.gpkg", 1, "is no training table"),
        (f"{USUAL} --save-training table.pkl", 2, "one .csv file"),
        (f"{USUAL} --confidence sure.gpkg", 2, "--confidence must end in"),
        (f"{USUAL} --accuracy map.csv", 1, "map.csv"),
    ],
)
def test_bad_input_writes_nothing(classify, options, status, message):
    write_features("outside.gpkg", squares(east=6e5))
    write_features("bare.gpkg", shapely.transform(squares(), lambda it: it / 1e5), crs=None)
    write_features("one.gpkg", squares(), ["forest"] * 12)
    before = sorted(Path().iterdir())
    assert message in classify(f"scene.tif {options} -o map.csv", status=status).stderr
    assert sorted(Path().iterdir()) == before


def test_inputs_are_never_replaced(classify):
    classify(f"scene.tif {USUAL} --save-training table.csv -o map.tif")
    before = [Path(it).read_bytes() for it in ("table.csv", "samples.gpkg")]
    for options in ("-o table.csv", "--save-training table.csv", f"{USUAL} -o samples.gpkg"):
        classify(f"scene.tif --training table.csv {options}", status=1)
    assert [Path(it).read_bytes() for it in ("table.csv", "samples.gpkg")] == before


def test_names_and_ignore_go_by_the_values_of_a_field(classify):
    codes = np.array([0, 0, 1, 0, 0, 2])[TRUTH[::20, ::20].ravel()]
    write_vector("codes.gpkg", [*squares(), squares(0)[0]], {"class": [*codes, 3]})
    line = "scene.tif --samples codes.gpkg --ignore 3 -o map.tif --class-names"
    classify(f"{line} 0=a,1=b,2=c")
    assert np.array_equal(named_pixels("map.tif"), np.array([*" ab  c"])[TRUTH])
    assert "class 0 has no name" in classify(f"{line} a,b,c", status=1).stderr


def test_samples_and_regions_have_their_own_layers(classify):
    write_vector("parcels.gpkg", squares(margin=0))
    write_vector("samples.gpkg", squares(margin=0)[:5], layer="fields")
    line = f"scene.tif {USUAL} --from-layer samples -o map.csv --regions"
    for regions, count in (("parcels.gpkg", 12), ("samples.gpkg --from-layer regions=fields", 5)):
        classify(f"{line} {regions}")
        assert len(rows_of("map.csv")) == count


def write_photos(count):
    Path("photos").mkdir()
    for seed in range(count):
        PIL.Image.fromarray(fields(seed)[0]).save(f"photos/{seed}.png")


def test_each_annotation_of_coco_is_a_sample(classify, run):
    write_photos(3)
    Path("masks").mkdir()
    for seed in (0, 1):
        rk.write(f"masks/{seed}.png", rk.Image(fields(seed)[2], "YX", class_names=NAMES))
    run("export", "masks", "--image=photos", "-o", "all.json")
    done = classify("photos --samples all.json --accuracy a.csv -o maps/{stem}.png")
    assert "samples on 2 of 3 images" in done.stderr
    assert [(it["n_samples"], it["recall"]) for it in rows_of("a.csv")] == [("8", "1.0")] * 3


@pytest.mark.parametrize("suffix", ["geojson", "json", "txt"])
def test_shapes_in_pixels_go_with_their_own_picture(classify, suffix):
    write_photos(2)
    path = Path("1.samples.txt" if suffix == "txt" else "1.samples.geojson")
    rk.write(path, rk.Image(fields(1)[2], "YX", class_names={1: "a", 2: "b", 5: "c"}))
    path = path.rename(path.with_suffix(f".{suffix}"))
    done = classify(f"photos --samples {path} -o maps/{{stem}}.png")
    assert "samples on 1 of 2 images" in done.stderr
    assert np.array_equal(named_pixels("maps/0.png"), np.array([*" ab  c"])[TRUTH])
    path = path.rename(f"drawn.{suffix}")
    done = classify(f"photos --samples {path} -o maps/{{stem}}.png", status=1)
    assert "nothing tells which image" in done.stderr


def test_colours_on_the_map_are_the_same_classes_in_every_mask(classify):
    colours = np.zeros((6, 3), np.uint8)
    colours[[1, 2, 5]] = 255 * np.eye(3)
    for folder, pixels in (("scenes", IMAGE), ("masks", colours[SAMPLES])):
        Path(folder).mkdir()
        write_scene(f"{folder}/a.tif", pixels)
        write_scene(f"{folder}/b.tif", pixels[::-1, ::-1], east=6e5)
    line = "scenes --samples masks -o maps/{stem}.tif"
    assert "Accuracy 100.0%" in classify(line).stdout
    assert set(named_pixels("maps/a.tif")[TRUTH == 2]) == {"#00ff00"}
    assert "are colours" in classify(f"{line} --class-names a,b,c", status=1).stderr


def test_ignoring_a_sample_value_is_refused_beside_a_table_alone(classify):
    classify(f"scene.tif {USUAL} --save-training table.csv -o a.tif")
    refused = classify("scene.tif --training table.csv --ignore 1 -o b.csv", status=2)
    assert "is for --samples" in refused.stderr
