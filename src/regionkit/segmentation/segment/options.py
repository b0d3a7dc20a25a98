"""Check what a caller asks of a hierarchy, and settle what they leave open."""

import numbers
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from regionkit._core.checks import check_choice, check_count, check_number
from regionkit.cluster.trees.linkage import LINKAGES, Linkage
from regionkit.image.image import ImageLike
from regionkit.segmentation.segment.learned.tables import PHOTO_LEAVES

AnyLinkage: TypeAlias = Literal["auto", "learned", "contrast"] | Linkage
Leaves: TypeAlias = int | Literal["pixels"] | ImageLike | None

_LEAVES_PER_REGION = 4
_LEAST_LEAF_AREA = 12
_FEWEST_LEAVES = 16
_VOLUME_LEAVES = 4000
_MOST_EVENNESS = 10


class Described(Protocol):
    """What is known of an image, whether it is in memory or a Dask array."""

    @property
    def ndim(self) -> int: ...
    @property
    def n_channels(self) -> int: ...
    @property
    def n_valid(self) -> int: ...
    @property
    def is_photo(self) -> bool: ...


class Request(NamedTuple):
    """The arguments of ``segment``, as given."""

    linkage: str = "auto"
    leaves: Leaves = None
    evenness: float | None = None
    n_regions: int | None = None
    level: float | None = None
    region_size: float | None = None


class Recipe(NamedTuple):
    """How to build a hierarchy, and where to cut it."""

    linkage: str
    leaves: Leaves
    evenness: float
    n_regions: int | None
    level: float | None


def settle(asked: Request, image: Described, n_islands: int) -> Recipe:
    """Check a request and fill in its defaults. A region size becomes a count.

    Each island of valid pixels takes up a leaf, so those beyond the first get extra ones.
    """
    cuts = {name: getattr(asked, name) for name in ("n_regions", "level", "region_size")}
    if len(given := [f"{name}={it}" for name, it in cuts.items() if it is not None]) > 1:
        raise ValueError(f"give one of n_regions, level and region_size, not {' and '.join(given)}")
    n_regions = _count_regions(asked, image)
    n_leaves = min(usual_leaves(image) + max(n_islands - 1, 0), max(image.n_valid, 1))
    # Every count that the usual hierarchy offers comes from it, so that those results nest.
    is_scene = asked.region_size is not None or (n_regions or 0) > n_leaves
    if n_regions and is_scene:
        n_leaves = max(n_leaves, min(_LEAVES_PER_REGION * n_regions, image.n_valid))
    linkage = _choose_linkage(asked.linkage, image)
    return Recipe(
        linkage=linkage,
        leaves=n_leaves if asked.leaves is None else _check_leaves(asked.leaves, image),
        evenness=_choose_evenness(asked.evenness, linkage, is_scene),
        n_regions=n_regions,
        level=None if asked.level is None else check_number("level", asked.level),
    )


def usual_leaves(image: Described) -> int:
    most = PHOTO_LEAVES if image.ndim == 2 else _VOLUME_LEAVES
    return min(max(image.n_valid // _LEAST_LEAF_AREA, _FEWEST_LEAVES), most)


def _count_regions(asked: Request, image: Described) -> int | None:
    if asked.region_size is not None:
        size = check_number("region_size", asked.region_size, least=1)
        return max(round(image.n_valid / size), 1)
    return None if asked.n_regions is None else _check_fits("n_regions", asked.n_regions, image)


def _choose_linkage(linkage: str, image: Described) -> str:
    check_choice("linkage", linkage, ("auto", "learned", "contrast", *LINKAGES))
    is_picture = image.ndim == 2 and (image.is_photo or image.n_channels == 1)
    if linkage == "auto":
        return "learned" if is_picture else "contrast"
    if linkage == "learned" and not is_picture:
        kind = "a volume" if image.ndim == 3 else f"{image.n_channels} bands"
        raise ValueError(
            f"linkage 'learned' needs a 2-D RGB or grey image, not {kind}; use 'contrast'"
        )
    return linkage


def _choose_evenness(evenness: float | None, linkage: str, is_scene: bool) -> float:
    if evenness is None:
        return float(is_scene and linkage not in LINKAGES)
    evenness = check_number("evenness", evenness, least=0, most=_MOST_EVENNESS)
    if evenness and linkage in LINKAGES:
        raise ValueError(
            f"evenness must be 0 under the classic linkage {linkage!r}, not {evenness}"
        )
    return evenness


def _check_leaves(leaves: Leaves, image: Described) -> Leaves:
    if isinstance(leaves, str) and leaves != "pixels":
        raise ValueError(f"leaves must be a count, 'pixels' or a label image, not {leaves!r}")
    return _check_fits("leaves", leaves, image) if isinstance(leaves, numbers.Number) else leaves


def _check_fits(name: str, value: Any, image: Described) -> int:
    count = check_count(name, value)
    if count > image.n_valid > 0:
        raise ValueError(
            f"{name} must be at most the image's {image.n_valid:,} valid pixels, not {count:,}"
        )
    return count
