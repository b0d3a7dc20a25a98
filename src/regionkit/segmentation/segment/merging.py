"""Make the leaves, sum the image over them, and merge them into a hierarchy."""

import functools
import math
from collections.abc import Callable

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.ids import renumber, to_slots
from regionkit.cluster.trees.hierarchy import Hierarchy
from regionkit.cluster.trees.linkage import link_neighbours
from regionkit.image.labels import as_classes, as_labels
from regionkit.image.raster import Raster
from regionkit.regions.sums import RegionSums, sum_regions
from regionkit.segmentation.segment.contrast import merge_by_contrast
from regionkit.segmentation.segment.learned.maps import logistic
from regionkit.segmentation.segment.learned.model import load_model
from regionkit.segmentation.segment.learned.pooling import pool_image
from regionkit.segmentation.segment.learned.scorer import merge_by_log_odds, start_scoring
from regionkit.segmentation.segment.learned.tables import make_tables
from regionkit.segmentation.segment.plan import MergePlan
from regionkit.segmentation.superpixels.method import superpixels_of

_DEFAULT_LEVEL = 0.5  # even odds, under the learned and the contrast linkage


def build_hierarchy(raster: Raster, plan: MergePlan) -> Hierarchy:
    n_leaves, make_leaves = _plan_leaves(raster, plan)
    if n_leaves == 0 or raster.n_valid == 0:
        return Hierarchy(np.zeros(raster.shape, np.int32), np.empty((0, 2)), np.empty(0))
    if plan.linkage == "learned":
        leaves, bands, pooled = pool_image(raster, load_model().network, n_leaves, make_leaves)
    else:
        leaves, pooled = make_leaves(), None
        bands = sum_regions(leaves.reshape(raster.bands.shape[:3]), raster.samples)
    return link_leaves(leaves, bands, pooled, plan, raster.spacing, raster.value_range)


def link_leaves(
    leaves: Labels,
    bands: RegionSums,
    pooled: RegionSums | None,
    plan: MergePlan,
    spacing: tuple[float, float, float],
    value_range: tuple[float, float],
) -> Hierarchy:
    """Merge leaves by their sums of bands and, under the learned linkage, of the model's maps."""
    sizes, edges = bands.sizes[1:], bands.edges - 1  # without the missing pixels' row
    if pooled is not None:
        tables = make_tables(pooled, edges, unit_means(bands, value_range))
        scoring = start_scoring(load_model().scorer, plan.evenness)
        pairs, log_odds = merge_by_log_odds(*tables, scoring)
        return Hierarchy(leaves, pairs, logistic(log_odds), _DEFAULT_LEVEL)
    lengths = bands.lengths(spacing)
    if plan.linkage == "contrast":
        means = unit_means(bands, value_range)
        merges = merge_by_contrast(sizes, means, edges, lengths, plan.evenness)
        return Hierarchy(leaves, *merges, _DEFAULT_LEVEL)
    return link_neighbours(leaves, sizes, bands.regions[1:, 1:], edges, plan.linkage, lengths)


def unit_means(bands: RegionSums, value_range: tuple[float, float]) -> Array:
    """Return the leaves' means, scaled so that the image's range spans a distance of 1."""
    low, high = value_range
    half_width = high / 2 - low / 2 or 1.0  # the full width may overflow
    shares = (bands.regions[1:, 1:] / bands.regions[1:, :1] / 2 - low / 2) / half_width
    means: Array = shares.clip(-1, 2) / math.sqrt(shares.shape[1])
    return means


def _plan_leaves(raster: Raster, plan: MergePlan) -> tuple[int, Callable[[], Labels]]:
    """Return about how many leaves there will be, and what makes them."""
    if isinstance(leaves := plan.leaves, int):
        learned = plan.linkage == "learned"  # the other linkages promise no training
        return leaves, functools.partial(superpixels_of, raster, leaves, learned=learned)
    assert leaves is not None
    valid = None if raster.valid is None else raster.valid.reshape(raster.shape)
    if isinstance(leaves, str):
        largest = raster.bands[..., 0].size
        labels = np.arange(1, largest + 1, dtype=np.int32).reshape(raster.shape)
    else:
        given = as_classes(leaves, "leaves")
        if given.shape != raster.shape:
            raise ValueError(
                f"leaves must have the image's shape {raster.shape}, not {given.shape}"
            )
        slots, ids = to_slots(as_labels(given, "leaves", valid))
        labels, largest = slots.astype(np.int32), len(ids)
    if valid is not None:
        labels *= valid
    return renumber(labels, largest), lambda: labels
