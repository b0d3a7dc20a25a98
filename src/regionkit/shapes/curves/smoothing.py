"""Smoothing along curves, and telling the staircases of pixel outlines from real corners."""

import math

import numpy as np

from regionkit._core.arrays import Array, Points, frozen
from regionkit._core.checks import check_number
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.shapes.curves.batch import Curves, Edges, find_edges
from regionkit.shapes.curves.points import to_complex

_SIGMA_IN_PIXELS = 2.0
_SAMPLES_PER_SIGMA = 3
_PASSES = 2 * _SAMPLES_PER_SIGMA**2
"""Each pass of (1, 2, 1) / 4 adds a variance of half a sample squared."""
_FEWEST_SAMPLES = 24
_MOST_SAMPLES = 1 << 27
_ANGLE_ROUNDING = 1e-5
# Below these, a figure of right angles, such as a cross, is taken at its word.
_LEAST_PIXELS_AROUND = 24
_LEAST_STAIRS = 4
# What marks an outline of a grey image. Edges count in mean edges, and the share is of all turns.
_LEAST_TRACED_POINTS, _LONGEST_TRACED_EDGE, _MEAN_TRACED_TURN = 48, 2.13, math.radians(25)
_LEAST_WAVERINGS, _WAVERING_SHARE = 12, 0.17


def smooth(curves: Curves, smoothing: float | None) -> Curves:
    """Resample and blur curves by a sigma in their own units, by default only pixel outlines."""
    if smoothing is not None and check_number("smoothing", smoothing, least=0) == 0:
        return curves
    edges = find_edges(curves)
    if smoothing is None:
        stairs = pixel_sizes(curves, edges)
        sigmas = _SIGMA_IN_PIXELS * np.where(stairs > 0, stairs, _ripple_sizes(curves, edges))
    else:
        sigmas = np.full(curves.n_curves, float(smoothing))
    return _blur(curves, edges, sigmas) if sigmas.any() else curves


def pixel_sizes(curves: Curves, edges: Edges) -> Array:
    """Return the pixel size of each curve that was traced from a mask, and 0 for the others.

    Such a curve turns only by multiples of 45°, both ways, and often after a single pixel.
    The test holds at any position, rotation and scale.
    """
    firsts = curves.offsets[:-1]
    eighths = np.rint(edges.turns / (np.pi / 4))
    is_on_grid = np.abs(edges.turns - eighths * (np.pi / 4)) < _ANGLE_ROUNDING
    shortest = np.minimum.reduceat(np.where(edges.lengths > 0, edges.lengths, np.inf), firsts)
    # An outline through the middles of pixel sides cuts corners with edges of 1/√2 pixels.
    sizes = np.where(np.logical_or.reduceat(eighths % 2 == 1, firsts), math.sqrt(2), 1) * shortest
    is_stair = (edges.lengths < 1.5 * curves.spread(sizes)) & _is_reversed(curves, eighths)
    is_traced = (
        np.logical_and.reduceat(is_on_grid, firsts)
        & (curves.total(is_stair) >= _LEAST_STAIRS)
        & (curves.total(edges.lengths) > (_LEAST_PIXELS_AROUND - 0.5) * sizes)
    )
    return np.where(is_traced, sizes, 0.0)


def _ripple_sizes(curves: Curves, edges: Edges) -> Array:
    """Return about the pixel size of each curve that was traced from a grey image, or else 0.

    Such a curve has many edges, none much longer than the mean, and keeps wavering slightly.
    """
    firsts, counts = curves.offsets[:-1], np.diff(curves.offsets)
    means = curves.total(edges.lengths) / counts
    signs = np.sign(edges.turns) * (np.abs(edges.turns) > _ANGLE_ROUNDING)
    waverings = curves.total(_is_reversed(curves, signs))
    is_traced = (
        (counts >= _LEAST_TRACED_POINTS)
        & (np.maximum.reduceat(edges.lengths, firsts) <= _LONGEST_TRACED_EDGE * means)
        & (curves.total(np.abs(edges.turns)) <= _MEAN_TRACED_TURN * counts)
        & (waverings >= _LEAST_WAVERINGS)
        & (waverings >= _WAVERING_SHARE * curves.total(np.abs(signs)))
    )
    return np.where(is_traced, means, 0.0)


def _is_reversed(curves: Curves, turns: Array) -> Array:
    """Tell for each edge whether the curve turns opposite ways at its two ends."""
    following = np.roll(turns, -1)
    following[curves.offsets[1:] - 1] = turns[curves.offsets[:-1]]
    is_reversed: Array = turns * following < 0
    return is_reversed


def _blur(curves: Curves, edges: Edges, sigmas: Array) -> Curves:
    perimeters = curves.total(edges.lengths)
    with np.errstate(divide="ignore"):
        # The odd addend keeps whole numbers of pixels from rounding either way.
        wanted = np.floor(_SAMPLES_PER_SIGMA * perimeters / sigmas + 0.731)
    counts = np.where(sigmas > 0, np.maximum(wanted, _FEWEST_SAMPLES), np.diff(curves.offsets))
    if counts.sum() > _MOST_SAMPLES:
        raise ValueError(
            f"smoothing={sigmas.max():g} is too fine for curves {perimeters.sum():g} long in all; "
            "pass a larger one, or 0 for none"
        )
    offsets = frozen(np.concatenate([[0], np.cumsum(counts)]), np.int64)
    blurred, vertices = np.empty((offsets[-1], 2)), to_complex(curves.points)

    def blur_span(span: slice) -> None:
        bounds = slice(span.start, span.stop + 1)
        source = (vertices, edges.lengths, curves.offsets[bounds])
        _blur_curves(source, sigmas[span], curves.closed, offsets[bounds], to_complex(blurred))

    parallel_map(blur_span, spans(len(sigmas), len(blurred) // len(sigmas)))
    return curves._replace(points=frozen(blurred), offsets=offsets)


@kernel
def _blur_curves(
    source: tuple[Points, Array, Array], sigmas: Array, closed: bool, offsets: Array, out: Array
) -> None:
    vertices, lengths, bounds = source
    for index in range(len(sigmas)):
        first, stop = bounds[index], bounds[index + 1]
        target = out[offsets[index] : offsets[index + 1]]
        if sigmas[index] == 0:
            for i in range(len(target)):
                target[i] = vertices[first + i]
        else:
            _resample(vertices[first:stop], lengths[first:stop], closed, target)
            for _ in range(_PASSES):
                _average_neighbours(target, closed)


@inline
def _resample(vertices: Array, lengths: Array, closed: bool, target: Array) -> None:
    total, centroid = 0.0, 0j
    for i in range(len(vertices)):
        total += lengths[i]
        centroid += vertices[i] / len(vertices)
    step = total / (len(target) if closed else len(target) - 1)
    # A sample falls on the outermost vertex, so that the samples do not depend on the start.
    along = anchor = reach = 0.0
    for i in range(len(vertices) if closed else 0):
        if abs(vertices[i] - centroid) > reach:
            reach, anchor = abs(vertices[i] - centroid), along
        along += lengths[i]
    last_edge = len(vertices) - (1 if closed else 2)
    edge, along = 0, anchor % step
    for i in range(len(target)):
        while along > lengths[edge] and edge < last_edge:
            along -= lengths[edge]
            edge += 1
        here, there = vertices[edge], vertices[(edge + 1) % len(vertices)]
        target[i] = here + (there - here) * (along / lengths[edge])
        along += step


@inline
def _average_neighbours(samples: Array, closed: bool) -> None:
    last = len(samples) - 1
    first_sample = before = samples[0]
    if closed:
        samples[0] = (samples[last] + 2 * samples[0] + samples[1]) * 0.25
    for i in range(1, last):
        before, samples[i] = samples[i], (before + 2 * samples[i] + samples[i + 1]) * 0.25
    if closed:
        samples[last] = (before + 2 * samples[last] + first_sample) * 0.25
