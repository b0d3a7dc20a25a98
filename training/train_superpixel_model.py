"""Rebuild the superpixels' correction: ``python -m training.train_superpixel_model DATA``.

The network learns how many pixels a merge puts on the wrong side of a true boundary, as a factor on
what the formula expects.
"""

import argparse
import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse
from threadpoolctl import threadpool_limits

from regionkit._core.arrays import frozen
from regionkit._core.jit import kernel
from regionkit._core.lanes import store
from regionkit._core.threads import parallel_map
from regionkit.cluster.trees.merging import groups_after
from regionkit.image.arguments import as_raster
from regionkit.io.write.drafts import check_writable
from regionkit.network.optimiser import Optimiser
from regionkit.segmentation.superpixels import cost
from regionkit.segmentation.superpixels.cells import (
    cell_features,
    fit_cells,
    source_level,
    source_window,
)
from regionkit.segmentation.superpixels.cost import (
    N_HIDDEN,
    N_INPUTS,
    correction_inputs,
    dissimilarity,
)
from regionkit.segmentation.superpixels.graph import merge_pairs
from regionkit.segmentation.superpixels.plan import DEFAULT_COMPACTNESS, plan_pyramid
from regionkit.segmentation.superpixels.pyramid import read_level
from regionkit.segmentation.superpixels.sharpen import enlarge
from training import drawings, photographs

PHOTOGRAPHS = 500
DRAWINGS = 40
UNSURE_WEIGHT = 0.02
"""Of a pair that the labelling model was wholly unsure of."""
STAGES = (2500, 1200, 600, 300, 150)
"""The counts of regions at which pairs of neighbours are sampled."""
PAIRS_PER_STAGE = 600
BOUNDARY_WEIGHT = 0.15
"""Pixels on a true boundary count less, as sharpening decides them after all merges."""
STEPS, BATCH = 6000, 1024
WEIGHT_PENALTY = 2e-5
# The least loss now is not the least in the end: long boundaries should go first.
# The network is not to learn this preference away, so it is taken out of what the formula expects.
LENGTH_PREFERENCE = 0.15


class Pairs(NamedTuple):
    inputs: np.ndarray
    expected: np.ndarray
    """The formula's guess at the loss, up to one factor."""
    losses: np.ndarray
    trust: np.ndarray


def sample_pairs(picture, network, rng):
    """Yield some pairs of neighbours from each stage of merging."""
    raster = as_raster(picture.pixels)
    plan = plan_pyramid(raster, STAGES[2], DEFAULT_COMPACTNESS, learned=False)._replace(
        network=network
    )
    top = plan.box(plan.top)
    planes = read_level(raster, plan, source_level(plan), source_window(plan, top))
    cells, graph = fit_cells(cell_features(planes, plan), plan, top)
    cell_of_pixel = enlarge(cells, plan.blocks[-1], plan.box(0)).ravel()
    merges, n_rows = merge_pairs(graph, plan, plan.top, STAGES[-1]), len(graph.ids)
    overlaps = [
        _overlaps(cell_of_pixel, truth, np.prod(plan.blocks[-1])) for truth in picture.truths
    ]
    unsure = np.bincount(cell_of_pixel, picture.unsure.ravel(), n_rows)
    areas = np.bincount(cell_of_pixel, minlength=n_rows)
    for stage in STAGES:
        groups, count = groups_after(merges[: n_rows - stage], n_rows)
        merged = graph.regroup(groups - 1, np.arange(count))
        chosen = rng.permutation(len(merged.edges))[:PAIRS_PER_STAGE]
        edges, lengths = merged.edges[chosen], merged.boundaries[chosen, 0].astype(np.float32)
        by_size = np.take_along_axis(edges, merged.sizes[edges].argsort(axis=1), axis=1)
        inputs = np.empty((len(edges), N_INPUTS), np.float32)
        dissimilar = np.empty(len(edges), np.float32)
        _describe_pairs(merged.regions, by_size, lengths, inputs, dissimilar)
        small, large = merged.sizes[by_size].T
        formula = dissimilar * (small * large / (small + large)) ** 0.75 / np.sqrt(lengths)
        expected = formula * lengths**LENGTH_PREFERENCE
        losses = np.mean([_lost_pixels(it, groups - 1, edges) for it in overlaps], axis=0)
        shares = np.bincount(groups - 1, unsure) / np.bincount(groups - 1, areas).clip(1)
        trust = 1 + UNSURE_WEIGHT - shares[edges].min(axis=1)
        yield Pairs(inputs, expected, losses.astype(np.float32), trust)


def fit(pairs, rng):
    """Return the network, as the cost reads it, by Poisson regression."""
    expected = pairs.expected * (pairs.trust @ pairs.losses / (pairs.trust @ pairs.expected))
    importance = 1 / (1 + expected)  # only the cheap pairs are ever merged
    expected *= np.average(pairs.losses / expected, weights=importance * pairs.trust)
    centre, spread = pairs.inputs.mean(axis=0), pairs.inputs.std(axis=0)
    inputs = np.column_stack([(pairs.inputs - centre) / spread, np.ones_like(expected)])
    weights = {
        "hidden": rng.normal(0, 0.2, (N_INPUTS + 1, N_HIDDEN)).astype(np.float32),
        "output": rng.normal(0, 0.1, N_HIDDEN).astype(np.float32),
    }
    optimiser = Optimiser(weights, steps=STEPS, rate=0.01)
    for batch in rng.choice(len(inputs), (STEPS, BATCH), p=pairs.trust / pairs.trust.sum()):
        hidden = np.maximum(inputs[batch] @ weights["hidden"], 0)
        powers = hidden @ weights["output"]
        guesses = expected[batch] * 2 ** np.minimum(powers, cost.MOST_POWER)
        slope = importance[batch] * (guesses - pairs.losses[batch]) / BATCH
        slope[(powers > cost.MOST_POWER) & (slope < 0)] = 0
        gradients = {
            "hidden": inputs[batch].T @ (np.outer(slope, weights["output"]) * (hidden > 0)),
            "output": hidden.T @ slope,
        }
        optimiser.step(
            {name: it + WEIGHT_PENALTY * weights[name] for name, it in gradients.items()}
        )
    scaled = weights["hidden"][:-1] / spread[:, None]
    return np.vstack([scaled, weights["hidden"][-1] - centre @ scaled, weights["output"]])


def collect(photos, network, rng):
    """Sample pairs from variations of the photographs, and from drawings."""

    def sample(index, own):
        if index < DRAWINGS:
            return list(sample_pairs(drawings.draw(own), network, own))
        picture = photographs.vary(photos.draw(own), own, least_crop=0.8, zooms=(0.75, 1.1))
        return list(sample_pairs(picture, network, own))

    numbered = enumerate(rng.spawn(DRAWINGS + PHOTOGRAPHS))
    found = itertools.chain(*parallel_map(lambda pair: sample(*pair), numbered))
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))


def _overlaps(cell_of_pixel, truth, block_area):
    """Return the area that each cell shares with each true region, in the cells' own pixels."""
    on_boundary = ndimage.morphological_gradient(truth, footprint=[[0, 1, 0], [1, 1, 1], [0, 1, 0]])
    areas = np.where(on_boundary.ravel(), BOUNDARY_WEIGHT, 1) / block_area
    return sparse.csr_array((areas, (cell_of_pixel, truth.ravel()))).tocoo()


def _lost_pixels(overlaps, groups, edges):
    """Count the pixels that each merge takes from the true regions that its sides mostly lie in."""
    table = sparse.coo_array((overlaps.data, (groups[overlaps.row], overlaps.col))).toarray()
    first, second = table[edges.T]
    return np.maximum(first.max(axis=1) + second.max(axis=1) - (first + second).max(axis=1), 0)


@kernel
def _describe_pairs(rows, edges, lengths, inputs, dissimilar):
    for edge in range(len(edges)):
        small, large = rows[edges[edge, 0]], rows[edges[edge, 1]]
        dissimilar[edge] = dissimilarity(small, large)
        colours, sizes = correction_inputs(small, large, lengths[edge], dissimilar[edge])
        store(inputs[edge], 0, colours)
        store(inputs[edge], 16, sizes)


def train(photos, rng):
    """Fit to the pairs that the formula meets, and then to those that this first network meets."""
    network = cost.NO_NETWORK
    for _ in range(2):
        network = frozen(fit(collect(photos, network, rng), rng), np.float32)
    return network


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    photographs.add_folders_argument(parser)
    parser.add_argument("-o", "--output", type=Path, default=cost.NETWORK_PATH, help="a .npy file")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    check_writable(options.output)
    photos = photographs.load(photographs.folders_of(options))
    with threadpool_limits(1):  # our own threads fill the cores
        np.save(options.output, train(photos, np.random.default_rng(options.seed)))


if __name__ == "__main__":
    main()
