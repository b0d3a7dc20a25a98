"""The names of the classes in an image of labels."""

import numbers
from collections.abc import Mapping


def as_class_names(names: Mapping[int, str] | None) -> dict[int, str] | None:
    """Check a mapping from id to name. Return a copy by ascending id, or None if it is empty."""
    if names is None:
        return None
    if not isinstance(names, Mapping):
        raise TypeError(
            f"class_names must be a dict from id to name, such as {{1: 'forest'}}, not {names!r}"
        )
    for label, name in names.items():
        if not (isinstance(label, numbers.Integral) and isinstance(name, str)):
            raise TypeError(
                f"class_names must map whole numbers to text, not {label!r} to {name!r}"
            )
    return {int(label): str(names[label]) for label in sorted(names)} or None
