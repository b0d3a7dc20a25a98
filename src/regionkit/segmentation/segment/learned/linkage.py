"""Merge leaves by the learned cost."""

import itertools
import math
from collections.abc import Callable
from typing import Any

from regionkit._core.arrays import Labels
from regionkit._core.threads import parallel_map
from regionkit.cluster.trees.hierarchy import Hierarchy
from regionkit.cluster.trees.merging import merger
from regionkit.image.raster import Raster
from regionkit.network.forward import Network
from regionkit.segmentation.segment.graph import EVEN_LEVEL, Part, add_up, band_graph
from regionkit.segmentation.segment.learned import cost, evidence, view
from regionkit.segmentation.segment.learned.tables import (
    LEAF_AREA,
    PHOTO_LEAVES,
    Tables,
    make_tables,
)

TILE = 768
HALO = 64
"""Both count the view's pixels, and are multiples of the network's coarsest step."""
ALLOWANCE = 24

_merge = merger(cost.log_odds, join=cost.join, allowance=ALLOWANCE)


def shrinking_for(shape: tuple[int, ...], n_valid: int, n_leaves: int) -> float:
    """Return how many of the image's pixels make one of the view's.

    A small image is enlarged only halfway to a photograph, or its pixels would look like tiles.
    """
    least = min(math.sqrt(math.prod(shape) / (LEAF_AREA * PHOTO_LEAVES)), 1)
    return max(n_valid / (LEAF_AREA * max(n_leaves, PHOTO_LEAVES)), least)


def gather_tables(
    raster: Raster, network: Network, n_leaves: int, make_leaves: Callable[[], Labels]
) -> tuple[Labels, Tables]:
    """Return about ``n_leaves`` leaves of a photograph, and their tables."""
    shrinking = shrinking_for(raster.shape, raster.n_valid, n_leaves)
    lattice = view.view_lattice(raster.shape, raster.spacing, shrinking)
    tiles = list(itertools.product(*map(_windows, lattice.shape)))

    def look() -> tuple[Callable[[Any], evidence.Maps], evidence.Maps]:
        lab = view.view_colours(raster, raster.value_range, lattice)
        palette = evidence.choose_palette(evidence.palette_samples(lab))

        def read(tile: Any) -> evidence.Maps:
            (rows, _), (columns, _) = tile
            return evidence.read_maps(network, palette, lab[:, rows, columns])

        return read, read(tiles[0])

    # The first tile, which for a photograph is the only one, need not wait for the leaves.
    steps: list[Callable[[], Any]] = [make_leaves, look]
    leaves, (read, first_maps) = parallel_map(lambda step: step(), steps)
    seen_leaves = view.view_labels(leaves, lattice)

    def pool(tile: Any) -> Part:
        window, core = zip(*tile, strict=True)
        maps = first_maps if tile is tiles[0] else read(tile)
        return evidence.pool(maps, seen_leaves[window], core)

    steps = [lambda: band_graph(leaves, raster), lambda: parallel_map(pool, tiles)]
    whole, parts = parallel_map(lambda step: step(), steps)
    return leaves, make_tables(add_up(parts, len(whole.regions)), whole, raster.value_range)


def link_learned(leaves: Labels, tables: Tables, scorer: cost.Scorer, evenness: float) -> Hierarchy:
    """Use up the tables. Each merge's level is the chance that it removes a true boundary."""
    pairs, log_odds = _merge(*tables, cost.make_context(scorer, evenness))
    return Hierarchy(leaves, pairs, evidence.chance_of(log_odds), EVEN_LEVEL)


def _windows(length: int) -> list[tuple[slice, slice]]:
    """Return each tile's window along an axis, and its core within that."""
    windows = []
    for start in range(0, length, TILE):
        first, stop = max(start - HALO, 0), min(start + TILE, length)
        windows.append((slice(first, stop + HALO), slice(start - first, stop - first)))
    return windows
