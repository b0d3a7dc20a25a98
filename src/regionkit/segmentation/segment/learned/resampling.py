"""The image as the model sees it: in CIELAB, and at the scale of its training photographs."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.image.planes import to_planes
from regionkit.image.raster import Raster, RasterInfo
from regionkit.segmentation.segment.learned.projection import Projection

PHOTO_LEAVES = 900
"""The scorer was trained on pictures of up to about this many leaves."""
_LEAF_AREA = 170  # a BSDS500 photograph's 321 × 481 pixels over that count
# These three were chosen by trial.
_LEAST_USEFUL_SCALING = 1.1
_LEAST_SHRINKING = 1 / 8
_CHEAP_PIXELS = 1 << 22
_MOST_ENLARGING = 32  # bounds the memory that an extreme spacing takes


class PixelBorders(NamedTuple):
    """Where the resampled pixels begin and end, in the image's pixels."""

    rows: Array
    columns: Array

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows) - 1, len(self.columns) - 1

    def of_box(self, box: Box) -> "PixelBorders":
        """Return the borders of some of the resampled pixels."""
        _, rows, columns = (slice(it.start, it.stop + 1) for it in box.slices)
        return PixelBorders(self.rows[rows], self.columns[columns])

    def covered(self) -> tuple[tuple[slice, ...], "PixelBorders"]:
        """Return the window of the image that they cover, and the borders measured within it."""
        window = tuple(slice(math.floor(along[0]), math.ceil(along[-1])) for along in self)
        return window, self.moved(window[0].start, window[1].start)

    def moved(self, top: int, left: int) -> "PixelBorders":
        """Return the borders measured from another corner."""
        return PixelBorders(self.rows - top, self.columns - left)


def borders_for(raster: RasterInfo, n_leaves: int) -> PixelBorders:
    """Choose the resampled pixels so that a leaf covers as many as it did in training."""
    # A small image is enlarged only halfway to a photograph, or its pixels would look like tiles.
    least = min(math.sqrt(math.prod(raster.shape) / (_LEAF_AREA * PHOTO_LEAVES)), 1)
    if n_leaves > PHOTO_LEAVES:  # enlarging finds small regions far better, but takes time
        least = min(least, max(math.prod(raster.shape) / _CHEAP_PIXELS, _LEAST_SHRINKING))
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


def resample_colours(raster: Raster, projection: Projection, borders: PixelBorders) -> Array:
    """Return (3, h, w) colours, with NaN where a resampled pixel covers no valid one."""
    lab = np.empty((3, *borders.shape), np.float32)

    def fill(rows: slice) -> None:
        window, strip = borders._replace(rows=borders.rows[rows.start : rows.stop + 1]).covered()
        planes = to_planes(raster.samples, (slice(None), *window), projection.scaling)[:, 0]
        shares: Array | float = 1.0
        if raster.valid is not None:
            np.copyto(planes, 0, where=~raster.valid[:, *window])
            shares = _average(raster.valid[:, *window].astype(np.float32), strip)
        planes = _average(planes, strip)
        if raster.valid is not None:
            np.divide(planes, shares, out=planes, where=np.greater(shares, 0))
        lab[:, rows] = projection.to_lab(planes)
        np.copyto(lab[:, rows], np.nan, where=np.equal(shares, 0))

    if lab.size:
        pixels_per_row = int(np.ptp(borders.rows) * np.ptp(borders.columns)) // borders.shape[0]
        parallel_map(fill, spans(borders.shape[0], pixels_per_row, span_size=1 << 18))
    return lab


def resample_labels(labels: Labels, borders: PixelBorders) -> Labels:
    """Return the label at the centre of each resampled pixel."""
    rows, columns = (centres(along).astype(np.intp) for along in borders)
    labels = labels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if all((np.diff(along) == 1).all() for along in (rows, columns)):
        return labels
    picked: Labels = labels[rows - rows[0]].take(columns - columns[0], axis=1)
    return picked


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
