"""Closed sub-pixel curves at one level of an image: marching squares, by way of the ring tracer."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask, Points, frozen
from regionkit._core.box import Box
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
from regionkit.regions.background.object_tops import level_each_object
from regionkit.regions.background.surface import Surface
from regionkit.regions.polygons.corners import (
    JOINING_TURNS,
    PARTING_TURNS,
    find_corners,
    link_corners,
)
from regionkit.regions.polygons.half_height import half_height
from regionkit.regions.polygons.label_guess import looks_like_labels
from regionkit.regions.polygons.result import offsets_of
from regionkit.regions.polygons.rings import Rings, trace_rings
from regionkit.regions.polygons.scale import as_scale

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_FIRST_LOOK = 256  # pixels, which are enough to tell most pictures from masks
_ALL_VALID = frozen(np.empty((0, 0), np.bool_))
_EVEN = frozen(np.empty((0, 0), np.float32))
_ROWS_APART = 16  # between which a smooth level is taken to be straight


class _Level(NamedTuple):
    """The value to trace at each pixel."""

    even: float
    rows: Array = _EVEN
    """If it varies: its value at each column of every few rows, up to one beyond the last."""


def outlines(
    image_or_mask: ImageLike,
    *,
    level: float | None = None,
    dark: bool = False,
    labels: bool | None = None,
    connectivity: int | None = None,
    mask: ArrayLike | None = None,
    spacing: float | Sequence[float] | None = None,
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
    dark : bool
        Whether to trace the areas that are not brighter, such as a dark part on white paper.
    labels : bool, optional
        Whether each value is a region. By default it is so for flat patches of a palette's colours,
        or of integers of any type whose ids count from 1 or ascend in raster order.
    connectivity : {4, 8}, optional
        With 8, the default, an area's pixels that touch at a corner share one outline.
    mask : array_like of bool, optional
        False where pixels are missing.
    spacing : float or (2,) sequence of float, optional
        The size of a pixel, or its height and width. Without it the curves are in pixels, even
        those of a calibrated image: pass ``image.spacing``.
    channel_axis : int, None or "auto"
        The axis that holds the bands.

    Returns
    -------
    list of (N, 2) ndarray of float64
        x and y; the first point is not repeated. Areas come in raster order, each as its outer
        curve (positive signed area) and then its holes (negative).

    Examples
    --------
    >>> outlines([[0, 0, 0], [0, 8, 0], [0, 0, 0]], level=6)[0].tolist()
    [[1.5, 1.25], [1.75, 1.5], [1.5, 1.75], [1.25, 1.5]]
    """
    scale, image = as_scale(spacing), native(image_or_mask, channel_axis)
    turns = PARTING_TURNS if check_connectivity(connectivity, 2) == 1 else JOINING_TURNS
    check_choice("dark", dark, (True, False))
    curves = _find_outlines(image, level, dark, labels, turns, mask, channel_axis)
    return curves if spacing is None else [curve * scale for curve in curves]


def _find_outlines(
    image: ImageLike,
    level: float | None,
    dark: bool,
    labels: bool | None,
    turns: Array,
    mask: ArrayLike | None,
    channel_axis: ChannelAxis,
) -> list[Points]:
    if check_choice("labels", labels, (None, True, False)):
        if level is not None:
            raise ValueError(f"level must be None with labels=True, not {level!r}")
        if dark:
            raise ValueError("dark must be False with labels=True")
        ids = as_labels(image, "image_or_mask", mask)
        _check_2d(ids.shape)
        return _trace_regions(ids, turns)
    drawn = silhouette(image)
    raster = as_raster(drawn or image, mask=mask, channel_axis=channel_axis)
    _check_2d(raster.shape)
    notice_averaging("outlines averages", raster)
    valid = _ALL_VALID if raster.valid is None else raster.valid[0]
    trace = functools.partial(_trace, valid=valid, turns=turns, dark=dark)
    if level is not None:
        return trace(_grey(raster), _Level(check_number("level", level)))
    guessed = _guess_labels(drawn or image, raster, valid) if labels is None and not dark else None
    if guessed is not None:
        return _trace_regions(guessed, turns)
    if (level := _level_of_mask(raster)) is not None:
        return trace(_grey(raster), _Level(level))
    weights = _grey_weights(raster)
    if (tones := half_height(raster, weights)) is not None:
        if not tones.may_have_third:
            return trace(_grey(raster), _level_of_surface(tones.level, raster.shape))
        grey = _grey(raster).astype(np.float32)[None]
        above = tones.level.heights(grey, Box.of(grey.shape))[0]
        level_each_object(above, None, tones.sign, tones.halves, tones.noise)
        return trace(frozen(above), _Level(0.0))
    above = frozen(above_edge_level(raster, weights)[0])
    is_blank = dark and not (above > 0).any()  # the level of mere noise lies above all of it
    return [] if is_blank else trace(above, _Level(0.0))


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
        curves += [curve + box[:2] for curve in _trace(inside, _Level(0.5), _ALL_VALID, turns)]
    return curves


def _trace(
    values: Array, level: _Level, valid: Mask, turns: Array, dark: bool = False
) -> list[Points]:
    is_inside = ~_exceeds(values, level) if dark else _exceeds(values, level)
    corners = find_corners(is_inside & valid if valid.size else is_inside)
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


def _exceeds(values: Array, level: _Level) -> Mask:
    if not level.rows.size:
        # In float64, which is slower, unless no type can round the level.
        is_float = values.dtype.kind == "f" and level.even
        return values > (np.float64(level.even) if is_float else math.floor(level.even))
    is_bright = np.empty(values.shape, np.bool_)
    parallel_map(
        lambda rows: _compare_rows(values, level.rows, rows, is_bright),
        spans(*values.shape, span_size=1 << 20),
    )
    return is_bright


def _level_of_surface(surface: Surface, shape: tuple[int, ...]) -> _Level:
    if not np.ptp(surface.knots):
        return _Level(float(surface.knots.flat[0]))
    rows, columns = np.arange(0, shape[0] + _ROWS_APART, _ROWS_APART), np.arange(shape[1])
    return _Level(0.0, frozen(surface.at((np.zeros(1, np.intp), rows, columns))[0]))


def _grey_weights(raster: Raster) -> Array:
    is_rgb = raster.is_photo and raster.n_channels == len(_LUMA)
    return _LUMA if is_rgb else np.full(raster.n_channels, 1 / raster.n_channels, np.float32)


def _grey(raster: Raster) -> Array:
    samples, weights = raster.samples[0], _grey_weights(raster)
    if raster.n_channels != len(_LUMA):
        with np.errstate(invalid="ignore", over="ignore"):  # missing pixels may hold anything
            return frozen(weighted_sum(np.moveaxis(samples, -1, 0), weights))
    grey = np.empty(raster.shape, np.result_type(samples, weights))
    flat, mixed = frozen(samples).reshape(-1, 3), grey.reshape(-1)
    parallel_map(
        lambda span: _mix_three(flat[span].reshape(-1), weights, mixed[span]),
        spans(len(mixed), span_size=1 << 20),
    )
    return frozen(grey)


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
def _mix_three(samples: Array, weights: Array, grey: Array) -> None:
    """Mix three bands in one pass. NumPy takes five, each with a stride."""
    first, second, third = weights[0], weights[1], weights[2]
    for at in range(len(grey)):
        grey[at] = (
            first * samples[3 * at] + second * samples[3 * at + 1] + third * samples[3 * at + 2]
        )


@inline
def _level_at(rows: Array, y: int, x: int) -> np.float32:
    above, share = np.uintp(y // _ROWS_APART), np.float32(y % _ROWS_APART / _ROWS_APART)
    upper, lower = rows[above, np.uintp(x)], rows[above + np.uintp(1), np.uintp(x)]
    return np.float32(upper + share * (lower - upper))


@kernel
def _compare_rows(values: Array, level: Array, rows: slice, is_bright: Mask) -> None:
    for y in range(rows.start, rows.stop):
        line, marks = values[y], is_bright[y]
        for x in range(len(line)):
            marks[x] = line[x] > _level_at(level, y, x)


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
    corners: Array, rings: Rings, values: Array, valid: Mask, level: _Level, points: Points
) -> None:
    """For each pixel side of the rings, write where the level lies between its two pixels."""
    count = 0
    for ring in range(len(rings.starts)):
        vertices = rings.vertices[rings.starts[ring] : rings.stops[ring]]
        for i in range(len(vertices)):
            start = corners[np.uintp(vertices[i])]
            end = corners[np.uintp(vertices[i + 1 - len(vertices)])]
            dx, dy = np.sign(end[0] - start[0]), np.sign(end[1] - start[1])
            # The inner pixel is on the right hand, and the outer one a step of (dy, -dx) from it.
            x, y = start[0] - (dx < dy), start[1] - (dx + dy < 0)
            for _ in range(abs(end[0] - start[0]) + abs(end[1] - start[1])):
                share = _share_of_step(values, valid, level, (x, y), (x + dy, y - dx))
                points[np.uintp(count), 0] = x + 0.5 + share * dy
                points[np.uintp(count), 1] = y + 0.5 - share * dx
                x, y, count = x + dx, y + dy, count + 1


@inline
def _share_of_step(
    values: Array, valid: Mask, level: _Level, inner: tuple[int, int], outer: tuple[int, int]
) -> float:
    column, row = np.uintp(outer[0]), np.uintp(outer[1])
    is_in_image = 0 <= outer[0] < values.shape[1] and 0 <= outer[1] < values.shape[0]
    if not is_in_image or (valid.size and not valid[row, column]):
        return 0.5
    own = np.float64(values[np.uintp(inner[1]), np.uintp(inner[0])])
    above, drop = own - level.even, own - np.float64(values[row, column])
    if level.rows.size:
        here = np.float64(_level_at(level.rows, inner[1], inner[0]))
        above, drop = own - here, drop - (here - _level_at(level.rows, outer[1], outer[0]))
    return float(above / drop)
