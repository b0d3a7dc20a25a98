"""``watershed`` of a Dask array."""

from collections.abc import Sequence
from typing import NamedTuple

import dask.array as da
import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit._core.neighbours import edge_ends
from regionkit.distributed.engine.chunks import PerChunk, from_values, map_chunks
from regionkit.distributed.engine.labels import LazyLabels, as_lazy_labels
from regionkit.distributed.engine.pieces import paint
from regionkit.distributed.engine.raster import LazyRaster, raster_of
from regionkit.distributed.engine.tally import parted
from regionkit.distributed.engine.tree import gather
from regionkit.distributed.engine.windows import Tile, tiles
from regionkit.distributed.methods.forest import (
    PackedForest,
    margins_for,
    name_trees,
    pack_forest,
    smoothed_tile,
    weight_tiles,
)
from regionkit.image.image import Image
from regionkit.image.raster import Raster
from regionkit.segmentation.watershed.method import (
    WatershedPlan,
    checked_part,
    flood,
    list_markers,
    notice_ignored,
    valid_seeds,
    weigh_box,
)
from regionkit.segmentation.watershed.plateaus import UNREACHED, Drainage, measure_plateaus
from regionkit.segmentation.watershed.relief import WALK_LENGTH, choose_rule, walk_from_markers
from regionkit.segmentation.watershed.weights import SmoothedImage

# The pixels that a chunk shares with its neighbours drain as their own neighbours tell them.
_MARGIN = 2


class _MarkedChunk(NamedTuple):
    """All that a chunk's forest grows from."""

    smoothed: SmoothedImage
    box: Box
    seeds: Labels
    """Over the smoothed image, on missing pixels too."""
    rule: str | Array
    """Given weights cover the box with its margin."""


class _BorderDistances(NamedTuple):
    """The pixels of plateaus where the margins of chunks overlap, and their way to an outlet."""

    pixels: Array
    """Flat indices in the image."""
    distances: Array


def marked_raster(
    picture: Image, markers: Array, mask: ArrayLike | None, spacing: Sequence[float] | None
) -> tuple[LazyRaster, LazyLabels]:
    """Check the image and its markers, and put both on one grid of chunks."""
    labels = as_lazy_labels(markers, "markers", picture, mask, mask=checked_part(markers, mask))
    return raster_of(picture, mask=mask, spacing=spacing, grid=labels.grid), labels


def run(raster: LazyRaster, labels: LazyLabels, plan: WatershedPlan) -> da.Array:
    """Read the image at once to measure the plateaus that cross chunks, and flood it lazily."""
    rule, sigma = plan
    if rule is None:
        rasters = raster.tiles(WALK_LENGTH, ranged=True, after=labels.blocks)
        walks = gather(map_chunks(_walk, rasters, tiles(labels.blocks, WALK_LENGTH)))
        rule = choose_rule(walks, raster.value_range)
    margins = margins_for(raster, sigma, _MARGIN)
    chunks = map_chunks(
        _marked_chunk,
        raster.tiles(margins, ranged=True, after=labels.blocks),
        tiles(labels.blocks, margins),
        rule if isinstance(rule, str) else weight_tiles(rule, raster.grid, _MARGIN),
        sigma,
    )
    borders, listed = zip(*gather(map_chunks(_first_pass, chunks)), strict=True)
    notice_ignored(listed)
    pieces, names = name_trees(map_chunks(_flood, chunks, _exchange_distances(chunks, borders)))
    return paint(pieces, map_chunks(np.maximum, names, 0), labels.dtype)


def _walk(tile: Tile[Raster], seeds: Tile[Labels]) -> tuple[Labels, Array]:
    image = smoothed_tile(tile, 0)
    return walk_from_markers(image, valid_seeds(image, seeds.data), tile.box)


def _marked_chunk(
    tile: Tile[Raster], seeds: Tile[Labels], rule: str | Tile[Array], sigma: float
) -> _MarkedChunk:
    own_rule = rule if isinstance(rule, str) else rule.data
    return _MarkedChunk(smoothed_tile(tile, sigma), tile.box, seeds.data, own_rule)


def _first_pass(chunk: _MarkedChunk) -> tuple[_BorderDistances, tuple[Labels, Labels]]:
    return _measure_border(chunk, None), list_markers(chunk.seeds, chunk.smoothed.raster.valid)


def _exchange_distances(
    chunks: PerChunk[_MarkedChunk], first_borders: Sequence[_BorderDistances]
) -> PerChunk[_BorderDistances]:
    """Let chunks trade distances until all agree. Only one that has learned of a way runs again."""
    grid = chunks.grid
    borders = dict(zip(grid.boxes, first_borders, strict=True))
    pixels, rows = np.unique(
        np.concatenate([border.pixels for border in borders.values()]), return_inverse=True
    )
    lengths = [len(border.pixels) for border in borders.values()]
    rows_of = dict(zip(grid.boxes, parted(rows, lengths), strict=True))
    least, measured = np.full(len(pixels), UNREACHED), list(borders)
    while True:
        for at in measured:
            least[rows_of[at]] = np.minimum(least[rows_of[at]], borders[at].distances)
        measured = [
            at for at, border in borders.items() if (least[rows_of[at]] < border.distances).any()
        ]
        for at in measured:
            borders[at] = borders[at]._replace(distances=least[rows_of[at]])
        known = from_values(grid, borders)
        if not measured:
            return known
        again = gather(map_chunks(_measure_border, chunks, known), measured)
        borders.update(zip(measured, again, strict=True))


def _measure(chunk: _MarkedChunk, known: _BorderDistances | None) -> tuple[Drainage, Box, Labels]:
    around = chunk.box.grown(_MARGIN)
    seeds = valid_seeds(chunk.smoothed, chunk.seeds)[around.within(chunk.smoothed.box)]
    drainage = weigh_box(chunk.smoothed, around, seeds, chunk.rule)
    if known is not None:
        places = np.unravel_index(known.pixels, around.image_shape)
        local = tuple(at - corner for at, corner in zip(places, around.start, strict=True))
        drainage.distances.reshape(around.shape)[local] = known.distances
    measure_plateaus(drainage)
    return drainage, around, seeds


def _measure_border(chunk: _MarkedChunk, known: _BorderDistances | None) -> _BorderDistances:
    drainage, around, _ = _measure(chunk, known)
    is_level = drainage.is_level.reshape(-1, *around.shape)
    on_plateau = np.asarray(is_level.any(axis=0))
    for along, (earlier, later) in zip(is_level, edge_ends(len(is_level)), strict=True):
        on_plateau[later] |= along[earlier]
    inner = [slice(None)] * 3
    for axis, end in chunk.box.seams():
        part = inner[axis]
        inner[axis] = slice(part.start, -2 * _MARGIN) if end else slice(2 * _MARGIN, part.stop)
    on_plateau[tuple(inner)] = False
    pixels = np.flatnonzero(on_plateau)
    return _BorderDistances(around.to_image(pixels), drainage.distances[pixels])


def _flood(chunk: _MarkedChunk, known: _BorderDistances) -> PackedForest:
    drainage, around, seeds = _measure(chunk, known)
    return pack_forest(flood(chunk.smoothed, chunk.box, around, drainage, seeds))
