"""The three kinds of merge cost, behind what `merging` asks of each."""

import abc
import math
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.grid import TileGrid
from regionkit.cluster.trees import linkage
from regionkit.cluster.trees.merging import MergeEngine
from regionkit.image.raster import RasterInfo
from regionkit.image.scaling import Scaling
from regionkit.network.logistic import logistic
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.segment import contrast
from regionkit.segmentation.segment.leaf_sums import TileLeaves
from regionkit.segmentation.segment.learned.model import SMALL_LEAF_AREA, load_model
from regionkit.segmentation.segment.learned.pooling import Pooling
from regionkit.segmentation.segment.learned.resampling import PHOTO_LEAVES, borders_for
from regionkit.segmentation.segment.learned.scorer import merge_by_log_odds, start_scoring
from regionkit.segmentation.segment.learned.tables import make_tables
from regionkit.segmentation.segment.leaves import LeafPlan
from regionkit.segmentation.segment.plan import MergePlan

_LEAVES_A_TILE = {2: 1 << 13, 3: 1 << 15}  # by the number of axes; their rows should fit the cache
# Differences between measurements mean more than those in a photograph, where most are light and
# texture. Chosen by eye on Landsat scenes and fluorescent cells.
_BANDS_LOG_ODDS = 0.5


class Setting(NamedTuple):
    """What the tiles must agree on."""

    linkage: str
    evenness: float
    n_bands: int
    scaling: Scaling
    spacing: tuple[float, float, float]
    n_leaves: int
    """Without those that only the islands of a mask take up."""
    n_pixels: int

    @classmethod
    def of(cls, raster: RasterInfo, plan: MergePlan, leaves: LeafPlan) -> "Setting":
        z, y, x = (size / min(raster.spacing[-raster.ndim :]) for size in raster.spacing)
        spacing = z if raster.ndim == 3 else 1.0, y, x
        count = max(leaves.n_leaves - plan.n_islands + 1, 1)
        bands = raster.n_channels, raster.scaling
        return cls(plan.linkage, plan.evenness, *bands, spacing, count, leaves.n_pixels)


class Cost(abc.ABC):
    default_level: float | None = 0.5
    """Even odds. None stands for the largest gap between levels."""
    squared: Scaling | None = None
    """As `sum_leaves` takes it."""

    def __init__(self, setting: Setting, grid: TileGrid) -> None:
        self.setting, self.grid = setting, grid

    @abc.abstractmethod
    def tables(self, leaves: TileLeaves, pooled: RegionSums | None) -> tuple[Array, Array]:
        """Return the rows of a tile's leaves and of their edges, which add up over tiles."""

    @abc.abstractmethod
    def engine(self) -> tuple[MergeEngine, Any]:
        """Return what merges those rows, and its context for one run."""

    @abc.abstractmethod
    def levels(self, costs: Array, totals: Array) -> Array:
        """Turn costs into levels, given the number of all edges and the sum of their rows."""


class LearnedCost(Cost):
    def __init__(self, raster: RasterInfo, setting: Setting) -> None:
        self.pooling = Pooling.of(raster, borders_for(raster, setting.n_leaves))
        super().__init__(setting, self.pooling.image_grid)
        n_resampled = max(setting.n_pixels * self.pooling.grid.size / self.grid.size, 1)
        self._leaf_area = n_resampled / max(setting.n_leaves, PHOTO_LEAVES)

    def tables(self, leaves: TileLeaves, pooled: RegionSums | None) -> tuple[Array, Array]:
        assert pooled is not None
        return make_tables(leaves, pooled, self.pooling.projection, self._leaf_area)

    def engine(self) -> tuple[MergeEngine, Any]:
        scorer, evenness = load_model().scorer, self.setting.evenness
        if self.setting.n_leaves > PHOTO_LEAVES and self._leaf_area < SMALL_LEAF_AREA:
            # This one has learnt from regions of a few leaves, and needs less help to keep them.
            scorer, evenness = load_model().small_scorer, evenness * min(evenness, 1)
        return merge_by_log_odds, start_scoring(scorer, evenness, self.pooling.projection.n_unseen)

    def levels(self, costs: Array, totals: Array) -> Array:
        scaling = self.setting.scaling
        shift = 0 if scaling.is_photo or len(scaling.bands) == 1 else _BANDS_LOG_ODDS
        return logistic(costs.astype(np.float64) + shift)


class ContrastCost(Cost):
    def __init__(self, raster: RasterInfo, setting: Setting) -> None:
        self.squared, self._leaf_area = setting.scaling, setting.n_pixels / setting.n_leaves
        side = (_LEAVES_A_TILE[raster.ndim] * self._leaf_area) ** (1 / raster.ndim)
        super().__init__(setting, TileGrid.regular(raster.bands.shape[:3], math.ceil(side)))

    def tables(self, leaves: TileLeaves, pooled: RegionSums | None) -> tuple[Array, Array]:
        return contrast.make_tables(leaves, self._leaf_area)

    def engine(self) -> tuple[MergeEngine, Any]:
        return contrast.merge_by_contrast, self.setting.evenness

    def levels(self, costs: Array, totals: Array) -> Array:
        return contrast.to_levels(costs.astype(np.float64), *totals)


class ClassicCost(Cost):
    """The textbook's linkages, which merge the whole image in one run so as to be exact."""

    default_level = None

    def __init__(self, raster: RasterInfo, setting: Setting) -> None:
        super().__init__(setting, TileGrid.regular(raster.bands.shape[:3], max(raster.shape)))

    def tables(self, leaves: TileLeaves, pooled: RegionSums | None) -> tuple[Array, Array]:
        kind = self.setting.linkage
        return linkage.make_tables(leaves.sizes, leaves.sums, leaves.edges, kind, leaves.lengths)

    def engine(self) -> tuple[MergeEngine, Any]:
        return linkage.ENGINES[self.setting.linkage]

    def levels(self, costs: Array, totals: Array) -> Array:
        return costs
