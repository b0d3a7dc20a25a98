"""Region ids: index tables by them whatever their size, and number them in raster order."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen, label_dtype
from regionkit._core.jit import kernel
from regionkit._core.threads import parallel_map, spans


class Slots(NamedTuple):
    """Labels recoded as rows of a table whose length follows the number of regions."""

    slots: Labels
    """Read-only, shaped like the labels. Slot 0 is label 0."""
    ids: Labels
    """Each slot's label, ascending. Some slots may hold no pixel."""


def to_slots(labels: Labels) -> Slots:
    """Recode non-negative labels as slots. Labels without wide gaps serve as they are."""
    flat = frozen(labels).reshape(-1)
    largest = int(max(parallel_map(lambda span: flat[span].max(initial=0), _wide_spans(flat))))
    if largest <= max(1024, flat.size // 64):
        return Slots(frozen(labels, np.int32), np.arange(largest + 1, dtype=labels.dtype))
    if largest <= flat.size:
        used = np.zeros(largest + 1, np.bool_)
        used[0] = True
        _mark_used(flat, used)
        ids = np.flatnonzero(used).astype(labels.dtype)
        if 2 * len(ids) > largest:
            slots = frozen(labels, label_dtype(largest))
            return Slots(slots, np.arange(largest + 1, dtype=labels.dtype))
        slot_of_id = np.cumsum(used, dtype=label_dtype(len(ids))) - 1
        return Slots(frozen(look_up(slot_of_id, labels)), ids)
    # Labels come in runs, so searching once a run is far cheaper than once a pixel.
    starts = run_starts(flat)
    ids, run_slots = np.unique(np.r_[labels.dtype.type(0), flat[starts]], return_inverse=True)
    run_slots = run_slots[1:].astype(label_dtype(len(ids)))
    slots = np.repeat(run_slots, np.diff(starts, append=flat.size))
    return Slots(frozen(slots.reshape(labels.shape)), ids)


def run_starts(flat: Array) -> Array:
    """Return where each run of equal values begins in a 1-D array."""
    return np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])


def look_up(table: Array, slots: Array) -> Array:
    """Return ``table[slots]`` for a 1-D table and slots known to lie in it, on all threads."""
    table, flat = frozen(table), frozen(slots).reshape(-1)
    values = np.empty(flat.size, table.dtype)
    parallel_map(lambda span: _gather(table, flat[span], values[span]), _wide_spans(flat))
    return values.reshape(slots.shape)


def renumber(labels: Labels, largest: int) -> int:
    """Renumber C-ordered labels 0..largest in place as 1..n by first pixel, and return n.

    Label 0 stays 0.
    """
    number = np.zeros(largest + 1, labels.dtype)
    return _renumber(labels.reshape(-1, copy=False), number)


def _wide_spans(flat: Array) -> list[slice]:
    return spans(flat.size, span_size=1 << 19)


@kernel
def _mark_used(labels: Labels, used: Array) -> None:
    """Set ``used`` at each label."""
    for label in labels:
        used[np.uintp(label)] = True


@kernel
def _gather(table: Array, slots: Array, values: Array) -> None:
    """Fill ``values`` with each slot's entry of the table."""
    for i in range(slots.size):
        values[i] = table[np.uintp(slots[i])]


@kernel
def _renumber(labels: Labels, number: Labels) -> int:
    """Number labels as they first appear, keep that in ``number``, and return their count."""
    count = 0
    for i in range(labels.size):
        label = np.uintp(labels[i])
        if number[label] == 0 and label != 0:
            count += 1
            number[label] = count
        labels[i] = number[label]
    return count
