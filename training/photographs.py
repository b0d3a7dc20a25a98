"""Model-labelled photographs, and random variations of them.

A folder holds ``NAME.jpg`` and ``NAME.png``, as ``label_photographs.py`` writes them. The PNG is
five times as tall as its photograph. Its first four parts are ever coarser partitions. The last
marks the unsure pixels, which no confident mask covered: among those, boundaries may be missing.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

import regionkit as rk
from regionkit._core.threads import parallel_map

N_PARTITIONS = 4
GREY_SHARE = 0.12
TURNED_SHARE = 0.15


class Picture(NamedTuple):
    pixels: np.ndarray
    """(H, W, 3) uint8"""
    truths: np.ndarray
    """(A, H, W): one or more partitions."""
    unsure: np.ndarray
    """(H, W) bool"""

    @classmethod
    def exact(cls, pixels, truth):
        return cls(pixels, truth[None], np.zeros(truth.shape, bool))


class Collection(NamedTuple):
    pictures: list[Picture]
    chances: np.ndarray

    def draw(self, rng):
        return self.pictures[rng.choice(len(self.pictures), p=self.chances)]


def load(folders):
    """Read folders of labelled photographs, given with the share of the draws that each gets."""
    pictures, chances = [], []
    for folder, share in folders.items():
        if not (paths := sorted(Path(folder).glob("*.jpg"))):
            raise SystemExit(f"no photographs in {folder}")
        pictures += parallel_map(_read, paths)
        chances += [share / len(paths)] * len(paths)
    return Collection(pictures, np.divide(chances, sum(chances)))


def add_folders_argument(parser):
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds teaching/")
    parser.add_argument(
        "--also", type=Path, action="append", default=[], help="a folder of your own; may repeat"
    )


def folders_of(arguments):
    """Everyday scenes are drawn more often than the larger set of single subjects."""
    folders = dict.fromkeys(arguments.also, 0.3)
    if arguments.data:
        teaching = arguments.data / "teaching"
        folders = {teaching / "general": 0.6, teaching / "narrow": 0.4} | folders
    if not folders:
        raise SystemExit("name DATA, or a folder of your own with --also")
    return folders


def vary(picture, rng, *, least_crop, zooms):
    """Crop, zoom, mirror and recolour a picture at random."""
    kept = np.array(picture.unsure.shape[::-1]) * rng.uniform(least_crop, 1, 2)
    return _varied_part(picture, kept, np.rint(kept * _zoom(rng, zooms)).astype(int).clip(1), rng)


def square(picture, rng, side, *, zooms):
    """Return a varied square of a picture."""
    kept = np.minimum(side / _zoom(rng, zooms), picture.unsure.shape[::-1])
    return _varied_part(picture, kept, (side, side), rng)


def collage(photos, rng, side, n_pastes, *, zooms):
    """Return a square of one photograph under regions of others."""
    picture, *others = (
        square(photos.draw(rng), rng, side, zooms=zooms) for _ in range(1 + n_pastes)
    )
    for other in others:
        picture = _paste(picture, other, rng)
    return picture


def _paste(picture, other, rng):
    """Lay one region of another picture over a picture, which gives it a sure boundary."""
    coarsest = other.truths[-1]
    region = coarsest == coarsest[tuple(rng.integers(0.2 * n, 0.8 * n) for n in coarsest.shape)]
    if region.mean() > 0.45:
        return picture
    opacity = Image.fromarray(region * np.uint8(255)).filter(ImageFilter.SMOOTH)
    pixels = Image.composite(
        Image.fromarray(other.pixels), Image.fromarray(picture.pixels), opacity
    )
    truths = np.where(region, other.truths + np.int32(picture.truths.max()) + 1, picture.truths)
    return Picture(np.array(pixels), truths, np.where(region, other.unsure, picture.unsure))


def degrade(pixels, rng):
    """Blur or sharpen, and add noise, as cameras do."""
    sharp = np.array(ImageEnhance.Sharpness(Image.fromarray(pixels)).enhance(rng.uniform(0, 2.2)))
    noise = rng.standard_normal((*pixels.shape[:2], 1), np.float32)
    return (sharp + noise * np.float32(255 * rng.uniform(0, 0.15) ** 2)).clip(0, 255)


def _read(path):
    *truths, unsure = np.vsplit(rk.read(path.with_suffix(".png")).pixels, N_PARTITIONS + 1)
    return Picture(np.array(Image.open(path).convert("RGB")), np.stack(truths), unsure != 0)


def _zoom(rng, zooms):
    return np.exp(rng.uniform(*np.log(zooms)) + rng.normal(0, 0.06, 2))


def _varied_part(picture, kept, size, rng):
    """Resize a part of ``kept`` width and height from a random place, then mirror and recolour."""
    corner = rng.uniform(0, picture.unsure.shape[::-1] - kept)
    box = (*corner, *np.minimum(corner + kept, picture.unsure.shape[::-1]))
    part = _recoloured(Image.fromarray(picture.pixels).resize(tuple(size), Image.BICUBIC, box), rng)
    columns, rows = (
        (start + (np.arange(count) + 0.5) * length / count).astype(int)
        for start, length, count in zip(corner, kept, size, strict=True)
    )
    if rng.random() < 0.5:
        part, columns = part.transpose(Image.FLIP_LEFT_RIGHT), columns[::-1]
    truths, unsure = (it.take(rows, -2).take(columns, -1) for it in picture[1:])
    if rng.random() < TURNED_SHARE:
        part, truths, unsure = part.transpose(Image.TRANSPOSE), truths.mT.copy(), unsure.T.copy()
    return Picture(np.array(part), truths, unsure)


def _recoloured(image, rng):
    gains, gamma = np.exp(rng.normal(0, 0.07, 3)), np.exp(rng.normal(0, 0.2))
    curves = 255 * np.outer(gains, np.linspace(0, 1, 256) ** gamma)
    image = image.point(curves.clip(0, 255).round().astype(int).ravel().tolist())
    saturation = 0 if rng.random() < GREY_SHARE else np.exp(rng.normal(-0.1, 0.3))
    return ImageEnhance.Color(image).enhance(saturation)
