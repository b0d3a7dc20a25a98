from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile

import regionkit as rk
from docs.samples import draw_cells

CHANNELS, CELLS, COUNTS = draw_cells(0)
NAMES = ["DAPI", "Actin", "Spots"]
ALL = ["--nuclei", "DAPI", "--cells", "Actin", "--spots", "Spots"]


def save(path, channels, axes="CYX"):
    labels = NAMES * (channels.size // CHANNELS.size or 1)
    metadata = {"axes": axes, "unit": "um", "Labels": labels}
    tifffile.imwrite(path, channels, imagej=True, resolution=(2, 2), metadata=metadata)


@pytest.mark.parametrize("convert", [np.uint16, lambda it: np.float32(it / 4096 - 1)])
def test_cells_their_parts_and_spots_are_those_drawn(run, convert):
    save("a.tif", convert(CHANNELS))
    run("cells", "a.tif", *ALL, "-o", "a.csv", "-o", "a.npy", "--save-nuclei", "n.npy")
    table, cells, nuclei = pd.read_csv("a.csv"), np.load("a.npy"), np.load("n.npy")
    assert rk.metrics.match_objects(cells, CELLS, iou=0.8).accuracy == 1
    assert table["spot_count"].tolist() == COUNTS[rk.relate(cells, CELLS)["parent"] - 1].tolist()
    assert not table["nucleus_spot_count"].any()
    assert table["nucleus_area"].median() == pytest.approx(np.pi * 4**2, rel=0.2)
    assert (table["cell_area"] == table["nucleus_area"] + table["cytoplasm_area"]).all()
    cytoplasm = convert(CHANNELS)[1][(cells == 3) & (nuclei == 0)]
    assert table["cytoplasm_mean_Actin"][2] == pytest.approx(cytoplasm.mean())
    (quality,) = pd.read_csv("a.quality.csv").to_dict("records")
    assert (quality["regions"], quality["spots"]) == (len(COUNTS), COUNTS.sum())
    assert rk.read("a.overlays/a.overlay.png").shape == (*CELLS.shape, 3)


def test_a_plate_of_one_file_a_channel_with_an_empty_and_an_incomplete_well(run):
    Path("plate").mkdir()
    empty = np.random.default_rng(0).poisson(150, CHANNELS.shape).astype(np.uint16)
    for well, channels in {"A01": CHANNELS, "A02": empty, "A03": CHANNELS[:1]}.items():
        for name, channel in zip(NAMES, channels, strict=False):
            tifffile.imwrite(f"plate/{well}_{name}_s1.tif", channel)
    run("cells", "plate", *ALL[:4], "--nucleus-threshold", 600, status=1)
    table, quality = pd.read_csv("cells.csv"), pd.read_csv("cells.quality.csv").set_index("image")
    assert table.groupby("image")["cell_mean_Spots"].count().to_dict() == {
        "A01_s1": 14,
        "A03_s1": 0,
    }
    assert quality["regions"][:2].to_dict() == {"A01_s1": 14, "A02_s1": 0}
    assert "no channel 'Actin'" in quality["error"]["A03_s1"]


def test_without_a_stain_nuclei_grow_by_a_distance_at_each_time(run):
    save("a.tif", np.stack([CHANNELS] * 2), "TCYX")
    run("cells", "a.tif", "--nuclei", 0, "--distance", "2um", "--measure", "Actin")
    table = pd.read_csv("cells.csv")
    rings = table["cell_equivalent_diameter"] - table["nucleus_equivalent_diameter"]
    assert rings.to_numpy() == pytest.approx(4, abs=0.5)
    assert [name for name in table if name.startswith("cell_mean")] == ["cell_mean_Actin"]
    assert sorted(it.name for it in Path("cells.overlays").iterdir()) == [
        "a_0.overlay.png",
        "a_1.overlay.png",
    ]


def test_filters_keep_each_row_with_its_cell(run):
    save("a.tif", CHANNELS[:, 30:, 30:])
    run("cells", "a.tif", *ALL, "-o", "all.csv")
    run("cells", "a.tif", *ALL, "-o", "inner.csv", "--no-border")
    every, inner = pd.read_csv("all.csv"), pd.read_csv("inner.csv")
    assert 0 < len(inner) < len(every)
    pd.testing.assert_frame_equal(
        inner, every.query("not touches_border == 1").reset_index(drop=True)
    )


def test_no_cell_reaches_into_missing_pixels(run):
    holed = CHANNELS.astype(np.float32)
    holed[:, :, 140:160] = np.nan
    save("a.tif", holed)
    for options in ALL, ALL[:2]:
        run("cells", "a.tif", *options, "-o", "a.npy", "--overlay", "a.png")
        assert not np.load("a.npy")[:, 140:160].any()
        assert np.load("a.npy").max() >= 12


def test_a_volume(run):
    weights = np.array([0, 0.6, 1, 1, 0.6, 0])[:, None, None, None]
    volume = np.random.default_rng(0).poisson(150 + weights * (CHANNELS.clip(150) - 150))
    save("a.tif", volume.astype(np.uint16), "ZCYX")
    run("cells", "a.tif", *ALL, "--spacing", "1,0.5,0.5")
    assert pd.read_csv("cells.csv")["centroid_z"].tolist() == pytest.approx([3] * 14, abs=0.3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--nuclei GFP", "the channels are DAPI, Actin, Spots"),
        ("--nuclei 0,1", "one channel"),
    ],
)
def test_mistakes_name_their_cause(run, options, cause):
    save("a.tif", CHANNELS)
    assert cause in run("cells", "a.tif", *options.split(), status=1).output
    assert not Path("cells.csv").exists()


def test_a_channel_that_a_whole_plate_lacks_is_said_once(run):
    for name in "abc":
        save(f"{name}.tif", CHANNELS)
    assert run("cells", ".", "--nuclei", "GFP", status=1).output.count("no channel") == 1
    assert "needs --spots" in run("cells", ".", *ALL[:2], "--save-spots", "s.tif", status=2).output


@pytest.mark.parametrize("flaw", ["hot pixels", "blank margin", "glow", "confluent"])
def test_the_cells_extent_survives_a_flaw_in_their_stain(run, flaw):
    channels, truth, (y, x) = CHANNELS.copy(), CELLS, np.indices(CELLS.shape)
    rng = np.random.default_rng(0)
    if flaw == "hot pixels":
        channels[1, rng.random(x.shape) < 0.004] = 65535
    elif flaw == "blank margin":
        channels[1, (x < 6) & (CELLS == 0)] = channels[1, (y > 215) & (CELLS == 0)] = 0
    elif flaw == "glow":
        channels[1] += np.uint16(300 * np.exp(-((x - 150) ** 2 + (y - 110) ** 2) / 2e4))
    else:
        truth = rk.expand(CELLS)
        channels[1] = rng.poisson(rk.paint(truth, rng.uniform(600, 1000, len(COUNTS))))
    save("a.tif", channels)
    run("cells", "a.tif", *ALL[:4], "-o", "a.npy")
    assert rk.metrics.match_objects(np.load("a.npy"), truth, iou=0.8).accuracy == 1


def test_haze_is_no_spot(run):
    haze = np.random.default_rng(0).poisson(150 + 100 * (CELLS > 0))
    save("a.tif", np.uint16([*CHANNELS[:2], haze]))
    run("cells", "a.tif", *ALL, "--diameter", "8um")
    assert pd.read_csv("cells.csv")["spot_count"].tolist() == [0] * len(COUNTS)


def test_real_fields(run, data):
    channels = ["--nuclei", "dna", "--cells", "cytoplasm", "--spots", "ph3"]
    run("cells", data / "real/human_cells", *channels)
    table = pd.read_csv("cells.csv")
    assert 280 < len(table) < 380
    dividing = table["spot_count"] > 0
    assert 15 <= dividing.sum() <= 30
    assert table["nucleus_mean_ph3"][dividing].median() > 3 * table["nucleus_mean_ph3"].median()
    run("cells", data / "real/bbbc022_cells_3ch_16bit.tif", "--nuclei", 0, "--cells", 1)
    table = pd.read_csv("cells.csv")
    assert 22 <= len(table) <= 28
    assert (table["cytoplasm_area"] / table["nucleus_area"]).median() > 3
    assert "nucleus_mean_c1" in table
