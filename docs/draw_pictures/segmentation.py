"""The methods that divide an image, or classify its pixels."""

import numpy as np
import skimage.data
from matplotlib import colormaps
from matplotlib.figure import Figure

import regionkit as rk
from benchmarks.fields import farmland
from docs.draw_pictures.sheets import PICTURES, fitted, outlined, sheet


def draw_segmentation():
    photo = rk.read("photo.jpg")
    tree = rk.hierarchy(photo)
    panels = {
        "segment(photo)": outlined(photo, tree.cut()),
        "n_regions=50": outlined(photo, tree.cut(n_regions=50)),
        "hierarchy(photo).boundary_map()": fitted(
            colormaps["gray_r"](tree.boundary_map(), bytes=True)[..., :3].copy()
        ),
    }
    sheet([panels], "segmentation.jpg")


def draw_scenes():
    bands = farmland(3, 384, 150)[0][..., ::-1]  # near infrared shows as red
    tree = rk.hierarchy(bands, region_size=1000)
    cuts = {
        "region_size=1000": tree.cut(region_size=1000),
        "cut(region_size=4000)": tree.cut(region_size=4000),
        "region_size=1000, evenness=1": rk.segment(bands, region_size=1000, evenness=1),
    }
    sheet([{name: rk.overlay(bands, labels) for name, labels in cuts.items()}], "scenes.jpg")


def draw_superpixels():
    photo = rk.read("photo.jpg")
    options = {
        "superpixels, 300": {},
        "quick": {"quick": True},
        "compactness 0.75": {"compactness": 0.75},
    }
    panels = {
        name: rk.overlay(photo, rk.superpixels(photo, 300, **chosen))[20:380, 130:530]
        for name, chosen in options.items()
    }
    sheet([panels], "superpixels.jpg")


def draw_felzenszwalb():
    photo = rk.read("photo.jpg")
    coarser = rk.felzenszwalb(photo, scale=1000, min_size=200)
    panels = {
        "felzenszwalb(photo)": outlined(photo, rk.felzenszwalb(photo)),
        "scale=1000, min_size=200": outlined(photo, coarser),
        "The same, in mean colours": fitted(rk.mean_colors(photo, coarser)),
    }
    sheet([panels], "felzenszwalb.jpg")


def draw_watershed():
    photo = rk.read("photo.jpg")
    markers = rk.read_labels("coffee.samples.png", photo).pixels
    labels = rk.watershed(photo, markers, sigma=1.5)
    strokes = np.where(markers[..., None] > 0, rk.colorize(markers), photo.pixels)
    panels = {
        "Markers": fitted(strokes),
        "watershed(photo, markers, sigma=1.5)": fitted(
            photo.pixels // 2 + rk.colorize(labels) // 2
        ),
        "minstpixel(photo, 150)": outlined(photo, rk.minstpixel(photo, 150)),
    }
    sheet([panels], "watershed.jpg")


def draw_classify():
    scene = rk.read("scene.tif")
    samples = rk.read_labels("samples.gpkg", scene, field="crop")
    result = rk.classify(scene, samples)
    drawn = np.where(samples.pixels[..., None] > 0, rk.colorize(samples), scene.pixels)
    panels = {
        "a scene with samples of four crops": drawn,
        "classes": rk.colorize(result.labels),
        "confidence": colormaps["gray"](result.confidence, bytes=True)[..., :3].copy(),
    }
    sheet([panels], "classify.jpg")


def draw_clustering():
    photo = rk.read("photo.jpg")
    figure = Figure((11, 4.2), layout="constrained")
    centers = rk.kmeans(photo, 8).centers
    rk.plot.color_cube(photo, centers, ax=figure.add_subplot(121, projection="3d"))
    rk.plot.dendrogram(rk.divisive(photo, max_leaves=24), 6, ax=figure.add_subplot(122))
    figure.savefig(PICTURES / "clustering.png")


def draw_graph_cuts():
    photo = rk.read("photo.jpg")
    panels = {
        "normalized_cut(photo)": outlined(photo, rk.normalized_cut(photo)),
        "min_cut(photo, n_regions=20)": outlined(photo, rk.min_cut(photo, n_regions=20)),
        "eigenvector(photo), in mean colours": fitted(rk.mean_colors(photo, rk.eigenvector(photo))),
    }
    sheet([panels], "graph-cuts.jpg")


def draw_eigenvectors():
    leaves, matrix = rk.superpixel_affinity(rk.read("photo.jpg"))
    spectrum = rk.cluster.spectrum(matrix, 6, normalized=True)
    rk.plot.eigenvectors(spectrum, leaves).savefig(PICTURES / "eigenvectors.png", dpi=80)


def draw_components():
    mask = fitted(skimage.data.coins()) > 120
    labels = rk.components(mask)
    panels = {
        "A mask": np.dstack([mask.astype(np.uint8) * 255] * 3),
        "components(mask)": rk.colorize(labels),
        "remove_small(labels, 100)": rk.colorize(rk.remove_small(labels, 100)),
    }
    sheet([panels], "components.png")
