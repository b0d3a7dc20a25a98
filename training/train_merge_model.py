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
from regionkit._core.box import Box
from regionkit._core.threads import one_thread, parallel_map
from regionkit.image.arguments import as_raster
from regionkit.io.write.drafts import check_writable
from regionkit.network.training import fit_network
from regionkit.network.weights import Network
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.segment.leaf_sums import LeafSource, sum_leaves, tile_leaves
from regionkit.segmentation.segment.learned.maps import ARCHITECTURE
from regionkit.segmentation.segment.learned.model import MODEL_PATH, SMALL_LEAF_AREA, MergeModel
from regionkit.segmentation.segment.learned.pooling import Pooling, TileMaps
from regionkit.segmentation.segment.learned.resampling import (
    PHOTO_LEAVES,
    borders_for,
    square_pixels,
)
from regionkit.segmentation.segment.learned.tables import make_tables
from regionkit.segmentation.segment.plan import usual_leaves
from regionkit.segmentation.superpixels.plan import plan_cells
from regionkit.segmentation.superpixels.unmerged import label_cells
from training import drawings, photographs, scenes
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
SCENES_A_ROUND = 12
IN_BANDS_A_ROUND = 36
SMALL_CASES_A_ROUND = 60
LARGE_AREA = 24
"""In leaves; see `Case`."""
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
    def case(rng, index):
        if index < SCENES_A_ROUND:
            picture = scenes.fields(rng, region_size := rng.uniform(150, 900))
            count = round(rng.uniform(8, 16) * picture.unsure.size / region_size)
            return case_of(network, picture, count, is_drawn=True)
        if index < SCENES_A_ROUND + IN_BANDS_A_ROUND:
            draw = scenes.drawing_in_bands if index % 3 else scenes.stained_cells
            return case_of(network, draw(rng), is_drawn=True)
        is_drawn = index < SCENES_A_ROUND + IN_BANDS_A_ROUND + DRAWINGS_A_ROUND
        picture = drawings.any_kind(rng) if is_drawn else photos.draw(rng)
        if not is_drawn and rng.random() < COLLAGE_SHARE:
            picture = photographs.collage(photos, rng, 384, 3, zooms=(0.6, 1.25))
        elif not is_drawn or index % 2:
            zooms = (0.12, 0.6) if rng.random() < THUMBNAIL_SHARE else (0.65, 1.2)
            picture = photographs.vary(picture, rng, least_crop=0.7, zooms=zooms)
        return case_of(network, picture, is_drawn=is_drawn)

    n_cases = SCENES_A_ROUND + IN_BANDS_A_ROUND + DRAWINGS_A_ROUND + PHOTOGRAPHS_A_ROUND
    scorer = fit_scorer(_rounds(case, n_cases, rounds, seed, 2), _generator(seed, 3))
    scorer.output[-1] -= LEVEL_SHIFT
    return scorer


def train_small_scorer(network, photos, seed, rounds):
    def case(rng, index):
        leaf_area, n_a_region = rng.uniform(20, SMALL_LEAF_AREA), rng.uniform(4, 8)
        shrinking = 1 if index % 3 else rng.uniform(0.3, 1)
        size = leaf_area * shrinking * n_a_region
        picture = (
            scenes.fields(rng, size)
            if index % 2
            else scenes.photographs_from_afar(photos, rng, size)
        )
        raster = as_raster(picture.pixels)
        count = round(raster.n_valid * n_a_region / size)
        leaves = label_cells(raster, plan_cells(raster, count))
        tables = _tables(
            network, raster, leaves, square_pixels(raster.shape, raster.spacing, shrinking), count
        )
        return make_case(leaves, tables, picture, False, n_a_region)

    return fit_scorer(_rounds(case, SMALL_CASES_A_ROUND, rounds, seed, 4), _generator(seed, 5))


def case_of(network, picture, count=None, *, is_drawn=False):
    raster = as_raster(picture.pixels)
    leaves = rk.superpixels(picture.pixels, count := count or usual_leaves(raster))
    tables = _tables(network, raster, leaves, borders_for(raster, count), max(count, PHOTO_LEAVES))
    return make_case(leaves, tables, picture, is_drawn, LARGE_AREA)


def _tables(network, raster, leaves, borders, n_typical):
    pooling, whole = Pooling.of(raster, borders), Box.of((1, *raster.shape))
    maps = TileMaps(raster, pooling, network)
    pooled = RegionSums.join(maps.pool(leaves, index) for index in pooling.grid.boxes)
    sums = sum_leaves(LeafSource(whole, leaves[None], whole, raster, whole), whole)
    own = tile_leaves(sums, raster.n_channels, raster.scaling, raster.spacing)
    regions, boundaries = make_tables(
        own, pooled, pooling.projection, pooling.grid.size / n_typical
    )
    return regions, own.edges, boundaries


def _rounds(case, n_cases, n_rounds, seed, purpose):
    def seeded_case(round, index):
        with one_thread():
            return case(_generator(seed, purpose, round, index), index)

    for round in tqdm(range(n_rounds), "scorer"):
        yield parallel_map(functools.partial(seeded_case, round), range(n_cases))


def _generator(seed, *purpose):
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=purpose))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    photographs.add_folders_argument(parser)
    parser.add_argument("-o", "--output", type=Path, default=MODEL_PATH, help="an .npz file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=NETWORK_STEPS, help="for the network")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="for the scorer")
    parser.add_argument("--network", type=Path, help="keep this model's network; fit new scorers")
    options = parser.parse_args()
    check_writable(options.output)
    photos = photographs.load(photographs.folders_of(options))
    with threadpool_limits(1):  # our own threads fill the cores
        if options.network:
            network = Network.load(options.network)
        else:
            network = train_network(photos, options.seed, options.steps)
        scorers = [
            train(network, photos, options.seed, options.rounds)
            for train in (train_scorer, train_small_scorer)
        ]
    MergeModel(network, *scorers).save(options.output)


if __name__ == "__main__":
    main()
