"""Where each boundary lies within its pixels, from the shares of its two colours."""

import math

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.shapes.beziers.method import STAIR_TOLERANCE
from regionkit.shapes.beziers.samples import Edge, Sides
from regionkit.shapes.trace.colours import Canvas, inner, minus, share_of, tone_at, tone_in

TOLERANCE = 0.25
"""Pixels, where edges are antialiased and clean."""

_MOST_TOLERANCE = 1.5
_STRAY_PER_NOISE = 3.0  # in units of the noise over the edge's slope
_BLENDED = 0.97  # of the contrast; a step between two pixels that is less than this is antialiased
_LEAST_BLENDED = 0.1  # of the sides beside stairs, in a picture that is antialiased
_SHARP_STEP = 0.55  # the usual step across an edge that is no more than antialiased
_MOST_BLUR = 4.0
_STROKE_PRIOR = 0.02  # coverage that a stroke is taken to spill to both sides


def locate_edges(
    canvas: Canvas, colours: Array, labels: Array, sides: Sides, tolerance: float | None
) -> Edge:
    """Return the shift of each side, and tolerances that allow for noise and for hard edges."""
    shifts, steps, contrasts = np.empty((3, len(sides.middles)))
    tones = canvas.tones(colours)

    def locate(some: slice) -> None:
        places = sides.middles[some], sides.normals[some]
        found = shifts[some], steps[some], contrasts[some]
        _locate(canvas.pixels, labels, tones, canvas.chroma_weight, *places, *found)

    parallel_map(locate, spans(len(shifts), span_size=1 << 12))
    is_stair = (sides.normals != np.roll(sides.normals, 1)) & (contrasts > 0)
    usual_step = float(np.quantile(steps[is_stair], 0.7)) if is_stair.any() else 1.0
    blur = min(max(_SHARP_STEP / max(usual_step, 1e-3), 1.0), _MOST_BLUR)
    if tolerance is not None:
        return Edge(shifts, np.full(len(sides.offsets) - 1, tolerance), blur)
    margin = _BLENDED - 3 * canvas.noise / contrasts[is_stair]
    is_hard = np.count_nonzero(steps[is_stair] < margin) < _LEAST_BLENDED * np.count_nonzero(
        is_stair
    )
    slopes = np.add.reduceat(steps * contrasts, sides.offsets[:-1]) / np.diff(sides.offsets)
    stray = _STRAY_PER_NOISE * (canvas.noise + 0.5) / slopes.clip(1e-3)
    tolerances = np.hypot(STAIR_TOLERANCE if is_hard else TOLERANCE, stray)
    return Edge(shifts, tolerances.clip(max=_MOST_TOLERANCE), blur)


@kernel
def _locate(
    pixels: Array,
    labels: Array,
    tones: Array,
    weight: float,
    middles: Array,
    normals: Array,
    shifts: Array,
    steps: Array,
    contrasts: Array,
) -> None:
    """For each side, fill in its shift, the step in coverage across it, and its contrast."""
    height, width = labels.shape
    for side in range(len(middles)):
        dx, dy = int(normals[side].real), int(normals[side].imag)
        x, y = math.floor(middles[side].real + dx / 2), math.floor(middles[side].imag + dy / 2)
        shifts[side], steps[side], contrasts[side] = 0.0, 1.0, 0.0
        if not (0 <= x - dx < width and 0 <= y - dy < height):
            continue  # the picture's border
        right, left = labels[y, x], labels[y - dy, x - dx]
        left_tone, right_tone = tone_in(tones, left), tone_in(tones, right)
        # The share of the other side's colour in the two pixels to each side.
        in_right = share_of(tone_at(pixels, y, x, weight), right_tone, left_tone)
        in_left = share_of(tone_at(pixels, y - dy, x - dx, weight), left_tone, right_tone)
        in_right, in_left = min(max(in_right, 0.0), 1.0), min(max(in_left, 0.0), 1.0)
        steps[side] = step = max(1 - in_right - in_left, 0.0)
        contrasts[side] = math.sqrt(
            inner(minus(left_tone, right_tone), minus(left_tone, right_tone))
        )
        right_part = _near_part(pixels, labels, tones, weight, y, x, dy, dx, in_left)
        left_part = _near_part(pixels, labels, tones, weight, y - dy, x - dx, -dy, -dx, in_right)
        if right_part < 1 or left_part < 1:
            shifts[side] = in_right * right_part - in_left * left_part
        elif max(in_right, in_left) > 0.62:
            shifts[side] = math.nan  # this side runs across a hairline
        else:
            # Areas give a sharp edge exactly, and interpolation a blurred one.
            shifts[side] = min(max((in_right - in_left) / min(2 * step + 1e-9, 1.0), -0.6), 0.6)


@inline
def _near_part(
    pixels: Array,
    labels: Array,
    tones: Array,
    weight: float,
    y: int,
    x: int,
    dy: int,
    dx: int,
    spilled: float,
) -> float:
    """Return how much of what a pixel lacks of its own colour lies at its near side.

    That is all of it, unless the pixel is a stroke with another colour beyond. A stroke lies
    towards the neighbour into which it spills.
    """
    if not (0 <= y + dy < labels.shape[0] and 0 <= x + dx < labels.shape[1]):
        return 1.0
    own, beyond = labels[y, x], labels[y + dy, x + dx]
    if own == beyond:
        return 1.0
    tone = tone_at(pixels, y + dy, x + dx, weight)
    far = min(max(share_of(tone, tone_in(tones, beyond), tone_in(tones, own)), 0.0), 1.0)
    return (far + _STROKE_PRIOR) / (far + spilled + 2 * _STROKE_PRIOR)
