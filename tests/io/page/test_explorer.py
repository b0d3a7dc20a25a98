"""The interactive page, in a real browser."""

import io
import shlex
import shutil
from importlib import resources

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect, sync_playwright

import regionkit as rk

NAME = "<img src=x onerror=alert(1)> <!--<script> $x '.jpg"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("no chromium on the PATH, so the interactive page is not tested")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page offline, with a stage of 600 × 400 pixels. It must raise no error."""
    context = browser.new_context(viewport={"width": 900, "height": 400}, offline=True)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))

    def visit(name):
        page.goto((tmp_path / name).as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield visit
    context.close()
    assert not faults


@pytest.fixture
def photo(tmp_path):
    (tmp_path / NAME).write_bytes((resources.files("regionkit") / "data/coffee.jpg").read_bytes())
    return rk.read(tmp_path / NAME)


def reproduce(page, run):
    _, *arguments = shlex.split(page.text_content("#command"))
    run(*arguments, "-o", "cut.npy")
    return np.load("cut.npy")


def measurements(page):
    return dict(zip(*(page.locator(tag).all_text_contents() for tag in ("dt", "dd")), strict=True))


def downloaded_mask(page):
    with page.expect_download() as download:
        page.press("#download", "Enter")
    return np.array(PIL.Image.open(download.value.path()).convert("L")) == 255


def test_slider_views_and_selection_match_the_command(run, visit, photo):
    run("segment", NAME, "-o", "a.html")
    page = visit("a.html")
    assert (page.title(), page.text_content("h1")) == (NAME, NAME)
    assert np.array_equal(reproduce(page, run), rk.segment(photo))

    page.fill("#count", "39")
    page.press("#count", "Enter")
    page.press("#slider", "ArrowRight")
    labels = reproduce(page, run)
    assert labels.max() == 40

    region = labels == labels[150, 300]
    page.mouse.click(300, 150)
    shown = measurements(page)
    assert (shown["Label"], shown["Area"]) == (str(labels[150, 300]), f"{region.sum():,} px")
    assert float(shown["Mean red"]) == pytest.approx(photo.pixels[region, 0].mean(), rel=1e-3)
    assert np.array_equal(downloaded_mask(page), region)

    page.click("#clear")
    page.mouse.move(300, 150)
    for view, expected in ("false", rk.colorize(labels)), ("mean", rk.mean_colors(photo, labels)):
        page.check(f"[value={view}]")
        drawn = np.array(PIL.Image.open(io.BytesIO(page.locator("#stage").screenshot())))[..., :3]
        assert (np.abs(drawn.astype(int) - expected).max(axis=2) <= 1).mean() > 0.98


def test_plain_labels_work_by_keyboard_without_a_slider(visit, tmp_path):
    labels = np.kron([[7, 3_000_000_000], [0, 2]], np.ones((20, 30), int))
    image = rk.Image(
        np.ones((40, 60, 2)), "YXC", spacing=(2, 1), unit="um", band_names=(NAME, "</script>")
    )
    rk.write(tmp_path / "a.html", labels, image=image)
    page = visit("a.html")
    expect(page.locator("#slider")).to_be_hidden()
    for key in ("Tab", "+", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    shown = measurements(page)
    assert (shown["Label"], shown["Area"], shown["Mean </script>"]) == (
        "3000000000",
        "1,200 um²",
        "1",
    )
    assert np.array_equal(downloaded_mask(page), labels == 3_000_000_000)
