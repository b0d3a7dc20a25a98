"""How the perimeter's sums change when two regions of a 2-D hierarchy merge.

They change only near where the two touch. So a window round that place is measured twice, with the
two apart and as one, and whatever the window's own edges add cancels. Where the regions are
scattered, as classes of pixels are, the whole image serves as the window of many merges at once.
"""

from collections.abc import Callable

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit._core.ids import look_up
from regionkit._core.threads import parallel_map
from regionkit.cluster.trees.hierarchy import Hierarchy
from regionkit.regions.measure.measurement import MeasureOptions
from regionkit.regions.measure.properties.perimeter import Perimeter
from regionkit.regions.measure.spreads import Spread
from regionkit.regions.measure.staircase import LONGEST_RUN
from regionkit.regions.measure.totals import total_regions

# A step that sees the contact at the end of one of its runs must have all of the other.
_MARGIN = 2 * LONGEST_RUN + 2
_SHEET_PIXELS = 1 << 19  # windows are measured together, on sheets of about this size

_Batch = tuple[Array, Callable[[Array], Labels]]
"""Some merges, and what paints their sheet."""


def perimeter_changes(tree: Hierarchy, coordinates: Spread, options: MeasureOptions) -> Array:
    """Return how the sums of each merged node differ from those of its leaves added up."""
    options = options._replace(groups=frozenset(Perimeter.groups))
    windows = _Windows(tree, coordinates)

    def changes_at(batch: _Batch) -> Array:
        merges, paint = batch
        sheet = paint(merges)
        apart = _sums(sheet, 2 * len(merges), options)
        sheet += 1
        sheet >>= 1
        change: Array = _sums(sheet, len(merges), options) - apart[::2] - apart[1::2]
        return change

    batches = windows.batches()
    order = np.argsort(np.concatenate([merges for merges, _ in batches]))
    changes = np.vstack(parallel_map(changes_at, batches))[order]
    for change, children in zip(changes, (tree.merges - tree.n_leaves).tolist(), strict=True):
        for child in children:
            if child >= 0:
                change += changes[child]
    return changes.T


def _sums(sheet: Labels, n_labels: int, options: MeasureOptions) -> Array:
    """Return a row of sums for each label from 1, whether it has pixels or not."""
    whole = Box.of((1, *sheet.shape))
    ids, _, (perimeter,) = total_regions(sheet, None, options, whole, whole)
    sums = np.zeros((n_labels, len(perimeter.sums)), perimeter.sums.dtype)
    sums[ids - 1] = perimeter.sums.T
    return sums


class _Windows:
    """For each merge, the pixels round the overlap of its two regions' boxes."""

    def __init__(self, tree: Hierarchy, coordinates: Spread) -> None:
        low = coordinates.low.T[tree.merges].max(axis=1).astype(int)
        high = coordinates.high.T[tree.merges].min(axis=1).astype(int) + 1
        self.tree, self.starts = tree, np.maximum(low - _MARGIN, 0)
        self.shapes = np.clip(high + _MARGIN, self.starts + 1, tree.leaves.shape) - self.starts
        self.firsts, self.ends = _leaf_ranges(tree)
        rank_of_leaf = np.r_[tree.n_leaves, self.firsts[: tree.n_leaves]]
        self.ranks = look_up(rank_of_leaf.astype(np.int32), tree.leaves)

    def batches(self) -> list[_Batch]:
        """Group the merges by height if that is less work, and otherwise by width."""
        areas, heights = self.shapes.prod(axis=1), _heights(self.tree)
        crowded = np.flatnonzero(np.bincount(heights, areas) > self.ranks.size)
        rest = np.flatnonzero(~np.isin(heights, crowded))
        by_width = rest[np.argsort(self.shapes[rest, 1])]
        sheets = np.cumsum(areas[by_width]) // _SHEET_PIXELS
        stacks = np.split(by_width, np.flatnonzero(np.diff(sheets)) + 1)
        return [
            *((np.flatnonzero(heights == height), self.paint_in_place) for height in crowded),
            *((merges, self.paint_stacked) for merges in stacks if len(merges)),
        ]

    def paint_in_place(self, merges: Array) -> Labels:
        """Return the image with two labels for each merge. None may lie above another."""
        label_of_rank = np.zeros(self.tree.n_leaves + 1, np.int32)
        for label, node in enumerate(self.tree.merges[merges].ravel().tolist(), 1):
            label_of_rank[self.firsts[node] : self.ends[node]] = label
        return look_up(label_of_rank, self.ranks)

    def paint_stacked(self, merges: Array) -> Labels:
        """Return some windows, one below another. Each has two labels of its own."""
        firsts, ends, shapes = self.firsts, self.ends, self.shapes[merges]
        sheet, row = np.zeros((shapes[:, 0].sum(), shapes[:, 1].max()), np.int32), 0
        label_of_rank = np.zeros(self.tree.n_leaves + 1, np.int32)
        places = np.hstack([self.tree.merges[merges], self.starts[merges], shapes]).tolist()
        for at, (first, second, top, left, height, width) in enumerate(places):
            label_of_rank[firsts[first] : ends[first]] = 2 * at + 1
            label_of_rank[firsts[second] : ends[second]] = 2 * at + 2
            ranks = self.ranks[top : top + height, left : left + width]
            sheet[row : row + height, :width] = label_of_rank.take(ranks)
            label_of_rank[firsts[first] : ends[second]] = 0
            row += height
        return sheet


def _heights(tree: Hierarchy) -> Array:
    """Return the number of merges on the longest way from each merge down to a leaf."""
    heights = [0] * tree.n_leaves
    for first, second in tree.merges.tolist():
        heights.append(max(heights[first], heights[second]) + 1)
    return np.array(heights[tree.n_leaves :])


def _leaf_ranges(tree: Hierarchy) -> tuple[list[int], list[int]]:
    """Rank the leaves as a dendrogram draws them. Return where each node's begin and end."""
    merges, sizes = tree.merges.tolist(), [1] * tree.n_leaves
    for first, second in merges:
        sizes.append(sizes[first] + sizes[second])
    firsts, n_ranked = [-1] * len(sizes), 0
    for node in reversed(range(len(sizes))):
        if firsts[node] < 0:  # a root
            firsts[node], n_ranked = n_ranked, n_ranked + sizes[node]
        if node >= tree.n_leaves:
            first, second = merges[node - tree.n_leaves]
            firsts[first], firsts[second] = firsts[node], firsts[node] + sizes[first]
    return firsts, [first + size for first, size in zip(firsts, sizes, strict=True)]
