"""Regions that grow from the caller's markers."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.box import Box
from regionkit._core.checks import check_choice
from regionkit._core.notices import notice
from regionkit._core.routing import on_dask
from regionkit._core.threads import parallel_map
from regionkit.image.arguments import as_raster
from regionkit.image.foreign import as_array
from regionkit.image.gate import takes_images
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.image.labels import as_any_classes, as_labels, image_beside
from regionkit.image.masks import as_mask
from regionkit.image.raster import Raster, RasterInfo
from regionkit.image.smoothing import check_sigma
from regionkit.regions.components.method import components
from regionkit.segmentation.watershed.growth import SpanningForest, grow_forest, tiles_of
from regionkit.segmentation.watershed.links import Links
from regionkit.segmentation.watershed.plateaus import (
    Drainage,
    drain_plateaus,
    find_outlets,
    measure_plateaus,
)
from regionkit.segmentation.watershed.relief import choose_rule, walk_from_markers
from regionkit.segmentation.watershed.tile import TileTrees, grow_tile
from regionkit.segmentation.watershed.weights import (
    SmoothedImage,
    as_edge_weights,
    contrast_weights,
    cut_edges,
    given_weights,
    relief_weights,
)

WeightRule: TypeAlias = Literal["auto", "contrast", "relief"]


class WatershedPlan(NamedTuple):
    rule: str | Array | None
    """The name of a rule, the stacked weights, or None to choose by the markers."""
    sigma: float


@takes_images
def watershed(
    image: ImageLike,
    markers: ImageLike,
    *,
    weights: WeightRule | Sequence[ArrayLike] = "auto",
    sigma: float = 0.0,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Labels:
    """Grow a region from each marker, as the minimum spanning forest of the pixels.

    Parameters
    ----------
    image : array_like or Image
        A picture, or a relief to flood, such as a gradient or a negated distance map.
    markers : (H, W) or (Z, H, W) array_like of int or bool
        Positive ids on the seed pixels, and 0 elsewhere. If Boolean, each piece is a marker.
    weights : {"auto", "contrast", "relief"} or list of array_like
        What it costs to join two pixels that share a side. ``"contrast"`` is the distance between
        their colours, so that regions meet at edges. ``"relief"`` is the greater of their values,
        so that regions meet on ridges. ``"auto"`` takes a single band for a relief if the markers
        lie in its lowest quarter or in basins, but for one on the background, and logs its choice.
        A list gives one array an axis, shaped as ``np.diff`` along it.
    sigma : float
        A blur to apply first, in pixels.
    mask : array_like of bool, optional
        True where pixels are valid.
    spacing : sequence of float, optional
        Pixel size along each axis.
    channel_axis : int, None or "auto"
        The axis that holds the bands.

    Returns
    -------
    ndarray of int
        Each pixel's marker id. It is 0 for missing pixels, and for those that no marker can reach.
        If some markers lie wholly on missing pixels, their number is logged.

    Examples
    --------
    >>> watershed([[0, 2, 3, 9, 8, 1]], [[7, 0, 0, 0, 0, 4]])
    array([[7, 7, 7, 7, 4, 4]], dtype=int32)
    """
    ids, _ = as_any_classes(components(markers) if _is_boolean(markers) else markers, "markers")
    picture = image_beside(image, ids.shape, channel_axis)
    if (wanted := picture.bands.shape[:-1]) != ids.shape:
        raise ValueError(f"markers must have the image's shape {wanted}, not {ids.shape}")
    raster, seeds = marked_raster(picture, ids, mask, spacing)
    return run(raster, seeds, WatershedPlan(_check_weights(weights, raster), check_sigma(sigma)))


@on_dask("methods.watershed")
def marked_raster(
    picture: Image, markers: Array, mask: ArrayLike | None, spacing: Sequence[float] | None
) -> tuple[RasterInfo, Labels]:
    """Check the image and its markers. If one of them or the mask is lazy, both become so."""
    seeds = as_labels(markers, "markers", checked_part(markers, mask))
    return as_raster(picture, mask=mask, spacing=spacing), seeds


@on_dask("methods.watershed")
def run(raster: Raster, markers: Labels, plan: WatershedPlan) -> Labels:
    box, rule = Box.of(raster.bands.shape[:3]), plan.rule
    smoothed, markers = SmoothedImage(raster, box, plan.sigma), markers.reshape(box.shape)
    seeds = valid_seeds(smoothed, markers)
    if raster.valid is not None:
        notice_ignored([list_markers(markers, raster.valid)])
    if rule is None:
        rule = choose_rule([walk_from_markers(smoothed, seeds, box)], raster.value_range)
    drainage = weigh_box(smoothed, box, seeds, rule)
    measure_plateaus(drainage)
    forest = flood(smoothed, box, box, drainage, seeds)
    return forest.paint(forest.names.clip(min=0).astype(seeds.dtype)).reshape(raster.shape)


def _is_boolean(markers: ImageLike) -> bool:
    """Tell whether markers are a mask, rather than ids."""
    pixels = markers.pixels if isinstance(markers, Image) else markers
    return as_array(pixels).dtype == np.bool_


def checked_part(markers: Array, mask: ArrayLike | None) -> Mask | None:
    """Return where markers must be valid ids. Those outside the mask are kept, to be counted."""
    if mask is None or markers.dtype.kind in "bu":
        return None
    return as_mask(mask, markers.shape) | (markers > 0)


def list_markers(seeds: Labels, valid: Mask | None) -> tuple[Labels, Labels]:
    """Return the ids that occur on valid pixels, and those that occur on the others."""
    is_marked = seeds != 0
    ids = seeds[is_marked]
    is_valid = np.ones(len(ids), np.bool_) if valid is None else valid[is_marked]
    return np.unique(ids[is_valid]), np.unique(ids[~is_valid])


def notice_ignored(parts: Sequence[tuple[Labels, Labels]]) -> None:
    """Say how many markers get no region, given `list_markers` of each part of the image."""
    inside, outside = (np.unique(np.concatenate(ids)) for ids in zip(*parts, strict=True))
    if n_ignored := len(np.setdiff1d(outside, inside)):
        notice(
            f"watershed ignores {n_ignored:,} of {len(inside) + n_ignored:,} markers, for lying "
            "wholly outside the mask or on missing pixels"
        )


def _check_weights(
    weights: WeightRule | Sequence[ArrayLike], raster: RasterInfo
) -> str | Array | None:
    if not isinstance(weights, str):
        return as_edge_weights(weights, raster.shape)
    check_choice("weights", weights, ("auto", "contrast", "relief"))
    if weights == "relief" and raster.n_channels > 1:
        raise ValueError(
            f"weights 'relief' needs one band, not {raster.n_channels}; pick one with "
            "select(channel=0), or --channel 0 on the command line"
        )
    if weights == "auto":
        return "contrast" if raster.n_channels > 1 else None
    return weights


def valid_seeds(smoothed: SmoothedImage, seeds: Labels) -> Labels:
    """Drop the markers on missing pixels."""
    return seeds if smoothed.raster.valid is None else seeds * smoothed.raster.valid


def weigh_box(smoothed: SmoothedImage, box: Box, seeds: Labels, rule: str | Array) -> Drainage:
    """Weigh a box's edges by a rule, or take the given weights, and find its plateaus."""
    raster, heights = smoothed.raster, None
    if not isinstance(rule, str):
        weights = given_weights(rule, smoothed.valid(box))
    elif rule == "relief":
        heights = smoothed.heights(box)
        weights = relief_weights(heights, raster.ndim, smoothed.valid(box))
    else:
        weights = np.empty((raster.ndim, *box.shape), np.float32)

        def weigh(tile: Box) -> None:
            window = tile.grown(0, 1).overlap(box)
            own = contrast_weights(smoothed, window)[:, *tile.within(window)]
            weights[:, *tile.within(box)] = own

        parallel_map(weigh, tiles_of(box))
    return find_outlets(weights, heights, seeds, raster.spacing)


def flood(
    smoothed: SmoothedImage, box: Box, measured: Box, drainage: Drainage, seeds: Labels
) -> SpanningForest:
    """Grow the forest in a box, given the measured drainage and the seeds of one around it."""
    drain_plateaus(drainage)
    weights = drainage.weights.reshape(-1, *measured.shape)

    def grow(tile: Box) -> tuple[TileTrees, Links]:
        window = tile.overlapping.within(measured)
        own = cut_edges(weights[:, *window].copy(), None)
        return grow_tile(tile, own, seeds[window], smoothed.valid(tile.overlapping))

    return grow_forest(box, grow)
