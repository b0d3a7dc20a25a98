"""Whether what was learnt from one image can serve in another."""

import math
from collections.abc import Sequence

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.notices import notice
from regionkit.image.image import Image
from regionkit.segmentation.classify.features import DescribedRegions, Source, band_names

_PIXEL_SIZE_TOLERANCE = 0.25
_LEAST_FAMILIAR_SHARE = 0.02
_MOST_FAR_SHARE = 0.25


def band_order(own: Sequence[str], learnt: Sequence[str]) -> list[int]:
    """Return where each of the bands that were learnt from is: by name, or else by position."""
    are_named = any(name != str(at) for at, name in enumerate(learnt))
    if are_named and {*learnt} <= {*own}:
        return [own.index(name) for name in learnt]
    if len(own) != len(learnt):
        listed = f" ({', '.join(learnt)})" * are_named
        raise ValueError(
            f"the image has {len(own)} band(s), and the samples were taken from "
            f"{len(learnt)}{listed}; pick the same with select(channel=...), or --channel"
        )
    if any(name in learnt and learnt[at] != name for at, name in enumerate(own)):
        raise ValueError(
            f"the image's bands are {', '.join(own)}, and the samples were taken from "
            f"{', '.join(learnt)}"
        )
    return list(range(len(own)))


def with_bands_of(source: Source, image: Image) -> Image:
    """Return an image with the bands that were learnt from, in their order."""
    if (ndim := image.bands.ndim - 1) != source.ndim:
        raise ValueError(f"the image is {ndim}-D, and the samples were taken in {source.ndim}-D")
    order = band_order(band_names(image), source.bands)
    return image if order == list(range(image.bands.shape[-1])) else image.select(channel=order)


def region_size_for(source: Source, region_size: float | None) -> float:
    """Return the size of the regions that are like those which were learnt from."""
    if region_size is not None and source.region_size not in (None, region_size):
        raise ValueError(
            f"the samples were taken with a region size of {source.region_size:g}, not "
            f"{region_size:g}; leave the size out, or take the samples again"
        )
    if (size := region_size or source.region_size) is None:
        raise ValueError(
            "the samples were taken from regions of your own, so this image needs such regions "
            "too: pass regions=, or --regions"
        )
    return size


def check_joinable(first: Source, second: Source) -> None:
    if first.ndim != second.ndim:
        raise ValueError("training tables of 2-D images and of volumes cannot be joined")
    if len(sizes := {first.region_size, second.region_size} - {None}) > 1:
        raise ValueError(
            "training tables must have one region size, not "
            + " and ".join(sorted(f"{size:g}" for size in sizes))
            + "; give all images the same with region_size=, or --region-size"
        )
    _notice_pixel_sizes(first, second)


def notice_differences(source: Source, features: Array, regions: DescribedRegions) -> None:
    """Warn if an image is in other units than a table's ``features``, or has other pixels."""
    _notice_pixel_sizes(source, regions.source)
    n_bands = len(source.bands)
    learnt, means = features[:, :n_bands], regions.features[:, :n_bands]
    low, high = learnt.min(axis=0), learnt.max(axis=0)
    is_familiar = (means >= low) & (means <= high)
    is_far = (means < 2 * low - high) | (means > 2 * high - low)
    is_band_strange = is_familiar.sum(axis=0) < _LEAST_FAMILIAR_SHARE * len(means)
    # The dark parts of an image with more bits are still familiar.
    is_band_strange |= is_far.sum(axis=0) > _MOST_FAR_SHARE * len(means)
    if 2 * np.count_nonzero(is_band_strange) > n_bands:
        band = int(is_band_strange.argmax())
        notice(
            "the image is unlike the samples, and may be in other units: band "
            f"{source.bands[band]} is around {np.median(means[:, band]):.4g}, and in the samples "
            f"from {low[band]:.4g} to {high[band]:.4g}"
        )


def _notice_pixel_sizes(first: Source, second: Source) -> None:
    if not (first.pixel_size and second.pixel_size and first.unit == second.unit):
        return
    if not math.isclose(first.pixel_size, second.pixel_size, rel_tol=_PIXEL_SIZE_TOLERANCE):
        notice(
            f"pixels of {second.pixel_size:.3g} {second.unit} show other textures than those of "
            f"{first.pixel_size:.3g} {first.unit} from which samples were taken"
        )
