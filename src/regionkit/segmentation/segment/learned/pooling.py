"""Sum the model's maps over the leaves and along their boundaries, tile by tile."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit._core.ids import to_slots
from regionkit._core.jit import kernel
from regionkit._core.threads import parallel_map
from regionkit.image.raster import Raster
from regionkit.network.weights import Network
from regionkit.regions.boundaries import find_boundaries
from regionkit.regions.sums import RegionSums, sum_regions
from regionkit.segmentation.segment.learned import resampling
from regionkit.segmentation.segment.learned.columns import N_COLUMNS, N_MAPS
from regionkit.segmentation.segment.learned.maps import (
    Maps,
    choose_palette,
    make_maps,
    palette_samples,
)

TILE = 768
HALO = 64
"""Both count resampled pixels, and are multiples of the network's coarsest step."""


def pool_image(
    raster: Raster, network: Network, n_leaves: int, make_leaves: Callable[[], Labels]
) -> tuple[Labels, RegionSums, RegionSums]:
    """Return about ``n_leaves`` leaves of a photograph, their sums of bands, and those of maps."""
    borders = resampling.borders_for(raster, n_leaves)
    height, width = borders.shape
    tiles = [
        Box((0, y, x), (1, min(y + TILE, height), min(x + TILE, width)), (1, height, width))
        for y, x in itertools.product(range(0, height, TILE), range(0, width, TILE))
    ]

    def start_maps() -> tuple[Array, Array, Maps]:
        lab = resampling.resample_colours(raster, raster.value_range, borders)
        palette = choose_palette(palette_samples(lab))
        return lab, palette, make_maps(network, palette, lab[:, *tiles[0].grown(HALO).slices[1:]])

    # The first tile, which for a photograph is the only one, need not wait for the leaves.
    leaves, (lab, palette, first_maps) = _side_by_side(make_leaves, start_maps)
    resampled_leaves = resampling.resample_labels(leaves, borders)

    def pool(tile: Box) -> RegionSums:
        window = tile.grown(HALO).slices[1:]
        maps = first_maps if tile is tiles[0] else make_maps(network, palette, lab[:, *window])
        return pool_tile(maps, resampled_leaves[window], tile.within(tile.grown(HALO))[1:])

    bands, parts = _side_by_side(
        lambda: sum_regions(leaves[None], raster.samples), lambda: parallel_map(pool, tiles)
    )
    return leaves, bands, RegionSums.join(parts, bands.ids)


def pool_tile(maps: Maps, leaves: Labels, core: tuple[slice, ...]) -> RegionSums:
    """Sum a tile's maps over the leaves in its core."""
    rows, columns = core
    slots, ids = to_slots(leaves[: rows.stop, : columns.stop])
    regions = np.zeros((len(ids), N_COLUMNS), np.float32)
    _add_blocks(slots, rows.start, columns.start, maps, regions)
    planes = maps.along_boundaries.repeat(2, axis=2).repeat(2, axis=1)
    planes = np.ascontiguousarray(planes[:, : rows.stop, : columns.stop])
    start = (0, rows.start, columns.start)
    return RegionSums(ids, regions, *find_boundaries(slots, len(ids), planes, start=start))


def _side_by_side(*steps: Callable[[], Any]) -> list[Any]:
    return parallel_map(lambda step: step(), steps)


@kernel
def _add_blocks(slots: Labels, top: int, left: int, maps: Maps, regions: Array) -> None:
    """Add to each pixel's row of ``regions`` the values and bins of its 2×2 block.

    `sum_pixels` would need the maps at full resolution, and a plane for each of the 88 bins.
    """
    (height, width), (values, bins, _) = slots.shape, maps
    for y in range(top, height, 2):
        for x in range(left, width, 2):
            bottom, right = min(y + 2, height), min(x + 2, width)
            pixels, slot = (bottom - y) * (right - x), slots[y, x]
            # Most blocks lie in one leaf, and are added once.
            is_one_leaf = slot == slots[y, right - 1] == slots[bottom - 1, x]
            is_one_leaf &= slot == slots[bottom - 1, right - 1]
            weight = np.float32(pixels if is_one_leaf else 1)
            i, j = np.uintp(y // 2), np.uintp(x // 2)
            for row in range(y, y + 1 if is_one_leaf else bottom):
                for column in range(x, x + 1 if is_one_leaf else right):
                    sums = regions[np.uintp(slots[row, column])]
                    for channel in range(N_MAPS):
                        sums[channel] += weight * values[channel, i, j]
                    sums[bins[0, i, j]] += weight
                    sums[bins[1, i, j]] += weight
