"""``objects`` with a model on a Dask array: the same maps as in memory, parted in windows."""

import functools
from collections.abc import Sequence

import dask.array as da

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Triple
from regionkit._core.grid import TileGrid
from regionkit.distributed.engine.chunks import PerChunk, map_chunks
from regionkit.distributed.engine.grid import ChunkGrid
from regionkit.distributed.engine.raster import LazyRaster
from regionkit.distributed.engine.tree import gather
from regionkit.distributed.engine.windows import Tile, windows_for
from regionkit.distributed.methods.objects import join_windows, patches_of, reach_for
from regionkit.image.raster import Raster
from regionkit.network.weights import Network
from regionkit.segmentation.objects.learned.inputs import Exposure, judge_exposure
from regionkit.segmentation.objects.learned.maps import (
    Mapper,
    ObjectMaps,
    Zooms,
    halo_of,
    tile_grid,
)
from regionkit.segmentation.objects.learned.method import ModelOptions, plan_scale
from regionkit.segmentation.objects.learned.parting import Parting, part_objects
from regionkit.segmentation.objects.learned.zoom import Sighting, sight


def run(raster: LazyRaster, options: ModelOptions) -> da.Array:
    """Read the image at once, for its exposure and the objects' size. The rest is lazy."""
    patches, network = patches_of(raster), options.model.network
    exposure = judge_exposure(raster, patches, options.model.settings)

    def look(grid: TileGrid, indices: Sequence[Triple], zooms: Zooms) -> list[Sighting]:
        tiles = _on_grid(raster, grid).tiles(halo_of(zooms))
        return gather(map_chunks(_sight, tiles, network, exposure, zooms), indices)

    zooms, parting = plan_scale(raster, patches, look, options)
    grid = _like_chunks(tile_grid(raster.grid.shape, zooms), raster.grid)
    tiles = _on_grid(raster, grid).tiles(halo_of(zooms))
    with_contrast = options.needs_contrast(raster)
    maps = map_chunks(_make_maps, tiles, network, exposure, zooms, with_contrast)
    reach = reach_for(raster, parting.diameter)
    windows = [
        windows_for(raster.grid, blocks, lambda box: box.grown(reach))
        for blocks in maps.split(3 if with_contrast else 2)
    ]

    def find(min_size: int) -> PerChunk[Tile[Labels]]:
        return map_chunks(_part, parting._replace(min_size=min_size), *windows)

    return join_windows(find, reach[-raster.ndim :], options.min_size)


def _on_grid(raster: LazyRaster, grid: TileGrid) -> LazyRaster:
    return raster.rechunk(ChunkGrid.of(grid, raster.ndim).chunks[-raster.ndim :])


def _like_chunks(tiles: TileGrid, chunks: ChunkGrid) -> TileGrid:
    """Group tiles into blocks about as large as the chunks."""
    sides = zip(tiles.cuts, chunks.chunks, strict=True)
    return TileGrid(tuple((*it[: -1 : max(round(max(n) / it[1]), 1)], it[-1]) for it, n in sides))


def _sight(tile: Tile[Raster], network: Network, exposure: Exposure, zooms: Zooms) -> Sighting:
    return sight(_mapper(tile, network, exposure), tile.box, zooms)


def _make_maps(
    tile: Tile[Raster], network: Network, exposure: Exposure, zooms: Zooms, with_contrast: bool
) -> ObjectMaps:
    return _mapper(tile, network, exposure).maps(tile.box, zooms, with_contrast=with_contrast)


def _mapper(tile: Tile[Raster], network: Network, exposure: Exposure) -> Mapper:
    return Mapper(network, functools.partial(exposure.planes, tile.data, tile.window))


def _part(parting: Parting, *windows: Tile[Array]) -> Tile[Labels]:
    maps = ObjectMaps(*(window.data for window in windows))
    return windows[0]._replace(data=part_objects(maps, parting))
