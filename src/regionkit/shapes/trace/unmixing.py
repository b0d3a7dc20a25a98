"""Explain each pixel as a blend of two colours of the palette, preferring those that lie near it.

So the rim between black and white does not turn grey just because grey is in the palette.
"""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.jit import inline, kernel, subroutine
from regionkit._core.threads import parallel_map, spans
from regionkit.shapes.trace.colours import Canvas, Tone, inner, minus, packed, tone_at, tone_in
from regionkit.shapes.trace.flatness import Flatness

_REACH = 5  # pixels, within which a flat area can bleed into a pixel
_INK_REACH = 2  # the same for the core of a thin stroke
_MOST_NEARBY = 6
_LEAST_MISS, _MISS_PER_NOISE = 3.0, 2.0  # grey levels that a blend may miss a pixel by,
_MISS_PER_CONTRAST = 0.05  # and this share of its contrast
_OVERSHOOT = 0.15  # sharpening and resampling go beyond both colours


class Blends(NamedTuple):
    """Each is (H, W) uint8, with positions in the palette."""

    major: Array
    minor: Array

    def sample(self, most: int) -> tuple[Array, Array]:
        """Return the rows and columns of at most so many pixels that blend two colours."""
        places = np.flatnonzero(self.major != self.minor)
        return np.divmod(places[:: len(places) // most + 1], self.major.shape[1])


class _Unmixing(NamedTuple):
    pixels: Array
    is_flat: Mask
    tones: Array
    chroma_weight: float
    allowance: float
    major: Array
    minor: Array
    inks: Array
    """For a pixel that nearby flat areas do not explain, the colour that does best,"""
    strengths: Array
    """and how far it is from them. 0 for all others."""
    misses: Array


def unmix(canvas: Canvas, flat: Flatness, colours: Array) -> tuple[Blends, Array]:
    """Return each pixel's blend, and by how many grey levels beyond the noise that misses it."""
    is_flat = flat.is_flat.copy()
    major, minor, inks, strengths, misses = np.zeros((5, *is_flat.shape), np.uint8)
    allowance = _LEAST_MISS + _MISS_PER_NOISE * canvas.noise
    state = _Unmixing(
        canvas.pixels,
        is_flat,
        canvas.tones(colours),
        canvas.chroma_weight,
        allowance,
        major,
        minor,
        inks,
        strengths,
        misses,
    )
    codes, bands = packed(canvas.pixels), spans(*is_flat.shape, span_size=1 << 16)
    parallel_map(
        lambda rows: _label_flat(state, codes, flat.is_interior, rows.start, rows.stop), bands
    )
    for is_final in False, True:
        parallel_map(
            lambda rows, is_final=is_final: _unmix_rows(  # type: ignore[misc]
                state,
                rows.start,
                rows.stop,
                is_final,
                np.empty(_MOST_NEARBY + _INK_REACH + 1, np.int64),
            ),
            bands,
        )
    return Blends(major, minor), misses


@kernel
def _label_flat(state: _Unmixing, codes: Array, is_interior: Mask, start: int, stop: int) -> None:
    """Give each flat pixel its nearest colour, as both of its blend.

    A line that straddles two rows is flat too. It has no interior and no colour of the palette,
    and is taken out of ``is_flat``.
    """
    for y in range(start, stop):
        nearest, known, sure, is_far = 0, -1, -1.0, False
        for x in range(codes.shape[1]):
            if not state.is_flat[y, x]:
                continue
            if codes[y, x] != known:
                known, tone = int(codes[y, x]), tone_at(state.pixels, y, x, state.chroma_weight)
                if _gap(tone, state.tones, nearest) > sure:
                    nearest, sure = _nearest(tone, state.tones)
                is_far = _gap(tone, state.tones, nearest) > state.allowance**2
            state.major[y, x] = state.minor[y, x] = nearest
            if is_far:
                state.is_flat[y, x] = _is_beside(is_interior, y, x)


@inline
def _is_beside(mask: Mask, y: int, x: int) -> bool:
    for row in range(max(y - 1, 0), min(y + 2, mask.shape[0])):
        for column in range(max(x - 1, 0), min(x + 2, mask.shape[1])):
            if mask[row, column]:
                return True
    return False


@inline
def _gap(tone: Tone, tones: Array, index: int) -> float:
    offset = minus(tone, tone_in(tones, index))
    return inner(offset, offset)


@inline
def _nearest(tone: Tone, tones: Array) -> tuple[int, float]:
    """Return the nearest colour, and the squared distance within which it stays so."""
    best, least, apart = 0, math.inf, math.inf
    for index in range(len(tones)):
        gap = _gap(tone, tones, index)
        if gap < least:
            best, least = index, gap
    for other in range(len(tones)):
        if other != best:
            apart = min(apart, _gap(tone_in(tones, best), tones, other))
    return best, apart / 4


@kernel
def _unmix_rows(state: _Unmixing, start: int, stop: int, is_final: bool, nearby: Array) -> None:
    """Find the blends of pixels that are not flat.

    The first pass names an ink for those that flat areas do not explain. The final one settles
    them, with the ink of the strongest such pixel nearby, since faint pixels fit many inks.
    """
    for y in range(start, stop):
        for x in range(state.is_flat.shape[1]):
            if state.is_flat[y, x] or (is_final and not state.strengths[y, x]):
                continue
            tone = tone_at(state.pixels, y, x, state.chroma_weight)
            if len(state.tones) <= 2:  # there is only one blend, so nothing need be looked for
                nearby[0], nearby[1] = 0, 1
                major, minor, miss = _best_blend(state, tone, nearby, len(state.tones))
                state.major[y, x], state.minor[y, x] = major, minor
                state.misses[y, x] = min(max(miss, 0.0), 255.0)
                continue
            count, major, minor, miss = 0, 0, 0, math.inf
            for reach in range(1, _REACH + 1):
                before, count = count, _add_ring(state, y, x, reach, nearby, count)
                if count > before and not is_final:
                    major, minor, miss = _best_blend(state, tone, nearby, count)
                    if miss <= 0:
                        break
            if count == 0:
                nearby[0], count = 0, 1  # amid dense strokes, the ground is the commonest colour
            if is_final:
                is_junction = count > 2  # where a pixel can be a blend of more than two
                for reach in range(1, _INK_REACH + 1):
                    count = _add(nearby, count, _strongest_ink(state, y, x, reach))
                major, minor, miss = _best_blend(state, tone, nearby, count)
                if miss > 0:  # as is the narrow inside of an outlined shape
                    count = _add(nearby, count, int(state.inks[y, x]))
                    major, minor, miss = _best_blend(state, tone, nearby, count)
                state.misses[y, x] = 0.0 if is_junction else min(max(miss, 0.0), 255.0)
            elif miss > 0 and not _is_blend_of_three(state, tone, nearby, count, major, minor):
                state.inks[y, x], state.strengths[y, x] = _best_ink(state, tone, nearby, count)
            state.major[y, x], state.minor[y, x] = major, minor


@inline
def _add_ring(state: _Unmixing, y: int, x: int, reach: int, nearby: Array, count: int) -> int:
    """Add the colours of the flat pixels at one distance to a list, and return its new length."""
    height, width = state.is_flat.shape
    for row in range(max(y - reach, 0), min(y + reach + 1, height)):
        for column in range(x - reach, x + reach + 1, 1 if abs(row - y) == reach else 2 * reach):
            if 0 <= column < width and state.is_flat[row, column] and count < _MOST_NEARBY:
                count = _add(nearby, count, int(state.major[row, column]))
    return count


@inline
def _add(nearby: Array, count: int, colour: int) -> int:
    for index in range(count):
        if nearby[index] == colour:
            return count
    nearby[count] = colour
    return count + 1


@inline
def _strongest_ink(state: _Unmixing, y: int, x: int, reach: int) -> int:
    ink, strongest = 0, 0
    for row in range(max(y - reach, 0), min(y + reach + 1, state.inks.shape[0])):
        for column in range(max(x - reach, 0), min(x + reach + 1, state.inks.shape[1])):
            if state.strengths[row, column] > strongest:
                ink, strongest = int(state.inks[row, column]), int(state.strengths[row, column])
    return ink


@inline
def _blend(state: _Unmixing, tone: Tone, base: int, ink: int) -> tuple[float, float]:
    """Return the ink's share, and by how much more than is allowed the blend misses the tone."""
    offset = minus(tone, tone_in(state.tones, base))
    contrast = minus(tone_in(state.tones, ink), tone_in(state.tones, base))
    size, along = inner(contrast, contrast), inner(offset, contrast)
    share = min(max(along / (size + 1e-9), -_OVERSHOOT), 1 + _OVERSHOOT)
    miss = math.sqrt(max(inner(offset, offset) - 2 * share * along + share * share * size, 0.0))
    return share, miss - state.allowance - _MISS_PER_CONTRAST * math.sqrt(size)


@subroutine
def _best_blend(state: _Unmixing, tone: Tone, nearby: Array, count: int) -> tuple[int, int, float]:
    """Return the major and the minor colour of the best blend of two, and its miss."""
    major, minor, least = nearby[0], nearby[0], math.inf
    for i in range(count):
        for j in range(i + min(1, count - 1), count):
            share, miss = _blend(state, tone, nearby[i], nearby[j])
            if miss < least:
                major, minor = (nearby[j], nearby[i]) if share > 0.5 else (nearby[i], nearby[j])
                least = miss
    return major, minor, least


@inline
def _is_blend_of_three(
    state: _Unmixing, tone: Tone, nearby: Array, count: int, major: int, minor: int
) -> bool:
    """Tell whether a third colour explains the rest, as where three areas meet."""
    origin = tone_in(state.tones, major)
    offset, u = minus(tone, origin), minus(tone_in(state.tones, minor), origin)
    for index in range(count):
        v = minus(tone_in(state.tones, nearby[index]), origin)
        uu, uv, vv, ou, ov = (
            inner(u, u),
            inner(u, v),
            inner(v, v),
            inner(offset, u),
            inner(offset, v),
        )
        area = uu * vv - uv * uv
        if area > 1:
            s, t = (ou * vv - ov * uv) / area, (ov * uu - ou * uv) / area
            is_inside = min(s, t, 1 - s - t) > -_MISS_PER_CONTRAST
            if is_inside and inner(offset, offset) - s * ou - t * ov < (2 * state.allowance) ** 2:
                return True
    return False


@inline
def _best_ink(state: _Unmixing, tone: Tone, nearby: Array, count: int) -> tuple[int, int]:
    """Return the colour that best explains a tone over a nearby one, and the tone's strength."""
    best, least, strength = 0, math.inf, math.inf
    for index in range(count):
        strength = min(strength, _gap(tone, state.tones, nearby[index]))
        for ink in range(len(state.tones)):
            share, miss = _blend(state, tone, nearby[index], ink)
            # Of the inks that fit, the one that covers most of the pixel is the likeliest.
            cost = max(miss, 0.0) + abs(1 - share)
            if cost < least:
                best, least = ink, cost
    return best, int(min(1 + math.sqrt(strength) / 2, 255.0))
