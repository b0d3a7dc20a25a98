import csv

import numpy as np
import pandas as pd
import PIL.Image
import pytest

import regionkit as rk
from regionkit.segmentation.classify.training import join_tables
from tests.segmentation.classify.scenes import NAMES, fields

IMAGE, TRUTH, SAMPLES = fields()
OTHER, OTHER_TRUTH, OTHER_SAMPLES = fields(1)


@pytest.fixture
def saved(tmp_path):
    table = rk.training_table(IMAGE / 7, rk.Image(SAMPLES, "YX", class_names=NAMES), region_size=30)
    table.save(tmp_path / "table.csv")
    return table, tmp_path / "table.csv"


def test_a_saved_table_gives_the_same_result(saved):
    table, path = saved
    loaded = rk.TrainingTable.load(path)
    assert (loaded.source, loaded.class_names) == (table.source, NAMES)
    assert all(np.array_equal(loaded.columns[name], it) for name, it in table.columns.items())
    first, second = (rk.classify(OTHER / 7, it) for it in (table, path))
    assert np.array_equal(second.labels, OTHER_TRUTH)
    assert np.array_equal(first.confidence, second.confidence)


def test_names_are_no_formulas(saved):
    with saved[1].open(encoding="utf-8", newline="") as file:
        names = {row["class"] for row in csv.DictReader(file)}
    assert names == {"forest", "'" + NAMES[2], "'" + NAMES[5]}


def test_a_table_may_be_edited(saved):
    _, path = saved
    frame = pd.read_csv(path)
    frame.loc[frame["class_id"] != 1, "class"] = "other"
    frame.iloc[3:].to_csv(path, encoding="utf-8-sig")
    result = rk.classify(IMAGE / 7, path)
    assert sorted(result.class_names.values()) == ["forest", "other"]
    assert np.array_equal(result.labels == 1, TRUTH == 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda it: it.assign(format_version=2), "format 2 needs a newer regionkit"),
        (lambda it: it.drop(columns="contrast"), "lacks the column 'contrast'"),
        (lambda it: it.iloc[:0], "no rows"),
        (lambda it: it.assign(mean_0=np.inf), "'mean_0' holds numbers that are not finite"),
        (lambda it: it.assign(class_id=0), "'class_id' must count from 1"),
        (lambda it: it.assign(region_size=it.index), "differ in ndim or region_size"),
    ],
)
def test_a_faulty_file_is_refused(saved, change, message):
    _, path = saved
    change(pd.read_csv(path)).to_csv(path, index=False)
    with pytest.raises(ValueError, match=f"cannot read .* as a training table: .*{message}"):
        rk.TrainingTable.load(path)


def test_classes_of_several_images_are_joined_by_name():
    first = rk.Image(SAMPLES * (SAMPLES == 1), "YX", class_names={1: "a"})
    renumbered = np.array([0, 0, 1, 0, 0, 2])[OTHER_SAMPLES]
    second = rk.Image(renumbered, "YX", class_names={1: "b", 2: "c"})
    result = rk.classify(IMAGE, [rk.training_table(OTHER, second), first])
    assert result.class_names == {1: "b", 2: "c", 3: "a"}
    assert np.array_equal(result.labels, np.array([0, 3, 1, 0, 0, 2])[TRUTH])
    assert result.report.n_samples.tolist() == [4, 4, 4]


def test_colours_are_the_same_classes_in_every_mask(tmp_path):
    colours = np.zeros((6, 3), np.uint8)
    colours[[1, 2, 5]] = 255 * np.eye(3)
    pairs = (IMAGE[::-1, ::-1], SAMPLES[::-1, ::-1]), (OTHER, OTHER_SAMPLES)
    tables = [rk.training_table(IMAGE, rk.Image(colours[SAMPLES], "YXC"))]
    for at, (image, samples) in enumerate(pairs):
        PIL.Image.fromarray(colours[samples]).save(tmp_path / f"{at}.png")
        labels = rk.read_labels(tmp_path / f"{at}.png", image)
        assert labels.class_names is None  # or masks of instances would be written as classes
        tables.append(rk.training_table(image, labels))
    assert len({tuple(it.class_names.items()) for it in tables}) > 1
    result = rk.classify(IMAGE, tables)
    assert result.accuracy == 1
    assert result.class_names[result.labels[TRUTH == 2][0]] == "#00ff00"


def test_one_file_of_samples_on_two_dates_has_the_same_samples():
    named = rk.Image(SAMPLES, "YX", name="samples.gpkg")
    for samples, count in ((named, 12), (SAMPLES, 24)):
        joined = join_tables([rk.training_table(it, samples) for it in (IMAGE, IMAGE + 3)])
        assert len(np.unique(joined.samples)) == count


def test_tables_of_other_regions_are_not_joined():
    tables = [rk.training_table(IMAGE, SAMPLES, region_size=size) for size in (20, 40)]
    with pytest.raises(ValueError, match="one region size, not 20 and 40"):
        rk.classify(IMAGE, tables)
