"""Make the files that the manual's examples use: ``python -m docs.samples FOLDER``.

The photographs come from scikit-image. The scene, cells and part are drawn here.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pyogrio.raw
import rasterio
import shapely
import skimage.data
import tifffile
from scipy import ndimage, spatial

import regionkit as rk
from benchmarks import logos
from benchmarks.textures import grains
from tests.shapes.parts import draw_part

CROPS = {
    "forest": (60, 110, 50),
    "wheat": (170, 160, 90),
    "fallow": (120, 90, 60),
    "grass": (110, 150, 70),
}
GRAPH = "7 7 100\n0 1 10\n1 2 61\n2 3 50\n3 4 200\n4 5 82\n5 0 200\n3 6 90\n"


def write_samples(folder):
    rng = np.random.default_rng(0)
    for name in ("photos", "masks"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(rk.__file__).parent / "data" / "coffee.jpg", folder / "photo.jpg")
    PIL.Image.fromarray(skimage.data.coffee()).save(folder / "photo.ppm")
    for name in ("chelsea", "coffee", "rocket"):
        photo = getattr(skimage.data, name)()
        PIL.Image.fromarray(photo).save(folder / "photos" / f"{name}.jpg", quality=92)
        mask = _balls(photo.shape[:2], (1, 1), 40, 6, rng).astype(np.uint8)
        PIL.Image.fromarray(mask).save(folder / "masks" / f"{name}.png")
    rk.write(folder / "coffee.samples.png", _draw_scribbles())
    (folder / "icons").mkdir()
    for name in ("logo.png", "icons/logo.png"):
        PIL.Image.fromarray(logos.render(logos.logo(1))).save(folder / name)
    PIL.Image.fromarray(draw_part()).save(folder / "part.png")
    _write_scene(folder / "scene.tif", rng)
    _write_bands(folder / "bands", folder / "scene.tif")
    _write_microscopy(folder, rng)

    angles = rng.uniform(0, 2 * np.pi, 300)
    circle = (50, 40) + rng.normal(25, 0.4, (300, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    points = np.r_[circle, rng.uniform(0, 100, (150, 2))]
    np.savetxt(folder / "points.csv", points, "%.3f", ",", header="x,y", comments="")
    (folder / "graph.txt").write_text(GRAPH)


def _write_scene(path, rng):
    """Fields of a few crops, inside the tilted frame of a satellite's swath."""
    y, x = np.indices((300, 400))
    fields = spatial.KDTree(rng.uniform(0, 400, (90, 2))).query(np.dstack([x, y]))[1]
    kinds = rng.choice(len(CROPS), 90)
    crops = np.array(list(CROPS.values()))[kinds]
    rgb = (crops + rng.normal(0, 12, (90, 3)))[fields] + rng.normal(0, 4, (300, 400, 3))
    rgb = rgb.clip(1, 255) * (np.abs(x + y / 5 - 230) < 170)[..., None]
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 5.3e6)}
    with rasterio.open(path, "w", "GTiff", 400, 300, 3, dtype="uint8", nodata=0, **place) as file:
        file.write(rgb.astype(np.uint8).transpose(2, 0, 1))
    fields = (fields + 1) * rgb.any(-1)
    _write_crop_samples(path.with_name("samples.gpkg"), fields, kinds, **place)
    _write_parcels(path.with_name("parcels.gpkg"), fields, kinds, **place)


def _write_parcels(path, fields, kinds, crs, transform):
    """The outline of each field, with its crop."""
    found = rk.polygons(rk.Image(fields, "YX", crs=crs, transform=transform), tolerance=1)
    names = np.array(list(CROPS), object)[kinds[found.ids - 1]]
    options = {"geometry_type": "MultiPolygon", "promote_to_multi": True, "crs": crs}
    pyogrio.raw.write(path, shapely.to_wkb(found.to_shapely()), [names], ["crop"], **options)


def _write_crop_samples(path, fields, kinds, crs, transform):
    """A square in the middle of each of the largest fields, with its crop."""
    squares, names = [], []
    for field in np.argsort(-np.bincount(fields.ravel())[1:], kind="stable")[:32]:
        depths = ndimage.distance_transform_cdt(np.pad(fields == field + 1, 1))[1:-1, 1:-1]
        row, column = np.unravel_index(depths.argmax(), depths.shape)
        centre = shapely.Point(transform * (column + 0.5, row + 0.5))
        squares.append(centre.buffer(0.7 * transform.a * depths.max(), cap_style="square"))
        names.append(list(CROPS)[kinds[field]])
    columns = [np.array(names, object)]
    options = {"geometry_type": "Polygon", "crs": crs}
    pyogrio.raw.write(path, shapely.to_wkb(squares), columns, ["crop"], **options)


def _draw_scribbles():
    """Return strokes on the coffee photograph, with the names of their classes."""
    strokes = {
        "table": [(20, 30, 130, 60), (500, 40, 570, 170), (30, 330, 70, 380), (520, 300, 570, 370)],
        "red china": [(100, 200, 170, 340), (430, 150, 465, 250), (210, 215, 300, 230)],
        "coffee": [(235, 125, 280, 165), (300, 125, 340, 150)],
        "white china": [(180, 100, 270, 50), (300, 25, 370, 95), (250, 196, 330, 196)],
    }
    drawn = PIL.Image.new("L", (600, 400))
    for label, lines in enumerate(strokes.values(), 1):
        for line in lines:
            PIL.ImageDraw.Draw(drawn).line(line, label, 7)
    return rk.Image(np.asarray(drawn), "YX", class_names=dict(enumerate(strokes, 1)))


def _write_bands(folder, scene):
    """The scene as Sentinel-2 is delivered: one JPEG 2000 file a band, some of them coarser."""
    folder.mkdir(exist_ok=True)
    with rasterio.open(scene) as file:
        (red, green, blue), crs, transform = file.read().astype(np.uint16), file.crs, file.transform
    bands = {"B02": blue, "B03": green, "B04": red, "B08": 3 * green, "B11": (red + blue)[::2, ::2]}
    for name, band in bands.items():
        step, (height, width) = len(red) // len(band), band.shape
        place = {"crs": crs, "transform": transform * rasterio.Affine.scale(step)}
        options = {"dtype": "uint16", "reversible": True, "quality": 100, **place}
        path = folder / f"T33UUP_{name}_{10 * step}m.jp2"
        with rasterio.open(path, "w", "JP2OpenJPEG", width, height, 1, **options) as file:
            file.write(12 * band, 1)


def _write_microscopy(folder, rng):
    nuclei = (_balls((300, 400), (1, 1), 12, 45, rng) > 0) * 1.0
    glows = np.stack([ndimage.gaussian_filter(nuclei, sigma) for sigma in (1.5, 6, 12)])
    cells = rng.poisson(150 + 1500 * glows).astype(np.uint16)
    calibration = {"imagej": True, "resolution": (2, 2)}
    metadata = {"axes": "CYX", "unit": "um"}
    tifffile.imwrite(folder / "cells.tif", cells, metadata=metadata, **calibration)

    write_plate(folder / "plate")
    _write_grains(folder / "grains", rng.spawn(1)[0])

    nuclei = (_balls((20, 120, 120), (2, 0.5, 0.5), 6, 14, rng) > 0) * 1.0
    stack = rng.poisson(10 + 120 * ndimage.gaussian_filter(nuclei, (0.3, 1, 1))).astype(np.uint8)
    metadata = {"axes": "ZYX", "unit": "um", "spacing": 2}
    tifffile.imwrite(folder / "stack.tif", stack, metadata=metadata, **calibration)


def draw_cells(seed, shape=(220, 300), count=14):
    """Return a field's DAPI, Actin and Spots channels, its true cells, and their spot counts."""
    rng = np.random.default_rng(seed)
    cells = _balls(shape, (1, 1), 27, count, rng)
    y, x = np.indices(shape)
    nuclei, spots, counts = np.zeros(shape), np.zeros(shape), rng.integers(0, 4, count)
    for label, n_spots in enumerate(counts, 1):
        row, column = ndimage.center_of_mass(cells == label)
        nuclei += np.hypot(y - row, x - column) < 8
        for angle in rng.uniform(0, 7) + 2 * np.arange(n_spots):
            spots += np.hypot(y - row - 14 * np.sin(angle), x - column - 14 * np.cos(angle)) < 2.2
    actin = np.r_[0, rng.uniform(0.5, 1, count)][cells]
    planes = ndimage.gaussian_filter([nuclei, actin, spots + 0.15 * actin], (0, 1, 1))
    return rng.poisson(150 + 900 * planes).astype(np.uint16), cells, counts


def write_plate(folder):
    folder.mkdir(exist_ok=True)
    metadata = {"axes": "CYX", "unit": "um", "Labels": ["DAPI", "Actin", "Spots"]}
    for seed, well in enumerate(("A01", "A02")):
        options = {"imagej": True, "resolution": (2, 2), "metadata": metadata}
        tifffile.imwrite(folder / f"{well}.tif", draw_cells(seed)[0], **options)


def _write_grains(folder, rng):
    for name in "ab":
        for kind, pixels in zip(("images", "masks"), grains(rng, 256), strict=True):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            PIL.Image.fromarray(pixels.astype(np.uint8)).save(folder / kind / f"{name}.png")


def _balls(shape, spacing, radius, count, rng):
    """Label balls at random places. Some touch, but none hides another."""
    centres = []
    while len(centres) < count:
        centre = rng.uniform(radius, np.multiply(shape, spacing) - radius)
        if all(np.linalg.norm(centre - other) > 1.7 * radius for other in centres):
            centres.append(centre)
    places = np.moveaxis(np.indices(shape), 0, -1) * spacing
    distances, nearest = spatial.KDTree(centres).query(places)
    return (nearest + 1) * (distances < radius)


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]))
