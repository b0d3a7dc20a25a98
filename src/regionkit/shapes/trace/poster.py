"""A photograph has no palette of its own, so it is reduced to a poster of a few colours."""

import math

import numpy as np
import PIL.Image
import PIL.ImageFilter

from regionkit._core.arrays import Array, frozen
from regionkit.cluster.kmeans.lloyd import nearest
from regionkit.cluster.kmeans.method import kmeans
from regionkit.shapes.trace.colours import Canvas, packed

POSTER_COLOURS = 16
MOST_SHAPES = 4000
"""No shape of a poster is smaller than this part of it."""

_MOST_PIXELS = 400_000
_MOST_SAMPLES = 20_000
_BLUR = 1.0  # pixels
_NOISE = 2.0  # grey levels, which are left after that


def posterise(canvas: Canvas, count: int) -> tuple[Canvas, Array, Array]:
    """Return the picture reduced and blurred, its colours, and the colour of each pixel."""
    picture = PIL.Image.fromarray(canvas.pixels).convert("RGBA")
    bands = picture.split()  # one by one, since the colours are premultiplied already
    scale = min(1.0, math.sqrt(_MOST_PIXELS / (picture.width * picture.height)))
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    blur = PIL.ImageFilter.GaussianBlur(_BLUR)
    reduced = (it.resize(size, PIL.Image.Resampling.BOX).filter(blur) for it in bands)
    pixels = np.dstack(list(map(np.asarray, reduced)))
    rows = pixels.reshape(-1, 4)
    sampled = rows[:: len(rows) // _MOST_SAMPLES | 1]
    is_visible = sampled[:, 3] > 0
    codes, weights = np.unique(packed(sampled[is_visible]), return_counts=True)
    distinct = codes[:, None].view(np.uint8)
    colours = np.zeros((int(not is_visible.all()), 4), np.uint8)
    if len(distinct):
        centres = kmeans(distinct, min(count, len(distinct)), weights=weights).centers
        centres[centres[:, 3] > 240] *= 255 / centres[centres[:, 3] > 240, 3:]
        colours = np.vstack([colours, np.rint(centres).clip(0, 255).astype(np.uint8)])
    labels = (
        nearest(rows.astype(np.float64), colours.astype(np.float64))[0]
        .astype(np.uint8)
        .reshape(pixels.shape[:2])
    )
    return Canvas(frozen(pixels), _NOISE, _NOISE), colours, labels
