"""The README, the tutorial, the choice of methods and the recipes."""

import numpy as np
import resvg_py
import skimage.data

import regionkit as rk
from benchmarks import logos
from docs.draw_pictures.sheets import (
    PICTURES,
    blank_axes,
    by_value,
    fitted,
    on_checkerboard,
    outlined,
    padded,
    plain,
    rendered,
    run,
    sheet,
)


def draw_jobs():
    size = 270, 180
    photo, scene, part = rk.read("photo.jpg"), rk.read("scene.tif"), rk.read("part.png")
    cells = rk.read("cells.tif").select(channel=0)
    crops = rk.classify(scene, rk.read_labels("samples.gpkg", scene, field="crop")).labels

    parcels = rk.read_labels("parcels.gpkg", scene).pixels
    greenness = by_value(parcels, rk.measure(parcels, scene)["mean_1"])

    run("regionkit cutout photo.jpg --box 70,10,490,395 -o cup.png")
    cup = on_checkerboard(rk.read("cup.png").pixels)

    logo = logos.render(rk.trace(rk.read("logo.png")).to_svg())[..., :3]

    pixel = 25.4 / 300
    axes = rk.plot.backdrop(part, spacing=(pixel, pixel), ax=blank_axes((405, 270)))
    rk.plot.pieces(rk.lines_and_arcs(rk.outlines(part), spacing=pixel), ax=axes)
    axes.set(xlim=(0, 420 * pixel), ylim=(350 * pixel, 70 * pixel))

    panels = [
        ("1  Segment a photograph", outlined(photo, rk.segment(photo), size)),
        ("2  Count nuclei", fitted(rk.colorize(rk.objects(cells, model="nuclei")), size)),
        ("3  Classify a scene", fitted(rk.colorize(crops), size)),
        ("4  Measure parcels", outlined(greenness, parcels, size)),
        ("5  Cut out an object", fitted(cup, size)),
        ("6  Trace a logo", padded(logo, size)),
        ("7  Measure a part", fitted(rendered(axes), size)),
        ("8  Make superpixels", outlined(photo, rk.superpixels(photo, 300), size)),
    ]
    sheet([panels[:4], panels[4:]], "jobs.jpg")


def draw_tutorial():
    photo = rk.read("photo.jpg")
    labels, finer = rk.segment(photo), rk.segment(photo, n_regions=40)
    first = {"photo.jpg": fitted(photo.pixels), "photo.overlay.png": outlined(photo, labels)}
    sheet([first], "tutorial-segment.jpg")
    second = {"finer.png": outlined(photo, finer), "flat.png": fitted(rk.mean_colors(photo, finer))}
    sheet([second], "tutorial-finer.jpg")

    dapi = rk.read("cells.tif").select(channel=0)
    third = {
        "Channel 0": fitted(plain(dapi)),
        "clumps.png": fitted(rk.colorize(rk.objects(dapi))),
        "nuclei.png": fitted(rk.colorize(rk.objects(dapi, split_touching=True))),
    }
    sheet([third], "tutorial-objects.jpg")


def grid_markers(image):
    markers = np.zeros(image.shape[:2], int)
    markers[20::50, 20::50].flat = np.arange(1, markers.size)
    return markers


METHODS = {
    "segment": rk.segment,
    "superpixels, 100": lambda image: rk.superpixels(image, 100),
    "minstpixel, 100": lambda image: rk.minstpixel(image, 100),
    "watershed, from a grid": lambda image: rk.watershed(image, grid_markers(image)),
    "felzenszwalb": rk.felzenszwalb,
    "kmeans, 4": lambda image: rk.kmeans(image, 4).labels,
    "normalized_cut": rk.normalized_cut,
    "objects, split": lambda image: rk.objects(image, split_touching=True),
}


def draw_methods():
    sources = skimage.data.coffee(), skimage.data.immunohistochemistry(), skimage.data.coins()
    images = [fitted(source, (270, 180)) for source in sources]
    rows = [
        [(name * (at == 0), rk.overlay(image, method(image))) for at, image in enumerate(images)]
        for name, method in METHODS.items()
    ]
    sheet(rows, "methods.jpg")


def draw_art():
    run("regionkit segment photo.jpg -n 250 -o art.svg --smooth")
    (PICTURES / "art.png").write_bytes(resvg_py.svg_to_bytes(svg_path="art.svg"))
