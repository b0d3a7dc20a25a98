"""The image as the model sees it: in CIELAB, and at the scale of its training photographs."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.image.colour import to_features, unit_planes
from regionkit.image.raster import Raster

_LEAST_USEFUL_SCALING = 1.1
_MOST_ENLARGING = 32


class Lattice(NamedTuple):
    """Where the view's pixels begin and end, in the image's pixels."""

    rows: Array
    columns: Array

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows) - 1, len(self.columns) - 1


def view_lattice(shape: tuple[int, ...], spacing: tuple[float, ...], shrinking: float) -> Lattice:
    """Cover an image with square pixels, each with the area of ``shrinking`` of its own."""
    side = math.sqrt(shrinking * spacing[-2] * spacing[-1])
    borders = []
    for length, step in zip(shape, (side / size for size in spacing[-2:]), strict=True):
        is_worthwhile = max(step, 1 / step) >= _LEAST_USEFUL_SCALING
        count = max(round(length * min(1 / step, _MOST_ENLARGING)), 1) if is_worthwhile else length
        # Short binary fractions stay exact when a chunk measures them from its own corner.
        borders.append(np.linspace(0, 256 * length, count + 1).round() / 256)
    return Lattice(*borders)


def view_colours(raster: Raster, value_range: tuple[float, float], lattice: Lattice) -> Array:
    """Return (3, h, w) CIELAB, with NaN where a pixel of the view covers no valid one."""
    lab = np.zeros((3, *lattice.shape), np.float32)

    def fill(rows: slice) -> None:
        borders = lattice.rows[rows.start : rows.stop + 1]
        first = math.floor(borders[0])
        window = np.s_[:, first : math.ceil(borders[-1]), :]
        strip = Lattice(borders - first, lattice.columns)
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
        pixels_per_row = math.prod(raster.shape) // lattice.shape[0]
        parallel_map(fill, spans(lattice.shape[0], pixels_per_row, span_size=1 << 18))
    return lab


def view_labels(labels: Labels, lattice: Lattice) -> Labels:
    """Return the label at the centre of each of the view's pixels."""
    if _is_whole(lattice, labels.shape):
        return labels
    rows, columns = (centres(borders).astype(np.intp) for borders in lattice)
    return labels.take(rows, axis=0).take(columns, axis=1)


def centres(borders: Array) -> Array:
    middles: Array = (borders[:-1] + borders[1:]) / 2
    return middles


def _is_whole(lattice: Lattice, shape: tuple[int, ...]) -> bool:
    return all(np.array_equal(it, np.arange(n + 1)) for it, n in zip(lattice, shape, strict=True))


def _average(planes: Array, lattice: Lattice) -> Array:
    if _is_whole(lattice, planes.shape[1:]):
        return planes
    means = np.empty((len(planes), *lattice.shape), np.float32)
    _average_areas(planes, *lattice, np.empty(planes.shape[2], np.float32), means)
    return means


@kernel
def _average_areas(planes: Array, rows: Array, columns: Array, line: Array, means: Array) -> None:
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
