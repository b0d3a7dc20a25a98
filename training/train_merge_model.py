"""Rebuild regionkit's learned model from the train split of BSDS500.

Run as ``python -m training.train_merge_model DATA``, where DATA holds ``bsds500/``.
"""

import argparse
import functools
from pathlib import Path

import numpy as np

import regionkit as rk
from regionkit.image.arguments import as_raster
from regionkit.segmentation.segment.learned.model import MODEL_PATH, MergeModel
from regionkit.segmentation.segment.learned.pooling import pool_image
from regionkit.segmentation.segment.learned.resampling import resample_colours, square_pixels
from regionkit.segmentation.segment.learned.tables import make_tables
from regionkit.segmentation.segment.merging import unit_means
from regionkit.segmentation.segment.plan import usual_leaves
from training import drawings, photographs
from training.fit_network import fit_network
from training.fit_scorer import fit_scorer, make_case

NETWORK_STEPS = 44_000
ROUNDS = 5
"""In each round the scorer meets a new variation of every photograph, and some new drawings."""
DRAWN_SHARE = 0.06
DRAWN_KINDS = 0.62, 0.32, 0.06
THUMBNAIL_SHARE = 0.12
LEVEL_SHIFT = -0.1
"""The log-odds at which cuts score best. It is moved to level one half."""


def train_network(photos, rng, steps):
    def draw_example():
        if rng.random() < DRAWN_SHARE:
            pixels, truths = drawings.draw(rng)
        else:
            photo = photos[rng.integers(len(photos))]
            pixels, truths = photographs.vary(photo, rng, least_crop=0.6, zooms=(0.65, 1.2))
        raster = as_raster(pixels)
        borders = square_pixels(raster.shape, raster.spacing, 1)
        return resample_colours(raster, raster.value_range, borders), truths

    return fit_network(draw_example, rng, steps)


def train_scorer(network, photos, rng, rounds):
    def vary(example):
        zooms = (0.12, 0.6) if rng.random() < THUMBNAIL_SHARE else (0.6, 1.3)
        return photographs.vary(example, rng, least_crop=0.7, zooms=zooms)

    def cases():
        for photo in photos:
            yield case_of(network, vary(photo))
        for number in range(len(photos) // 2):
            kind = rng.choice([drawings.draw, drawings.lettering, drawings.noise], p=DRAWN_KINDS)
            drawing = kind(rng)
            yield case_of(network, vary(drawing) if number % 2 else drawing, is_drawn=True)

    scorer = fit_scorer((cases() for _ in range(rounds)), rng)
    scorer.output[-1] -= LEVEL_SHIFT
    return scorer


def case_of(network, example, *, is_drawn=False):
    raster = as_raster(example.pixels)
    count = usual_leaves(raster)
    make_leaves = functools.partial(rk.superpixels, example.pixels, count)
    leaves, bands, pooled = pool_image(raster, network, count, make_leaves)
    tables = make_tables(pooled, bands.edges - 1, unit_means(bands, raster.value_range))
    return make_case(leaves, tables, example.truths, is_drawn)


def save_model(model, path):
    """Store the network as bytes, scaled block by block, and the scorer as half-precision."""
    fields = {}
    for name, weights in model.network._asdict().items():
        scale = abs(weights).max(axis=(-2, -1), keepdims=True) / 127
        fields |= {name: np.rint(weights / scale).astype(np.int8), f"{name}_scale": scale}
    for name, weights in model.scorer._asdict().items():
        fields |= {name: weights.astype(np.float16), f"{name}_scale": np.ones(1, np.float32)}
    layout = [(name, array.dtype, array.shape) for name, array in fields.items()]
    np.save(path, np.array(tuple(fields.values()), layout))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds bsds500/")
    parser.add_argument("-o", "--output", type=Path, default=MODEL_PATH, help="a .npy file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=NETWORK_STEPS, help="for the network")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="for the scorer")
    options = parser.parse_args()
    photos = photographs.load(options.data)
    for_network, for_scorer = np.random.default_rng(options.seed).spawn(2)
    network = train_network(photos, for_network, options.steps)
    scorer = train_scorer(network, photos, for_scorer, options.rounds)
    save_model(MergeModel(network, scorer), options.output)


if __name__ == "__main__":
    main()
