"""``watershed`` of a Dask array."""

from collections.abc import Sequence
from typing import NamedTuple

import dask.array as da
import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import Layer, PerChunk, from_values, map_chunks, to_array
from regionkit.distributed.engine.labels import as_lazy_classes, as_lazy_labels
from regionkit.distributed.engine.pieces import paint
from regionkit.distributed.engine.raster import raster_of
from regionkit.distributed.engine.tally import parted
from regionkit.distributed.engine.tree import gather
from regionkit.distributed.engine.windows import Tile, tiles
from regionkit.distributed.methods.components import components
from regionkit.distributed.methods.forest import (
    Grown,
    name_trees,
    pack_forest,
    scene_of,
    weight_tiles,
)
from regionkit.image.foreign import ChannelAxis
from regionkit.image.image import ImageLike
from regionkit.image.raster import Raster
from regionkit.image.smoothing import axis_sigmas, check_sigma, halo
from regionkit.segmentation.watershed.edges import edge_ends
from regionkit.segmentation.watershed.method import (
    Weighing,
    check_weighing,
    checked_part,
    flood,
    is_boolean,
    list_markers,
    marked_image,
    notice_ignored,
    survey_box,
    valid_seeds,
)
from regionkit.segmentation.watershed.plateaus import UNREACHED, Terrain, measure_plateaus
from regionkit.segmentation.watershed.relief import (
    SLOPE_REACH,
    Slopes,
    is_relief,
    survey_markers,
    survey_slopes,
)
from regionkit.segmentation.watershed.weights import Scene

# The pixels that a chunk shares with its neighbours drain as their own neighbours tell them.
_MARGIN = 2


class _Site(NamedTuple):
    """All that a chunk's forest grows from."""

    scene: Scene
    box: Box
    seeds: Labels
    """Over the scene, on missing pixels too."""
    weighing: str | Array
    """Given weights cover the box with its margin."""


class _Rim(NamedTuple):
    """The pixels of plateaus where the margins of chunks overlap, and their way to an outlet."""

    pixels: Array
    """Flat indices in the image."""
    distances: Array


def watershed(
    image: ImageLike,
    markers: ImageLike,
    *,
    weights: Weighing | Sequence[ArrayLike] = "auto",
    sigma: float = 0.0,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> da.Array:
    """The twin of :func:`regionkit.watershed`. It reads the image at once to measure plateaus."""
    given = as_lazy_classes(markers, "markers")[0]
    picture = marked_image(image, given.shape, channel_axis)
    labels = as_lazy_labels(given, "markers", picture, mask, mask=checked_part(given, mask))
    if is_boolean(markers):
        labels = as_lazy_labels(components(to_array(labels.blocks, np.bool_)), "markers")
    grid, sigma = labels.grid, check_sigma(sigma)
    raster = raster_of(picture, mask=mask, spacing=spacing, grid=grid)
    weighing = check_weighing(weights, raster.shape, raster.n_channels)
    if isinstance(weighing, str) and weighing == "auto":
        rasters = raster.tiles(SLOPE_REACH, ranged=True, after=labels.blocks)
        parts = gather(map_chunks(_survey, rasters, tiles(labels.blocks, SLOPE_REACH)))
        ids, sums, slopes = zip(*parts, strict=True)
        is_basins = is_relief(np.hstack(ids), np.hstack(sums), lambda: slopes, raster.value_range)
        weighing = "relief" if is_basins else "contrast"
    margins = np.add(halo(axis_sigmas(sigma, raster.spacing, raster.ndim)), _MARGIN).tolist()
    sites = map_chunks(
        _site,
        raster.tiles(margins, ranged=True, after=labels.blocks),
        tiles(labels.blocks, margins),
        weighing if isinstance(weighing, str) else weight_tiles(weighing, grid, _MARGIN),
        sigma,
    )
    rims, listed = zip(*gather(map_chunks(_visit, sites)), strict=True)
    notice_ignored(listed)
    pieces, names = name_trees(map_chunks(_flood, sites, _settle_plateaus(sites, rims)))
    return paint(pieces, map_chunks(np.maximum, names, 0), labels.dtype)


def _survey(tile: Tile[Raster], seeds: Tile[Labels]) -> tuple[Labels, Array, Slopes]:
    scene = scene_of(tile, 0)
    ids, sums = survey_markers(scene, valid_seeds(scene, seeds.data), tile.box)
    return ids, sums, survey_slopes(scene, tile.box)


def _site(
    tile: Tile[Raster], seeds: Tile[Labels], weighing: str | Tile[Array], sigma: float
) -> _Site:
    scene = scene_of(tile, sigma)
    rule = weighing if isinstance(weighing, str) else weighing.data
    return _Site(scene, tile.box, seeds.data, rule)


def _visit(site: _Site) -> tuple[_Rim, tuple[Labels, Labels]]:
    return _measure_rim(site, None), list_markers(site.seeds, site.scene.raster.valid)


def _settle_plateaus(sites: PerChunk[_Site], first_rims: Sequence[_Rim]) -> PerChunk[_Rim]:
    """Let chunks trade distances until all agree. Only one that has learned of a way runs again."""
    grid = sites.grid
    rims = dict(zip(grid.boxes, first_rims, strict=True))
    pixels, rows = np.unique(
        np.concatenate([rim.pixels for rim in rims.values()]), return_inverse=True
    )
    lengths = [len(rim.pixels) for rim in rims.values()]
    rows_of = dict(zip(grid.boxes, parted(rows, lengths), strict=True))
    least, measured = np.full(len(pixels), UNREACHED), list(rims)
    while True:
        for at in measured:
            least[rows_of[at]] = np.minimum(least[rows_of[at]], rims[at].distances)
        measured = [at for at, rim in rims.items() if (least[rows_of[at]] < rim.distances).any()]
        for at in measured:
            rims[at] = rims[at]._replace(distances=least[rows_of[at]])
        known = from_values(grid, rims)
        if not measured:
            return known
        again = map_chunks(_measure_rim, sites, known)
        layer = Layer("plateaus", again)
        key = layer.add((0,), _listed, *map(again.key, measured))
        rims.update(zip(measured, layer.delayed(key).compute(), strict=True))


def _listed(*rims: _Rim) -> list[_Rim]:
    return list(rims)


def _measure(site: _Site, known: _Rim | None) -> tuple[Terrain, Box, Labels]:
    around = site.box.grown(_MARGIN)
    seeds = valid_seeds(site.scene, site.seeds)[around.within(site.scene.box)]
    terrain = survey_box(site.scene, around, seeds, site.weighing)
    if known is not None:
        places = np.unravel_index(known.pixels, around.image_shape)
        local = tuple(at - corner for at, corner in zip(places, around.start, strict=True))
        terrain.distances.reshape(around.shape)[local] = known.distances
    measure_plateaus(terrain)
    return terrain, around, seeds


def _measure_rim(site: _Site, known: _Rim | None) -> _Rim:
    terrain, around, _ = _measure(site, known)
    is_level = terrain.is_level.reshape(-1, *around.shape)
    on_plateau = np.asarray(is_level.any(axis=0))
    for along, (earlier, later) in zip(is_level, edge_ends(len(is_level)), strict=True):
        on_plateau[later] |= along[earlier]
    inner = [slice(None)] * 3
    for axis, end in site.box.seams():
        part = inner[axis]
        inner[axis] = slice(part.start, -2 * _MARGIN) if end else slice(2 * _MARGIN, part.stop)
    on_plateau[tuple(inner)] = False
    pixels = np.flatnonzero(on_plateau)
    return _Rim(around.to_image(pixels), terrain.distances[pixels])


def _flood(site: _Site, known: _Rim) -> Grown:
    terrain, around, seeds = _measure(site, known)
    return pack_forest(flood(site.scene, site.box, around, terrain, seeds))
