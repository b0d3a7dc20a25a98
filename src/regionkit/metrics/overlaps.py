"""What every comparison starts from: checked truths, and how their regions overlap the labels'."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.ids import to_slots
from regionkit.image.foreign import native_labels
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_classes, as_labels
from regionkit.image.masks import as_mask
from regionkit.regions.pairs import shared_runs

Truth: TypeAlias = ImageLike | Sequence[ImageLike]


class Overlaps(NamedTuple):
    """The filled cells of a contingency table, with its margins. Row and column 0 are label 0."""

    segment: Labels
    """Each cell's row: an index into ``segment_areas``."""
    region: Labels
    """Each cell's column: an index into ``region_areas``."""
    area: Array
    segment_areas: Array
    region_areas: Array
    total: float

    @property
    def iou(self) -> Array:
        """Each cell's intersection over union."""
        union = self.segment_areas[self.segment] + self.region_areas[self.region] - self.area
        ratios: Array = self.area / union
        return ratios


def overlaps(labels: ImageLike, truth: Truth, mask: ArrayLike | None) -> list[Overlaps]:
    """Check the arguments of a score, and tabulate the labels against each truth."""
    ids = as_labels(labels, mask=mask)
    valid = as_scored(mask, ids.shape)
    scored = np.s_[...] if valid is None else valid
    truths = as_truths(truth, ids, valid)
    return [_tabulate(ids[scored].ravel(), one[scored].ravel()) for one in truths]


def as_truths(truth: Truth, labels: Labels, valid: Mask | None) -> list[Labels]:
    """Check one true label image, or several, against the labels' shape."""
    several: Sequence[ImageLike]
    truth = native_labels(truth)
    if isinstance(truth, list | tuple):
        several = [native_labels(one) for one in truth]
        if several and len(np.shape(several[0])) < labels.ndim:  # the rows or slices of one
            several = [np.asanyarray(several)]
    elif isinstance(truth, np.ndarray) and truth.shape[1:] == labels.shape:
        several = list(truth)
    else:
        several = [truth]
    truths = [as_classes(one, "truth") for one in several]
    if not truths:
        raise ValueError("truth must hold at least one label image, but it is empty")
    for one in truths:
        if one.shape != labels.shape:
            raise ValueError(f"truth must have the labels' shape {labels.shape}, not {one.shape}")
    return [as_labels(one, "truth", valid) for one in truths]


def as_scored(mask: ArrayLike | None, shape: tuple[int, ...]) -> Mask | None:
    """Check the mask of the pixels to score."""
    valid = None if mask is None else np.asarray(as_mask(mask, shape))
    if valid is not None and not valid.any():
        raise ValueError("mask must leave at least one pixel to score, but it is all False")
    return valid


def _tabulate(segments: Labels, regions: Labels) -> Overlaps:
    in_segments, in_regions, lengths = shared_runs(segments, regions)
    rows, row_ids = to_slots(in_segments)
    columns, column_ids = to_slots(in_regions)
    keys = rows.astype(np.int64) * len(column_ids) + columns
    if len(row_ids) * len(column_ids) <= segments.size:
        table = np.bincount(keys, lengths)
        cells = np.flatnonzero(table)
        area = table[cells]
    else:
        cells, cell_of_run = np.unique(keys, return_inverse=True)
        area = np.bincount(cell_of_run, lengths)
    row, column = np.divmod(cells, len(column_ids))
    return Overlaps(
        row, column, area, np.bincount(row, area), np.bincount(column, area), float(segments.size)
    )
