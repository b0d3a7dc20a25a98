"""A window of the image at a photograph's size, with all that prompts in it share."""

import dataclasses
import functools
import math

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.jit import kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.cluster.cuts.graph import find_components, from_edges
from regionkit.image.planes import to_planes
from regionkit.image.raster import Raster
from regionkit.segmentation.cutout.averaging import Averaging, colours_of
from regionkit.segmentation.cutout.features import Features, LeafBox, LeafPrompts
from regionkit.segmentation.cutout.leaf_graph import find_leaves
from regionkit.segmentation.cutout.model import load_model
from regionkit.segmentation.cutout.prompts import Prompts, Rectangle
from regionkit.segmentation.segment.leaf_sums import MEAN_LIMITS
from regionkit.segmentation.segment.learned.projection import LAB_UNIT, Projection

_USUAL_PIXELS = 150_000  # of the photographs that the models were trained on
# Chosen by trial. The step is in units of LAB_UNIT.
_PLAIN_PROBABILITY = 0.03
PLAIN_STEP = 0.15
"""Between the colours of two leaves of one plain ground."""
_ALL_VALID = frozen(np.ones((0, 0), np.bool_))


class View:
    """Each of its cells is the mean of ``step`` × ``step`` pixels, or fewer at the far sides."""

    def __init__(self, raster: Raster, window: Rectangle) -> None:
        self.raster, self.window = raster, window
        self.step = max(round(math.sqrt(math.prod(window.shape) / _USUAL_PIXELS)), 1)
        shrunk = _shrink(raster, window, self.step).without_specks()
        self.leaves, self.graph = find_leaves(shrunk)
        self.valid: Mask = frozen(self.leaves > 0)
        self.leaf_sizes = np.bincount(self.leaves.ravel())[1:]
        self.features, self._averaging = Features(self.graph), Averaging(self.graph)
        self._projection = Projection.of(shrunk)
        colours = self._colours_of(shrunk.samples.reshape(-1, raster.n_channels))
        self.colours = colours.reshape(*shrunk.shape, -1)
        """(h, w, K), in CIELAB or like it."""

    @functools.cached_property
    def plain_zones(self) -> Array:
        """Each leaf's group, of those with neither a boundary nor a change of colour between."""
        graph, colours = self.graph, colours_of(self.graph)
        steps = np.linalg.norm(
            colours[:, graph.edges[:, 0]] - colours[:, graph.edges[:, 1]], axis=0
        )
        edges = graph.edges[(graph.probabilities < _PLAIN_PROBABILITY) & (steps < PLAIN_STEP)]
        return find_components(from_edges(edges, np.ones(len(edges)), np.zeros(len(graph.areas))))[
            0
        ]

    def colours_at(self, x: Array, y: Array) -> Array:
        """Return the (N, K) colours of some of the image's own pixels."""
        return self._colours_of(self.raster.samples[0, y, x])

    def in_cells(self, prompts: Prompts) -> Prompts:
        """Return prompts in the view's cells, without the clicks that lie beyond it."""
        origin, box = self.window.corners[0], prompts.box
        if box:
            first, last = (box.corners - origin) / self.step
            box = Rectangle(*map(math.floor, first), *map(math.ceil, last))
        points, background = (
            (clicks[self.window.holds(clicks)] - origin) // self.step for clicks in prompts[1:]
        )
        return Prompts(box, points, background)

    def in_pixels(self, cells: Rectangle) -> Rectangle:
        first, last = self.window.corners
        return Rectangle(*np.minimum(first + cells.corners * self.step, last).ravel().tolist())

    def leaves_at(self, cells: Array) -> Array:
        """Return the leaves, from 0, of (N, 2) valid cells."""
        leaves: Array = self.leaves[cells[:, 1], cells[:, 0]] - 1
        return leaves

    def leaf_means(self, labels: Array, values: Array | None = None) -> Array:
        """Return each leaf's mean of values, which are 1 by default, and 0 in cells not given."""
        weights = None if values is None else values.ravel()
        sums = np.bincount(labels.ravel(), weights, len(self.leaf_sizes) + 1)
        means: Array = sums[1:] / self.leaf_sizes
        return means

    def leaf_box(self, cells: Rectangle) -> LeafBox:
        shares = self.leaf_means(self.leaves[cells.slices])
        return LeafBox(cells.corners * self.graph.pixel_size, shares)

    def log_odds(self, prompts: LeafPrompts) -> Array:
        """Return the network's answer for each leaf."""
        return load_model().log_odds(self.features(prompts), self._averaging)

    def _colours_of(self, samples: Array) -> Array:
        projection = self._projection
        planes = to_planes(samples[None, None], units=projection.scaling)[:, 0, 0]
        further = []
        if projection.n_unseen:
            further = [LAB_UNIT * projection.components(planes.T.clip(*MEAN_LIMITS))[1]]
        return frozen(np.hstack([projection.to_lab(planes).T, *further]), np.float32)


def _shrink(raster: Raster, window: Rectangle, step: int) -> Raster:
    if step == 1:
        part = np.s_[:, *window.slices]
        valid = None if raster.valid is None or raster.valid[part].all() else raster.valid[part]
        return dataclasses.replace(
            raster, bands=raster.bands[part], valid=None if valid is None else frozen(valid)
        )
    height, width = (math.ceil(length / step) for length in window.shape)
    sums, counts = np.zeros((height, width, raster.n_channels)), np.zeros((height, width))
    samples, is_valid = raster.samples[0], _ALL_VALID if raster.valid is None else raster.valid[0]
    parallel_map(
        lambda rows: _add_blocks(samples, is_valid, window, step, rows, sums, counts),
        spans(height, width * step**2, span_size=1 << 20),
    )
    sums /= counts.clip(1)[..., None]
    is_wide = samples.dtype == np.float64
    return dataclasses.replace(
        raster,
        bands=sums[None] if is_wide else sums[None].astype(np.float32),
        valid=None if counts.all() else frozen(counts[None] > 0),
        nodata=None,
    )


@kernel
def _add_blocks(
    samples: Array,
    valid: Mask,
    window: Rectangle,
    step: int,
    rows: slice,
    sums: Array,
    counts: Array,
) -> None:
    """Add up the valid pixels in some rows of cells. An empty ``valid`` means all."""
    for y in range(
        window.top + rows.start * step, min(window.top + rows.stop * step, window.bottom)
    ):
        row, line = (y - window.top) // step, samples[y]
        for column in range(sums.shape[1]):
            start, total = window.left + column * step, sums[row, column]
            stop = min(start + step, window.right)
            for band in range(len(total)):
                added, count = 0.0, 0
                for x in range(start, stop):
                    if not valid.size or valid[y, x]:
                        added, count = added + float(line[np.uintp(x), band]), count + 1
                total[band] += added
            counts[row, column] += count
