"""Rebuild the model of ``segment``: ``python -m training.train_merge_model DATA``.

It learns from model-labelled photographs and generated drawings. The same seed gives the same file
on any number of threads.
"""

import argparse
import functools
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import regionkit as rk
from regionkit._core.threads import one_thread, parallel_map
from regionkit.image.arguments import as_raster
from regionkit.io.write.drafts import check_writable
from regionkit.network.training import fit_network
from regionkit.network.weights import Network
from regionkit.segmentation.segment.learned.maps import ARCHITECTURE
from regionkit.segmentation.segment.learned.model import MODEL_PATH, MergeModel
from regionkit.segmentation.segment.learned.pooling import pool_image
from regionkit.segmentation.segment.learned.tables import make_tables
from regionkit.segmentation.segment.merging import unit_means
from regionkit.segmentation.segment.plan import usual_leaves
from training import drawings, photographs
from training.boundary_loss import example_of
from training.fit_scorer import fit_scorer, make_case

NETWORK_STEPS = 16_000
SIDE = 256
ZOOMS = 0.6, 1.45
PASTES = 0, 0, 0, 1, 1, 2, 3
"""How many regions of other photographs an example gets, drawn from these."""
DRAWN_SHARE = 0.09
N_DRAWINGS = 600
"""Drawing takes longer than learning, so the network sees variations of so many."""

ROUNDS = 5
PHOTOGRAPHS_A_ROUND = 300
DRAWINGS_A_ROUND = 90
THUMBNAIL_SHARE = 0.12
COLLAGE_SHARE = 0.5
LEVEL_SHIFT = 0.5
"""The log-odds at which cuts of the train split of BSDS500 score best. It becomes level 0.5."""


def train_network(photos, seed, steps):
    drawn = parallel_map(lambda at: drawings.any_kind(_generator(seed, 0, at)), range(N_DRAWINGS))

    def draw_example(rng):
        if rng.random() < DRAWN_SHARE:
            picture = photographs.square(drawn[rng.integers(len(drawn))], rng, SIDE, zooms=ZOOMS)
            return example_of(picture, rng)
        picture = photographs.collage(photos, rng, SIDE, rng.choice(PASTES), zooms=ZOOMS)
        return example_of(picture._replace(pixels=photographs.degrade(picture.pixels, rng)), rng)

    start = Network.random(ARCHITECTURE, _generator(seed, 1))
    with tqdm(total=steps, desc="network", mininterval=5) as bar:
        trained = fit_network(
            start, draw_example, steps=steps, seed=seed, on_step=lambda _: bar.update()
        )
    return trained.rounded()


def train_scorer(network, photos, seed, rounds):
    def case(round, index):
        rng, is_drawn = _generator(seed, 2, round, index), index >= PHOTOGRAPHS_A_ROUND
        picture = drawings.any_kind(rng) if is_drawn else photos.draw(rng)
        if not is_drawn and rng.random() < COLLAGE_SHARE:
            picture = photographs.collage(photos, rng, 384, 3, zooms=(0.6, 1.25))
        elif not is_drawn or index % 2:
            zooms = (0.12, 0.6) if rng.random() < THUMBNAIL_SHARE else (0.65, 1.2)
            picture = photographs.vary(picture, rng, least_crop=0.7, zooms=zooms)
        with one_thread():
            return case_of(network, picture, is_drawn=is_drawn)

    indices = range(PHOTOGRAPHS_A_ROUND + DRAWINGS_A_ROUND)
    cases = (
        parallel_map(functools.partial(case, round), indices)
        for round in tqdm(range(rounds), "scorer")
    )
    scorer = fit_scorer(cases, _generator(seed, 3))
    scorer.output[-1] -= LEVEL_SHIFT
    return scorer


def case_of(network, picture, *, is_drawn=False):
    raster = as_raster(picture.pixels)
    count = usual_leaves(raster)
    make_leaves = functools.partial(rk.superpixels, picture.pixels, count)
    leaves, bands, pooled = pool_image(raster, network, count, make_leaves)
    tables = make_tables(pooled, bands.edges - 1, unit_means(bands, raster.value_range))
    return make_case(leaves, tables, picture, is_drawn)


def _generator(seed, *purpose):
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=purpose))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    photographs.add_folders_argument(parser)
    parser.add_argument("-o", "--output", type=Path, default=MODEL_PATH, help="an .npz file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=NETWORK_STEPS, help="for the network")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="for the scorer")
    parser.add_argument("--network", type=Path, help="keep this model's network; fit a new scorer")
    options = parser.parse_args()
    check_writable(options.output)
    photos = photographs.load(photographs.folders_of(options))
    with threadpool_limits(1):  # our own threads fill the cores
        if options.network:
            network = Network.load(options.network)
        else:
            network = train_network(photos, options.seed, options.steps)
        scorer = train_scorer(network, photos, options.seed, options.rounds)
    MergeModel(network, scorer).save(options.output)


if __name__ == "__main__":
    main()
