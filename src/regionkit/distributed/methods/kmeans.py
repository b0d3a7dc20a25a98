"""K-means on a Dask array. The centres are found at once, and the labels stay lazy."""

import numpy as np

from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import map_chunks, to_array
from regionkit.distributed.engine.raster import LazyRaster
from regionkit.distributed.engine.tree import gather, reduce_tree
from regionkit.distributed.engine.windows import Tile
from regionkit.image.raster import Raster
from regionkit.segmentation.classes.features import Features, PixelBlock
from regionkit.segmentation.classes.fitting import (
    CentreFinder,
    fit_palette,
    fit_tiles,
    has_palette,
    tile_lengths,
)
from regionkit.segmentation.classes.palette import Palette, index_colours, merge_palettes
from regionkit.segmentation.classes.result import PixelClustering, as_pixel_clustering


def cluster_pixels(raster: LazyRaster, features: Features, finder: CentreFinder) -> PixelClustering:
    blocks = map_chunks(_as_block, raster.tiles())
    if has_palette(raster, features):
        palette = reduce_tree(map_chunks(_count_colours, blocks), _merge).compute()
        solution = fit_palette(palette, raster, features, finder)
    else:
        lengths = tile_lengths(raster.grid.shape, raster.n_channels)[-raster.ndim :]
        tiles = map_chunks(_as_block, raster.rechunk(lengths).tiles())
        solution = fit_tiles(lambda work: gather(map_chunks(work, tiles)), raster, features, finder)
    labels = to_array(map_chunks(features.classify, blocks, solution.centres), np.int32)
    return as_pixel_clustering(solution, labels, features)


def _as_block(tile: Tile[Raster]) -> PixelBlock:
    return PixelBlock(tile.data.samples, tile.data.valid, tile.box.start)


def _count_colours(block: PixelBlock) -> Palette:
    return index_colours(block.rows())[0]


def _merge(_: Box, palettes: list[Palette]) -> Palette:
    return merge_palettes(palettes)
