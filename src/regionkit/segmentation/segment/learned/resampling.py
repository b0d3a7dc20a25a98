"""The image as the model sees it: in CIELAB, and at the scale of its training photographs."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.image.colour import to_features, unit_planes
from regionkit.image.raster import Raster, RasterInfo

PHOTO_LEAVES = 900
"""The scorer was trained on pictures of up to about this many leaves."""
_LEAF_AREA = 170  # a BSDS500 photograph's 321 × 481 pixels over that count
_LEAST_USEFUL_SCALING = 1.1  # chosen by trial
_MOST_ENLARGING = 32  # bounds the memory that an extreme spacing takes


class PixelBorders(NamedTuple):
    """Where the resampled pixels begin and end, in the image's pixels."""

    rows: Array
    columns: Array

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows) - 1, len(self.columns) - 1


def borders_for(raster: RasterInfo, n_leaves: int) -> PixelBorders:
    """Choose the resampled pixels so that a leaf covers as many as it did in training."""
    # A small image is enlarged only halfway to a photograph, or its pixels would look like tiles.
    least = min(math.sqrt(math.prod(raster.shape) / (_LEAF_AREA * PHOTO_LEAVES)), 1)
    shrinking = max(raster.n_valid / (_LEAF_AREA * max(n_leaves, PHOTO_LEAVES)), least)
    return square_pixels(raster.shape, raster.spacing, shrinking)


def square_pixels(
    shape: tuple[int, ...], spacing: tuple[float, ...], shrinking: float
) -> PixelBorders:
    """Cover an image with square pixels, each with the area of ``shrinking`` of its own."""
    side = math.sqrt(shrinking * spacing[-2] * spacing[-1])
    borders = []
    for length, step in zip(shape, (side / size for size in spacing[-2:]), strict=True):
        is_worthwhile = max(step, 1 / step) >= _LEAST_USEFUL_SCALING
        count = max(round(length * min(1 / step, _MOST_ENLARGING)), 1) if is_worthwhile else length
        # Short binary fractions stay exact when a chunk measures them from its own corner.
        borders.append(np.linspace(0, 256 * length, count + 1).round() / 256)
    return PixelBorders(*borders)


def resample_colours(
    raster: Raster, value_range: tuple[float, float], borders: PixelBorders
) -> Array:
    """Return (3, h, w) CIELAB, with NaN where a resampled pixel covers no valid one."""
    lab = np.zeros((3, *borders.shape), np.float32)

    def fill(rows: slice) -> None:
        edges = borders.rows[rows.start : rows.stop + 1]
        first = math.floor(edges[0])
        window = np.s_[:, first : math.ceil(edges[-1]), :]
        strip = PixelBorders(edges - first, borders.columns)
        planes = unit_planes(raster.samples, window, value_range)[:, 0]
        shares: Array | float = 1.0
        if raster.valid is not None:
            np.copyto(planes, 0, where=~raster.valid[window])
            shares = _average(raster.valid[window].astype(np.float32), strip)
        planes = _average(planes, strip)
        if raster.valid is not None:
            np.divide(planes, shares, out=planes, where=np.greater(shares, 0))
        lab[: len(planes), rows] = to_features(planes, is_photo=True)
        np.copyto(lab[:, rows], np.nan, where=np.equal(shares, 0))

    if lab.size:
        pixels_per_row = math.prod(raster.shape) // borders.shape[0]
        parallel_map(fill, spans(borders.shape[0], pixels_per_row, span_size=1 << 18))
    return lab


def resample_labels(labels: Labels, borders: PixelBorders) -> Labels:
    """Return the label at the centre of each resampled pixel."""
    if _is_whole(borders, labels.shape):
        return labels
    rows, columns = (centres(along).astype(np.intp) for along in borders)
    return labels.take(rows, axis=0).take(columns, axis=1)


def centres(borders: Array) -> Array:
    middles: Array = (borders[:-1] + borders[1:]) / 2
    return middles


def _is_whole(borders: PixelBorders, shape: tuple[int, ...]) -> bool:
    return all(np.array_equal(it, np.arange(n + 1)) for it, n in zip(borders, shape, strict=True))


def _average(planes: Array, borders: PixelBorders) -> Array:
    if _is_whole(borders, planes.shape[1:]):
        return planes
    means = np.empty((len(planes), *borders.shape), np.float32)
    _average_areas(planes, *borders, np.empty(planes.shape[2], np.float32), means)
    return means


@kernel
def _average_areas(planes: Array, rows: Array, columns: Array, line: Array, means: Array) -> None:
    """Fill ``means`` with the mean over each cell: down into one ``line``, and then across."""
    for channel in range(len(planes)):
        for i in range(means.shape[1]):
            line[:] = 0
            for y in range(int(rows[i]), math.ceil(rows[i + 1])):
                share, source = _share(rows, i, y), planes[channel, y]
                for x in range(len(line)):
                    line[x] += share * source[x]
            for j in range(means.shape[2]):
                total = np.float32(0)
                for x in range(int(columns[j]), math.ceil(columns[j + 1])):
                    total += _share(columns, j, x) * line[x]
                means[channel, i, j] = total


@inline
def _share(borders: Array, cell: int, pixel: int) -> np.float32:
    """Return how much of a cell's width a pixel takes up."""
    start, stop = borders[cell], borders[cell + 1]
    return np.float32((min(stop, pixel + 1) - max(start, pixel)) / (stop - start))
