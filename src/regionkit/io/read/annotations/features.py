"""Shapes with their attributes, as a file holds them."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec
import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, Table, label_dtype
from regionkit._core.notices import notice
from regionkit.io.class_ids import CLASS_FIELD, name_of_cell, number_classes
from regionkit.io.errors import RefusedError


class UnlistedError(RefusedError):
    """A file holds the features of many images, but not of this one."""


@dataclasses.dataclass(frozen=True, eq=False)
class Features:
    """One row a feature."""

    name: str
    """What messages call them."""
    geometries: Array
    """Those of Shapely, or None."""
    attributes: Table
    """Numbers with NaN for gaps, dates with NaT, or objects with None."""
    crs: str | None = None
    coordinates: Literal["declared", "geojson", "pixels"] = "declared"
    """Plain GeoJSON is in longitude and latitude beside a map, and otherwise in pixels."""
    own_ids: Labels | None = None
    """The labels that they had when we wrote them."""
    class_names: Mapping[int, str] | None = None
    """The ids of the names in the field ``class``, where the format numbers them itself."""
    picture: str | None = None
    """The image that they are for, where the file holds those of many."""

    def __len__(self) -> int:
        return len(self.geometries)

    @property
    def ids(self) -> Labels:
        """Each feature's label."""
        if self.own_ids is not None:
            return self.own_ids
        return np.arange(1, len(self) + 1, dtype=label_dtype(len(self)))

    @property
    def is_crowd(self) -> Mask:
        """Whether COCO marks each as many objects that were not told apart."""
        cells = self.attributes.get("iscrowd") if self.picture else None
        return np.zeros(len(self), np.bool_) if cells is None else np.asarray(cells == 1)

    def classes(
        self, field: str, numbering: Mapping[int, str] | None = None
    ) -> tuple[Labels, dict[int, str]]:
        """Return each feature's class, or 0 if its field is empty, and the classes' names.

        ``numbering`` has the ids of these values and of those in other files.
        """
        field = self._field_named(field)
        texts = list(map(name_of_cell, self.attributes[field].tolist()))
        if field == CLASS_FIELD and self.class_names is not None:
            names = dict(self.class_names)
        else:
            names = dict(numbering or number_classes(filter(None, texts)))
            if "0" in names.values():
                notice(
                    f"the classes of {self.name} are numbered from 1, as a label of 0 is no class",
                    routine=True,
                )
        if n_empty := texts.count(""):
            if n_empty == len(texts):
                raise ValueError(f"the field {field!r} is empty in every feature of {self.name}")
            notice(f"{n_empty:,} feature(s) of {self.name} have no {field!r}, and get no class")
        id_of = {name: label for label, name in names.items()}
        dtype = label_dtype(max(names, default=0))
        return np.array([id_of.get(text, 0) for text in texts], dtype), names

    def _field_named(self, field: str) -> str:
        if not isinstance(field, str):
            raise TypeError(f"field must be the name of an attribute, not {field!r}")
        alike = [name for name in self.attributes if name.casefold() == field.casefold()]
        if field in alike or len(alike) == 1:
            return field if field in alike else alike[0]
        listed = ", ".join(map(repr, self.attributes))
        raise ValueError(
            f"{self.name} has no field {field!r}; "
            + (f"its fields are {listed}" if listed else "it has none at all")
        )


def as_column(cells: Sequence[Any]) -> Array:
    """Return values of JSON as numbers if all are, and otherwise as text. None is a gap."""
    kinds = set(map(type, cells))
    filled = kinds - {type(None)}
    if filled == {float} or filled == {int, float}:
        return np.array(cells, np.float64)
    if filled == {bool} or (filled == {int} and all(abs(it or 0) < 2**63 for it in cells)):
        return np.array(cells, None if kinds == filled else object)
    return np.array([it if isinstance(it, str | None) else _as_json(it) for it in cells], object)


def _as_json(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=np.ndarray.tolist).decode()
