"""Find the steps in the staircase of pixel sides around each region of a 2-D image.

A step is a side of one pixel between two straight runs that lead the same way. Seen with the
region below it, it joins an upper run to a lower one. Its kind is the length of each run, and how
each ends.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen
from regionkit._core.bits import NO_BITS, ONE, WORD, count_bits, equal_bits, up_to_lowest_bit
from regionkit._core.jit import inline, kernel

LONGEST_RUN = 8
"""In pixels. Longer runs count as this, so a step depends on no pixel that is farther away."""
ONWARD, PEAK, CORNER = range(3)
"""How a run ends: the stairs go on, or turn back by one pixel, or turn back by more."""
STEP_KINDS = (2, 3, LONGEST_RUN, 3, LONGEST_RUN)
"""Whether the runs go along x or y; then the end and length of the upper one, and of the lower."""
TOP_SIDES, LEFT_SIDES, EULER_NUMBER, FIRST_STEP_COLUMN = range(4)

_NEIGHBOURS = [step for step in itertools.product((-1, 0, 1), repeat=2) if any(step)]
_INTERIOR = 255  # the pattern of a pixel that matches all its neighbours
_ALL_INTERIOR = frozen(np.full(WORD, _INTERIOR, np.uint8))
_EACH_BYTE = np.uint64(0x0101010101010101)
# A step faces one way, (dy, dx), and its runs another.
_FACINGS = [
    (np.array(ahead), np.array(up))
    for ahead, up in itertools.product(_NEIGHBOURS, repeat=2)
    if np.abs(ahead).sum() == np.abs(up).sum() == 1 and np.dot(ahead, up) == 0
]


class StepTally(NamedTuple):
    """What each kind of step adds to its region's sums: an amount to each of some columns."""

    columns: Array
    """(kinds, terms)"""
    amounts: Array


class _Patterns(NamedTuple):
    """What follows from a pixel's pattern, which has a bit for each neighbour that it matches."""

    counts: Array
    """By pattern: the first three columns, and a bit for each facing in which it has a step."""
    bits: Array
    """By facing: the bits of the neighbours up, ahead, ahead up, behind, behind up, behind down."""
    moves: Array
    """By facing: the steps ahead and up, as (dy, dx)."""


def total_staircases(
    slots: Labels, rows: slice, columns: slice, n_slots: int, tally: StepTally
) -> Array:
    """Return each slot's sums over a box of (H, W) slots. Around those lies no region."""
    top = max(rows.start - LONGEST_RUN, 0)
    near, width = frozen(slots[top : rows.stop + LONGEST_RUN]), slots.shape[1]
    # Runs are read to their greatest length without a test, so spare rows lie at both ends.
    patterns = np.empty((len(near) + 2 * LONGEST_RUN + 2, width), np.uint8)
    _find_patterns(near, frozen(np.zeros(width, near.dtype)), patterns[LONGEST_RUN + 1 :])
    table = np.zeros((n_slots, int(tally.columns.max()) + 1), np.int64)
    box = rows.start - top, rows.stop - top, columns.start, columns.stop
    corners = np.empty(width + 1, np.int64)
    _add_staircases(near, patterns.reshape(-1), box, _tabulate(), tally, corners, table)
    return table


def _bit(step: Array | tuple[int, int]) -> int:
    return 1 << _NEIGHBOURS.index(tuple(step))


@functools.cache
def _tabulate() -> _Patterns:
    def matches(step: Array | tuple[int, int]) -> Array:
        return np.arange(_INTERIOR + 1) & _bit(step) > 0

    north, west = matches((-1, 0)), matches((0, -1))
    # Each piece begins at one more corner than its parts join at, less one for each hole.
    euler = 1 * ~(north | west | matches((-1, -1))) - (~north & matches((-1, 1)))
    steps = sum(
        (~(matches(ahead) | matches(up) | matches(ahead + up)) & matches(ahead - up)) << facing
        for facing, (ahead, up) in enumerate(_FACINGS)
    )
    bits = [
        list(map(_bit, (up, ahead, ahead + up, -ahead, up - ahead, -up - ahead)))
        for ahead, up in _FACINGS
    ]
    return _Patterns(
        frozen(np.column_stack([~north, ~west, euler, steps]), np.int64),
        frozen(bits, np.int64),
        frozen(_FACINGS, np.int64),
    )


@kernel
def _find_patterns(slots: Labels, no_row: Labels, patterns: Array) -> None:
    """Give each pixel its pattern, with bits in the order of ``_NEIGHBOURS``."""
    height, last = slots.shape[0], slots.shape[1] - 1
    for y in range(height):
        above, below = slots[y - 1] if y else no_row, slots[y + 1] if y + 1 < height else no_row
        here, row = slots[y], patterns[y]
        for left in range(last - 1):
            row[left + 1] = _pattern(above, here, below, left, left + 1, left + 2, 0)
        for x in 0, last:
            outside = (0b00101001 if x == 0 else 0) | (0b10010100 if x == last else 0)
            row[x] = _pattern(above, here, below, max(x - 1, 0), x, min(x + 1, last), outside)


@inline
def _pattern(
    above: Labels, here: Labels, below: Labels, left: int, x: int, right: int, outside: int
) -> np.uint8:
    own = here[x]
    earlier = (above[left] == own) | (above[x] == own) << 1 | (above[right] == own) << 2
    beside = (here[left] == own) << 3 | (here[right] == own) << 4
    later = (below[left] == own) << 5 | (below[x] == own) << 6 | (below[right] == own) << 7
    return np.uint8((earlier | beside | later) & ~outside if own else _INTERIOR)


@kernel
def _add_staircases(
    slots: Labels,
    patterns: Array,
    box: tuple[int, int, int, int],
    known: _Patterns,
    tally: StepTally,
    corners: Array,
    table: Array,
) -> None:
    """Add up the pixels from row to row and column to column of ``box``. ``corners`` is scratch."""
    (top, bottom, left, right), width = box, slots.shape[1]
    for y in range(top, bottom):
        here, start, n_corners = slots[y], (y + LONGEST_RUN + 1) * width, 0
        for first in range(left, right, WORD):
            on_boundary = ~equal_bits(patterns, start + first, _ALL_INTERIOR, 0)
            if right - first < WORD:
                on_boundary &= (ONE << np.uint64(right - first)) - ONE
            while on_boundary:
                x = first + count_bits(up_to_lowest_bit(on_boundary)) - 1
                on_boundary &= on_boundary - ONE
                slot, pattern = np.uintp(here[np.uintp(x)]), patterns[np.uintp(start + x)]
                for column in range(FIRST_STEP_COLUMN):
                    table[slot, column] += known.counts[pattern, column]
                corners[np.uintp(n_corners)] = x
                n_corners += known.counts[pattern, FIRST_STEP_COLUMN] != 0
        for x in corners[:n_corners]:
            slot = np.uintp(here[np.uintp(x)])
            facings = np.uint64(known.counts[patterns[np.uintp(start + x)], FIRST_STEP_COLUMN])
            while facings:
                facing = np.uintp(count_bits(up_to_lowest_bit(facings)) - 1)
                facings &= facings - ONE
                kind = np.uintp(_kind_of_step(patterns, start + x, width, known, facing))
                for term in range(tally.columns.shape[1]):
                    table[slot, np.uintp(tally.columns[kind, term])] += tally.amounts[kind, term]


@inline
def _kind_of_step(patterns: Array, at: int, width: int, known: _Patterns, facing: np.uintp) -> int:
    """Return the flat index into ``STEP_KINDS`` of the step at the end of a pixel's upper run."""
    bits, moves = known.bits[facing], known.moves[facing]
    up, ahead, ahead_up = bits[0], bits[1], bits[2]
    behind, behind_up, behind_down = bits[3], bits[4], bits[5]
    forward, upward = moves[0, 0] * width + moves[0, 1], moves[1, 0] * width + moves[1, 1]

    upper = _further_pixels(patterns, at, -forward, behind, behind_up)
    last = patterns[np.uintp(at - upper * forward)]
    turns_back = (upper < LONGEST_RUN - 1) & (last & behind_up == 0)
    upper_end = turns_back * (PEAK + (last & behind_down == 0))

    at += forward - upward
    lower = _further_pixels(patterns, at, forward, ahead, ahead_up)
    at += lower * forward
    turns_back = (lower < LONGEST_RUN - 1) & (patterns[np.uintp(at)] & ahead_up != 0)
    wall = patterns[np.uintp(at + forward + upward)]
    lower_end = turns_back * (PEAK + (wall & up != 0))

    kind = (moves[0, 0] != 0) * 3 + upper_end
    return int(((kind * LONGEST_RUN + upper) * 3 + lower_end) * LONGEST_RUN + lower)


@inline
def _further_pixels(patterns: Array, at: int, stride: int, beside: int, diagonal: int) -> int:
    """Count the pixels by which a run goes on. All are tested at once, a byte each of one word."""
    word = NO_BITS
    for step in range(LONGEST_RUN - 1):
        word |= np.uint64(patterns[np.uintp(at + step * stride)]) << np.uint64(8 * step)
    stops = word & _EACH_BYTE * np.uint64(beside | diagonal) ^ _EACH_BYTE * np.uint64(beside)
    return (count_bits(up_to_lowest_bit(stops)) - 1) >> 3
