"""Regions that grow from the caller's markers."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.box import Box
from regionkit._core.checks import check_choice
from regionkit._core.notices import notice
from regionkit._core.threads import parallel_map
from regionkit.image.arguments import as_raster
from regionkit.image.foreign import ChannelAxis, as_array
from regionkit.image.gate import takes_images
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_classes, as_labels, image_beside
from regionkit.image.masks import as_mask
from regionkit.image.smoothing import check_sigma
from regionkit.regions.components.method import components
from regionkit.segmentation.watershed.edges import cut_edges
from regionkit.segmentation.watershed.growth import Forest, grow_forest, tiles_of
from regionkit.segmentation.watershed.links import Links
from regionkit.segmentation.watershed.plateaus import (
    Terrain,
    drain_plateaus,
    measure_plateaus,
    survey,
)
from regionkit.segmentation.watershed.relief import is_relief, survey_markers, survey_slopes
from regionkit.segmentation.watershed.tile import Trees, grow_tile
from regionkit.segmentation.watershed.weights import (
    Scene,
    as_weights,
    contrast_weights,
    given_weights,
    relief_weights,
)

Weighing: TypeAlias = Literal["auto", "contrast", "relief"]


@takes_images
def watershed(
    image: ImageLike,
    markers: ImageLike,
    *,
    weights: Weighing | Sequence[ArrayLike] = "auto",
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
        lie in its lowest quarter or at the bottom of basins, or if it is a negated distance map.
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
    given = as_classes(components(markers) if is_boolean(markers) else markers, "markers")
    picture = marked_image(image, given.shape, channel_axis)
    marked = as_labels(given, "markers", checked_part(given, mask))
    raster = as_raster(picture, mask=mask, spacing=spacing)
    box = Box.of(raster.bands.shape[:3])
    scene = Scene(raster, box, raster.value_range, check_sigma(sigma))
    seeds = valid_seeds(scene, marked.reshape(box.shape))
    if raster.valid is not None:
        notice_ignored([list_markers(marked.reshape(box.shape), raster.valid)])
    weighing = check_weighing(weights, raster.shape, raster.n_channels)
    if isinstance(weighing, str) and weighing == "auto":
        ids, sums = survey_markers(scene, seeds, box)
        is_basins = is_relief(ids, sums, lambda: [survey_slopes(scene, box)], raster.value_range)
        weighing = "relief" if is_basins else "contrast"
    terrain = survey_box(scene, box, seeds, weighing)
    measure_plateaus(terrain)
    forest = flood(scene, box, box, terrain, seeds)
    return forest.paint(forest.names.clip(min=0).astype(seeds.dtype)).reshape(raster.shape)


def is_boolean(markers: ImageLike) -> bool:
    """Tell whether markers are a mask, rather than ids."""
    pixels = markers.pixels if isinstance(markers, Image) else markers
    return as_array(pixels).dtype == np.bool_


def marked_image(image: ImageLike, shape: tuple[int, ...], channel_axis: ChannelAxis) -> Image:
    """Check an image against the shape of its markers, which settles its channel axis."""
    picture = image_beside(image, shape, channel_axis)
    if (wanted := picture.bands.shape[:-1]) != shape:
        raise ValueError(f"markers must have the image's shape {wanted}, not {shape}")
    return picture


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


def check_weighing(
    weights: Weighing | Sequence[ArrayLike], shape: tuple[int, ...], n_channels: int
) -> str | Array:
    """Return the name of a rule, which is "auto" only for one band, or else the stacked weights."""
    if not isinstance(weights, str):
        return as_weights(weights, shape)
    check_choice("weights", weights, ("auto", "contrast", "relief"))
    if weights == "relief" and n_channels > 1:
        raise ValueError(
            f"weights 'relief' needs one band, not {n_channels}; pick one with "
            "select(channel=0), or --channel 0 on the command line"
        )
    return "contrast" if n_channels > 1 else weights


def valid_seeds(scene: Scene, seeds: Labels) -> Labels:
    """Drop the markers on a scene's missing pixels."""
    return seeds if scene.raster.valid is None else seeds * scene.raster.valid


def survey_box(scene: Scene, box: Box, seeds: Labels, weighing: str | Array) -> Terrain:
    """Weigh a box's edges by a rule, or take the given weights, and find its flat ground."""
    raster, heights = scene.raster, None
    if not isinstance(weighing, str):
        weights = given_weights(weighing, scene.valid(box))
    elif weighing == "relief":
        heights = scene.heights(box)
        weights = relief_weights(heights, raster.ndim, scene.valid(box))
    else:
        weights = np.empty((raster.ndim, *box.shape), np.float32)

        def weigh(tile: Box) -> None:
            window = tile.grown(0, 1).overlap(box)
            weights[:, *tile.within(box)] = contrast_weights(scene, window)[:, *tile.within(window)]

        parallel_map(weigh, tiles_of(box))
    return survey(weights, heights, seeds, raster.spacing)


def flood(scene: Scene, box: Box, surveyed: Box, terrain: Terrain, seeds: Labels) -> Forest:
    """Grow the forest in a box, given the measured terrain and the seeds of one around it."""
    drain_plateaus(terrain)
    weights = terrain.weights.reshape(-1, *surveyed.shape)

    def grow(tile: Box) -> tuple[Trees, Links]:
        window = tile.overlapping.within(surveyed)
        own = cut_edges(weights[:, *window].copy(), None)
        return grow_tile(tile, own, seeds[window], scene.valid(tile.overlapping))

    return grow_forest(box, grow)
