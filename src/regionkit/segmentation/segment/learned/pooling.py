"""Sum the model's maps over the leaves and along their boundaries, tile by tile."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box, Triple
from regionkit._core.grid import TileGrid
from regionkit._core.jit import kernel
from regionkit.image.raster import Raster, RasterInfo
from regionkit.network.weights import Network
from regionkit.regions.boundaries import find_boundaries
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.segment.leaf_sums import tile_slots
from regionkit.segmentation.segment.learned import resampling
from regionkit.segmentation.segment.learned.columns import N_COLUMNS, N_MAPS
from regionkit.segmentation.segment.learned.maps import Maps, choose_palette, make_maps
from regionkit.segmentation.segment.learned.model import load_model
from regionkit.segmentation.segment.learned.projection import Projection
from regionkit.segmentation.segment.learned.resampling import PixelBorders

TILE = 512
HALO = 32
"""Both count resampled pixels, and are multiples of the network's coarsest step."""
# The blocks just before a tile count this little: only so that a leaf which ends there has a mean.
_MARGIN_WEIGHT = 1e-3


class Pooling(NamedTuple):
    """How an image is shown to the network."""

    borders: PixelBorders
    projection: Projection
    palette: Array
    grid: TileGrid
    """Tiles of the resampled image."""
    image_grid: TileGrid
    """The same tiles in the image's own pixels."""

    @classmethod
    def of(cls, raster: RasterInfo, borders: PixelBorders) -> "Pooling":
        projection, grid = Projection.of(raster), TileGrid.regular((1, *borders.shape), TILE)
        cuts = (
            along[list(at)].round().astype(int).tolist()
            for along, at in zip(borders, grid.cuts[1:], strict=True)
        )
        image_grid = TileGrid(((0, 1), *map(tuple, cuts)))
        return cls(borders, projection, choose_palette(raster, projection), grid, image_grid)

    def window(self, index: Triple) -> Box:
        """Return a resampled tile with its halo."""
        return self.grid.boxes[index].grown(HALO)

    def maps(self, lab: Array, network: Network | None = None) -> Maps:
        return make_maps(network or load_model().network, self.palette, lab)

    def pool(self, maps: Maps, leaves: Labels, index: Triple) -> RegionSums:
        """Sum over a tile, given the maps and the resampled leaves of its window."""
        _, rows, columns = self.grid.boxes[index].within(self.window(index))
        top, left = rows.start, columns.start
        slots, ids = tile_slots(leaves[: rows.stop, : columns.stop])
        regions = np.zeros((len(ids), N_COLUMNS), np.float32)
        _add_blocks(slots, (top, rows.stop, left, columns.stop), maps, np.float32(1), regions)
        for margin in (top - 2, top, left, columns.stop), (top, rows.stop, left - 2, left):
            if min(margin) >= 0:
                _add_blocks(slots, margin, maps, np.float32(_MARGIN_WEIGHT), regions)
        planes = maps.along_boundaries.repeat(2, axis=2).repeat(2, axis=1)
        planes = np.ascontiguousarray(planes[:, : rows.stop, : columns.stop])
        boundaries = find_boundaries(slots, len(ids), planes, start=(0, top, left))
        return RegionSums(ids, regions, *boundaries)


class TileMaps:
    """The maps of an image in memory."""

    def __init__(self, raster: Raster, pooling: Pooling, network: Network | None = None) -> None:
        self._raster, self._pooling, self._network = raster, pooling, network
        self._ready: dict[Triple, Maps] = {}

    def start(self) -> None:
        """Make the first tile's maps ahead of need."""
        self._ready[0, 0, 0] = self._make((0, 0, 0))

    def pool(self, leaves: Labels, index: Triple) -> RegionSums:
        resampled = resampling.resample_labels(leaves, self._borders(index))
        maps = self._ready.pop(index) if index in self._ready else self._make(index)
        return self._pooling.pool(maps, resampled, index)

    def _make(self, index: Triple) -> Maps:
        pooling = self._pooling
        lab = resampling.resample_colours(self._raster, pooling.projection, self._borders(index))
        return pooling.maps(lab, self._network)

    def _borders(self, index: Triple) -> PixelBorders:
        return self._pooling.borders.of_box(self._pooling.window(index))


@kernel
def _add_blocks(
    slots: Labels, part: tuple[int, int, int, int], maps: Maps, gain: np.float32, regions: Array
) -> None:
    """Add to each pixel's row of ``regions`` the values and bins of its 2×2 block.

    `sum_pixels` would need the maps at full resolution, and a plane for each of the 88 bins.
    """
    (top, height, left, width), (values, bins, _) = part, maps
    for y in range(top, height, 2):
        for x in range(left, width, 2):
            bottom, right = min(y + 2, height), min(x + 2, width)
            pixels, slot = (bottom - y) * (right - x), slots[y, x]
            # Most blocks lie in one leaf, and are added once.
            is_one_leaf = slot == slots[y, right - 1] == slots[bottom - 1, x]
            is_one_leaf &= slot == slots[bottom - 1, right - 1]
            weight = gain * np.float32(pixels if is_one_leaf else 1)
            i, j = np.uintp(y // 2), np.uintp(x // 2)
            for row in range(y, y + 1 if is_one_leaf else bottom):
                for column in range(x, x + 1 if is_one_leaf else right):
                    sums = regions[np.uintp(slots[row, column])]
                    for channel in range(N_MAPS):
                        sums[channel] += weight * values[channel, i, j]
                    sums[bins[0, i, j]] += weight
                    sums[bins[1, i, j]] += weight
