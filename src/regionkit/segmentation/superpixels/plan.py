"""What follows from the arguments alone: the levels, the lattice of cells and the weights."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Box, Triple
from regionkit.image.raster import RasterInfo
from regionkit.image.scaling import Scaling
from regionkit.segmentation.superpixels.cost import NO_NETWORK, trained_network

DEFAULT_COMPACTNESS = 0.5

# All chosen by trial.
# A region has at least two cells along each axis. More cells are a little more accurate, so it gets
# six, and an image some thousands, for as long as that costs only milliseconds.
_AMPLE_CELLS_PER_REGION = 6
_CHEAP_CELLS = {2: (2400, 12_000), 3: (5500, 12_000)}  # the least and the most, by the axes
# Fewer cells than this are large, so their boundaries take more rounds to reach the edges.
_FEW_CELLS = 4000
_ROUNDS, _ROUNDS_OF_FEW = 2, 4
_SLACK = 1.1  # cells may be this much larger than planned
_LEAST_CELL_SIDE = 2.5  # in pixels of the level that holds the cells


class CompactnessWeights(NamedTuple):
    """All that compactness sets."""

    cell_smoothness: float
    """What each neighbour with another label costs a pixel, while the cells take shape."""
    smoothness: float
    """The same, once they have merged."""
    variance_floor: float
    """Added to each region's variance in each feature."""
    evenness: float
    """The cost of growing to the mean area, in units of colour difference."""
    short_boundary: float
    """Boundaries shorter than this many cell sides count alike, so that shape matters less."""
    regularity: float
    """The cost of joining regions from neighbouring sites of the lattice."""


# Chosen by trial. Between the rows, the weights are interpolated geometrically.
_WEIGHTS_BY_COMPACTNESS = {
    0.0: CompactnessWeights(0.01, 0.01, 50, 0.4, 5.0, 1e-3),
    0.5: CompactnessWeights(0.15, 2.6, 11, 0.35, 0.01, 1e-3),
    0.75: CompactnessWeights(0.8, 5.0, 16, 2.0, 0.01, 1.5),
    1.0: CompactnessWeights(6.0, 12.0, 25, 5.0, 0.01, 150),
}


class PyramidPlan(NamedTuple):
    """The pyramid and the lattice. Level 0 is the image, and `top` the coarsest level."""

    n: int
    shape: Triple
    """(Z, H, W) at full resolution."""
    spacing: tuple[float, float, float]
    scaling: Scaling
    network: Array
    """The correction to the merge cost, which may be empty."""
    n_valid: int
    blocks: tuple[Triple, ...]
    """For each level, the pixels that one of its own covers. The cells lie on the last level."""
    sites: Triple
    """A lattice of about n boxes, each of which is cut into cells."""
    cells: Triple
    """How many cells lie along each axis."""
    weights: CompactnessWeights

    def box(self, level: int) -> Box:
        """Return the whole of a level."""
        return Box.of(divided(self.shape, self.blocks[level]))

    def step(self, level: int) -> Triple:
        """Return how many pixels of a level lie in one of the next, along each axis."""
        return divided(self.blocks[min(level + 1, self.top)], self.blocks[level])

    def spacing_at(self, level: int) -> tuple[float, float, float]:
        z, y, x = (size * n for size, n in zip(self.spacing, self.blocks[level], strict=True))
        finest = min(z, y, x) if self.shape[0] > 1 else min(y, x)
        return z / finest, y / finest, x / finest

    def area_at(self, level: int) -> float:
        """Return the mean size of a superpixel in the pixels of a level."""
        return self.n_valid / self.n / math.prod(self.blocks[level])

    @property
    def ndim(self) -> int:
        return 3 if self.shape[0] > 1 else 2

    @property
    def n_planes(self) -> int:
        return len(self.scaling.bands)

    @property
    def top(self) -> int:
        return len(self.blocks) - 1

    @property
    def cell_shape(self) -> Triple:
        """The longest sides that a cell has at first."""
        return divided(self.box(self.top).shape, self.cells)

    @property
    def rounds(self) -> int:
        """How often the cells are fitted and their boundaries moved."""
        return _ROUNDS_OF_FEW if math.prod(self.cells) < _FEW_CELLS else _ROUNDS

    @property
    def is_masked(self) -> bool:
        return self.n_valid < math.prod(self.shape)


def plan_pyramid(raster: RasterInfo, n: int, compactness: float, learned: bool) -> PyramidPlan:
    """Plan n superpixels for an image with at least n valid pixels."""
    shape = (1,) * (3 - len(raster.shape)) + raster.shape
    ndim = 3 if min(shape) > 1 else 2
    area = raster.n_valid / n
    n_cells = max(2**ndim * n, int(np.clip(_AMPLE_CELLS_PER_REGION * n, *_CHEAP_CELLS[ndim])))
    cell_area = raster.n_valid / n_cells
    blocks = doubling_blocks(shape, raster.spacing, cell_area / _LEAST_CELL_SIDE**ndim)
    top_shape, block_area = divided(shape, blocks[-1]), math.prod(blocks[-1])
    extents = tuple(size * count for size, count in zip(raster.spacing, shape, strict=True))
    sites = site_counts(top_shape, extents, n * math.prod(shape) / raster.n_valid)
    cells = _cells(top_shape, extents, sites, cell_area / block_area, area / block_area)
    known = np.log(list(_WEIGHTS_BY_COMPACTNESS.values())).T
    weights = (math.exp(np.interp(compactness, list(_WEIGHTS_BY_COMPACTNESS), it)) for it in known)
    is_photo = raster.scaling.is_photo and shape[0] == 1
    return PyramidPlan(
        n=n,
        shape=shape,
        spacing=raster.spacing,
        scaling=raster.scaling,
        network=trained_network() if learned and is_photo else NO_NETWORK,
        n_valid=raster.n_valid,
        blocks=blocks,
        sites=sites,
        cells=cells,
        weights=CompactnessWeights(*weights),
    )


def plan_cells(raster: RasterInfo, n: int) -> PyramidPlan:
    """Plan about n cells that do not merge, and no fewer unless some pixels are missing."""
    plan = plan_pyramid(raster, n, DEFAULT_COMPACTNESS, learned=False)
    blocks = doubling_blocks(
        plan.shape, raster.spacing, raster.n_valid / n / _LEAST_CELL_SIDE**plan.ndim
    )
    extents = tuple(size * count for size, count in zip(raster.spacing, plan.shape, strict=True))
    count = n * math.prod(plan.shape) / raster.n_valid
    cells = site_counts(divided(plan.shape, blocks[-1]), extents, count)
    return plan._replace(blocks=blocks, sites=cells, cells=cells)


def doubling_blocks(
    shape: Triple, spacing: tuple[float, ...], most_pixels: float
) -> tuple[Triple, ...]:
    """Keep doubling a block along its shortest sides, while it has at most so many pixels."""
    blocks: list[Triple] = [(1, 1, 1)]
    while True:
        block = blocks[-1]
        sides = [n * spacing[axis] if n < shape[axis] else math.inf for axis, n in enumerate(block)]
        limit = math.sqrt(2) * min(sides)
        doubled = tuple(2 * n if side < limit else n for n, side in zip(block, sides, strict=True))
        if doubled == block or math.prod(doubled) > most_pixels:
            return tuple(blocks)
        blocks.append(doubled)


def site_counts(shape: Triple, extents: tuple[float, ...], count: float) -> Triple:
    """Divide the axes into about ``count`` boxes, as near to cubes as their pixels allow."""
    sites = [1, 1, 1]
    axes = sorted((axis for axis in range(3) if shape[axis] > 1), key=shape.__getitem__)
    for done, axis in enumerate(axes):
        left = axes[done:]
        ratios = math.prod(extents[axis] / extents[other] for other in left)
        wanted = (count / math.prod(sites) * ratios) ** (1 / len(left))
        whole = round(wanted) if len(left) > 1 else math.ceil(wanted - 1e-9)
        sites[axis] = min(max(whole, 1), shape[axis])
    return tuple(sites)


def _cells(
    shape: Triple, extents: tuple[float, ...], sites: Triple, mean_area: float, most_area: float
) -> Triple:
    """Divide the sites evenly, until the cells are small enough on average and at most."""
    cells = list(sites)
    while (axes := [axis for axis in range(3) if cells[axis] < shape[axis]]) and (
        math.prod(shape) > _SLACK * mean_area * math.prod(cells)
        or math.prod(divided(shape, tuple(cells))) > most_area
    ):
        axis = max(axes, key=lambda axis: extents[axis] / cells[axis])
        cells[axis] = min(cells[axis] + sites[axis], shape[axis])
    return tuple(cells)


def divided(sizes: Triple, parts: Triple) -> Triple:
    """Divide axis by axis, rounding up."""
    return tuple(-(-size // part) for size, part in zip(sizes, parts, strict=True))
