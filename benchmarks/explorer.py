"""Time the page at 12 megapixels in Chromium: ``python -m benchmarks.explorer DATA``."""

import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import PIL.Image
from playwright.sync_api import sync_playwright

from benchmarks.harness import seconds
from benchmarks.inputs import Inputs

# Each is done once a frame, with the frame's number as `at`.
SLIDER = "slider.value = 1 + at / 12; slider.dispatchEvent(new Event('input'))"
ON_THE_IMAGE = {
    "Pointing": "stage.onpointermove({clientX: 400 + 10 * at, clientY: 400})",
    "Zooming": "stage.dispatchEvent(new WheelEvent('wheel', {clientX: 700, deltaY: -20}))",
}
MARKING = "stage.onkeydown(new KeyboardEvent('keydown', {key: 'Enter'}))"
IN_THE_TABLE = {
    "Scrolling the table": "document.getElementById('table-window').scrollTop += 5000",
    "Sorting it": "document.querySelectorAll('th button')[4 + (at % 3)].click()",
}
# The command, the screen's density, and what to do.
CASES = [
    (["segment"], 1, {"Slider": SLIDER, **ON_THE_IMAGE, "Marking": MARKING}),
    (["segment"], 2, {"Slider": SLIDER, **ON_THE_IMAGE}),
    (["superpixels", "-n", "100000"], 1, {**IN_THE_TABLE, "Marking": MARKING}),
]
FRAME_TIMES = """async (action) => {
  const act = new Function("at", action), times = [];
  for (let at = 0; at < 60; at++) {
    const start = performance.now();
    act(at);
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - start);
  }
  return times;
}"""


def time_page(browser, path, density, actions):
    page = browser.new_page(viewport={"width": 1920, "height": 1080}, device_scale_factor=density)
    opening = seconds(lambda: (page.goto(path.as_uri()), page.wait_for_selector("[data-ready]")))
    size = path.stat().st_size / 1e6
    print(f"{path.stem} at {density}×: {size:.1f} MB, open after {opening:.1f} s")
    for name, action in actions.items():
        print(f"  {name}: {statistics.median(page.evaluate(FRAME_TIMES, action)):.0f} ms a frame")
    page.close()


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    photo, program = Path(folder, "photo.jpg"), Path(sys.executable).with_name("regionkit")
    PIL.Image.fromarray(Inputs(sys.argv[1]).mosaic(9, 9)).save(photo)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for words, density, actions in CASES:
        path = Path(folder, f"{words[0]}.html")
        subprocess.run([program, *words, photo, "-o", path, "--skip-existing"], check=True)
        time_page(browser, path, density, actions)
