"""The interactive page, as Chromium shows it."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from docs.draw_pictures.sheets import PICTURES, run

CLASSES = {"saucer": (280, 340), "coffee": (440, 200), "table": (720, 150)}


def draw_explorer():
    run("regionkit segment photo.jpg -o photo.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1260, "height": 800})
        page.goto(Path("photo.html").resolve().as_uri())
        page.wait_for_selector("body[data-ready]")
        page.fill("#count", "40")
        page.check("[value=classes]")
        for name, place in CLASSES.items():
            page.fill("#class-name", name)
            page.keyboard.press("Enter")
            page.mouse.click(*place)
        page.mouse.move(520, 340)
        page.wait_for_timeout(600)
        page.screenshot(path=PICTURES / "explorer.jpg", quality=85)
