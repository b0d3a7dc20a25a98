"""What all drawings share: panels of one size, the sheet that holds them, and the command."""

import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import ImageDraw, ImageFont, ImageOps

import regionkit as rk

PICTURES = Path(__file__).resolve().parents[1] / "pictures"
PANEL = 330, 220
GAP, CAPTION_HEIGHT = 6, 26


def sheet(rows, name):
    """Save rows of panels. A row maps captions to RGB arrays, or is a list of such pairs."""
    rows = [list(row.items() if isinstance(row, dict) else row) for row in rows]
    height, width = rows[0][0][1].shape[:2]
    steps = width + GAP, height + CAPTION_HEIGHT
    page = PIL.Image.new("RGB", (len(rows[0]) * steps[0] - GAP, len(rows) * steps[1]), "white")
    for row, panels in enumerate(rows):
        for column, (caption, rgb) in enumerate(panels):
            x, y = column * steps[0], row * steps[1]
            ImageDraw.Draw(page).text((x, y + 4), caption, "black", ImageFont.load_default(16))
            page.paste(PIL.Image.fromarray(rgb), (x, y + CAPTION_HEIGHT))
    if name.endswith(".png"):
        page = page.quantize(dither=PIL.Image.Dither.NONE)
    page.save(PICTURES / name, quality=70, subsampling=0, optimize=True)


def fitted(pixels, size=PANEL):
    """Scale and crop a picture to fill a panel."""
    return np.array(ImageOps.fit(PIL.Image.fromarray(pixels), size))


def padded(pixels, size=PANEL):
    """Scale a picture to fit in a panel, and fill the rest with the colour of its corner."""
    picture = PIL.Image.fromarray(pixels).convert("RGB")
    return np.array(ImageOps.pad(picture, size, color=picture.getpixel((0, 0))))


def outlined(image, labels, size=PANEL):
    """Scale an image and its labels to a panel, and only then draw the boundaries, to keep them."""
    ids = PIL.Image.fromarray(np.asarray(labels, np.int32))
    ids = ImageOps.fit(ids, size, PIL.Image.Resampling.NEAREST)
    return rk.overlay(fitted(plain(image), size), np.array(ids))


def plain(image):
    """Return an image as ``overlay`` shows it."""
    return rk.overlay(image, np.zeros(image.shape[:2], int))


def by_value(labels, values):
    """Paint each region by its value, from purple to yellow."""
    shares = (values - values.min()) / np.ptp(values)
    return rk.paint(labels, colormaps["viridis"](shares, bytes=True)[:, :3])


def on_checkerboard(rgba):
    y, x = np.indices(rgba.shape[:2]) // 16
    board = PIL.Image.fromarray((255 - 35 * ((y + x) % 2)).astype(np.uint8)).convert("RGBA")
    return np.array(PIL.Image.alpha_composite(board, PIL.Image.fromarray(rgba)))[..., :3]


def blank_axes(size=PANEL):
    """Return axes that fill a panel, for ``rendered``."""
    axes = Figure(np.divide(size, 100), 100).add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    return axes


def rendered(axes):
    canvas = FigureCanvasAgg(axes.figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def run(command):
    """Run a ``regionkit`` command line."""
    program, *arguments = shlex.split(command, comments=True)
    program = Path(sys.executable).with_name(program)
    subprocess.run([program, *arguments], check=True, stdout=subprocess.DEVNULL)
