"""The interactive page, in a real browser. The tests share one, and so they share this file."""

import base64
import csv
import dataclasses
import io
import json
import shlex
import shutil
import time
from importlib import resources
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pyogrio.raw
import pytest
import rasterio
import shapely
import tifffile
from playwright.sync_api import expect, sync_playwright

import regionkit as rk
from regionkit.cli.frame import region_run
from regionkit.cli.frame.region_command import RegionCommand
from regionkit.cli.main import cli

NAME = "<img src=x onerror=alert(1)> <!--<script> $x '.png"
CLASS_NAMES = ['=1+1,"a"', "<b>x</b> &amp; 'y'", "forêt 森 🌳"]
LEAST_DESKTOP, LAPTOP, PHONE = (870, 490), (1366, 625), (360, 700)
BETWEEN_DOWNLOADS = 0.11  # seconds; Chromium drops all but ten downloads a second
REPLACE_DOCUMENT = """(text) => {
    for (let id = setTimeout(() => {}); id; id--) clearTimeout(id);
    for (let id = requestAnimationFrame(() => {}); id; id--) cancelAnimationFrame(id);
    document.open();
    document.write(text);
    document.close();
}"""
GLOBE = {"transform": rasterio.Affine(0.04, 0, 10, 0, -0.04, 65), "crs": "EPSG:4326"}

with resources.as_file(resources.files("regionkit") / "data/coffee.jpg") as coffee:
    PHOTO = np.array(PIL.Image.open(coffee).resize((120, 80)))
SAUCER, COFFEE, TABLE = (28, 54), (58, 28), (110, 60)  # x and y
TILES = np.kron(np.arange(1, 25).reshape(4, 6), np.ones((20, 20), int))


class Page:
    """A browser's tab, driven as a user would."""

    def __init__(self, tab):
        self.tab, self.devtools, self.errors = tab, tab.context.new_cdp_session(tab), []
        self.last_download = 0.0
        tab.on("pageerror", lambda error: self.errors.append(error))

    def __getattr__(self, name):
        return getattr(self.tab, name)

    def open(self, path):
        self.tab.goto(Path(path).absolute().as_uri())
        self.wait()
        return self

    def show(self, path):
        """Replace the document. That is far cheaper than to open a file, but allows no reload."""
        self.tab.evaluate(REPLACE_DOCUMENT, Path(path).read_text("utf-8"))
        self.wait()

    def resize(self, width, height, *, density=1, is_phone=False):
        screen = {"width": width, "height": height, "deviceScaleFactor": density}
        self.devtools.send("Emulation.setDeviceMetricsOverride", screen | {"mobile": is_phone})
        self.devtools.send("Emulation.setTouchEmulationEnabled", {"enabled": is_phone})

    def reload(self):
        self.tab.reload()
        self.wait()

    def wait(self):
        self.tab.wait_for_function("() => document.querySelector('[data-ready]') !== null")

    def on_screen(self, x, y):
        """Return where a pixel of the fitted image is."""
        stage = self.locator("#stage").bounding_box()
        width, _, height, *_ = self.text_content("#summary").split()
        zoom = min(stage["width"] / int(width), stage["height"] / int(height))
        return (
            stage["x"] + stage["width"] / 2 + (x + 0.5 - int(width) / 2) * zoom,
            stage["y"] + stage["height"] / 2 + (y + 0.5 - int(height) / 2) * zoom,
        )

    def mark(self, *pixels):
        for pixel in pixels:
            self.mouse.click(*self.on_screen(*pixel))

    def choose(self, value):
        self.press_button(f"[type=radio][value={value}]")

    def press_button(self, selector):
        """Click, whether its panel is open or not."""
        self.tab.evaluate("(it) => document.querySelector(it).click()", selector)

    def cut(self, count):
        self.enter("#count", str(count))

    def add_class(self, name):
        self.enter("#class-name", name)

    def enter(self, field, text):
        self.fill(field, text)
        self.keyboard.press("Enter")

    def download(self, button="#download"):
        time.sleep(max(self.last_download + BETWEEN_DOWNLOADS - time.monotonic(), 0))
        with self.expect_download() as download:
            self.press_button(button)
        self.last_download = time.monotonic()
        download.value.save_as(download.value.suggested_filename)
        return download.value.suggested_filename

    def command(self):
        return shlex.split(self.text_content("#command"))

    def downloaded(self):
        return np.array(PIL.Image.open(self.download()))

    def drawn(self, canvas="overlay"):
        encoded = self.evaluate(
            """async (id) => {
                for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
                const blob = await new Promise((done) => document.getElementById(id).toBlob(done));
                return btoa(Array.from(await blob.bytes(), (b) => String.fromCharCode(b)).join(""));
            }""",
            canvas,
        )
        return np.array(PIL.Image.open(io.BytesIO(base64.b64decode(encoded))))

    def measurements(self):
        names, values = (self.locator(tag).all_text_contents() for tag in ("dt", "dd"))
        return dict(zip(names, values, strict=True))

    def column(self, position):
        return self.locator(f"#table td:nth-child({position})")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("no chromium on the PATH, so the interactive page is not tested")
    with sync_playwright() as playwright:
        # Without a graphics card, Chromium would emulate one, at several times the cost.
        flags = ["--disable-gpu", "--disable-software-rasterizer"]
        # It would also run its address bar as web pages, which nobody sees.
        flags += ["--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture(scope="module")
def shared_page(browser, tmp_path_factory):
    """A new tab costs as much as several tests."""
    blank = tmp_path_factory.mktemp("tab") / "blank.html"
    blank.touch()
    permissions = ["clipboard-read", "clipboard-write"]
    tab = browser.new_context(offline=True, no_viewport=True, permissions=permissions).new_page()
    tab.goto(blank.as_uri())
    return Page(tab)


@pytest.fixture
def page(shared_page, run):
    """The tab, offline and with empty storage. Its pages must raise no error."""
    shared_page.resize(*LEAST_DESKTOP)
    yield shared_page
    shared_page.evaluate(REPLACE_DOCUMENT, "")
    shared_page.evaluate("localStorage.clear(), sessionStorage.clear()")
    errors, shared_page.errors[:] = [*shared_page.errors], []
    assert not errors


@pytest.fixture
def photo_page(run):
    PIL.Image.fromarray(PHOTO).save("photo.png")
    run("segment", "photo.png", "-n", 12, "-o", "photo.html")
    return "photo.html"


@pytest.fixture
def tiles_page(run):
    rk.write("tiles.html", TILES, image=PHOTO)
    return "tiles.html"


def region_at(labels, *pixels):
    return np.isin(labels, [labels[y, x] for x, y in pixels])


def assert_same_table(*paths):
    pd.testing.assert_frame_equal(*map(pd.read_csv, paths), check_dtype=False, rtol=1e-9, atol=1e-9)


def save_farm(path):
    farm = shapely.box(10.8, 62.6, 14, 64.2)  # columns 20 to 100, and rows 20 to 60
    Path(path).write_text(shapely.to_geojson(farm))


def save_scene(path):
    with rasterio.open(path, "w", "GTiff", 120, 80, 3, dtype="uint8", **GLOBE) as file:
        file.write(np.moveaxis(PHOTO, -1, 0))


# The command and the numbers

# Each command, and the cut to move to if its page has a slider.
COMMANDS = {
    "segment": [
        ("in/scene.tif --properties default,border --named-columns", 5),
        ("in/photo.png --leaves 1000", 950),
        ("in/photo.png --start-from in/fine.tif", 950),
        ("in/photo.png --leaves pixels --linkage ward --level 300", 950),
        ("in/photo.png --region-size 40 --mask in/mask.png", 100),
        ("in/bands --as-bands --spacing 2,0.5 --measure 1", 9),
        ("in/photo.png --lazy -n 9", None),
    ],
    "hierarchy": [("in/photo.png --region-size 40 -n 9", 20)],
    "superpixels": [("in/scene.tif -n 40 --no-learned", None)],
    "minstpixel": [("in/photo.png -n 40", None)],
    "felzenszwalb": [("in/photo.png --channel 0 --channel 2", None)],
    "watershed": [("in/photo.png --markers in/{stem}.samples.png", None)],
    "objects": [("in/cells.tif --bright --min-size 2um2 --spacing 0.5", None)],
    "components": [("in/mask.png --background none", None)],
    "cells": [("in/cells.tif --nuclei 0", None)],
    "classify": [("in/photo.png --samples in/photo.samples.png --dissolve", None)],
    "export": [("in/photo.samples.png --image in/photo.png", None)],
    "kmeans": [
        ("in/photo.png -k 3 --min-size 30", None),
        ("in/photo.png -k 3 --min-size 30 --components pieces.tif", None),
    ],
    "heng": [("in/photo.png", None)],
    "isodata": [("in/photo.png -k 3", None)],
    "agglomerative": [("in/photo.png -k 3 --max-leaves 20 --class-names a,b,c", 6)],
    "divisive": [("in/photo.png -k 3 --max-leaves 20", 6)],
    "normalized-cut": [("in/photo.png -n 3 --n-superpixels 40", None)],
    "min-cut": [("in/photo.png -n 3 --n-superpixels 40", None)],
    "eigenvector": [("in/photo.png -k 3 --n-superpixels 40", None)],
}


def save_inputs():
    Path("in/bands").mkdir(parents=True)
    PIL.Image.fromarray(PHOTO).save("in/photo.png")
    for band in range(3):
        tifffile.imwrite(f"in/bands/b{band}.tif", PHOTO[..., band])
    save_scene("in/scene.tif")
    y, x = np.indices(TILES.shape)
    rk.write("in/fine.tif", y // 3 * 40 + x // 3 + 1)
    rk.write("in/mask.png", 255 * (abs(x - 70) > 3))
    rk.write("in/photo.samples.png", 3 * (TILES == 9) + 700 * (TILES == 24))
    discs = np.hypot(x % 40 - 20, y % 40 - 20) < 9
    noise = np.random.default_rng(0).integers(0, 9, discs.shape)
    tifffile.imwrite("in/cells.tif", (200 * discs + noise).astype(np.uint8))


def test_every_region_command_has_a_case():
    commands = [cli.get_command(None, name) for name in cli.list_commands(None)]
    assert {it.name for it in commands if isinstance(it, RegionCommand)} == {*COMMANDS}


@pytest.mark.parametrize(
    ("name", "words", "count"), [(name, *it) for name, cases in COMMANDS.items() for it in cases]
)
def test_the_pages_command_gives_its_regions_and_its_table(run, page, name, words, count):
    save_inputs()
    run(name, *words.split(), "-o", "out/{stem}.html")
    page.resize(240, 200)  # little to draw
    page.show(*Path("out").glob("*.html"))
    assert page.is_visible("#slider") == bool(count)
    assert ("--in-memory" in page.text_content("#remark")) == ("--lazy" in words)
    if count:
        page.cut(count)
    table = pd.read_csv(downloaded := page.download("#download-table"))
    page.choose("objects")
    page.press_button("#all-objects")
    regions = np.r_[0, table["label"]][rk.read(page.download()).pixels]

    program, *arguments = page.command()
    run(*arguments, "-o", "again.csv", "-o", "again.npy")
    assert (program, len(table)) == ("regionkit", count or len(table))
    assert_same_table(downloaded, "again.csv")
    if name == "classify":  # its label files hold the classes
        regions = np.r_[0, table["class"]][regions]
    assert np.array_equal(regions, np.load("again.npy"))


@pytest.mark.parametrize(("output", "again"), [("a.tif", "b.npy"), ("a.npy", "b.tif")])
def test_the_command_of_a_masked_scene_serves_any_output(run, page, output, again):
    save_scene("scene.tif")
    save_farm("farm.geojson")
    run("segment", "scene.tif", "--mask", "farm.geojson", "-n", 9, "-o", "a.html", "-o", output)
    page.show("a.html")
    run(*page.command()[1:], "-o", "again.csv", "-o", again)
    assert_same_table(page.download("#download-table"), "again.csv")


def test_the_command_works_in_chunks_if_a_cluster_did(run, monkeypatch):
    def as_on_a_cluster(process, job, inputs, run_inputs=region_run.run_inputs):
        return run_inputs(process, dataclasses.replace(job, lazy=True, scheduler=None), inputs)

    monkeypatch.setattr(region_run, "run_inputs", as_on_a_cluster)
    save_scene("scene.tif")
    run("components", "scene.tif", "--channel", 0, "--scheduler", "cluster", "-o", "a.html")
    assert '"regionkit components scene.tif --channel=0 --lazy"' in Path("a.html").read_text(
        "utf-8"
    )


def test_the_attributes_of_features_are_as_in_the_csv(run, page):
    save_scene("scene.tif")
    boxes = [shapely.box(10.5 + at, 63, 11.3 + at, 64) for at in range(3)]
    rows = [{"depth": -5, "crop": "=<b>", "wet": True}, {}, {"depth": -12, "crop": "-"}]
    features = [
        {"type": "Feature", "properties": row, "geometry": box.__geo_interface__}
        for row, box in zip(rows, boxes, strict=True)
    ]
    Path("a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    days = np.array(["2020-01-02", "NaT", "2019-05-06"], "M8[D]")
    place = {"crs": GLOBE["crs"], "geometry_type": "Polygon"}
    pyogrio.raw.write("a.gpkg", shapely.to_wkb(boxes), [days], ["sown"], **place)
    for name in ("a.geojson", "a.gpkg"):
        run("export", name, "--image", "scene.tif", "-o", "a.html", "-o", "a.csv")
        page.show("a.html")
        assert_same_table(page.download("#download-table"), "a.csv")


def test_names_stay_text_and_the_keyboard_copies_the_command(run, page):
    PIL.Image.fromarray(PHOTO).save(NAME)
    run("segment", NAME, "--channel-names", "</script>,b,c", "--named-columns", "-o", "a.html")
    page.show("a.html")
    assert (page.title(), page.text_content("h1")) == (NAME, NAME)
    assert "mean_</script>" in page.measurements()
    page.cut(39)
    page.press("#slider", "ArrowRight")
    page.press("#copy", "Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert (shlex.split(copied)[2], copied.split()[-1]) == (NAME, "--n-regions=40")
    page.keyboard.press("Shift+Tab")
    assert page.evaluate("getSelection().toString()") == copied


def test_a_regions_measurements_are_in_its_unit_and_stay_when_the_pointer_leaves(run, page):
    save_scene("scene.tif")
    run("segment", "scene.tif", "-n", 12, "-o", "a.html", "-o", "a.csv", "-o", "a.npy")
    label = np.load("a.npy")[COFFEE[::-1]]
    page.resize(*LAPTOP)
    page.show("a.html")
    page.mouse.move(*page.on_screen(*COFFEE))
    page.wait_for_timeout(450)
    page.mouse.move(*page.on_screen(*TABLE))
    page.hover("#region-title")
    expect(page.locator("#region-title")).to_have_text(f"Region {label}")
    shown = {name: float(it.replace(",", "")) for name, it in page.measurements().items()}
    row = pd.read_csv("a.csv", index_col="label").loc[label]
    assert shown == pytest.approx(row.to_dict(), rel=1e-5)
    assert "areas in m²" in page.text_content("#region-note")
    expect(page.locator("dt", has_text="mean_2")).to_be_in_viewport(ratio=1)


def test_a_cut_too_fine_to_be_measured_says_so(run, page, monkeypatch):
    monkeypatch.setattr("regionkit.io.page.measurements.MOST_MEASURED", 30)
    PIL.Image.fromarray(PHOTO).save("photo.png")
    run("segment", "photo.png", "-o", "a.html")
    page.show("a.html")
    page.cut(30)
    table = pd.read_csv(page.download("#download-table"))
    assert np.array_equal(table["area"], rk.measure(rk.segment(PHOTO, n_regions=30))["area"])
    page.cut(31)
    page.mark(COFFEE)
    assert "up to 30 regions" in page.text_content("#region-note")


# Labelling


def test_a_trimmed_selection_survives_a_stray_click_a_reload_and_back(page, photo_page):
    coarse, fine = (rk.segment(PHOTO, n_regions=count) for count in (3, 60))
    trimmed = region_at(coarse, COFFEE) & ~region_at(fine, COFFEE)
    page.open(photo_page)
    for count in (3, 60, 2):
        page.cut(count)
        page.mark(COFFEE)
    page.reload()
    assert page.input_value("#count") == "2"
    page.keyboard.press("Control+z")
    assert np.array_equal(page.downloaded(), 255 * trimmed)
    page.goto("about:blank")
    page.go_back()
    page.wait()
    assert np.array_equal(page.downloaded(), 255 * trimmed)
    page.click("#redo")
    assert np.array_equal(page.downloaded() > 0, region_at(rk.segment(PHOTO, n_regions=2), COFFEE))
    page.click("#clear")
    for _ in range(2):
        page.click("#undo")
    assert np.array_equal(page.downloaded(), 255 * trimmed)


def test_two_tabs_share_their_marks(page, photo_page):
    rk.write("tiles.html", TILES, image=rk.read("photo.png"))
    page.show(photo_page)
    page.mark(COFFEE)
    first = page.downloaded()
    with page.context.new_page() as tab:
        second = Page(tab)
        second.resize(*LEAST_DESKTOP)
        second.open(photo_page).keyboard.press("Control+z")
        expect(page.locator("#download")).to_be_disabled()
        second.keyboard.press("Control+y")
        expect(page.locator("#download")).to_be_enabled()
        second.show("tiles.html")
        second.mark(TABLE)
        both = (first > 0) | region_at(TILES, TABLE)
        expect(page.locator("#marked")).to_contain_text(f"{both.sum():,} pixels")
    assert np.array_equal(page.downloaded() > 0, both)
    assert not second.errors


def test_marks_keep_their_pixels_in_a_page_with_other_regions(page, photo_page):
    labels = TILES * (TILES != 9)
    rk.write("tiles.html", labels, image=rk.read("photo.png"))
    page.show(photo_page)
    page.mark(COFFEE)
    first = page.downloaded() > 0
    page.show("tiles.html")
    assert np.array_equal(page.downloaded() > 0, first)
    table = pd.read_csv(page.download("#download-table"), index_col="label")
    assert (table["n_pixels"] == 400).all()
    assert {*table.index[table["selection"].notna()]} == {*labels[first]} - {0}
    page.click("#clear")
    page.show("tiles.html")
    page.click("#undo")
    page.mark((70, 30))
    page.show(photo_page)
    assert np.array_equal(page.downloaded() > 0, first | (TILES == 10))

    PIL.Image.fromarray(PHOTO + (TILES == 1)[..., None]).save("photo.png")
    rk.write("other.html", labels, image=rk.read("photo.png"))
    page.show("other.html")
    expect(page.locator("#download")).to_be_disabled()


def test_view_and_zoom_survive_a_reload_and_a_resize(page, photo_page):
    page.resize(1200, 490)
    page.open(photo_page)
    page.select_option("#view", "false")
    page.mouse.move(*page.on_screen(*COFFEE))
    page.mouse.wheel(0, -400)
    page.wait_for_timeout(50)
    before = page.drawn()
    page.reload()
    assert page.input_value("#view") == "false"
    assert np.array_equal(page.drawn(), before)
    page.resize(1000, 490)
    page.wait_for_function("(width) => overlay.width < width", arg=before.shape[1])
    assert (page.drawn()[:, 1:-1] == before[:, 101:-101]).mean() > 0.999


def test_a_full_storage_costs_other_pages_their_undo_but_no_marks(
    run, page, photo_page, tiles_page
):
    fill = """() => {
        for (let size = 2 ** 22; size >= 1; size /= 2)
            try { localStorage.setItem(localStorage.length, "x".repeat(size)) } catch {}
    }"""
    page.show(photo_page)
    page.mark(COFFEE, TABLE)
    first = page.downloaded()
    page.evaluate(fill)
    page.show(tiles_page)
    page.mark(COFFEE)
    expect(page.locator("#unsaved")).to_be_hidden()
    page.evaluate(fill)
    page.choose("classes")
    page.add_class("long" * 500)
    expect(page.locator("#unsaved")).to_be_visible()
    page.show(tiles_page)
    assert np.array_equal(page.downloaded() > 0, region_at(TILES, COFFEE))

    page.evaluate("for (let key = 0; key < 99; key++) localStorage.removeItem(key)")
    rk.write("other.html", TILES, image=rk.read("photo.png"))
    page.show("other.html")
    page.mark(SAUCER)  # with no knowledge of the first page's marks, so it must not hide them
    page.show(photo_page)
    assert np.array_equal(page.downloaded(), first)


def test_blocked_storage_is_said_to_be_so(page, tiles_page):
    page.evaluate(
        """() => {
            window.allowed = Object.getOwnPropertyDescriptor(window, "localStorage");
            Object.defineProperty(window, "localStorage", { get() { throw Error() } });
        }"""
    )
    try:
        page.show(tiles_page)
        page.mark(COFFEE)
        expect(page.locator("#unsaved")).to_be_visible()
        assert np.array_equal(page.downloaded() > 0, region_at(TILES, COFFEE))
    finally:
        page.evaluate("void Object.defineProperty(window, 'localStorage', allowed)")


def test_classes_from_two_cuts_are_samples_for_classify(run, page, photo_page):
    expected = np.zeros(TILES.shape, int)
    page.show(photo_page)
    page.choose("classes")
    for at, (count, pixel) in enumerate([(12, SAUCER), (12, TABLE), (40, COFFEE)]):
        page.cut(count)
        page.add_class(CLASS_NAMES[at])
        page.mark(pixel)
        expected[region_at(rk.segment(PHOTO, n_regions=count), pixel)] = at + 1
    page.show(photo_page)
    page.cut(40)
    assert page.locator("#classes .name").all_text_contents() == CLASS_NAMES
    with Path(page.download("#download-table")).open(encoding="utf-8") as file:
        cells = {row["class"] for row in csv.DictReader(file)}
    assert cells == {"", f"'{CLASS_NAMES[0]}", *CLASS_NAMES[1:]}
    samples = rk.read_labels(page.download(), rk.read("photo.png"))
    assert np.array_equal(samples.bands[..., 0], expected)
    assert samples.class_names == dict(enumerate(CLASS_NAMES, 1))

    run("classify", "photo.png", "--samples", "photo.samples.png", "--dissolve", "-o", "map.html")
    page.show("map.html")
    assert np.array_equal(page.downloaded()[..., 0], expected)  # to add to, where the map is wrong
    colours = page.drawn()
    assert colours[colours[..., 3] > 0, :3].max(axis=1).min() > 200  # no dark stripes hide the map
    assert page.locator("#legend li").all_text_contents() == sorted(CLASS_NAMES)
    for pixel, name in zip([SAUCER, TABLE, COFFEE], CLASS_NAMES, strict=True):
        page.mouse.move(*page.on_screen(*pixel))
        assert page.measurements()["class"] == name


def test_classes_are_chosen_renamed_and_removed_with_undo(page, tiles_page):
    page.show(tiles_page)
    page.choose("classes")
    page.mark((10, 30))
    page.add_class("water")
    page.mark((30, 30))
    page.keyboard.press("1")
    page.keyboard.press("Alt+2")  # a browser's key for its second tab
    page.mark((50, 30))
    for name in ("water", "land"):  # the first is taken
        if page.is_hidden("#classes [type=text]"):
            page.click("[aria-label='Rename class 1']")
        page.enter("#classes [type=text]", name)
    page.click("[aria-label='Remove land']")
    assert np.array_equal(page.downloaded()[..., 0], 2 * (TILES == 8))
    page.click("#undo")
    samples = rk.read(page.download())
    assert samples.class_names == {1: "land", 2: "water"}
    assert np.array_equal(samples.bands[..., 0], np.isin(TILES, [7, 9]) + 2 * (TILES == 8))


def test_objects_and_background_are_masks_for_train(run, page):
    PIL.Image.fromarray(PHOTO).save("photo.png")
    rk.write("a.html", TILES, image=rk.read("photo.png"))
    page.show("a.html")
    page.choose("objects")
    page.mark((30, 30), (70, 30))
    page.keyboard.down("Shift")
    page.mark((70, 50))
    page.keyboard.up("Shift")
    page.choose("background")
    page.choose("paint")
    page.mouse.move(*page.on_screen(10, 70))
    page.mouse.down()
    page.mouse.move(*page.on_screen(110, 70))
    page.mouse.up()
    objects = (TILES == 8) + 2 * np.isin(TILES, [10, 16])
    is_labelled = (objects > 0) | (TILES > 18)
    assert np.array_equal(page.downloaded(), np.dstack([objects, 255 * is_labelled]))
    run("train", "photo.png", "photo.objects.png", "--steps", 2, "--no-progress")
    assert rk.objects(PHOTO, model="model.npz").shape == TILES.shape

    page.click("#undo")  # the whole stroke
    assert np.array_equal(page.downloaded()[..., 1] > 0, objects > 0)
    page.check("#rest")
    assert np.array_equal(page.downloaded(), objects)

    page.uncheck("#rest")
    page.click("#clear")
    page.mark(COFFEE)  # background alone is no object
    labels = rk.read_labels(page.download(), PHOTO)
    assert not labels.bands.any()
    assert np.array_equal(labels.mask, region_at(TILES, COFFEE))


def test_the_downloads_of_a_window_lie_on_the_whole_scene(run, page):
    save_scene("scene.tif")
    save_farm("farm.geojson")
    run(
        "superpixels", "scene.tif", "--mask", "farm.geojson", "-n", 9, "-o", "a.html", "-o", "a.tif"
    )
    scene, window = rk.read("scene.tif"), rk.read("a.tif")
    middle = window.shape[1] // 2, window.shape[0] // 2
    labels = rk.read_labels("a.tif", scene).pixels
    region = labels == window.pixels[middle[::-1]]
    page.show("a.html")
    page.choose("classes")
    page.add_class(CLASS_NAMES[1])
    page.mark(middle)
    samples = rk.read_labels(page.download(), scene)
    assert np.array_equal(samples.pixels, region)
    assert samples.class_names == {1: CLASS_NAMES[1]}

    page.choose("objects")
    page.choose("background")
    page.mark(middle)
    with rasterio.open(page.download()) as file, rasterio.open("a.tif") as own:
        assert (file.crs, file.transform) == (own.crs, own.transform)
        assert np.array_equal(file.read_masks(1) > 0, window.pixels == window.pixels[middle[::-1]])
        assert file.read(1, masked=True).max() == 0


# The table, the screen and the hands


def test_a_table_of_many_regions_sorts_scrolls_and_marks(page):
    values = np.random.default_rng(0).permutation(70_000).reshape(250, 280)
    labels = np.arange(1, values.size + 1).reshape(values.shape)
    rk.write("a.html", labels, image=values, properties=["intensity"])
    page.show("a.html")
    page.click("#show-table")
    for _ in range(2):
        page.click("th button:text-is('mean_0')")
    expect(page.column(3).first).to_have_text("69,999")
    assert page.column(3).count() < 20
    page.press("#table-window", "End")
    page.keyboard.press("Enter")
    expect(page.column(3).last).to_have_text("0")
    page.column(2).nth(-2).click()
    assert np.array_equal(page.downloaded() > 0, values <= 1)
    page.choose("objects")
    page.click("#all-objects")
    assert np.array_equal(rk.read(page.download()).pixels, labels)  # too many for a PNG


def test_views_are_sharp_on_a_dense_screen_and_show_the_selection(page, tiles_page):
    page.resize(570, 400, density=2)
    page.show(tiles_page)
    page.wait_for_timeout(150)
    stage = page.locator("#stage").bounding_box()
    assert page.drawn("picture").shape[1] == page.drawn().shape[1] == 2 * stage["width"]

    def over_pixels(drawn):
        x, y = page.on_screen(np.arange(120), np.arange(80))
        return drawn[np.ix_(np.int32(2 * (y - stage["y"])), np.int32(2 * (x - stage["x"])))][
            ..., :3
        ]

    for view, expected in ("mean", rk.mean_colors(PHOTO, TILES)), ("false", rk.colorize(TILES)):
        page.select_option("#view", view)
        assert np.array_equal(over_pixels(page.drawn()), expected)
    page.mark((50, 50))
    is_dark = over_pixels(page.drawn()).max(axis=2) < 30
    assert 0.3 < is_dark[TILES == 15].mean() < 0.7


def test_plain_labels_work_by_keyboard(page):
    labels = np.kron([[7, 2**60 + 1], [0, 2]], np.ones((20, 30), int))
    rk.write("a.html", labels)
    page.show("a.html")
    expect(page.locator("#remark")).to_contain_text("no slider")
    for key in ("Tab", "+", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert page.text_content("#region-title") == f"Region {2**60 + 1}"
    assert np.array_equal(page.downloaded() > 0, labels > 7)


def test_an_image_without_regions_opens(run, page):
    np.save("gap.npy", np.full((20, 30), np.nan))
    run("segment", "gap.npy", "-o", "a.html")
    page.show("a.html")
    page.click("#show-table")
    page.mark((9, 9))
    expect(page.locator("#summary")).to_contain_text("0 regions")
    expect(page.locator("#download")).to_be_disabled()


def test_fingers_pinch_tap_and_paint(page, tiles_page):
    page.resize(*PHONE, is_phone=True)
    page.show(tiles_page)

    def swipe(*moments):
        for at, fingers in enumerate([*moments, []]):
            kind = "touchEnd" if not fingers else "touchMove" if at else "touchStart"
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
            page.devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    page.choose("paint")
    x, y = page.on_screen(50, 50)
    swipe([(x - 20, y), (x + 20, y)], [(x - 40, y), (x + 40, y)], [(x - 80, y), (x + 80, y)])
    expect(page.locator("#undo")).to_be_disabled()
    swipe([page.on_screen(100, 50)])  # magnified four times, this is column 62
    assert np.array_equal(page.downloaded() > 0, TILES == 16)
    page.press_button("#fit")
    swipe([page.on_screen(10, 70)], [page.on_screen(50, 70)])
    assert np.array_equal(page.downloaded() > 0, np.isin(TILES, [16, 19, 20, 21]))


def test_on_a_phone_each_panel_fits_and_its_targets_suit_a_finger(page, photo_page):
    page.show(photo_page)
    for width, height in PHONE, (740, 360):
        page.resize(width, height, is_phone=True)
        for panel in ("label", "region", "table", "command"):
            page.choose(panel)
            boxes = page.evaluate(
                """() => [...document.querySelectorAll("button, select, input")]
                    .filter((it) => it.checkVisibility() && !it.closest("table"))
                    .map((it) => it.getBoundingClientRect().toJSON())"""
            )
            assert len(boxes) > 15
            assert min(min(it["width"], it["height"]) for it in boxes) >= 44
            assert max(it["right"] for it in boxes) <= width
            assert max(it["bottom"] for it in boxes) <= height


def test_a_page_with_a_slider_says_which_columns_it_leaves_out(run):
    save_scene("scene.tif")
    result = run("segment", "scene.tif", "-o", "a.html", "--properties", "default,quantiles")
    assert "a page with a slider has no quantiles" in result.stderr
