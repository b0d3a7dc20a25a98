"""The features of an input on their way to files, each whole and with its own attributes."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping

import numpy as np
import shapely

from regionkit._core.arrays import Array, Labels, Mask, Table
from regionkit.image.georeference import as_matrix
from regionkit.image.image import Image
from regionkit.image.labels import as_labels
from regionkit.image.regridding import MapGrid
from regionkit.io.read.annotations.features import Features
from regionkit.io.read.annotations.placing import system_of
from regionkit.io.write.classes import Classes, as_classes, check_named, majority_classes
from regionkit.io.write.export import Export, ExportOptions
from regionkit.io.zones import Zones
from regionkit.regions.by_region import ByRegion, by_id
from regionkit.regions.class_names import names_in, names_of


@dataclasses.dataclass(eq=False, kw_only=True)
class FeatureExport(Export):
    """For the formats in which regions may overlap. Of ``labels`` it reads only the shape."""

    has_own_shapes = True

    zones: Zones

    @classmethod
    def of(cls, export: Export, zones: Zones) -> "FeatureExport":
        fields = {field.name: getattr(export, field.name) for field in dataclasses.fields(Export)}
        return cls(**fields, zones=zones)

    def count(self) -> int:
        return len(self.zones.ids)

    @property
    def crowds(self) -> list[int]:
        features = self.zones.placed.features
        ids: list[int] = features.ids[features.is_crowd & self.zones.is_kept].tolist()
        return ids

    def layers(self) -> Iterator[Labels]:
        for layer in map(as_labels, self.zones.layers()):
            is_part = layer.shape != self.labels.shape  # after `on_whole_scene`
            yield self.window.padded(layer) if self.window and is_part else layer

    def shapes(self) -> Iterator[tuple[Table, Array]]:
        features, (transform, _) = self.zones.placed.features, self.georeference
        geometries = features.geometries[self.zones.is_kept]
        if transform and features.coordinates == "pixels":
            matrix = as_matrix(transform)[:2].T
            geometries = shapely.transform(geometries, lambda it: it @ matrix[:2] + matrix[2])
        yield self._table, geometries

    @property
    def shapes_crs(self) -> str | None:
        placed = self.zones.placed
        return system_of(placed.features, MapGrid.of(placed.like)) or super().shapes_crs

    @functools.cached_property
    def _table(self) -> Table:
        measured = self.zones.measure(self.image, **self._table_options)
        table = {
            name: np.where(it, 1, 0) if it.dtype == bool else it for name, it in measured.items()
        }
        if self.classes and not self.classes.are_attributes:
            table |= self._class_column(measured["label"])
        return self.zones.with_attributes(self.in_scene(table))


def image_classes(zones: Zones, classes: Image, names: Mapping[int, str] | None) -> Classes:
    """Give each feature the commonest class among all its pixels."""
    parts = [majority_classes(labels, classes) for labels in zones.layers()]
    ids, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    found = as_classes(by_id(ids, values, "classes"), names or names_in(classes), None)
    if names:
        check_named(found.of_regions.values, names)
    return found


def field_classes(
    features: Features,
    field: str,
    options: ExportOptions,
    numbering: Mapping[int, str] | None = None,
) -> tuple[Classes, Mask]:
    """Return the classes that a field gives, and which features have the ignored one.

    ``class_names`` number the field's names, or name its numbers.
    """
    names, ignored = options.class_names, options.ignore
    ids, own = features.classes(field, numbering)
    numbers = {label: label for label in own}
    if features.class_names is None:  # the ids may be only ranks
        numbers = {label: int(it) for label, it in own.items() if it.removeprefix("-").isdecimal()}
    is_ignored = np.isin(ids, [label for label, it in numbers.items() if it == ignored])
    own = {
        label: it for label, it in own.items() if ignored is None or numbers.get(label) != ignored
    }
    rows = np.argsort(features.ids, kind="stable")
    rows = rows[(ids[rows] > 0) & ~is_ignored[rows]]
    column, used = ByRegion(features.ids[rows], ids[rows]), np.unique(ids[rows]).tolist()
    if not names:
        return Classes(column, own, are_attributes=True), is_ignored
    if all(it in numbers for it in used) and any(own[it] not in names.values() for it in used):
        check_named(np.array([numbers[it] for it in used]), names)
        named = {label: names[it] for label, it in numbers.items() if label in own and it in names}
        return Classes(column, named), is_ignored
    column = column._replace(values=names_of(column.values, own))
    return as_classes(column, names, None)._replace(are_attributes=True), is_ignored
