"""Check the options of ``segment`` and ``hierarchy``, and fill in their defaults."""

import numbers
from typing import Any, Literal, NamedTuple, TypeAlias

from regionkit._core.arrays import Labels
from regionkit._core.checks import check_choice, check_count, check_number
from regionkit.cluster.trees.hierarchy import Hierarchy, check_one_cut, count_for_size
from regionkit.cluster.trees.linkage import LINKAGES, Linkage
from regionkit.image.image import ImageLike
from regionkit.image.raster import RasterInfo
from regionkit.segmentation.segment.learned.resampling import PHOTO_LEAVES

AnyLinkage: TypeAlias = Literal["auto", "learned", "contrast"] | Linkage
Leaves: TypeAlias = int | Literal["pixels"] | ImageLike | None

CHEAP_LEAVES = 1 << 15
"""So many leaves take about a tenth of a second. More are made in a quicker way."""
# The rest were chosen by trial. A region gets the most leaves while they are cheap, and else the
# usual number, or the fewest if they would be smaller than the area that follows.
_FEWEST_A_REGION, _USUAL_A_REGION, _MOST_A_REGION = 4, 8, 16
_AMPLE_LEAF_AREA = 32
_SCENE_EVENNESS = 0.2
_LEAST_LEAF_AREA = 12
_FEWEST_LEAVES = 16
_VOLUME_LEAVES = 4000
_MOST_EVENNESS = 10


class MergePlan(NamedTuple):
    """How to build a hierarchy, and where to cut it."""

    linkage: str
    leaves: Leaves
    evenness: float
    min_size: int
    n_islands: int
    n_regions: int | None
    level: float | None
    is_count_exact: bool
    """Whether the caller asked for that count, and not for a size."""
    chosen: dict[str, Any]
    """Those of ``leaves`` and ``evenness`` whose default the cut has changed."""

    def cut(self, tree: Hierarchy) -> Labels:
        count = self.n_regions
        if count and count > tree.n_leaves > 0 and self.min_size > 1:
            if self.is_count_exact:
                raise ValueError(
                    f"min_size={self.min_size} leaves {tree.n_leaves:,} regions at most, "
                    f"not n_regions={count:,}"
                )
            count = tree.n_leaves
        return tree.cut(count, level=self.level)


def plan_merging(
    raster: RasterInfo,
    n_islands: int,
    *,
    linkage: str,
    leaves: Leaves,
    evenness: Any,
    min_size: int,
    region_size: float | None,
    n_regions: int | None = None,
    level: float | None = None,
) -> MergePlan:
    """Plan a hierarchy, and its cut at one of ``n_regions``, ``level`` and ``region_size``."""
    check_one_cut(n_regions=n_regions, level=level, region_size=region_size)
    if n_regions is not None:
        n_regions = _check_count("n_regions", n_regions, raster)
    if region_size is not None:
        n_regions = count_for_size(region_size, raster.n_valid)
    linkage = _choose_linkage(linkage, raster)
    # Each island of valid pixels takes up a leaf, so those beyond the first get extra ones.
    n_leaves = min(usual_leaves(raster) + max(n_islands - 1, 0), max(raster.n_valid, 1))
    chosen: dict[str, Any] = {}
    # Every count that the usual hierarchy offers comes from it, so that those results nest.
    if n_regions and (region_size is not None or n_regions > n_leaves):
        needed = _leaves_for(n_regions, raster.n_valid)
        if leaves is None and needed > n_leaves:
            leaves = chosen["leaves"] = needed
        if evenness is None and linkage not in LINKAGES:
            evenness = chosen["evenness"] = _SCENE_EVENNESS
    return MergePlan(
        linkage=linkage,
        leaves=n_leaves if leaves is None else _check_leaves(leaves, raster),
        evenness=0.0 if evenness is None else _check_evenness(evenness, linkage),
        min_size=check_count("min_size", min_size, least=0),
        n_islands=n_islands,
        n_regions=n_regions,
        level=None if level is None else check_number("level", level),
        is_count_exact=region_size is None,
        chosen=chosen,
    )


def usual_leaves(raster: RasterInfo) -> int:
    most = PHOTO_LEAVES if raster.ndim == 2 else _VOLUME_LEAVES
    return min(max(raster.n_valid // _LEAST_LEAF_AREA, _FEWEST_LEAVES), most)


def _leaves_for(n_regions: int, n_valid: int) -> int:
    cheap = min(_MOST_A_REGION * n_regions, CHEAP_LEAVES, n_valid // _LEAST_LEAF_AREA)
    usual = min(_USUAL_A_REGION * n_regions, n_valid // _AMPLE_LEAF_AREA)
    return min(max(cheap, usual, _FEWEST_A_REGION * n_regions), n_valid)


def _choose_linkage(linkage: str, raster: RasterInfo) -> str:
    check_choice("linkage", linkage, ("auto", "learned", "contrast", *LINKAGES))
    if linkage == "auto":
        return "learned" if raster.ndim == 2 else "contrast"
    if linkage == "learned" and raster.ndim == 3:
        raise ValueError("linkage 'learned' needs a 2-D image, not a volume; use 'contrast'")
    return linkage


def _check_evenness(evenness: float, linkage: str) -> float:
    evenness = check_number("evenness", evenness, least=0, most=_MOST_EVENNESS)
    if evenness and linkage in LINKAGES:
        raise ValueError(
            f"evenness must be 0 under the classic linkage {linkage!r}, not {evenness}"
        )
    return evenness


def _check_leaves(leaves: Leaves, raster: RasterInfo) -> Leaves:
    if isinstance(leaves, str) and leaves != "pixels":
        raise ValueError(f"leaves must be a count, 'pixels' or a label image, not {leaves!r}")
    return _check_count("leaves", leaves, raster) if isinstance(leaves, numbers.Number) else leaves


def _check_count(name: str, value: Any, raster: RasterInfo) -> int:
    count = check_count(name, value)
    if count > raster.n_valid > 0:
        raise ValueError(
            f"{name} must be at most the image's {raster.n_valid:,} valid pixels, not {count:,}"
        )
    return count
