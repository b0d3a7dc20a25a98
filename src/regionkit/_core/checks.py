"""Argument checks. Each message names the argument, its value and what would work."""

import importlib.util
import math
import numbers
from collections.abc import Collection
from typing import TypeVar

Choice = TypeVar("Choice")

# For each number of dimensions: neighbours -> how many axes one step may change.
_REACH = {2: {4: 1, 8: 2}, 3: {6: 1, 18: 2, 26: 3}}
_EXTRAS = {
    "geo": ("pyogrio",),
    "bio": ("bioio",),
    "learn": ("sklearn",),
    "plot": ("matplotlib",),
    "dask": ("dask", "distributed", "zarr"),
}


def check_count(name: str, value: object, *, least: int = 1) -> int:
    """Return a whole number that is at least ``least``."""
    wanted = f"{name} must be a whole number of at least {least}, not {_show(value)}"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(wanted)
    if not (float(value).is_integer() and float(value) >= least):
        raise ValueError(wanted)
    return int(math.floor(value))  # noqa: RUF046 (NumPy's scalars floor to themselves)


def check_number(
    name: str,
    value: object,
    *,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
) -> float:
    """Return a finite number within the given bounds."""
    bounds = {"at least": least, "above": above, "at most": most}
    limits = " and".join(f" {word} {at:g}" for word, at in bounds.items() if at is not None)
    wanted = f"{name} must be a finite number{limits}, not {_show(value)}"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(wanted)
    number = float(value)
    if (
        not math.isfinite(number)
        or (least is not None and number < least)
        or (above is not None and number <= above)
        or (most is not None and number > most)
    ):
        raise ValueError(wanted)
    return number


def check_choice(name: str, value: Choice, choices: Collection[Choice]) -> Choice:
    """Return a value that is one of the choices."""
    if value not in list(choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}, not {_show(value)}")
    return value


def check_connectivity(connectivity: int | None, ndim: int) -> int:
    """Return how many axes a step to a neighbour may change: 1 for faces, up to ``ndim``."""
    if connectivity is None:
        return ndim
    return _REACH[ndim][check_choice(f"connectivity in {ndim}-D", connectivity, _REACH[ndim])]


def require_extra(extra: str, purpose: str) -> None:
    """Raise ``ImportError`` with the install command, unless the extra's packages are present."""
    if not all(importlib.util.find_spec(package) for package in _EXTRAS[extra]):
        raise ImportError(
            f"{purpose} needs regionkit's {extra} extra: pip install 'regionkit[{extra}]', "
            f"or pip install '.[{extra}]' in a clone"
        )


def _show(value: object) -> str:
    return str(value) if isinstance(value, numbers.Number) else repr(value)
