"""K-means on a Dask array. The centres are found at once, and the labels stay lazy."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.box import Box
from regionkit.cluster.kmeans.method import MAX_ROUNDS, check_kmeans
from regionkit.cluster.kmeans.starts import Start
from regionkit.distributed.engine.chunks import PerChunk, map_chunks, to_array
from regionkit.distributed.engine.raster import raster_of
from regionkit.distributed.engine.tree import gather, reduce_tree
from regionkit.distributed.engine.windows import Tile
from regionkit.image.foreign import ChannelAxis
from regionkit.image.image import ImageLike
from regionkit.image.raster import Raster, kernel_dtype
from regionkit.segmentation.classes.features import Block, Space, choose_features
from regionkit.segmentation.classes.fitting import fit_palette, fit_tiles, tile_lengths
from regionkit.segmentation.classes.kmeans import as_method
from regionkit.segmentation.classes.palette import (
    Palette,
    fits_palette,
    index_colours,
    merge_palettes,
)
from regionkit.segmentation.classes.result import PixelClustering, as_pixel_clustering


def kmeans(
    image: ImageLike,
    k: int | Literal["auto"],
    *,
    init: Start | ArrayLike = "k-means++",
    position_weight: float = 0,
    space: Space = "rgb",
    search: bool | None = None,
    max_rounds: int = MAX_ROUNDS,
    seed: int = 0,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> PixelClustering:
    """The twin of ``regionkit.kmeans``."""
    options = check_kmeans(k, init, search, max_rounds, seed)
    raster = raster_of(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    dtype, method = kernel_dtype(raster.image.pixels.dtype), as_method(options)
    features = choose_features(raster, dtype, space, position_weight)
    blocks = map_chunks(_as_block, raster.tiles())
    if not features.position_weights and fits_palette(dtype, raster.n_channels):
        palette = reduce_tree(map_chunks(_count_colours, blocks), _merge).compute()
        solution = fit_palette(palette, dtype, raster, features, method)
    else:
        lengths = tile_lengths(raster.grid.shape, raster.n_channels)[-raster.ndim :]
        tiles = map_chunks(_as_block, raster.rechunk(lengths).tiles())
        solution = fit_tiles(functools.partial(_map_tiles, tiles), raster, features, method)
    labels = to_array(map_chunks(features.classify, blocks, solution.centres), np.int32)
    result = as_pixel_clustering(solution, labels, features)
    options.report(result)
    return result


def _as_block(tile: Tile[Raster]) -> Block:
    return Block(tile.data.samples, tile.data.valid, tile.box.start)


def _count_colours(block: Block) -> Palette:
    return index_colours(block.rows())[0]


def _merge(_: Box, palettes: list[Palette]) -> Palette:
    return merge_palettes(palettes)


def _map_tiles(tiles: PerChunk[Block], work: Callable[[Block], Any]) -> list[Any]:
    return gather(map_chunks(work, tiles))
