"""Labels on their way to files, with what several formats derive from them."""

import dataclasses
import functools
import numbers
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from regionkit._core.arrays import Array, Labels, Table
from regionkit._core.checks import check_number
from regionkit.image.class_names import as_class_names
from regionkit.image.georeference import Transform
from regionkit.image.image import Image
from regionkit.io.class_ids import CLASS_FIELD
from regionkit.io.write.classes import Classes
from regionkit.regions.by_region import ByRegion, ids_in
from regionkit.regions.class_names import names_of

if TYPE_CHECKING:
    from regionkit.cluster.trees.hierarchy import Hierarchy
    from regionkit.io.window import Window
    from regionkit.regions.polygons.result import Polygons

DEFAULT_LAYER = "regions"


@dataclasses.dataclass(frozen=True)
class ExportOptions:
    """The options of :func:`regionkit.write`, which documents them."""

    tolerance: float = 0.0
    smooth: bool = False
    rle: bool = False
    categories: bool = False
    properties: Sequence[str] | None = None
    layer: str = DEFAULT_LAYER
    named_columns: bool = False
    class_names: Mapping[int, str] | None = None
    ignore: int | None = None

    def __post_init__(self) -> None:
        check_number("tolerance", self.tolerance, least=0)
        as_class_names(self.class_names)
        if isinstance(self.ignore, bool) or not isinstance(self.ignore, numbers.Integral | None):
            raise TypeError(f"ignore must be a whole number, such as 255, not {self.ignore!r}")


@dataclasses.dataclass(eq=False)
class Export:
    """Checked labels and their context. Each derived part is computed once, on demand."""

    is_lazy: ClassVar[bool] = False
    has_own_shapes: ClassVar[bool] = False
    """Whether ``shapes`` are an input's, and not the outlines of the labels."""

    labels: Labels
    image: Image | None = None
    """The picture that the labels divide: the source of intensities."""
    reference: Image | None = None
    """The source of spacing and georeferencing: the image, or else the label file itself."""
    name: str = ""
    """The image's file name."""
    options: ExportOptions = ExportOptions()
    hierarchy: "Hierarchy | None" = None
    command: str = ""
    """The command line that gives these labels, less the cut if there is a hierarchy."""
    shown: Image | None = None
    """What to display in place of the image, such as three of its bands."""
    columns: Mapping[str, ByRegion] = dataclasses.field(default_factory=dict)
    """The caller's own, which follow the measurements."""
    class_names: Mapping[int, str] | None = None
    """The name of each label, if the labels are classes."""
    classes: Classes | None = None
    """The class of each region, if the labels are instances that have one."""
    by_feature: "Export | None" = None
    """The input's features, for the formats that hold each whole though they overlap."""
    remark: str = ""
    """What the interactive page says in place of its slider."""
    window: "Window | None" = None
    """Where the labels lie in a larger scene, in which tables then give positions."""

    @property
    def labels_are_classes(self) -> bool:
        return self.classes is None and bool(self.options.categories or self.class_names)

    @property
    def names(self) -> Mapping[int, str]:
        """The names of the classes, whichever way the regions have them."""
        return self.classes.names if self.classes else self.class_names or {}

    @property
    def picture(self) -> Image | None:
        """The source of all displayed colours."""
        return self.shown or self.image

    @property
    def largest(self) -> int:
        return int(self.labels.max())

    def count(self) -> int:
        """Return the number of distinct labels other than 0."""
        return len(ids_in(self.labels))

    @property
    def in_memory(self) -> "Export":
        """The regions as NumPy arrays, for the formats that need all of them at once."""
        return self

    def tables(self) -> Iterator[Table]:
        """Yield the regions' measurements, in at least one batch."""
        yield self._table

    def features(self) -> Iterator[tuple[Table, "Polygons"]]:
        """Yield the same batches, each with the polygons of its rows in pixel coordinates."""
        from regionkit.regions.polygons.method import polygons

        yield self._table, polygons(self.labels, tolerance=self.options.tolerance)

    def in_scene(self, table: Table) -> Table:
        """Count a table's positions from the scene's corner, if the labels are a window of it."""
        if self.window and self.reference and self.reference.spacing:
            return self.window.in_scene(table, self.reference.spacing)
        return table

    def on_whole_scene(self) -> "Export":
        """Return the regions on all their scene's grid. Of the picture only the name goes along."""
        if self.window is None:
            return self
        labels = self.window.padded(self.labels)
        return dataclasses.replace(self, labels=labels, image=None, reference=None, shown=None)

    @property
    def crowds(self) -> Sequence[int]:
        """The labels that stand for many objects, as some of COCO's do."""
        return ()

    def layers(self) -> Iterator[Labels]:
        """Yield images that between them hold each region whole."""
        yield self.labels

    def shapes(self) -> Iterator[tuple[Table, Array]]:
        """Yield the same batches, each with Shapely's geometries, on the map if there is one."""
        transform, _ = self.georeference
        for table, polygons in self.features():
            yield table, dataclasses.replace(polygons, transform=transform).to_shapely()

    @property
    def shapes_crs(self) -> str | None:
        return self.georeference[1]

    @property
    def georeference(self) -> tuple[Transform | None, str | None]:
        """The transform from pixels to the map, and the map's reference system."""
        if self.reference and self.reference.transform:
            return self.reference.transform, self.reference.crs
        return None, None

    @property
    def placed_labels(self) -> Image:
        """The labels, with the reference's spacing and georeferencing."""
        facts = self.reference.place if self.reference else {}
        return Image(self.labels, "ZYX"[-self.labels.ndim :], **facts)

    @functools.cached_property
    def _table(self) -> Table:
        from regionkit.regions.measure.method import measure

        return self._completed(measure(self.placed_labels, self.image, **self._table_options))

    @property
    def _table_options(self) -> dict[str, Any]:
        return {name: getattr(self.options, name) for name in ("properties", "named_columns")}

    def _completed(self, measured: Table) -> Table:
        """Add the caller's columns to a batch. True is 1, as every format can hold that."""
        replaced = {name.casefold() for name in self.columns}
        table = {name: it for name, it in measured.items() if name.casefold() not in replaced}
        if CLASS_FIELD not in replaced:
            table |= self._class_column(measured["label"])
        for name, column in self.columns.items():
            table[name] = column.values[column.find(measured["label"])[0]]
        table = {name: it.astype(int) if it.dtype == bool else it for name, it in table.items()}
        return self.in_scene(table)

    def _class_column(self, ids: Labels) -> Table:
        """Return the regions' classes, by name if any has one."""
        if self.classes is None:
            return {CLASS_FIELD: names_of(ids, self.class_names)} if self.class_names else {}
        rows, has_class = self.classes.of_regions.find(ids)
        values, column = self.classes.of_regions.values[rows[has_class]], np.full(len(ids), None)
        column[has_class] = names_of(values, self.names) if self.names else values.tolist()
        return {CLASS_FIELD: column}
