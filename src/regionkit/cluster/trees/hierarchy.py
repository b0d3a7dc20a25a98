"""A tree of merges, and the nested partitions that its cuts give."""

import dataclasses

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen
from regionkit._core.checks import check_count, check_number
from regionkit._core.ids import look_up, renumber
from regionkit._core.jit import kernel
from regionkit._core.union_find import singletons
from regionkit.cluster.trees.merging import groups_after
from regionkit.image.image import Image


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """Regions or points, merged pair by pair.

    Attributes
    ----------
    leaves : ndarray of int
        The finest partition, as labels 1 to ``n_leaves``: an image, a volume, or one label a point.
        0 is missing.
    merges : (M, 2) ndarray of int64
        The pairs joined, in order and in SciPy's numbering: label i is node i - 1, and merge i
        makes node ``n_leaves + i``. Parts that do not touch never merge.
    levels : (M,) ndarray of float64
        The cost of each merge. Only under some linkages do they ascend.
    default_level : float or None
        Where `cut` cuts when it is given nothing. ``None`` stands for the largest gap.
    n_leaves : int

    Examples
    --------
    >>> tree = Hierarchy([1, 2, 3, 3], [[0, 1], [2, 3]], [1.0, 5.0])
    >>> tree
    <Hierarchy of 3 leaves on 4 points, levels 1 to 5>
    >>> tree.cut(n_regions=2).tolist(), tree.cut(level=5).tolist()
    ([1, 1, 2, 2], [1, 1, 1, 1])
    """

    leaves: Labels
    merges: Array
    levels: Array
    default_level: float | None = None
    n_leaves: int = dataclasses.field(init=False)
    _in_order: Labels = dataclasses.field(init=False)
    """The labels of the leaves that have pixels, by first pixel."""

    def __post_init__(self) -> None:
        leaves, levels = frozen(self.leaves, np.int32), frozen(self.levels, np.float64)
        merges = frozen(self.merges, np.int64).reshape(-1, 2)
        n_leaves = int(leaves.max(initial=0))
        _check_tree(leaves, merges, levels, n_leaves)
        in_order = np.empty(n_leaves + 1, np.int32)
        count = _list_by_first_pixel(leaves.reshape(-1), np.zeros(n_leaves + 1, np.bool_), in_order)
        if count != n_leaves:
            raise ValueError(
                f"leaves must use each label from 1 to {n_leaves}, not {count} of them"
            )
        fields = leaves, merges, levels, self.default_level, n_leaves, in_order[:count]
        for field, value in zip(dataclasses.fields(self), fields, strict=True):
            object.__setattr__(self, field.name, value)

    def cut(
        self,
        n_regions: int | None = None,
        *,
        level: float | None = None,
        region_size: float | None = None,
    ) -> Labels:
        """Return one partition, with labels from 1 in order of first pixel. Cuts nest.

        Parameters
        ----------
        n_regions : int, optional
            The count, up to ``n_leaves``. There are more only where more parts do not touch.
        level : float, optional
            Make the merges that come before the first one above this level.
        region_size : float, optional
            The mean number of pixels in a region. It cannot be below that of the leaves.

        With none, cut at ``default_level``, or else at the largest gap between levels.
        """
        check_one_cut(n_regions=n_regions, level=level, region_size=region_size)
        if region_size is not None:
            n_pixels = int(np.count_nonzero(self.leaves))
            n_regions = count_for_size(region_size, n_pixels)
            if n_regions > self.n_leaves > 0:
                raise ValueError(
                    f"region_size must be at least the leaves' {n_pixels / self.n_leaves:,.1f} "
                    f"pixels, not {region_size}; build the hierarchy with that region_size, "
                    "and with any min_size well below it"
                )
        groups, count = groups_after(self.merges[: self._n_merges(n_regions, level)], self.n_leaves)
        numbers = groups[self._in_order - 1]
        renumber(numbers, count)
        table = np.zeros(self.n_leaves + 1, np.int32)
        table[self._in_order] = numbers
        return look_up(table, self.leaves)

    def boundary_map(self) -> Array:
        """Return, for each pixel, the level at which its strongest boundary vanishes, as float32.

        A boundary is marked on the pixel before it along each axis, so ``boundary_map() > level``
        outlines ``cut(level=level)``. Other pixels are 0, or the lowest level if that is negative.
        """
        floor = self.levels.min(initial=0)
        vanishing = np.r_[np.maximum.accumulate(self.levels), floor].astype(np.float32)
        strengths = np.full(self.leaves.shape, floor, np.float32)
        for axis in range(self.leaves.ndim):
            ids, marks = np.moveaxis(self.leaves, axis, 0), np.moveaxis(strengths, axis, 0)
            faces = (ids[:-1] != ids[1:]) & (ids[:-1] != 0) & (ids[1:] != 0)
            joins = self._first_joins(ids[:-1][faces] - 1, ids[1:][faces] - 1)
            marks[:-1][faces] = np.maximum(marks[:-1][faces], vanishing[joins])
        return strengths

    def to_scipy(self) -> Array:
        """Return the linkage matrix that ``scipy.cluster.hierarchy`` takes.

        Its counts are of leaves. Parts that do not touch are joined last, above all other levels.
        """
        n_nodes = self.n_leaves + len(self.merges)
        roots = np.setdiff1d(np.arange(n_nodes), self.merges, assume_unique=True)
        joined = np.r_[roots[:1], n_nodes + np.arange(len(roots) - 2)][: len(roots[1:])]
        pairs = np.sort(np.vstack([self.merges, np.column_stack([joined, roots[1:]])]), axis=1)
        top = self.levels.max(initial=0)
        levels = np.r_[self.levels, np.full(len(joined), 2 * top or 1)]
        counts = np.ones(self.n_leaves + len(pairs))
        _count_leaves(pairs, counts)
        return np.column_stack([pairs, levels, counts[self.n_leaves :]])

    def __repr__(self) -> str:
        shape = "×".join(map(str, self.leaves.shape))
        items = "points" if self.leaves.ndim == 1 else "pixels"
        levels = self.levels
        span = f", levels {levels.min():.3g} to {levels.max():.3g}" if len(levels) else ""
        return f"<Hierarchy of {self.n_leaves:,} leaves on {shape} {items}{span}>"

    def _repr_png_(self) -> bytes | None:
        """Show an image's boundaries in a notebook: the later one vanishes, the darker it is."""
        if self.leaves.ndim == 1:
            return None
        return Image(-self.boundary_map(), "ZYX"[-self.leaves.ndim :])._repr_png_()

    def _n_merges(self, n_regions: int | None, level: float | None) -> int:
        if n_regions is not None:
            if (count := check_count("n_regions", n_regions)) > self.n_leaves > 0:
                raise ValueError(
                    f"n_regions must be at most the {self.n_leaves:,} leaves, not {count:,}"
                )
            return max(self.n_leaves - count, 0)
        heights = np.maximum.accumulate(self.levels)
        level = self.default_level if level is None else level
        if level is not None:
            return int(np.searchsorted(heights, check_number("level", level), side="right"))
        gaps = np.diff(heights)
        return int(gaps.argmax()) + 1 if gaps.any() else len(heights)

    def _first_joins(self, first: Array, second: Array) -> Array:
        """Return the merge that first holds each pair of leaves, or -1 if none does."""
        parents = singletons(self.n_leaves)
        times = np.full(self.n_leaves, len(self.merges), np.int64)
        members = np.arange(self.n_leaves + len(self.merges))
        _link_by_size(self.merges, members, np.ones(self.n_leaves, np.int64), parents, times)
        joins = np.empty(len(first), np.int64)
        _climb(parents, times, first, second, joins)
        return joins


def check_one_cut(**cut: float | None) -> None:
    given = [f"{name}={value}" for name, value in cut.items() if value is not None]
    if len(given) > 1:
        raise ValueError(f"give one of n_regions, level and region_size, not {' and '.join(given)}")


def count_for_size(region_size: float, n_pixels: int) -> int:
    return max(round(n_pixels / check_number("region_size", region_size, least=1)), 1)


def _check_tree(leaves: Labels, merges: Array, levels: Array, n_leaves: int) -> None:
    if leaves.min(initial=0) < 0 or n_leaves > leaves.size:
        raise ValueError("leaves must be labels from 1 to their count, with 0 for missing")
    if levels.shape != (len(merges),):
        raise ValueError(f"levels must have shape ({len(merges)},), not {levels.shape}")
    made = n_leaves + np.arange(len(merges))[:, None]
    if ((merges < 0) | (merges >= made)).any() or np.bincount(merges.ravel()).max(initial=0) > 1:
        raise ValueError("merges must join leaves or the results of earlier merges, each once")


@kernel
def _list_by_first_pixel(leaves: Labels, seen: Array, in_order: Labels) -> int:
    """Fill ``in_order`` with the labels as they first appear, and return their count."""
    count = 0
    seen[0] = True
    for label in leaves:
        if not seen[np.uintp(label)]:
            seen[np.uintp(label)] = True
            in_order[count] = label
            count += 1
    return count


@kernel
def _count_leaves(pairs: Array, counts: Array) -> None:
    """Fill the end of ``counts`` with the number of leaves under each merge."""
    for i in range(len(pairs)):
        counts[counts.size - len(pairs) + i] = counts[pairs[i, 0]] + counts[pairs[i, 1]]


@kernel
def _link_by_size(
    merges: Array, members: Array, sizes: Array, parents: Array, times: Array
) -> None:
    """Fill ``parents`` and ``times`` with the leaf under which each is hung, and at which merge.

    The smaller side hangs under the larger, which keeps every path logarithmic.
    """
    for i in range(len(merges)):
        large, small = members[merges[i, 0]], members[merges[i, 1]]
        if sizes[large] < sizes[small]:
            large, small = small, large
        parents[small], times[small] = large, i
        sizes[large] += sizes[small]
        members[parents.size + i] = large


@kernel
def _climb(parents: Array, times: Array, first: Array, second: Array, joins: Array) -> None:
    """Fill ``joins`` with the merge at which each pair's paths meet, or -1 if they never do."""
    for i in range(joins.size):
        a, b = np.int64(first[i]), np.int64(second[i])
        while a != b:
            if times[a] > times[b]:
                a, b = b, a
            if parents[a] == a:
                joins[i] = -1
                break
            joins[i], a = times[a], np.int64(parents[a])
