"""Zonal statistics: each feature is measured over all its pixels, whatever overlaps it."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from regionkit._core.arrays import Array, Mask, Table
from regionkit._core.notices import notice
from regionkit.image.image import Image
from regionkit.io.read.annotations.drawing import PlacedFeatures
from regionkit.regions.footprints.layers import assign_layers
from regionkit.regions.measure.method import measure

_ZERO_IF_OUTSIDE = ("n_pixels", "area")
_RENAMED = "region_{}"


@dataclasses.dataclass(frozen=True, eq=False)
class Zones:
    """The features of a file, or some of them, on an image."""

    placed: PlacedFeatures
    is_kept: Mask
    valid: Mask | None = None
    """Where it is False, a pixel belongs to no feature."""

    @classmethod
    def of(cls, placed: PlacedFeatures) -> "Zones":
        return cls(placed, np.ones(len(placed.features), np.bool_))

    @property
    def ids(self) -> Array:
        return self.placed.features.ids[self.is_kept]

    def labels(self, is_shown: Mask | bool = True) -> Image:
        """Return the features as one image, in which the smaller lie on top."""
        painted = self.placed.paint(self.placed.features.ids * (self.is_kept & is_shown))
        return dataclasses.replace(painted, stored_mask=self.valid)

    def layers(self) -> Iterator[Image]:
        """Yield as many images as it takes for each feature to be whole in one of them."""
        for layer in np.unique(self._layers[self.is_kept]).tolist() or [0]:
            yield self.labels(self._layers == layer)

    def measure(self, image: Image | None, **options: Any) -> Table:
        """Return a row a feature, in the file's order. One with no pixel has NaN."""
        if options.get("properties") is not None and not isinstance(options["properties"], str):
            options["properties"] = list(options["properties"])  # each layer goes through them
        parts = [measure(labels, image, **options) for labels in self.layers()]
        ids, by_id = self.ids, np.argsort(self.ids, kind="stable")
        found = np.concatenate([part["label"] for part in parts])
        rows = by_id[np.searchsorted(ids[by_id], found)]
        table = {"label": ids}
        for name in list(parts[0])[1:]:
            values = np.concatenate([part[name] for part in parts])
            has_gaps = len(found) < len(ids) and name not in _ZERO_IF_OUTSIDE
            column = np.full(len(ids), np.nan) if has_gaps else np.zeros(len(ids), values.dtype)
            column[rows] = values
            table[name] = column
        return table

    def with_attributes(self, measured: Table) -> Table:
        """Put the features' own columns after ``label``. Ours give way where names clash."""
        own = {name: it[self.is_kept] for name, it in self.placed.features.attributes.items()}
        taken, names = {name.casefold() for name in own}, {}
        for name in measured:
            names[name] = name
            while names[name].casefold() in taken:
                names[name] = _RENAMED.format(names[name])
            taken.add(names[name].casefold())
        if renamed := [new for name, new in names.items() if new != name]:
            listed = ", ".join(renamed[:3] + ["…"] * (len(renamed) > 3))
            notice(
                f"the fields of {self.placed.features.name} keep their names, so {len(renamed)} "
                f"new column(s) are called {listed}"
            )
        ours = {names[name]: column for name, column in measured.items()}
        return {names["label"]: measured["label"]} | own | ours

    @functools.cached_property
    def _layers(self) -> Array:
        return assign_layers(self.placed.footprints)
