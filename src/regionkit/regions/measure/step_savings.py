"""By how much a smooth boundary is shorter than the pixel sides, at each kind of step.

The boundary is taken to pass straight from the middle of one run to the middle of the other. That
is right for straight lines, and leaves a rectangle along the grid as it is. Where the runs show a
bend, a correction is added.
"""

import functools

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit.regions.measure.staircase import (
    FIRST_STEP_COLUMN,
    LONGEST_RUN,
    ONWARD,
    STEP_KINDS,
    StepTally,
)

_JOINT_LENGTHS = np.arange(2, 2 * LONGEST_RUN + 1)
_PARTS = 1 << 20  # savings are summed as whole parts of a pixel, so the order cannot matter

# In hundredths of a pixel, by the upper run's end and length, and the lower run's length.
# From training/fit_step_corrections.py.
_CORRECTIONS = np.array([
    [
        [  0,   0, -21, -44, -72, -66, -68, -57],
        [  0,   0,   0,   3,   0,  -3, -15,  -9],
        [-21,   0,   0,   0,   8,   4,  -2,  -1],
        [-44,   3,   0,   0,   0,  10,   9,   2],
        [-72,   0,   8,   0,   0,   0,   8,  -3],
        [-66,  -3,   4,  10,   0,   0,   0,   5],
        [-68, -15,  -2,   9,   8,   0,   0,   0],
        [-57,  -9,  -1,   2,  -3,   5,   0,   0],
    ],
    [
        [ 20,  10,  -3,   7,  16,  10,  12,  11],
        [-24, -15, -10,  -1,  14,   8,  11,  10],
        [-44, -10, -27,  -4,   8,  11,  10,   9],
        [-33,  15, -23, -25,   0,  10,   3,   8],
        [-29,   8,   9,  -1,  -7,  -8,  -7,   8],
        [-32,   3,   5,   6,  -3, -17, -23,  -7],
        [-34,   0,   2,   6,  -3,  -5, -18, -23],
        [  0,   0,   0,   0,   0,   0,   0,   0],
    ],
    [
        [ 71,  45,  24,  19,  16,  14,  12,  11],
        [ 40,  24,  19,  16,  14,  12,  11,  10],
        [  0,  -8,   2,   9,  12,  11,  10,   9],
        [ 19, -17, -10, -11,  -3,   9,   9,   8],
        [ 16,  14,   0, -19, -15, -10,  -6,   8],
        [ 14,  12,  11,   5, -19, -12,  -9,   7],
        [ 12,  11,  10,   9,   8, -23, -16,   7],
        [  0,   0,   0,   0,   0,   0,   0,   0],
    ],
])  # fmt: skip


def straight_savings(sizes: Array) -> Array:
    """Return savings by the runs' direction and joint length, for (2, n) pixel sizes."""
    height, width = sizes
    savings = []
    for tread, rise in (width, height), (height, width):
        run = _JOINT_LENGTHS[:, None] / 2 * tread
        saving = run + rise - np.hypot(run, rise)
        # Near a diagonal, runs of one pixel are steps too, and must not save the same again.
        saving[:2] -= saving[0] * np.array([[1 / 2], [1 / 4]])
        savings.append(saving)
    return np.vstack(savings)


@functools.lru_cache(maxsize=8)
def tally_for(spacing: tuple[float, float] | None) -> StepTally:
    """Return a tally of savings. If the pixels' size is not known yet, it also counts steps."""
    axis, upper_end, upper, lower_end, lower = np.indices(STEP_KINDS).reshape(len(STEP_KINDS), -1)
    straight = axis * len(_JOINT_LENGTHS) + upper + lower
    # A dent is a peak of the other side, with the runs exchanged.
    at_peak, at_dent = _CORRECTIONS[upper_end, upper, lower], _CORRECTIONS[lower_end, lower, upper]
    either = np.where(upper_end == ONWARD, at_dent, at_peak)
    both = (upper_end != ONWARD) & (lower_end != ONWARD)
    corrections = np.where(both, (at_peak + at_dent) / 2, either) / 100
    first = np.full(len(straight), FIRST_STEP_COLUMN)
    if spacing is None:
        columns, amounts = [first, first + 1 + straight], [corrections, np.ones(len(first))]
    else:
        savings = straight_savings(np.array(spacing)[:, None] / min(spacing))[straight, 0]
        columns, amounts = [first], [corrections + savings]
    amounts[0] = np.rint(amounts[0] * _PARTS)
    return StepTally(*(frozen(np.transpose(it), np.int64) for it in (columns, amounts)))


def total_savings(sums: Array, sizes: Array) -> Array:
    """Return each region's saving, from the (columns, regions) that its steps added up to."""
    total: Array = sums[0] * (sizes.min(axis=0) / _PARTS)
    if len(sums) > 1:
        for savings, counts in zip(straight_savings(sizes), sums[1:], strict=True):
            total += savings * counts
    return total
