"""Judge how a curve was sampled, and so how closely lines and arcs can be asked to follow it."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask, Points
from regionkit.shapes.curves.batch import Edges, as_curves, find_edges, subdivide
from regionkit.shapes.curves.points import to_complex
from regionkit.shapes.curves.tracing import GENTLE_TURN, is_measured, mask_pixel_sizes
from regionkit.shapes.lines_and_arcs.partition import Tolerances

_MOST_SAMPLES = 1 << 22  # 64 MiB of points
_ROUNDING = 1e-5
# The rest were chosen by trial.
_MASK_TOLERANCE = 0.75  # pixels
_TRACED_TOLERANCE = 0.25  # pixels of a grey image
_LOOSEST_TRACED = 0.015  # this and the next two are shares of the curve's extent
_FINEST_DRAWN = 0.0002
_LOOSEST_DRAWN = 0.002
_SPARE_SIGMAS = 1.0  # beyond the largest error that the noise is likely to make
_SAGS = 2.0  # a drawn curve's tolerance, in sags of its chords
_RMS_TOLERANCES = 0.4
_CORNER_PIXELS = 5.0  # a rounded corner's greatest length
_CORNER_BLURS = 5.0  # the same, in sigmas of the blur
_LONGEST_CORNER = 0.04  # the same, as a share of the whole curve
_DRAWN_SAMPLES = 400
_LEAST_PIXEL_SIDES = 48


class SampledCurve(NamedTuple):
    """A curve, with enough points on its long edges for them to count."""

    points: Points
    is_original: Mask
    tolerances: Tolerances
    blur: float


def sample_curve(
    curve: Points, closed: bool, tolerance: float | None, blur: float, scale: Array
) -> SampledCurve:
    """Judge a curve as it was sampled, and return it scaled, with a tolerance if it had none."""
    alone = as_curves(curve, closed=closed, orient=False)
    edges, vertices = find_edges(alone), to_complex(curve)
    lengths = edges.lengths if closed else edges.lengths[:-1]
    total = float(lengths.sum())
    extent = 2 * float(np.abs(vertices - vertices.mean()).max())

    def scaled(points: Points, is_original: Mask, default: float, pixel: float) -> SampledCurve:
        corner = min(max(_CORNER_PIXELS * pixel, _CORNER_BLURS * blur), _LONGEST_CORNER * total)
        default, corner = float(default * scale.max()), float(corner * scale.max())
        limits = Tolerances(tolerance or default, tolerance or _RMS_TOLERANCES * default, corner)
        return SampledCurve(points * scale, is_original, limits, float(blur * scale.mean()))

    pixel = float(mask_pixel_sizes(alone, edges)[0]) or _pixel_of_few_stairs(lengths, edges.turns)
    if pixel and total < _MOST_SAMPLES * pixel:
        # The middles of pixel sides stray half as far from the true outline as pixel corners do.
        parts = np.maximum(np.rint(edges.lengths / pixel), 1)
        points, _ = subdivide(vertices, edges.steps, parts, 0.5)
        is_original = np.ones(len(points), np.bool_)
        return scaled(points, is_original, _MASK_TOLERANCE * pixel, pixel)

    if is_measured(alone, edges, extent):
        pixel = min(float(lengths @ lengths) / total, _LOOSEST_TRACED / _TRACED_TOLERANCE * extent)
        # The worst of n Gaussian errors is about √(2 ln n) sigmas.
        sigmas = np.sqrt(2 * np.log(len(curve))) + _SPARE_SIGMAS
        default = max(_TRACED_TOLERANCE * pixel, sigmas * _noise(vertices))
        return scaled(curve, np.ones(len(curve), np.bool_), default, pixel)

    parts = np.maximum(np.ceil(edges.lengths * (_DRAWN_SAMPLES / total) - 1e-6), 2)
    parts[edges.lengths == 0] = 1
    points, is_original = subdivide(vertices, edges.steps, parts, 0.0)
    return scaled(points, is_original, _drawn_tolerance(edges, extent), 0.0)


def _pixel_of_few_stairs(lengths: Array, turns: Array) -> float:
    """Return the pixel size if a curve visits every pixel side of a mask, and else 0.

    That tells a mask even if it follows the grid so closely that it has hardly any stairs.
    """
    pixel = float(lengths.max())
    if len(lengths) < _LEAST_PIXEL_SIDES or abs(lengths.min() / pixel - 0.5**0.5) > _ROUNDING:
        return 0.0
    wholes = np.concatenate([2 * (lengths / pixel) ** 2, turns / (np.pi / 4)])
    return pixel if abs(wholes - np.rint(wholes)).max() < _ROUNDING else 0.0


def _drawn_tolerance(edges: Edges, extent: float) -> float:
    """A drawn curve is exact, but for the sag of the chords that stand for its arcs."""
    turns, before = np.abs(edges.turns), np.roll(edges.lengths, 1)
    is_on_arc = (turns <= GENTLE_TURN) & np.isclose(edges.turns, np.roll(edges.turns, 1), 0.25)
    sags = np.minimum(edges.lengths, before) * turns / 8
    tolerance = _SAGS * sags[is_on_arc].max(initial=0)
    return float(np.clip(tolerance, _FINEST_DRAWN * extent, _LOOSEST_DRAWN * extent))


def _noise(vertices: Array) -> float:
    """Estimate the scatter across a curve from fourth differences, which arcs hardly affect."""
    far_back, back, here, ahead, far_ahead = (
        vertices[i : len(vertices) - 8 + i] for i in range(0, 9, 2)
    )
    differences = far_back - 4 * back + 6 * here - 4 * ahead + far_ahead
    across = (differences * np.exp(-1j * np.angle(ahead - back))).imag
    # 1.4826 turns a median into a sigma, and 70 is the sum of the squared coefficients.
    return float(1.4826 * np.median(np.abs(across)) / np.sqrt(70))
