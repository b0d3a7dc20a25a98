"""Cluster the pixels of an image in memory."""

import itertools

import numpy as np

from regionkit._core.ids import look_up
from regionkit._core.routing import on_dask
from regionkit._core.threads import parallel_map
from regionkit.image.raster import Raster
from regionkit.segmentation.classes.features import Features, PixelBlock
from regionkit.segmentation.classes.fitting import (
    CentreFinder,
    fit_palette,
    fit_tiles,
    has_palette,
    tile_lengths,
)
from regionkit.segmentation.classes.palette import index_colours
from regionkit.segmentation.classes.result import PixelClustering, as_pixel_clustering


@on_dask("methods.kmeans")
def cluster_pixels(raster: Raster, features: Features, finder: CentreFinder) -> PixelClustering:
    whole = PixelBlock(raster.samples, raster.valid)
    if has_palette(raster, features):
        palette, rows = index_colours(whole.rows())
        solution = fit_palette(palette, raster, features, finder)
        labels = whole.spread(look_up(solution.labels + 1, rows.view(np.int32)))
    else:
        tiles = [whole.part(window) for window in _tile_windows(whole)]
        solution = fit_tiles(lambda work: parallel_map(work, tiles), raster, features, finder)
        if len(tiles) == 1 and len(solution.labels) == raster.n_valid:  # the sample was the image
            labels = whole.spread(solution.labels + 1)
        else:
            labels = features.classify(whole, solution.centres)
    return as_pixel_clustering(solution, labels.reshape(raster.shape), features)


def _tile_windows(whole: PixelBlock) -> list[tuple[slice, ...]]:
    slices = (
        itertools.starmap(slice, itertools.pairwise(itertools.accumulate(lengths, initial=0)))
        for lengths in tile_lengths(whole.samples.shape[:3], whole.samples.shape[3])
    )
    return list(itertools.product(*slices))
