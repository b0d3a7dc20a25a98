"""Check the options of ``segment`` and ``hierarchy``, and fill in their defaults."""

import numbers
from typing import Any, Literal, NamedTuple, TypeAlias

from regionkit._core.checks import check_choice, check_count, check_number
from regionkit.cluster.trees.linkage import LINKAGES, Linkage
from regionkit.image.image import ImageLike
from regionkit.image.raster import RasterInfo
from regionkit.segmentation.segment.learned.resampling import PHOTO_LEAVES

AnyLinkage: TypeAlias = Literal["auto", "learned", "contrast"] | Linkage
Leaves: TypeAlias = int | Literal["pixels"] | ImageLike | None

# All chosen by trial.
_LEAVES_PER_REGION = 4
_LEAST_LEAF_AREA = 12
_FEWEST_LEAVES = 16
_VOLUME_LEAVES = 4000
_MOST_EVENNESS = 10


class MergePlan(NamedTuple):
    """How to build a hierarchy, and where to cut it."""

    linkage: str
    leaves: Leaves
    evenness: float
    n_regions: int | None
    level: float | None
    chosen: dict[str, Any]
    """Those of ``leaves`` and ``evenness`` whose default the cut has changed."""


def plan_merging(
    raster: RasterInfo, n_islands: int, linkage: str, leaves: Leaves, evenness: Any, **cut: Any
) -> MergePlan:
    """Plan a hierarchy, and its cut at one of ``n_regions``, ``level`` and ``region_size``."""
    cut = {name: value for name, value in cut.items() if value is not None}
    if len(cut) > 1:
        given = " and ".join(f"{name}={it}" for name, it in cut.items())
        raise ValueError(f"give one of n_regions, level and region_size, not {given}")
    n_regions = _check_count("n_regions", cut["n_regions"], raster) if "n_regions" in cut else None
    if "region_size" in cut:
        size = check_number("region_size", cut["region_size"], least=1)
        n_regions = max(round(raster.n_valid / size), 1)
    linkage = _choose_linkage(linkage, raster)
    # Each island of valid pixels takes up a leaf, so those beyond the first get extra ones.
    n_leaves = min(usual_leaves(raster) + max(n_islands - 1, 0), max(raster.n_valid, 1))
    chosen: dict[str, Any] = {}
    # Every count that the usual hierarchy offers comes from it, so that those results nest.
    if n_regions and ("region_size" in cut or n_regions > n_leaves):
        needed = min(_LEAVES_PER_REGION * n_regions, raster.n_valid)
        if leaves is None and needed > n_leaves:
            leaves = chosen["leaves"] = needed
        if evenness is None and linkage not in LINKAGES:
            evenness = chosen["evenness"] = 1.0
    return MergePlan(
        linkage=linkage,
        leaves=n_leaves if leaves is None else _check_leaves(leaves, raster),
        evenness=0.0 if evenness is None else _check_evenness(evenness, linkage),
        n_regions=n_regions,
        level=check_number("level", cut["level"]) if "level" in cut else None,
        chosen=chosen,
    )


def usual_leaves(raster: RasterInfo) -> int:
    most = PHOTO_LEAVES if raster.ndim == 2 else _VOLUME_LEAVES
    return min(max(raster.n_valid // _LEAST_LEAF_AREA, _FEWEST_LEAVES), most)


def _choose_linkage(linkage: str, raster: RasterInfo) -> str:
    check_choice("linkage", linkage, ("auto", "learned", "contrast", *LINKAGES))
    is_picture = raster.ndim == 2 and (raster.is_photo or raster.n_channels == 1)
    if linkage == "auto":
        return "learned" if is_picture else "contrast"
    if linkage == "learned" and not is_picture:
        kind = "a volume" if raster.ndim == 3 else f"{raster.n_channels} bands"
        raise ValueError(
            f"linkage 'learned' needs a 2-D RGB or grey image, not {kind}; use 'contrast'"
        )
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
