"""The steps that JPEG leaves between its blocks.

Where it has smoothed the noise away, they stand out from their surroundings as edges do.
"""

import numpy as np

from regionkit._core.arrays import Array, Mask

BLOCK_SIDE = 8
# The rest were chosen by trial.
_MOST_LINES = 128  # of rows, and of columns, that are looked at
_GRID_EXCESS = 1.3  # of the steps on the grid over those elsewhere
_FEWEST_SEAMS = 5  # fewer may be the sides of a drawing
_LARGEST_STEP = 0.05  # of white
_MOST_CLASSES = 32


def largest_block_step(samples: Array) -> float:
    """Return the most that JPEG may leave, or 0 if these are not the values of an 8-bit picture."""
    levels = np.unique(samples[np.isfinite(samples)]).astype(np.float64)
    for white in (255, 1) if levels.size and levels[0] >= 0 else ():
        if levels[-1] <= white:
            greys = levels * (255 / white)
            are_classes = greys[0] <= 1 and greys[-1] <= _MOST_CLASSES
            if not are_classes and np.allclose(greys, greys.round(), rtol=0, atol=1e-3):
                return _LARGEST_STEP * white
    return 0


def usual_block_step(planes: Array, valid: Mask | None, limits: Array) -> Array:
    """Return the median step between blocks in each of (C, H, W) planes, or 0 if none show.

    Steps above a plane's limit belong to the picture. The grid may start anywhere, as after a crop.
    """
    usual, bounds = np.zeros(len(planes)), limits[:, None, None]
    for order in (0, 1, 2), (0, 2, 1):
        turned = planes.transpose(order)
        picked = np.s_[:, :: turned.shape[1] // _MOST_LINES + 1]
        lines = turned[picked]
        if valid is not None:
            lines = np.where(valid.transpose(order)[picked], lines, np.nan)
        # Colour is stored at half the resolution, so its steps are three pixels wide.
        narrow, wide = abs(np.diff(lines[..., 1:-1])), abs(lines[..., 3:] - lines[..., :-3])
        is_small = (narrow <= bounds) & (wide <= bounds)
        if seams := _find_seams(np.where(is_small, narrow / bounds, 0).sum(axis=(0, 1))):
            for plane, steps in enumerate(np.where(is_small, wide, 0)[..., seams]):
                if steps.any():
                    usual[plane] = max(usual[plane], np.median(steps[steps > 0]))
    return usual


def _find_seams(steps: Array) -> slice | None:
    """Return every eighth place, if the steps there exceed those between them."""
    if len(steps) < _FEWEST_SEAMS * BLOCK_SIDE:
        return None
    blocks = steps[: len(steps) - len(steps) % BLOCK_SIDE].reshape(-1, BLOCK_SIDE)
    totals = blocks.sum(axis=0)
    first = int(totals.argmax())
    n_seams = np.count_nonzero(blocks[:, first] > _GRID_EXCESS * np.median(blocks, axis=1))
    if n_seams < _FEWEST_SEAMS or totals[first] <= _GRID_EXCESS * np.median(totals):
        return None
    return slice(first, None, BLOCK_SIDE)
