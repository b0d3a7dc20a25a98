"""Closed sub-pixel curves at one level of an image: marching squares, by way of the ring tracer."""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask, Points, frozen
from regionkit._core.checks import check_choice, check_connectivity, check_number
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.image.arguments import as_raster, notice_averaging
from regionkit.image.foreign import native
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.image.labels import as_labels
from regionkit.image.masks import silhouette
from regionkit.image.raster import Raster
from regionkit.regions.background.appearance import weighted_sum
from regionkit.regions.background.edge_level import above_edge_level
from regionkit.regions.background.lattice import extremes_of
from regionkit.regions.polygons.corners import (
    JOINING_TURNS,
    PARTING_TURNS,
    find_corners,
    link_corners,
)
from regionkit.regions.polygons.label_guess import looks_like_labels
from regionkit.regions.polygons.result import offsets_of
from regionkit.regions.polygons.rings import Rings, trace_rings

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_FIRST_LOOK = 256  # pixels, which are enough to tell most pictures from masks
_ALL_VALID = frozen(np.empty((0, 0), np.bool_))


def outlines(
    image_or_mask: ImageLike,
    *,
    level: float | None = None,
    labels: bool | None = None,
    connectivity: int | None = None,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> list[Points]:
    """Trace the areas that are brighter than a level, between the centres of their pixels.

    Every curve is closed. Where an area reaches the image's border or missing pixels, its curve
    follows the sides of its last pixels.

    Parameters
    ----------
    image_or_mask : (H, W) or (H, W, C) array_like, or Image
        RGB counts as its luma, and other bands as their mean. Labels give the curves of each
        region in turn.
    level : float, optional
        In the image's own units. The default is halfway between the background and the objects,
        which is where a blurred edge truly lies. It follows uneven lighting, and for RGB the mix of
        the bands that shows the objects best. Grainy noise then has no outlines.
    labels : bool, optional
        Whether each value is a region. By default it is so for flat patches of a palette's colours,
        or of integers of any type whose ids count from 1 or ascend in raster order.
    connectivity : {4, 8}, optional
        With 8, the default, bright pixels that touch at a corner share one outline.
    mask : array_like of bool, optional
        False where pixels are missing.
    channel_axis : int, None or "auto"
        The axis that holds the bands.

    Returns
    -------
    list of (N, 2) ndarray of float64
        x and y in pixels; the first point is not repeated. Areas come in raster order, each as its
        outer curve (positive signed area) and then its holes (negative).

    Examples
    --------
    >>> outlines([[0, 0, 0], [0, 8, 0], [0, 0, 0]], level=6)[0].tolist()
    [[1.5, 1.25], [1.75, 1.5], [1.5, 1.75], [1.25, 1.5]]
    """
    image = native(image_or_mask, channel_axis)
    turns = PARTING_TURNS if check_connectivity(connectivity, 2) == 1 else JOINING_TURNS
    if check_choice("labels", labels, (None, True, False)):
        if level is not None:
            raise ValueError(f"level must be None with labels=True, not {level!r}")
        ids = as_labels(image, "image_or_mask", mask)
        _check_2d(ids.shape)
        return _trace_regions(ids, turns)
    drawn = silhouette(image)
    raster = as_raster(drawn or image, mask=mask, channel_axis=channel_axis)
    _check_2d(raster.shape)
    notice_averaging("outlines averages", raster)
    valid = _ALL_VALID if raster.valid is None else raster.valid[0]
    if level is not None:
        return _trace(_grey(raster), valid, check_number("level", level), turns)
    guessed = _guess_labels(drawn or image, raster, valid) if labels is None else None
    if guessed is not None:
        return _trace_regions(guessed, turns)
    if (level := _level_of_mask(raster)) is not None:
        return _trace(_grey(raster), valid, level, turns)
    return _trace(frozen(above_edge_level(raster, _grey_weights(raster))[0]), valid, 0.0, turns)


def _check_2d(shape: tuple[int, ...]) -> None:
    if len(shape) == 3:
        raise ValueError(
            f"image_or_mask must be 2-D to have outlines, but is a volume of shape {shape}; "
            "pass one slice"
        )


def _guess_labels(image: ImageLike, raster: Raster, valid: Mask) -> Array | None:
    """Return an image's grey values or palette indices, if they look like labels."""
    values = raster.bands[0, ..., 0] if raster.n_channels == 1 else None
    has_classes = False
    if isinstance(image, Image):
        if image.is_lossy:
            return None
        if image.indices is not None:
            # The indices of any GIF count from 0, so a grey one is judged by its greys.
            colours = np.asarray(image.bands)
            has_classes = bool((colours != colours[..., :1]).any())
            values = np.asarray(image.indices) if has_classes else colours[..., 0]
    if values is None or values.dtype.kind not in "iu":
        return None
    ids = values * valid if valid.size else values
    return ids if looks_like_labels(ids, any_ids=has_classes) else None


def _trace_regions(labels: Array, turns: Array) -> list[Points]:
    from regionkit.regions.measure.method import measure

    curves = []
    for label, *box in zip(*measure(labels, properties="bbox").values(), strict=True):
        left, top, right, bottom = box
        inside = frozen(labels[top:bottom, left:right] == label, np.uint8)
        curves += [curve + box[:2] for curve in _trace(inside, _ALL_VALID, 0.5, turns)]
    return curves


def _trace(values: Array, valid: Mask, level: float, turns: Array) -> list[Points]:
    # In float64, which is slower, unless no type can round the level.
    is_bright = values > (
        np.float64(level) if values.dtype.kind == "f" and level else math.floor(level)
    )
    corners = find_corners(is_bright & valid if valid.size else is_bright)
    rings = trace_rings(link_corners(corners), corners.below, turns, simple=False)
    lengths = np.zeros(len(rings.starts), np.int64)
    _count_sides(corners.points, rings, lengths)
    offsets = offsets_of(lengths)
    points = np.empty((offsets[-1], 2))

    def interpolate(span: slice) -> None:
        part = rings._replace(starts=rings.starts[span], stops=rings.stops[span])
        _cross_sides(corners.points, part, values, valid, level, points[offsets[span.start] :])

    parallel_map(interpolate, spans(len(lengths), len(points) // max(len(lengths), 1)))
    return [points[start:stop] for start, stop in itertools.pairwise(offsets.tolist())]


def _grey_weights(raster: Raster) -> Array:
    is_rgb = raster.is_photo and raster.n_channels == len(_LUMA)
    return _LUMA if is_rgb else np.full(raster.n_channels, 1 / raster.n_channels, np.float32)


def _grey(raster: Raster) -> Array:
    with np.errstate(invalid="ignore", over="ignore"):  # missing pixels may hold anything
        return frozen(weighted_sum(np.moveaxis(raster.samples[0], -1, 0), _grey_weights(raster)))


def _level_of_mask(raster: Raster) -> float | None:
    """Return the level between the values of an image that has no more than two."""
    if raster.dtype == np.bool_:
        return 0.5
    if raster.n_channels > 1:
        return None
    values = raster.samples.ravel() if raster.valid is None else raster.samples[raster.valid]
    if len(np.unique(values[:: values.size // _FIRST_LOOK + 1])) > 2:
        return None
    low, high = extremes_of(values, None)
    if low >= high:  # it is full or empty
        return max(high / 2, 0.0)
    is_mask = np.count_nonzero(values == low) + np.count_nonzero(values == high) == values.size
    return low / 2 + high / 2 if is_mask else None


@kernel
def _count_sides(corners: Array, rings: Rings, lengths: Array) -> None:
    """Add to each ring's length the pixel sides along it."""
    for ring in range(len(lengths)):
        vertices = rings.vertices[rings.starts[ring] : rings.stops[ring]]
        for i in range(len(vertices)):
            here, before = corners[np.uintp(vertices[i])], corners[np.uintp(vertices[i - 1])]
            lengths[ring] += abs(here[0] - before[0]) + abs(here[1] - before[1])


@kernel
def _cross_sides(
    corners: Array, rings: Rings, values: Array, valid: Mask, level: float, points: Points
) -> None:
    """For each pixel side of the rings, write where the level lies between its two pixels."""
    count = 0
    for ring in range(len(rings.starts)):
        vertices = rings.vertices[rings.starts[ring] : rings.stops[ring]]
        for i in range(len(vertices)):
            start = corners[np.uintp(vertices[i])]
            end = corners[np.uintp(vertices[i + 1 - len(vertices)])]
            dx, dy = np.sign(end[0] - start[0]), np.sign(end[1] - start[1])
            # The bright pixel is on the right hand, and the dark one a step of (dy, -dx) from it.
            x, y = start[0] - (dx < dy), start[1] - (dx + dy < 0)
            for _ in range(abs(end[0] - start[0]) + abs(end[1] - start[1])):
                share = _share_of_step(values, valid, level, (x, y), (x + dy, y - dx))
                points[np.uintp(count), 0] = x + 0.5 + share * dy
                points[np.uintp(count), 1] = y + 0.5 - share * dx
                x, y, count = x + dx, y + dy, count + 1


@inline
def _share_of_step(
    values: Array, valid: Mask, level: float, bright: tuple[int, int], dark: tuple[int, int]
) -> float:
    column, row = np.uintp(dark[0]), np.uintp(dark[1])
    is_inside = 0 <= dark[0] < values.shape[1] and 0 <= dark[1] < values.shape[0]
    if not is_inside or (valid.size and not valid[row, column]):
        return 0.5
    top = np.float64(values[np.uintp(bright[1]), np.uintp(bright[0])])
    return float((top - level) / (top - np.float64(values[row, column])))
