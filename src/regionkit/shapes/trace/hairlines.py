"""Keep a line that covers less than half of any pixel, by giving it the pixels along its crest."""

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.shapes.trace.colours import Canvas, Tone, inner, minus, share_of, tone_at, tone_in
from regionkit.shapes.trace.unmixing import Blends

_LEAST_WIDTH = 0.16  # pixels
# A crest stands so far above both its sides. Ringing forms crests of its own, and grain does not.
_LEAST_LEVELS, _LEVELS_PER_NOISE, _LEVELS_PER_RINGING = 8.0, 2.0, 3.0
_NOISE_PER_GRAIN = 2.0  # where there is no ringing
_LEAST_DROP = 0.5  # of its height
_SOLID = 0.4  # more coverage than the crest has


def with_hairlines(canvas: Canvas, colours: Array, blends: Blends) -> Array:
    """Return each pixel's major colour, or its minor one where that forms a crest."""
    labels, tones = blends.major.copy(), canvas.tones(colours)
    ringing = max(canvas.noise - _NOISE_PER_GRAIN * canvas.grain, 0.0)
    least = _LEAST_LEVELS + _LEVELS_PER_NOISE * canvas.noise + _LEVELS_PER_RINGING * ringing
    parallel_map(
        lambda rows: _mark_crests(
            canvas.pixels, tones, canvas.chroma_weight, least, blends, rows.start, rows.stop, labels
        ),
        spans(*labels.shape),
    )
    return labels


@kernel
def _mark_crests(
    pixels: Array,
    tones: Array,
    weight: float,
    least: float,
    blends: Blends,
    start: int,
    stop: int,
    labels: Array,
) -> None:
    for y in range(start, stop):
        for x in range(labels.shape[1]):
            if blends.major[y, x] == blends.minor[y, x]:
                continue
            base, ink = tone_in(tones, blends.major[y, x]), tone_in(tones, blends.minor[y, x])
            contrast = np.sqrt(inner(minus(ink, base), minus(ink, base)))
            for down in range(2):
                if _is_crest(pixels, weight, base, ink, least / contrast, y, x, down):
                    labels[y, x] = blends.minor[y, x]


@inline
def _is_crest(
    pixels: Array, weight: float, base: Tone, ink: Tone, least: float, y: int, x: int, down: int
) -> bool:
    """Tell whether the ink peaks at a pixel, down its column or else along its row."""
    across = 1 - down
    here = share_of(tone_at(pixels, y, x, weight), base, ink)
    before = share_of(tone_at(pixels, y - down, x - across, weight), base, ink)
    after = share_of(tone_at(pixels, y + down, x + across, weight), base, ink)
    if not (here > before and here >= after):
        return False
    # A line may straddle two pixels, but must have fallen off by the next on each side.
    beyond = -2 if before > after else 2
    far = share_of(tone_at(pixels, y + beyond * down, x + beyond * across, weight), base, ink)
    drop = here - max(min(before, after), far, 0.0)
    if here + max(before, after, 0.0) <= _LEAST_WIDTH or drop <= max(_LEAST_DROP * here, least):
        return False
    # It also goes on, or fades out. The fringe at a solid shape's corner does neither.
    ahead = behind = 0.0
    for aside in range(-1, 2):
        row, column = y + aside * down, x + aside * across
        ahead = max(
            ahead, share_of(tone_at(pixels, row + across, column + down, weight), base, ink)
        )
        behind = max(
            behind, share_of(tone_at(pixels, row - across, column - down, weight), base, ink)
        )
    return min(ahead, behind) > here / 2 or max(ahead, behind) < here + _SOLID
