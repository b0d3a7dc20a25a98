"""A caller's own values for regions: checked, and paired with their ids."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.ids import to_slots
from regionkit._core.jit import kernel
from regionkit._core.routing import on_dask

RegionValues: TypeAlias = ArrayLike | Mapping[int, Any]

_BLOCK = 64


class ByRegion(NamedTuple):
    """Values under ascending ids."""

    ids: Labels
    values: Array

    def find(self, wanted: Labels) -> tuple[Array, Mask]:
        """Return the row of each wanted id, and whether it has one."""
        rows = np.searchsorted(self.ids, wanted)
        return rows, np.append(self.ids, -1)[rows] == wanted


def as_ids(ids: Iterable[int] | ArrayLike, name: str) -> Labels:
    """Check one id or any collection of them, and return them as a 1-D array."""
    is_collection = isinstance(ids, Iterable) and not hasattr(ids, "__array__")
    array = np.asarray(list(ids) if is_collection else ids).reshape(-1)  # type: ignore[arg-type]
    if array.dtype.kind == "b":
        raise TypeError(f"{name} must be ids, not True and False; try table['label'][condition]")
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be whole numbers, not {array.dtype}")
    is_id = (array >= 0) & (array < 2**63) & (array == np.floor(array))
    if not is_id.all():
        raise ValueError(f"{name} must be whole numbers from 0, not {array[~is_id][0]}")
    return array.astype(np.int64)


def by_id(ids: Iterable[int] | ArrayLike, values: ArrayLike, name: str) -> ByRegion:
    """Pair values with the ids that the caller gave for them, in any order."""
    given = in_order(as_ids(ids, f"the ids of {name}"), values, name)
    distinct, rows = np.unique(given.ids, return_index=True)
    if len(distinct) < len(given.ids):
        raise ValueError(f"{name} has several values for label {np.delete(given.ids, rows)[0]}")
    return ByRegion(distinct, given.values[rows])


def in_order(ids: Labels, values: ArrayLike, name: str) -> ByRegion:
    """Pair values with ids by their position."""
    array = np.asarray(values)
    if array.shape[:1] != ids.shape:
        raise ValueError(
            f"{name} must hold one value for each of the {len(ids):,} regions, by ascending id, "
            f"not {len(array) if array.ndim else values!r}; or pass a dict from id to value"
        )
    return ByRegion(ids, array)


def by_region(values: RegionValues, labels: Labels, name: str) -> ByRegion:
    """Check a dict from id to value, or else one value for each region of checked labels."""
    if isinstance(values, Mapping):
        return by_id(values.keys(), list(values.values()), name)
    ids = ids_in(labels)
    if (index := ids_of_index(values, ids)) is not None:
        return by_id(index, values, name)
    return in_order(ids, values, name)


def ids_of_index(values: object, ids: Labels) -> Array | None:
    """Return the index of a pandas table or column, if it is called label or holds just the ids."""
    index: Any = getattr(values, "index", None)
    if getattr(index, "nlevels", 0) != 1:
        return None
    own = np.asarray(index)
    are_ids = index.name == "label" or (
        own.dtype.kind in "iu" and np.array_equal(np.sort(own), ids)
    )
    return own if are_ids else None


@on_dask("methods.paint")
def ids_in(labels: Labels) -> Labels:
    """Return the ids that have pixels, ascending and without 0."""
    slots, ids = to_slots(labels)
    is_used = np.zeros(len(ids), np.bool_)
    _mark_slots(slots.reshape(-1), is_used)
    used: Labels = ids[1:][is_used[1:]]
    return used


@kernel
def _mark_slots(slots: Labels, is_used: Mask) -> None:
    """Mark each slot that occurs. Most blocks hold only one, which vector instructions can tell."""
    for start in range(0, slots.size, _BLOCK):
        block, n_others = slots[start : start + _BLOCK], 0
        for at in range(block.size):
            n_others += int(block[at] != block[0])
        for at in range(block.size if n_others else 1):
            is_used[np.uintp(block[at])] = True
