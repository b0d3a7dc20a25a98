"""How often each pair of values occurs: a sparse joint histogram, which adds up over tiles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.ids import run_starts, to_slots


class Pairs(NamedTuple):
    """Distinct pairs of a label and a value, sorted by label and then by value."""

    labels: Labels
    values: Array
    counts: Array

    def commonest(self) -> "Pairs":
        """Keep each label's most frequent pair. The smallest value wins a tie."""
        if not len(self.labels):
            return self
        starts = run_starts(self.labels)
        most = np.maximum.reduceat(self.counts, starts)
        best = np.flatnonzero(self.counts == most.repeat(np.diff(starts, append=len(self.counts))))
        return self.take(best[run_starts(self.labels[best])])

    def take(self, rows: Array) -> "Pairs":
        return Pairs(*(field[rows] for field in self))


def count_pairs(labels: Labels, values: Array, counts: Array | None = None) -> Pairs:
    """Count the pairs in two 1-D arrays, each of which occurs once or ``counts`` times."""
    if not len(labels):
        return Pairs(labels, values, np.zeros(0, np.int64))
    slots, ids = to_slots(labels)
    ranks, levels = _ranks(values)
    keys = slots.astype(np.int64) * len(levels) + ranks
    if counts is None:
        keys, counts = np.unique(keys, return_counts=True)
    else:
        order = np.argsort(keys, kind="stable")  # which merges runs that are sorted already
        starts = run_starts(keys[order])
        keys, counts = keys[order[starts]], np.add.reduceat(counts[order], starts)
    rows, columns = np.divmod(keys, len(levels))
    return Pairs(ids[rows], levels[columns], counts)


def count_overlaps(labels: Labels, others: Labels) -> Pairs:
    """Count the pixels that each label shares with each of another image's, 0 included."""
    return count_pairs(*shared_runs(labels.reshape(-1), others.reshape(-1)))


def shared_runs(first: Labels, second: Labels) -> tuple[Labels, Labels, Array]:
    """Return both labels and the length of each run in which neither changes.

    Counting once a run is far cheaper than once a pixel.
    """
    starts = np.flatnonzero(np.r_[True, (first[1:] != first[:-1]) | (second[1:] != second[:-1])])
    return first[starts], second[starts], np.diff(starts, append=first.size)


def join_pairs(parts: Sequence[Pairs]) -> Pairs:
    """Add up the counts of parts that share no pixel."""
    return count_pairs(*map(np.concatenate, zip(*parts, strict=True)))


def _ranks(values: Array) -> tuple[Array, Array]:
    """Return each value's place among some ascending levels, and those."""
    if values.dtype in (np.uint8, np.uint16):
        return values, np.arange(int(values.max()) + 1, dtype=values.dtype)
    levels, ranks = np.unique(values, return_inverse=True)
    return ranks, levels
