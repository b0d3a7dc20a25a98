"""Judge how a curve was sampled, and so how closely lines and arcs can be asked to follow it."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask, Points
from regionkit.shapes.curves.batch import Edges, as_curves, find_edges, subdivide
from regionkit.shapes.curves.points import to_complex
from regionkit.shapes.curves.smoothing import pixel_sizes
from regionkit.shapes.lines_and_arcs.partition import Limits

# A curve was traced or measured if it has many edges, none much longer than the mean, and
# either they are short beside its extent or it mostly turns gently.
_LEAST_TRACED_POINTS, _LONGEST_TRACED_EDGE = 16, 4.0
_SHORT_EDGE, _GENTLE_TURN = 0.02, np.radians(25)
# Tolerances: in pixels for a mask and for a grey image, and their bounds as shares of the extent.
_MASK_TOLERANCE, _TRACED_TOLERANCE = 0.75, 0.25
_LOOSEST_TRACED, _FINEST_DRAWN, _LOOSEST_DRAWN = 0.015, 0.0002, 0.002
_SPARE_SIGMAS, _SAGS = 1.0, 2.0
_RMS_TOLERANCES = 0.4
_CORNER_PIXELS, _LONGEST_CORNER = 5.0, 0.04
"""A rounded corner's greatest length: in pixels, and as a share of the whole curve."""
_DRAWN_SAMPLES = 400
_MOST_SAMPLES = 1 << 22


class Samples(NamedTuple):
    """A curve, with enough points on its long edges for them to count."""

    points: Points
    is_original: Mask
    limits: Limits


def sample_curve(curve: Points, closed: bool, tolerance: float | None) -> Samples:
    """Prepare a curve for fitting, and choose the tolerance if there is none."""
    alone = as_curves(curve, closed=closed, orient=False)
    edges, vertices = find_edges(alone), to_complex(curve)
    lengths = edges.lengths if closed else edges.lengths[:-1]
    total = float(lengths.sum())
    extent = 2 * float(np.abs(vertices - vertices.mean()).max())

    def limits(default: float, pixel: float) -> Limits:
        corner = min(_CORNER_PIXELS * pixel, _LONGEST_CORNER * total)
        return Limits(tolerance or default, tolerance or _RMS_TOLERANCES * default, corner)

    if (pixel := float(pixel_sizes(alone, edges)[0])) and total < _MOST_SAMPLES * pixel:
        # The middles of pixel sides stray half as far from the true outline as pixel corners do.
        parts = np.maximum(np.rint(edges.lengths / pixel), 1)
        points, _ = subdivide(vertices, edges.steps, parts, 0.5)
        return Samples(
            points, np.ones(len(points), np.bool_), limits(_MASK_TOLERANCE * pixel, pixel)
        )

    if _is_traced(lengths, edges.turns, extent):
        pixel = min(float(lengths @ lengths) / total, _LOOSEST_TRACED / _TRACED_TOLERANCE * extent)
        # The worst of n Gaussian errors is about √(2 ln n) sigmas.
        sigmas = np.sqrt(2 * np.log(len(curve))) + _SPARE_SIGMAS
        default = max(_TRACED_TOLERANCE * pixel, sigmas * _noise(vertices))
        return Samples(curve, np.ones(len(curve), np.bool_), limits(default, pixel))

    parts = np.maximum(np.ceil(edges.lengths * (_DRAWN_SAMPLES / total) - 1e-6), 2)
    parts[edges.lengths == 0] = 1
    points, is_original = subdivide(vertices, edges.steps, parts, 0.0)
    return Samples(points, is_original, limits(_drawn_tolerance(edges, extent), 0.0))


def _is_traced(lengths: Array, turns: Array, extent: float) -> bool:
    mean = lengths.mean()
    if len(lengths) < _LEAST_TRACED_POINTS or lengths.max() > _LONGEST_TRACED_EDGE * mean:
        return False
    return bool(mean <= _SHORT_EDGE * extent or np.median(np.abs(turns)) <= _GENTLE_TURN)


def _drawn_tolerance(edges: Edges, extent: float) -> float:
    """A drawn curve is exact, but for the sag of the chords that stand for its arcs."""
    turns, before = np.abs(edges.turns), np.roll(edges.lengths, 1)
    is_on_arc = (turns <= _GENTLE_TURN) & np.isclose(
        edges.turns, np.roll(edges.turns, 1), rtol=0.25
    )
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
    return float(1.4826 * np.median(np.abs(across)) / np.sqrt(70))
