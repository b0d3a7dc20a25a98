"""``superpixels`` of a Dask array.

The cells lie on the same tiles as in memory. One task merges the regions that those tiles leave,
about twice n of them. Each finer level then reads the image once more, on its own chunks.
"""

import dataclasses
import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box, Triple
from regionkit._core.ids import look_up
from regionkit.distributed.engine.chunks import (
    Layer,
    PerChunk,
    from_array,
    from_values,
    map_chunks,
    to_array,
)
from regionkit.distributed.engine.grid import ChunkGrid
from regionkit.distributed.engine.numbering import number_regions
from regionkit.distributed.engine.pieces import Pieces, pack_ids, pack_labels, unpack
from regionkit.distributed.engine.raster import LazyRaster
from regionkit.distributed.engine.stitching import overlapping, stitch
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.streaming import stream
from regionkit.distributed.engine.windows import Tile, tiles, windows_for
from regionkit.image.planes import Planes
from regionkit.image.raster import Raster
from regionkit.regions.components.method import label_classes
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.superpixels import cells, sharpen, unmerged
from regionkit.segmentation.superpixels.graph import merge_to_count
from regionkit.segmentation.superpixels.plan import PyramidPlan, divided
from regionkit.segmentation.superpixels.pyramid import colours, read_level
from regionkit.segmentation.superpixels.quick.anchors import sample_anchors, tap_reach
from regionkit.segmentation.superpixels.quick.bisection import HALO, fill_in
from regionkit.segmentation.superpixels.quick.features import count_groups
from regionkit.segmentation.superpixels.quick.pieces import anchor_regions
from regionkit.segmentation.superpixels.quick.plan import QuickPlan


def run(raster: LazyRaster, plan: PyramidPlan | None) -> da.Array:
    if plan is None:
        own_chunks = raster.grid.chunks[-raster.ndim :]
        return da.zeros(raster.shape, dtype=np.int32, chunks=own_chunks)  # type: ignore[no-any-return]
    aligned = _aligned(raster, plan.blocks[-1])
    labels, rows = _merged_cells(aligned, plan)
    models = delayed(functools.partial(sharpen.colour_models, plan=plan))(rows)
    for level in range(plan.top, -1, -1):
        labels = _sharpen_level(labels, aligned if level else raster, models, plan, level)
    if plan.is_masked:
        return number_regions(*_reconnect(labels, raster, plan))
    return number_regions(*map_chunks(pack_ids, labels, raster.grid).split(2))


def run_quick(
    raster: LazyRaster, plan: QuickPlan, merging: Callable[[], PyramidPlan]
) -> da.Array | None:
    """Gather the anchors now and cluster them here. The chunks fill in their own pixels later."""
    values = np.empty(
        (*plan.anchor_box(Box.of(plan.shape)).shape, 4 * count_groups(plan.features)), "f4"
    )
    for anchors, part in stream(map_chunks(_sample, raster.tiles(tap_reach(plan)), plan)):
        values[anchors.slices] = part
    if (found := anchor_regions(values, plan)) is None:
        return None
    parts = {at: _regions_around(box, *found, plan) for at, box in raster.grid.boxes.items()}
    pixels = raster.tiles([(HALO + 1) * stride for stride in plan.strides[-1]])
    labels = map_chunks(_fill_in, pixels, from_values(raster.grid, parts), plan)
    if plan.is_masked:
        return number_regions(*_reconnect(labels, raster, merging()))
    return number_regions(*map_chunks(pack_ids, labels, raster.grid).split(2))


def label_cells(raster: LazyRaster, plan: PyramidPlan) -> da.Array:
    grid = ChunkGrid.of(unmerged.tile_grid(plan), raster.ndim)
    pixels = raster.rechunk(grid.chunks[-raster.ndim :]).tiles(unmerged.tile_halo(plan))
    ids = to_array(map_chunks(_cell_ids, pixels, plan), np.int32)
    return label_pieces(from_array(ids, raster.grid))


def label_pieces(labels: PerChunk[Labels]) -> da.Array:
    """Number the face-connected pieces of all labels but 0."""
    return stitch(map_chunks(_label_parts, overlapping(labels)))


def _aligned(raster: LazyRaster, block: Triple) -> LazyRaster:
    """Return the image on chunks that split no pixel of any level."""
    stops = (
        np.minimum(-(-np.cumsum(lengths) // side) * side, sum(lengths))
        for lengths, side in zip(raster.grid.chunks, block, strict=True)
    )
    grid = _grid_of(stops, raster.ndim)
    return raster.rechunk(grid.chunks[-raster.ndim :])


def _grid_of(stops: Iterable[Any], ndim: int) -> ChunkGrid:
    """Return the grid whose chunks end at these places along each axis."""
    return ChunkGrid(tuple(tuple(np.diff(np.unique(it), prepend=0).tolist()) for it in stops), ndim)


def _level_grid(raster: LazyRaster, block: Triple) -> ChunkGrid:
    stops = (-(-np.cumsum(it) // side) for it, side in zip(raster.grid.chunks, block, strict=True))
    return _grid_of(stops, raster.ndim)


def _shrunk(
    raster: LazyRaster, plan: PyramidPlan, level: int, after: PerChunk[Any] | None = None
) -> PerChunk[Array]:
    """Return a level, with its channels last."""
    planes = map_chunks(_shrink, raster.tiles(after=after), plan, level)
    return dataclasses.replace(planes, grid=_level_grid(raster, plan.blocks[level]))


def _merged_cells(raster: LazyRaster, plan: PyramidPlan) -> tuple[PerChunk[Labels], Delayed]:
    """Return the labels of the coarsest level, and each label's sums."""
    grid = _grid_of(zip(*(box.stop for box in cells.cell_tiles(plan)), strict=True), raster.ndim)
    source = _shrunk(raster, plan, cells.source_level(plan))
    planes = windows_for(grid, source, functools.partial(cells.source_window, plan))
    pieces, graphs = map_chunks(_fit_cells, planes, plan).split(2)
    tables, rows = _merge_tiles(graphs, plan, plan.top)
    return map_chunks(unpack, pieces, tables), rows


def _merge_tiles(
    graphs: PerChunk[Stored[RegionSums]], plan: PyramidPlan, level: int
) -> tuple[PerChunk[Labels], Delayed]:
    """Merge all tiles' regions down to n, in one task."""
    layer = Layer("merge", graphs)
    merged = layer.add(
        (0,), functools.partial(_load_and_merge, plan, level), *graphs.__dask_keys__()
    )
    rows = layer.add((1,), operator.itemgetter(-1), merged)
    for place, index in enumerate(graphs.grid.boxes):
        layer.add(index, operator.itemgetter(place), merged)
    return layer.per_chunk(graphs.grid), layer.delayed(rows)


def _sharpen_level(
    coarse: PerChunk[Labels], raster: LazyRaster, models: Delayed, plan: PyramidPlan, level: int
) -> PerChunk[Labels]:
    grid, halo = _level_grid(raster, plan.blocks[level]), sharpen.sharpening_halo(plan, level)
    above = windows_for(grid, coarse, functools.partial(sharpen.coarser_window, plan, level))
    if level == 0:  # pixels wait for their neighbours in less memory than planes would
        return map_chunks(_sharpen_pixels, above, raster.tiles(halo, after=above), models, plan)
    planes = tiles(_shrunk(raster, plan, level, after=above), halo)
    return map_chunks(_sharpen_planes, above, planes, models, plan, level)


def _reconnect(
    labels: PerChunk[Labels], raster: LazyRaster, plan: PyramidPlan
) -> tuple[PerChunk[Pieces], PerChunk[Labels]]:
    parts = from_array(label_pieces(labels), raster.grid)
    pixels = raster.tiles(1, after=parts)
    pieces, graphs = map_chunks(_sum_pieces, overlapping(parts), pixels, plan).split(2)
    return pieces, _merge_tiles(graphs, plan, 0)[0]


def _sample(pixels: Tile[Raster], plan: QuickPlan) -> tuple[Box, Array]:
    anchors = plan.anchors_in(pixels.box)
    return anchors, sample_anchors(pixels.data, pixels.window, plan, anchors)


def _regions_around(
    box: Box, labels: Labels, models: Array, plan: QuickPlan
) -> tuple[Labels, Labels, Array]:
    """Return the regions near a chunk, with the first and the last, their anchors and models."""
    near = labels[plan.anchor_box(box, HALO).slices]
    ids = np.union1d(near, [0, len(models) - 1]).astype(np.int32)
    return ids, ids.searchsorted(near).astype(np.int32), models[ids]


def _fill_in(
    pixels: Tile[Raster], regions: tuple[Labels, Labels, Array], plan: QuickPlan
) -> Labels:
    ids, anchors, models = regions
    window = plan.pixel_box(plan.anchor_box(pixels.box, HALO))
    slots = fill_in(anchors, models, pixels.data, pixels.window, plan, window)
    return look_up(ids, slots[pixels.box.within(window)])


def _cell_ids(pixels: Tile[Raster], plan: PyramidPlan) -> Labels:
    return unmerged.cell_ids(pixels.data, pixels.window, plan, pixels.box)


def _shrink(tile: Tile[Raster], plan: PyramidPlan, level: int) -> Array:
    whole = Box.of(divided(tile.box.shape, plan.blocks[level]))
    return np.moveaxis(read_level(tile.data, plan, level, whole), 0, -1)


def _as_planes(tile: Tile[Array]) -> Planes:
    return np.array(np.moveaxis(tile.data, -1, 0), order="C")


def _fit_cells(tile: Tile[Array], plan: PyramidPlan) -> tuple[Pieces, Stored[RegionSums]]:
    labels, graph = cells.fit_cells(cells.cell_features(_as_planes(tile), plan), plan, tile.box)
    return pack_labels(labels, len(graph.ids) - 1, tile.box), Stored(graph)


def _load_and_merge(plan: PyramidPlan, level: int, *graphs: Stored[RegionSums]) -> list[Array]:
    tables, rows = merge_to_count([graph.load() for graph in graphs], plan, level)
    return [*tables, rows]


def _sharpen_planes(
    above: Tile[Labels], planes: Tile[Array], models: Array, plan: PyramidPlan, level: int
) -> Labels:
    return sharpen.sharpen(
        above.data, colours(_as_planes(planes), plan), models, plan, level, above.box
    )


def _sharpen_pixels(
    above: Tile[Labels], pixels: Tile[Raster], models: Array, plan: PyramidPlan
) -> Labels:
    planes = read_level(pixels.data, plan, 0, Box.of(pixels.window.shape))
    return sharpen.sharpen(above.data, colours(planes, plan), models, plan, 0, above.box)


def _label_parts(labels: Tile[Labels]) -> Tile[Labels]:
    return labels._replace(data=label_classes(labels.data, 0, None, reach=1)[0])


def _sum_pieces(
    parts: Tile[Labels], pixels: Tile[Raster], plan: PyramidPlan
) -> tuple[Pieces, Stored[RegionSums]]:
    planes = read_level(pixels.data, plan, 0, Box.of(pixels.window.shape))
    planes = np.ascontiguousarray(planes[:, *parts.window.within(pixels.window)])
    labels, graph = sharpen.graph_of_pieces(parts.data, planes, plan, parts.box)
    return pack_labels(labels, len(graph.ids) - 1, parts.box), Stored(graph)
