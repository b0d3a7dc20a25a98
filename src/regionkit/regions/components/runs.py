"""Label connected components by joining runs of equal pixels.

Rows are compared 64 pixels at a time. A bit marks each run's first pixel, so counting bits gives
any pixel's run, and the work left after that follows the number of runs rather than of pixels.
"""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen, label_dtype
from regionkit._core.bits import (
    ALL_BITS,
    LAST_BIT,
    NO_BITS,
    ONE,
    WORD,
    count_bits,
    equal_bits,
    up_to_lowest_bit,
)
from regionkit._core.jit import inline, kernel
from regionkit._core.neighbours import later_steps
from regionkit._core.threads import get_threads, parallel_map, spans
from regionkit._core.union_find import Parents, singletons, unite

_LEAST_SLAB_SIZE = 1 << 18  # below this, waking a thread costs more than it saves
_MOST_SLAB_SIZE = 1 << 24  # keeps each call short enough to interrupt
_NO_BYTES = frozen(np.empty(0, np.uint8))
_ZERO_BYTES = frozen(np.zeros(WORD, np.uint8))


class _RunBits(NamedTuple):
    """Tables with one line for each row of pixels, and one word for each 64 of its pixels."""

    starts: Array
    """The first pixels of runs. A stretch of background is a run too."""
    foreground: Array
    first: Array
    """Each row's first run, and then one past the last run. Run 0 stands for all background."""
    height: int
    width: int


def label_runs(
    values: Array, background: Array | None, valid: Mask | None, reach: int
) -> tuple[Labels, int]:
    """Return the components of equal value in a 2-D or 3-D integer array, and their count.

    ``background`` is one value of the same dtype. ``reach`` is how many axes a step may change.
    """
    unsigned = f"u{values.itemsize}"
    flat = frozen(values).reshape(-1).view(unsigned)
    blank = flat[:0] if background is None else frozen(background.repeat(WORD).view(unsigned))
    usable = _NO_BYTES if valid is None else frozen(valid).reshape(-1).view(np.uint8)
    height, width = values.shape[-2:]
    n_rows = flat.size // width
    starts, foreground = np.empty((2, n_rows, -(-width // WORD)), np.uint64)
    runs = _RunBits(starts, foreground, np.ones(n_rows + 1, np.int64), height, width)
    layer = n_rows // len(values)
    slabs = [(layer * slab.start, layer * slab.stop) for slab in _slabs(values)]

    parallel_map(lambda rows: _find_runs(flat, blank, usable, runs, *rows), slabs)
    np.add.accumulate(runs.first, out=runs.first)
    parent, steps = singletons(int(runs.first[-1])), _ROW_STEPS[reach]
    parallel_map(lambda rows: _join_rows(flat, runs, steps, parent, rows, rows[0]), slabs)
    for start, _ in slabs[1:]:
        _join_rows(flat, runs, steps, parent, (start, start + layer), 0)
    count = _number_roots(parent)
    labels = np.empty((n_rows, width), label_dtype(count))
    parallel_map(lambda rows: _paint_runs(runs, parent, labels, *rows), slabs)
    return labels.reshape(values.shape), count


def _slabs(values: Array) -> list[slice]:
    """Cut the first axis into about two slabs a thread."""
    if values.size <= _LEAST_SLAB_SIZE:
        return [slice(0, len(values))]
    size = min(max(values.size // (2 * get_threads()) + 1, _LEAST_SLAB_SIZE), _MOST_SLAB_SIZE)
    return spans(len(values), values.size // len(values), span_size=size)


def _row_steps(reach: int) -> Array:
    """List the earlier rows that touch a row: dz, dy, and whether x may change as well."""
    steps = -later_steps(2, reach)[:, 1:]
    return frozen(np.column_stack([steps, np.count_nonzero(steps, axis=1) < reach]))


_ROW_STEPS = {reach: _row_steps(reach) for reach in (1, 2, 3)}


@kernel
def _find_runs(
    values: Array, background: Array, valid: Array, runs: _RunBits, start: int, stop: int
) -> None:
    """Mark the runs of some rows, and leave each row's count of them in ``runs.first``."""
    for row in range(start, stop):
        count, carry = 0, NO_BITS
        for word in range(runs.starts.shape[1]):
            at = row * runs.width + word * WORD
            in_row = ALL_BITS >> np.uint64(max(0, (word + 1) * WORD - runs.width))
            foreground = in_row
            if background.size:
                foreground &= ~equal_bits(values, at, background, 0)
            if valid.size:
                foreground &= ~equal_bits(valid, at, _ZERO_BYTES, 0)
            after_foreground = (foreground << ONE) | carry
            changes = foreground & ~equal_bits(values, at, values, at - 1)
            starts = in_row & (changes | (foreground ^ after_foreground) | np.uint64(word == 0))
            runs.starts[row, word], runs.foreground[row, word] = starts, foreground
            count += count_bits(starts)
            carry = foreground >> LAST_BIT
        runs.first[row + 1] = count


@kernel
def _join_rows(
    values: Array, runs: _RunBits, steps: Array, parent: Parents, rows: tuple[int, int], floor: int
) -> None:
    """Join the runs of some rows to those that they touch in earlier rows, from ``floor`` on."""
    for row in range(*rows):
        _drop_background(runs, parent, row)
        y = row % runs.height
        for step in range(len(steps)):
            dz, dy, has_diagonals = steps[step, 0], steps[step, 1], steps[step, 2]
            other = row + dz * runs.height + dy
            if other >= floor and 0 <= y + dy < runs.height:
                _join_pair(values, runs, parent, row, other, ALL_BITS if has_diagonals else NO_BITS)


@inline
def _drop_background(runs: _RunBits, parent: Parents, row: int) -> None:
    """Hang a row's stretches of background under run 0."""
    run = runs.first[row] - 1
    for word in range(runs.starts.shape[1]):
        starts = runs.starts[row, word]
        blanks = starts & ~runs.foreground[row, word]
        while blanks:
            parent[np.uintp(run + count_bits(starts & up_to_lowest_bit(blanks)))] = 0
            blanks &= blanks - ONE
        run += count_bits(starts)


@inline
def _join_pair(
    values: Array, runs: _RunBits, parent: Parents, row: int, other: int, diagonals: np.uint64
) -> None:
    """Join two rows' runs, once for each pair: where they first overlap, or at a shared corner."""
    run, other_run = runs.first[row] - 1, runs.first[other] - 1
    carry = other_carry = NO_BITS
    for word in range(runs.starts.shape[1]):
        at, other_at = row * runs.width + word * WORD, other * runs.width + word * WORD
        starts, other_starts = runs.starts[row, word], runs.starts[other, word]
        here, there = runs.foreground[row, word], runs.foreground[other, word]
        links = (starts | other_starts) & here & there & equal_bits(values, at, values, other_at)
        # At a corner, the other row's run ends behind this row's start, or this row's run does.
        corners = starts & other_starts & diagonals
        other_ends = corners & here & ((there << ONE) | other_carry)
        other_ends &= equal_bits(values, at, values, other_at - 1)
        ends = corners & there & ((here << ONE) | carry)
        ends &= equal_bits(values, at - 1, values, other_at)
        # One loop for nearly all links, as it is the ends of loops that take the time.
        words = (run, starts, other_run, other_starts)
        _unite_at_bits(parent, words, links | ends | other_ends, ends, other_ends & ~ends)
        _unite_at_bits(parent, words, ends & other_ends, NO_BITS, ALL_BITS)
        run += count_bits(starts)
        other_run += count_bits(other_starts)
        carry, other_carry = here >> LAST_BIT, there >> LAST_BIT


@inline
def _unite_at_bits(
    parent: Parents,
    words: tuple[int, np.uint64, int, np.uint64],
    links: np.uint64,
    behind: np.uint64,
    other_behind: np.uint64,
) -> None:
    """Link the runs of two rows at each bit of ``links``, or a pixel behind where those say so."""
    run, starts, other_run, other_starts = words
    while links:
        seen = up_to_lowest_bit(links)
        bit = links & seen
        _unite_runs(
            parent,
            run + count_bits(starts & seen & ~(bit & behind)),
            other_run + count_bits(other_starts & seen & ~(bit & other_behind)),
        )
        links ^= bit


@inline
def _unite_runs(parent: Parents, run: int, earlier_run: int) -> None:
    """Unite two runs. Most links are a run's first or join nothing new, and need no search."""
    own, earlier = parent[np.uintp(run)], parent[parent[np.uintp(earlier_run)]]
    own = earlier if own == run else own
    parent[np.uintp(run)] = own
    if own != earlier:
        unite(parent, own, earlier)


@kernel
def _number_roots(parent: Parents) -> int:
    """Replace each run's parent, which is never a later run, by its label."""
    count = 0
    for run in range(1, parent.size):
        above = parent[np.uintp(run)]
        count += above == run
        # A root reads its new number back, and any other run its parent's, with no branch.
        parent[np.uintp(run)] = count
        parent[np.uintp(run)] = parent[above]
    return count


@kernel
def _paint_runs(runs: _RunBits, run_labels: Array, labels: Labels, start: int, stop: int) -> None:
    """Fill some rows of ``labels`` with the labels of their runs."""
    for row in range(start, stop):
        run = np.uint64(runs.first[row] - 1)
        for word in range(runs.starts.shape[1]):
            starts, pixels = runs.starts[row, word], labels[row, word * WORD : (word + 1) * WORD]
            if starts:
                for x in range(pixels.size):
                    run += starts & ONE
                    starts >>= ONE
                    pixels[x] = run_labels[run]
            else:
                pixels[:] = run_labels[run]
