"""The columns that a caller adds to a table."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit.regions.by_region import ByRegion, by_id, ids_in, ids_of_index, in_order

_LARGEST_EXACT_FLOAT = 2**53


def as_columns(columns: Mapping[str, Any], labels: Labels) -> dict[str, ByRegion]:
    """Check a dict or a DataFrame of columns, each of which must cover all regions."""
    if not hasattr(columns, "keys"):
        raise TypeError(f"columns must be a dict from name to values, not {type(columns).__name__}")
    given, ids, checked = dict(columns), ids_in(labels), {}
    row_ids, taken = given.pop("label", None), {"label"}
    for name, values in given.items():
        what = f"the column {name!r}"
        if not (isinstance(name, str) and name):
            raise TypeError(f"{what} must have text as its name")
        if name.casefold() in taken:
            raise ValueError(f"{what} differs from another only in case")
        taken.add(name.casefold())
        if isinstance(values, Mapping):
            column = by_id(values.keys(), _cells(list(values.values()), what), what)
        elif row_ids is not None:
            column = by_id(row_ids, _cells(values, what), what)
        elif (index := ids_of_index(values, ids)) is not None:
            column = by_id(index, _cells(values, what), what)
        else:
            column = in_order(ids, _cells(values, what), what)
        if len(lacking := ids[~column.find(ids)[1]]):
            raise ValueError(f"{what} has no value for label {lacking[0]}")
        checked[name] = column
    return checked


def _cells(values: Any, what: str) -> Array:
    """Return numbers, with NaN for gaps, or else text, with None for gaps."""
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    array = np.asarray(values, None if hasattr(values, "dtype") else object)
    if array.ndim != 1:
        raise ValueError(f"{what} must hold one value a region, not have the shape {array.shape}")
    if array.dtype.kind in "biuf":
        return array.astype(np.float64 if array.dtype.kind == "f" else array.dtype.type)
    cells = [None if _is_gap(cell) else cell for cell in array]
    filled = [cell for cell in cells if cell is not None]
    if all(isinstance(it, numbers.Integral) for it in filled) and any(
        abs(int(it)) > _LARGEST_EXACT_FLOAT for it in filled
    ):  # which NumPy would round, beside a gap or past 63 bits
        return np.array([None if cell is None else int(cell) for cell in cells], object)
    if all(isinstance(cell, numbers.Real | np.bool_ | None) for cell in cells):
        return np.array([np.nan if cell is None else cell for cell in cells])
    return np.array([None if cell is None else str(cell) for cell in cells], object)


def _is_gap(cell: Any) -> bool:
    """Tell None, NaN, NaT and pandas's NA. Only they are not plainly equal to themselves."""
    is_equal = cell == cell
    return cell is None or not (isinstance(is_equal, bool | np.bool_) and is_equal)
