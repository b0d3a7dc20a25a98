"""Redraw every picture of the README and the manual: ``make pictures``. It needs Chromium."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
import resvg_py
import skimage.data
import vtracer
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import ImageDraw, ImageFont, ImageOps
from playwright.sync_api import sync_playwright

import regionkit as rk
from benchmarks import logos
from benchmarks.fields import farmland
from benchmarks.textures import grains
from docs.samples import draw_cells, write_plate
from tests.segmentation.objects.nuclei import draw_nuclei
from tests.shapes.parts import draw_part

PICTURES = Path(__file__).parent / "pictures"
PHOTO = Path(rk.__file__).parent / "data" / "coffee.jpg"
COMMAND = Path(sys.executable).with_name("regionkit")
GAP, CAPTION_HEIGHT = 6, 26


def grid_markers(image):
    markers = np.zeros(image.shape[:2], int)
    markers[20::50, 20::50].flat = np.arange(1, markers.size)
    return markers


METHODS = {
    "segment": rk.segment,
    "superpixels, 150": lambda image: rk.superpixels(image, 150),
    "minstpixel, 150": lambda image: rk.minstpixel(image, 150),
    "watershed, from a grid": lambda image: rk.watershed(image, grid_markers(image)),
    "felzenszwalb": rk.felzenszwalb,
    "kmeans, 4": lambda image: rk.kmeans(image, 4).labels,
    "normalized_cut": rk.normalized_cut,
    "objects, split": lambda image: rk.objects(image, split_touching=True),
}


def sheet(rows, name):
    """Save rows of (caption, picture) pairs, whose pictures have one size."""
    height, width = rows[0][0][1].shape[:2]
    steps = width + GAP, height + CAPTION_HEIGHT
    page = PIL.Image.new("RGB", (len(rows[0]) * steps[0] - GAP, len(rows) * steps[1]), "white")
    for row, cells in enumerate(rows):
        for column, (caption, rgb) in enumerate(cells):
            x, y = column * steps[0], row * steps[1]
            ImageDraw.Draw(page).text((x, y + 4), caption, "black", ImageFont.load_default(16))
            page.paste(PIL.Image.fromarray(rgb), (x, y + CAPTION_HEIGHT))
    page.save(PICTURES / name, quality=70, subsampling=0, optimize=True)


def draw_headline(photo):
    labels = rk.segment(photo)
    cells = [
        ("regionkit segment", rk.overlay(photo, labels)),
        ("--mean-colors", rk.mean_colors(photo, labels)),
        ("regionkit superpixels -n 300", rk.overlay(photo, rk.superpixels(photo, 300))),
    ]
    sheet([cells], "headline.jpg")


def draw_methods():
    sources = skimage.data.coffee(), skimage.data.immunohistochemistry(), skimage.data.coins()
    images = [np.array(ImageOps.fit(PIL.Image.fromarray(source), (384, 256))) for source in sources]
    rows = [
        [(name * (at == 0), rk.overlay(image, method(image))) for at, image in enumerate(images)]
        for name, method in METHODS.items()
    ]
    sheet(rows, "methods.jpg")


def draw_scenes():
    bands = farmland(3, 384, 150)[0][..., ::-1]  # near infrared shows as red
    tree = rk.hierarchy(bands, region_size=1000)
    cells = {
        "region_size=1000": tree.cut(region_size=1000),
        "cut(region_size=4000)": tree.cut(region_size=4000),
        "region_size=1000, evenness=1": rk.segment(bands, region_size=1000, evenness=1),
    }
    sheet([[(name, rk.overlay(bands, labels)) for name, labels in cells.items()]], "scenes.jpg")


def draw_clustering(photo):
    figure = Figure((11, 4.2), layout="constrained")
    centers = rk.kmeans(photo, 8).centers
    rk.plot.color_cube(photo, centers, ax=figure.add_subplot(121, projection="3d"))
    rk.plot.dendrogram(rk.divisive(photo, max_leaves=24), 6, ax=figure.add_subplot(122))
    figure.savefig(PICTURES / "clustering.png")

    leaves, matrix = rk.superpixel_affinity(photo)
    spectrum = rk.cluster.spectrum(matrix, 6, normalized=True)
    rk.plot.eigenvectors(spectrum, leaves).savefig(PICTURES / "eigenvectors.png", dpi=80)


def draw_shapes():
    part = draw_part(0.3)
    outlines = rk.outlines(part)
    figure = Figure((12, 4), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    pieces = [piece for outline in outlines for piece in rk.lines_and_arcs(outline)]
    rk.plot.pieces(pieces, ax=rk.plot.backdrop(part, ax=left))
    rk.plot.psi_s(outlines[0], ax=middle)
    rk.plot.reconstructions(outlines[0], ax=right)
    figure.savefig(PICTURES / "shapes.png")

    tree = rk.QuadTree.from_mask(~skimage.data.horse()[::2, ::2])
    PIL.Image.fromarray(rk.draw_quadtree(tree, scale=3)).save(PICTURES / "quadtree.png")


def draw_growth(folder):
    (dapi, actin, _), *_ = draw_cells(0)
    nuclei = rk.objects(dapi, split_touching=True)
    cells = rk.expand(nuclei, image=actin, mask=actin > 300)
    areas = rk.measure(cells)["area"]
    colours = colormaps["viridis"]((areas - areas.min()) / np.ptp(areas), bytes=True)[:, :3]
    panels = [
        ("expand(nuclei, 12)", rk.overlay(actin, rk.expand(nuclei, 12))),
        ("expand(nuclei, image=, mask=)", rk.overlay(actin, cells)),
        ("paint(cells, ...)", rk.paint(cells, colours)),
    ]
    sheet([panels], "expand.jpg")

    write_plate(folder / "plate")
    channels = ["--nuclei", "DAPI", "--cells", "Actin", "--spots", "Spots"]
    subprocess.run([COMMAND, "cells", "plate", *channels], cwd=folder, check=True)
    overlays = sorted((folder / "cells.overlays").iterdir())
    sheet([[(path.name, rk.read(path).pixels) for path in overlays]], "cells.jpg")


def draw_networks():
    tissue = skimage.data.immunohistochemistry()[212:, 212:]
    counts = draw_nuclei(24, (12.5, 12.5), count=400)[0]
    cells = {"Stained tissue": tissue, "Drawn nuclei": counts}
    panels = [(name, rk.overlay(it, rk.objects(it, model="nuclei"))) for name, it in cells.items()]
    sheet([panels], "nuclei.jpg")

    (image, _), *pairs = (grains(np.random.default_rng(seed), 300) for seed in range(6))
    labels = rk.objects(image, model=rk.train(*zip(*pairs, strict=True), steps=1000))
    panels = [
        ("Generated grains", rk.overlay(image, np.zeros_like(labels))),
        ("After training on five others", rk.overlay(image, labels)),
    ]
    sheet([panels], "training.jpg")


def draw_tracing():
    details = [
        (logos.logo(1), 146, 84),
        (logos.logo(0), 22, 304),
        (logos.small_text(), 4, 42),
        (logos.line_drawing(), 44, 14),
        (logos.flag(), 44, 96),
    ]
    rows = {"Pixels": [], "vtracer": [], "regionkit": []}
    for source, x, y in details:
        pixels = logos.render(source)
        peers = vtracer.convert_raw_image_to_svg(logos.encoded(pixels), "png")
        drawn = [logos.render(svg, 8) for svg in (peers, rk.trace(pixels).to_svg())]
        for row, rgba in zip(
            rows.values(), [pixels.repeat(8, 0).repeat(8, 1), *drawn], strict=True
        ):
            row.append(rgba[8 * y : 8 * (y + 26), 8 * x : 8 * (x + 30), :3])
    sheet(
        [[(name * (not at), it) for at, it in enumerate(row)] for name, row in rows.items()],
        "trace.png",
    )


def draw_exports(folder):
    def segment(*options):
        subprocess.run([COMMAND, "segment", PHOTO, *options], cwd=folder, check=True)

    segment("-n", "250", "-o", "art.svg", "--smooth")
    (PICTURES / "art.png").write_bytes(resvg_py.svg_to_bytes(svg_path=str(folder / "art.svg")))

    segment("-o", "photo.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1260, "height": 680})
        page.goto((folder / "photo.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        page.mouse.click(220, 380)
        page.mouse.move(460, 240)
        page.screenshot(path=PICTURES / "explorer.jpg", quality=85)


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    draw_headline(rk.read(PHOTO))
    draw_clustering(rk.read(PHOTO))
    draw_shapes()
    draw_methods()
    draw_scenes()
    draw_networks()
    draw_tracing()
    with tempfile.TemporaryDirectory() as scratch:
        draw_growth(Path(scratch))
        draw_exports(Path(scratch))
