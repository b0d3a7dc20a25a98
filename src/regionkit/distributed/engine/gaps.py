"""Give partly missing pixels their bands' nearest values, however many chunks away those lie.

The nearest value always lies on a band's shore: next to a pixel without one. So chunks exchange
only their shores, and no halo has to span a wide gap.
"""

import functools
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.distributed.engine.chunks import Layer, PerChunk, identity, map_chunks
from regionkit.distributed.engine.windows import Tile
from regionkit.image.missing import missing_samples
from regionkit.image.raster import Raster

_QUERIES_AT_ONCE = 1 << 16


class BandStates(NamedTuple):
    """For each band, what one chunk holds."""

    has_values: Mask
    has_gaps: Mask


class _Shore(NamedTuple):
    places: Array
    """(N, 3) in the image."""
    values: Array


def band_states(raster: Raster) -> BandStates:
    present, gaps = _present_and_gaps(raster)
    has_values, has_gaps = (np.array([band.any() for band in bands]) for bands in (present, gaps))
    return BandStates(has_values, has_gaps)


def fill_gaps(
    bands: PerChunk[Array], rasters: PerChunk[Tile[Raster]], states: list[BandStates]
) -> PerChunk[Array]:
    """Return the blocks with their gaps filled. ``rasters`` are the same with a halo of 1."""
    has_values, has_gaps = map(np.array, zip(*states, strict=True))
    has_gaps &= has_values.any(axis=0)  # each window deals with an empty band by itself
    if not has_gaps.any():
        return bands
    shores = map_chunks(_find_shores, rasters)
    layer = Layer("fill_gaps", bands, rasters, shores)
    indices = list(bands.grid.boxes)
    corners = np.array([(box.start, box.stop) for box in bands.grid.boxes.values()])
    for chunk, index in enumerate(indices):
        if has_gaps[chunk].any():
            near = _chunks_in_reach(corners, chunk, has_values[:, has_gaps[chunk]])
            sources = [shores.key(indices[other]) for other in near]
            fill = functools.partial(_fill, np.flatnonzero(has_gaps[chunk]))
            layer.add(index, fill, rasters.key(index), *sources)
        else:
            layer.add(index, identity, bands.key(index))
    return layer.per_chunk(bands.grid)


def _present_and_gaps(raster: Raster) -> tuple[Mask, Mask]:
    """Return (C, Z, H, W): where valid pixels have a sample, and where they lack it."""
    missing = missing_samples(raster.bands, raster.nodata)
    assert missing is not None
    missing = np.moveaxis(missing, -1, 0)
    if raster.valid is None:
        return ~missing, missing
    return ~missing & raster.valid, missing & raster.valid


def _chunks_in_reach(corners: Array, chunk: int, has_values: Mask) -> Array:
    """Return the chunks that may hold the nearest value of some band, for some pixel of one."""
    firsts, lasts = corners[:, 0], corners[:, 1] - 1
    ahead, behind = firsts - lasts[chunk], firsts[chunk] - lasts
    nearest = np.square(np.maximum(np.maximum(ahead, behind), 0)).sum(axis=1)
    farthest = np.square(np.minimum(ahead, behind)).sum(axis=1)
    in_reach = [holds & (nearest <= farthest[holds].min()) for holds in has_values.T]
    return np.flatnonzero(np.any(in_reach, axis=0))


def _find_shores(tile: Tile[Raster]) -> list[_Shore]:
    from scipy import ndimage

    shores = []
    for band, present in enumerate(_present_and_gaps(tile.data)[0]):
        inland = present if present.all() else ndimage.binary_erosion(present, border_value=1)
        is_shore = (present & ~inland)[tile.core]
        values = tile.data.bands[tile.core][..., band][is_shore]
        shores.append(_Shore(np.argwhere(is_shore) + tile.box.start, values))
    return shores


def _fill(wanted: Array, tile: Tile[Raster], *shores: list[_Shore]) -> Array:
    filled = tile.data.bands[tile.core].copy()
    gaps = _present_and_gaps(tile.data)[1]
    for band in wanted:
        places, values = map(np.concatenate, zip(*(near[band] for near in shores), strict=True))
        # Among equally near values SciPy's distance transform, which fills an image in memory,
        # takes the least x, then y, then z.
        order = np.lexsort(places.T)
        holes = gaps[band][tile.core]
        nearest = _first_nearest(places[order], np.argwhere(holes) + tile.box.start)
        filled[..., band][holes] = values[order[nearest]]
    return filled


def _first_nearest(places: Array, queries: Array) -> Array:
    """Return, for each query, the first of the places that are nearest to it."""
    from scipy.spatial import KDTree

    tree, found = KDTree(places), np.empty(len(queries), np.int64)
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        pending, count = np.arange(start, min(start + _QUERIES_AT_ONCE, len(queries))), 2
        while len(pending):
            distances, rows = map(np.asarray, tree.query(queries[pending], count))
            is_tied = distances == distances[:, :1]
            found[pending] = np.where(is_tied, rows, len(places)).min(axis=1)
            pending, count = pending[is_tied[:, -1]], 4 * count
    return found
