"""What is made from labels: tables, graphs, polygons, quadtrees and scores."""

import numpy as np
import PIL.Image
import skimage.data
from matplotlib.collections import LineCollection

import regionkit as rk
from docs.draw_pictures.sheets import (
    PICTURES,
    blank_axes,
    by_value,
    fitted,
    outlined,
    rendered,
    sheet,
)


def draw_measuring():
    coins = skimage.data.coins()
    labels = rk.objects(coins, min_size=200)
    table = rk.measure(labels, coins)
    panels = {
        "Labels": outlined(coins, labels),
        "area, from purple to yellow": fitted(by_value(labels, table["area"])),
        "mean_0": fitted(by_value(labels, table["mean_0"])),
    }
    sheet([panels], "measuring.jpg")


def draw_adjacency():
    photo = rk.read("photo.jpg")
    labels = rk.superpixels(photo, 80, compactness=0.75)
    graph, table = rk.adjacency(labels, photo), rk.measure(labels, properties=["centroid"])
    centroids = np.column_stack([table["centroid_x"], table["centroid_y"]])
    axes = rk.plot.backdrop(rk.mean_colors(photo, labels), ax=blank_axes())
    axes.add_collection(LineCollection(centroids[graph.edge_rows], color="white", linewidth=0.6))
    axes.plot(*centroids.T, ".", color="white")

    pieces = rk.components(rk.kmeans(photo, 4).labels, connectivity=4)
    panels = {
        "adjacency(superpixels)": rendered(axes),
        "The pieces of four colour classes": outlined(photo, pieces),
        "merge_small(pieces, 500, photo)": outlined(photo, rk.merge_small(pieces, 500, photo)),
    }
    sheet([panels], "adjacency.jpg")


def draw_polygons():
    scene = rk.read("scene.tif")
    fields = rk.read_labels("parcels.gpkg", scene).pixels[120:164, 150:216]
    panels = {}
    for tolerance in (0, 1.5):
        found = rk.polygons(fields, tolerance=tolerance)
        rings = np.split(found.points, found.ring_offsets[1:-1])
        panels[f"polygons(labels, tolerance={tolerance})"] = _curves_on(
            scene.pixels[120:164, 150:216], rings
        )
    part = rk.read("part.png").pixels[252:280, 289:331]
    panels["outlines(image)"] = _curves_on(part, rk.outlines(part)[1:])
    sheet([panels], "polygons.png")


def _curves_on(image, curves):
    axes = rk.plot.backdrop(image, ax=blank_axes())
    for curve in curves:
        closed = np.vstack([curve, curve[:1]])
        axes.plot(*closed.T, ".-", color="crimson", linewidth=1, markersize=4)
    return rendered(axes)


def draw_quadtree():
    tree = rk.QuadTree.from_mask(~skimage.data.horse()[::2, ::2])
    PIL.Image.fromarray(rk.draw_quadtree(tree, scale=3)).save(PICTURES / "quadtree.png")


def draw_scores():
    scene = rk.read("scene.tif")
    truth = rk.read_labels("parcels.gpkg", scene).pixels
    panels = {"The truth": outlined(scene, truth)}
    for count in (15, 200):
        labels = rk.segment(scene, n_regions=count, evenness=1)
        covering, asa = rk.metrics.covering(labels, truth), rk.metrics.asa(labels, truth)
        panels[f"{count} regions: covering {covering:.2f}, ASA {asa:.2f}"] = outlined(scene, labels)
    sheet([panels], "scores.jpg")
