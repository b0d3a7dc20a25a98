"""Objects, nuclei and cells."""

from pathlib import Path

import numpy as np
import skimage.data

import regionkit as rk
from benchmarks.textures import grains
from docs.draw_pictures.sheets import by_value, fitted, outlined, run, sheet
from docs.samples import draw_cells
from tests.segmentation.objects.nuclei import draw_nuclei


def draw_objects():
    coins, dapi = skimage.data.coins(), rk.read("cells.tif").select(channel=0)
    panels = {
        "objects(coins)": outlined(coins, rk.objects(coins)),
        "objects(nuclei)": fitted(rk.colorize(rk.objects(dapi))),
        "split_touching=True": fitted(rk.colorize(rk.objects(dapi, split_touching=True))),
    }
    sheet([panels], "objects.jpg")


def draw_nuclei_model():
    images = {
        "Stained tissue": skimage.data.immunohistochemistry()[212:, 212:],
        "Drawn nuclei": draw_nuclei(24, (12.5, 12.5), count=400)[0],
    }
    panels = {name: rk.overlay(it, rk.objects(it, model="nuclei")) for name, it in images.items()}
    sheet([panels], "nuclei.jpg")


def draw_training():
    (image, _), *pairs = (grains(np.random.default_rng(seed), 300) for seed in range(6))
    labels = rk.objects(image, model=rk.train(*zip(*pairs, strict=True), steps=1000))
    panels = {
        "Generated grains": rk.overlay(image, np.zeros_like(labels)),
        "After training on five others": rk.overlay(image, labels),
    }
    sheet([panels], "training.jpg")


def draw_plate():
    run("regionkit cells plate --nuclei DAPI --cells Actin --spots Spots")
    overlays = sorted(Path("cells.overlays").iterdir())
    sheet([{path.name: rk.read(path).pixels for path in overlays}], "cells.jpg")


def draw_expand():
    (dapi, actin, _), *_ = draw_cells(0)
    nuclei = rk.objects(dapi, split_touching=True)
    cells = rk.expand(nuclei, image=actin, mask=actin > 300)
    panels = {
        "expand(nuclei, 12)": rk.overlay(actin, rk.expand(nuclei, 12)),
        "expand(nuclei, image=, mask=)": rk.overlay(actin, cells),
        "paint(cells, ...)": by_value(cells, rk.measure(cells)["area"]),
    }
    sheet([panels], "expand.jpg")
