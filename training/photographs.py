"""The train split of BSDS500, and random variations of its photographs."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageEnhance

from regionkit.io.read.truth import read_truths

GREY_SHARE = 0.12
TURNED_SHARE = 0.15


class Example(NamedTuple):
    """An RGB picture, and (A, H, W) uint8 labels from A annotators."""

    pixels: np.ndarray
    truths: np.ndarray


def load(data, split="train"):
    folder = Path(data) / "bsds500"
    paths = sorted((folder / "images" / split).glob("*.jpg"))
    if not paths:
        raise SystemExit(f"no photographs in {folder / 'images' / split}")
    truths = [read_truths(folder / "groundTruth" / split / f"{path.stem}.mat") for path in paths]
    return [
        Example(np.array(Image.open(path)), np.array(labels, np.uint8))
        for path, labels in zip(paths, truths, strict=True)
    ]


def vary(example, rng, *, least_crop, zooms):
    """Crop, zoom, mirror and recolour an example at random."""
    size = np.array(example.pixels.shape[1::-1])
    kept = size * rng.uniform(least_crop, 1, 2)
    corner = rng.uniform(0, size - kept)
    zoom = np.exp(rng.uniform(*np.log(zooms)) + rng.normal(0, 0.05, 2))
    width, height = np.rint(kept * zoom).astype(int)
    box = (*corner, *(corner + kept))
    picture = Image.fromarray(example.pixels).resize((width, height), Image.LANCZOS, box)
    gains, gamma = np.exp(rng.normal(0, 0.06, 3)), np.exp(rng.normal(0, 0.15))
    curves = 255 * np.outer(gains, np.linspace(0, 1, 256) ** gamma)
    picture = picture.point(curves.clip(0, 255).round().astype(int).ravel().tolist())
    saturation = 0 if rng.random() < GREY_SHARE else np.exp(rng.normal(0, 0.2))
    picture = ImageEnhance.Color(picture).enhance(saturation)
    columns, rows = (
        (start + (np.arange(count) + 0.5) * length / count).astype(int)
        for start, length, count in zip(corner, kept, (width, height), strict=True)
    )
    if rng.random() < 0.5:
        picture, columns = picture.transpose(Image.FLIP_LEFT_RIGHT), columns[::-1]
    truths = example.truths.take(rows, 1).take(columns, 2)
    if rng.random() < TURNED_SHARE:
        picture, truths = picture.transpose(Image.TRANSPOSE), truths.transpose(0, 2, 1).copy()
    return Example(np.array(picture), truths)
