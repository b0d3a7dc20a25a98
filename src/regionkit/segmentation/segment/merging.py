"""From tiles of leaves up to one hierarchy."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit._core.ids import look_up
from regionkit._core.threads import parallel_map
from regionkit.cluster.trees.hierarchy import Hierarchy
from regionkit.cluster.trees.links import Links, contract, interleave, joins_small, node_pairs
from regionkit.image.raster import Raster, RasterInfo
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.segment.costs import (
    ClassicCost,
    ContrastCost,
    Cost,
    LearnedCost,
    Setting,
)
from regionkit.segmentation.segment.leaf_sums import LeafSource, sum_leaves, tile_leaves
from regionkit.segmentation.segment.learned.pooling import TileMaps
from regionkit.segmentation.segment.leaves import LeafPlan, plan_leaves
from regionkit.segmentation.segment.plan import MergePlan
from regionkit.segmentation.segment.seams import Waiting, join_boxes, merge_inside

FAN_IN = 4
"""So many boxes along each axis make the next larger one."""
_MOST_AT_ONCE = 4096  # leaves; so few merge in one run, whatever the tiles


class Record(NamedTuple):
    """What is kept of a box once it has merged."""

    links: Links
    ids: Labels = np.empty(0, np.int32)
    sizes: Array = np.empty(0, np.int64)
    """Of those leaves, in a tile. Larger boxes add none."""
    totals: Array | None = None
    """The number of a tile's edges, and the sum of their rows."""


Merged = tuple[Waiting, list[Record]]
OnTile = Callable[[Box, RegionSums], None]
"""Is shown each tile's graph of leaves, on any thread, before merging uses up its rows."""


@dataclasses.dataclass(frozen=True)
class Merger:
    """The steps of merging, which threads and Dask both take."""

    cost: Cost
    n_leaves: int
    min_size: int
    merges_early: bool
    on_tile: OnTile | None = None

    @classmethod
    def of(cls, raster: RasterInfo, plan: MergePlan, leaves: LeafPlan) -> "Merger":
        setting = Setting.of(raster, plan, leaves)
        kind = {"learned": LearnedCost, "contrast": ContrastCost}.get(plan.linkage, ClassicCost)
        merges_early = leaves.are_connected and leaves.n_leaves > _MOST_AT_ONCE
        return cls(kind(raster, setting), leaves.n_leaves, plan.min_size, merges_early)

    def merge_tile(self, tile: Box, sums: RegionSums, pooled: RegionSums | None) -> Merged:
        """Start from a tile's `sum_leaves` and, under the learned cost, its pooled maps."""
        setting = self.cost.setting
        leaves = tile_leaves(sums, setting.n_bands, setting.scaling, setting.spacing)
        regions, boundaries = self.cost.tables(leaves, pooled)
        totals = np.r_[len(boundaries), boundaries.sum(axis=0, dtype=np.float64)]
        graph = RegionSums(leaves.ids, regions, leaves.edges, boundaries)
        if self.on_tile:
            self.on_tile(tile, graph)
        waiting, links = self._merge(
            Waiting(tile, graph, leaves.ids[leaves.edges], leaves.on_sides)
        )
        sizes = leaves.sizes.astype(np.min_scalar_type(math.prod(tile.shape)))
        return waiting, [Record(links, leaves.ids, sizes, totals)]

    def merge_boxes(self, box: Box, parts: list[Merged]) -> Merged:
        """Go on in the box that some others fill."""
        if len(parts) == 1:
            return parts[0]
        waiting, links = self._merge(join_boxes(box, [waiting for waiting, _ in parts]))
        return waiting, [*(record for _, records in parts for record in records), Record(links)]

    def finish(self, records: Sequence[Record]) -> tuple[Labels, Array, Array]:
        """Return each label's leaf in the hierarchy, the merges and their levels."""
        count = max(int(record.ids.max(initial=0)) for record in records)
        runs = [record.links for record in records if len(record.links.costs)]
        links, table = (
            interleave(runs or [records[0].links], count),
            np.arange(count + 1, dtype=np.int32),
        )
        is_made = np.arange(len(links.costs)) < count - self.n_leaves
        if self.min_size > 1:
            sizes = np.zeros(count + 1, np.int64)
            for record in records:
                sizes[record.ids] += record.sizes
            is_made |= joins_small(links, sizes, self.min_size)
        if is_made.any():
            table, links = contract(links, is_made, count)
            count = int(table.max())
        totals = np.sum([it.totals for it in records if it.totals is not None], axis=0)
        return table, node_pairs(links, count), self.cost.levels(links.costs, totals)

    def _merge(self, waiting: Waiting) -> tuple[Waiting, Links]:
        if self.merges_early or waiting.box.is_whole:
            return merge_inside(waiting, *self.cost.engine())
        return waiting, Links(np.empty((0, 2), np.int32), np.empty(0, np.float32))


def build_hierarchy(raster: Raster, plan: MergePlan, on_tile: OnTile | None = None) -> Hierarchy:
    leaf_plan = plan_leaves(raster, plan)
    if leaf_plan.n_leaves == 0 or raster.n_valid == 0:
        return Hierarchy(np.zeros(raster.shape, np.int32), np.empty((0, 2)), np.empty(0))
    merger = dataclasses.replace(Merger.of(raster, plan, leaf_plan), on_tile=on_tile)
    leaves, merge_tile = _start_tiles(raster, merger, leaf_plan.make)
    grid = merger.cost.grid
    table, pairs, levels = merger.finish(grid.reduce(merge_tile, merger.merge_boxes, FAN_IN)[1])
    leaves = leaves if table[-1] == len(table) - 1 else look_up(table, leaves)
    return Hierarchy(leaves, pairs, levels, merger.cost.default_level)


def _start_tiles(
    raster: Raster, merger: Merger, make_leaves: Callable[[], Labels]
) -> tuple[Labels, Callable[[tuple[int, ...]], Merged]]:
    """Return the leaves, and what merges the tile of an index."""
    cost, whole, _ = merger.cost, Box.of(raster.bands.shape[:3]), raster.samples
    maps = TileMaps(raster, cost.pooling) if isinstance(cost, LearnedCost) else None
    # The first tile's maps, which for a photograph are the only ones, need not wait for the leaves.
    leaves, _ = _side_by_side(make_leaves, maps.start) if maps else (make_leaves(), None)
    source = LeafSource(whole, leaves.reshape(whole.shape), whole, raster, whole)

    def merge_tile(index: tuple[int, ...]) -> Merged:
        tile = cost.grid.boxes[index]
        sums, pooled = _side_by_side(
            lambda: sum_leaves(source, tile, cost.squared),
            lambda: maps and maps.pool(leaves, index),
        )
        return merger.merge_tile(tile, sums, pooled)

    return leaves, merge_tile


def _side_by_side(*steps: Callable[[], Any]) -> list[Any]:
    return parallel_map(lambda step: step(), steps)
