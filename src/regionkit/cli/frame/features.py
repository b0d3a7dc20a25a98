"""Inputs that are features: the window round them, and their way to the outputs."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import regionkit as rk
from regionkit._core.notices import notice
from regionkit.cli.frame.job import Job, Outcome
from regionkit.cli.frame.reader import Reader
from regionkit.io.annotation_formats import holds_features, holds_shapes, may_lie_on_map
from regionkit.io.class_ids import CLASS_FIELD
from regionkit.io.output_formats import Trait, has_trait

if TYPE_CHECKING:
    from regionkit.cli.frame.plan import Files
    from regionkit.image.regridding import MapGrid
    from regionkit.io.read.annotations.features import Features
    from regionkit.io.window import Window
    from regionkit.io.write.export import Export
    from regionkit.io.zones import Zones


@dataclasses.dataclass
class WindowPicker:
    """Picks the part of a scene that holds some features, and remembers where that lay."""

    features: "Features"
    is_mask: bool
    picked: "list[Window]" = dataclasses.field(default_factory=list)
    error: ValueError | None = None
    """Kept for the caller, since a decoder would blame the scene for it."""

    def __call__(self, grid: "MapGrid") -> tuple[range, range]:
        from regionkit.io.read.annotations.placing import window_around
        from regionkit.io.window import Window

        for whole, rows, columns in self.picked:
            if whole.window(rows, columns).matches(grid):
                return range(len(rows)), range(len(columns))
        try:
            spans = window_around(self.features, grid)
        except ValueError as error:
            self.error, spans = self.error or error, (range(1), range(1))
        self.picked.append(Window(grid, *spans))
        return spans

    def window_of(self, image: "rk.Image") -> "Window | None":
        """Return where an image lies in its scene, if it is less than all of that."""
        from regionkit.image.regridding import MapGrid

        if self.error:
            raise self.error
        if own := MapGrid.of(image):
            for window in self.picked:
                if window.scene.window(window.rows, window.columns).matches(own):
                    return None if window.scene.shape == own.shape else window
        return None

    def report(self, image: "rk.Image") -> None:
        if (window := self.window_of(image)) and self.is_mask:
            _, rows, columns = window
            notice(
                f"{image.name}: read only the window round {self.features.name}, rows "
                f"{rows.start}:{rows.stop} and columns {columns.start}:{columns.stop}",
                routine=True,
            )

    def cut(self, companion: "rk.Image", image: "rk.Image") -> "rk.Image":
        """Cut labels that have no place on the map, but the whole scene's shape, as it was cut."""
        if (window := self.window_of(image)) and companion.plane_shape == window.scene.shape:
            return companion.crop(window.rows, window.columns)
        return companion


def window_for(
    job: Job, files: "Files", reader: Reader, labels: Path | None
) -> WindowPicker | None:
    """Return the window to read, if no other input needs the scene's own rows and columns."""
    others = {it for name, it in files.companions.items() if name not in ("picture", "labels")}
    inputs = [*others, *filter(None, [labels])]
    if any(holds_shapes(it) and not may_lie_on_map(it) for it in inputs):
        return None
    from regionkit.io.read.annotations.file import read_features

    if (mask := files.companions.get("mask")) and holds_features(mask):
        features = read_features(mask, None, reader.layer_for(mask, is_mask=True))
        return None if features is None else WindowPicker(features, is_mask=True)
    are_tables = job.outputs and all(has_trait(it, Trait.MEASUREMENTS) for it in job.outputs)
    if labels and holds_features(labels) and are_tables and not (others or files.named):
        features = read_features(labels, None, reader.layer_for(labels))
        return WindowPicker(features, is_mask=False) if features else None
    return None


def write_in_scene(
    path: Path, window: "Window | None", labels: Any, image: "rk.Image | None", **options: Any
) -> None:
    """Do as ``write`` does, with labels that may be a window of their scene."""
    from regionkit.io.write.drafts import atomic_path
    from regionkit.io.write.export import ExportOptions
    from regionkit.io.write.file import check_destination, gather_export, write_regions

    checked = ExportOptions(**options)
    check_destination(path, checked.layer)
    export = gather_export(labels, image, checked, [path])
    export.window = window
    with atomic_path(path) as draft:
        write_regions(draft, export)


def read_zones(
    path: Path, like: "rk.Image", reader: Reader, window: WindowPicker | None
) -> "Zones":
    """Place an input's features on their image, which may be a window of its scene."""
    from regionkit.io.read.annotations.drawing import place_features
    from regionkit.io.zones import Zones
    from regionkit.reading import read_placed

    if window is None or window.is_mask:
        return Zones.of(read_placed(path, like, reader.layer_for(path)))
    return Zones.of(place_features(window.features, like))


def export_zones(
    zones: "Zones",
    labels: "rk.Image",
    picture: "rk.Image",
    classes: "rk.Image | None",
    job: Job,
    outputs: Sequence[Path],
) -> tuple["Export", Outcome]:
    """Prepare features for their outputs. A filter judges each by all its pixels."""
    from regionkit.io.write.classes import without_value
    from regionkit.io.write.feature_export import FeatureExport, field_classes, image_classes
    from regionkit.io.write.file import holds_overlaps, prepare_export

    features, options, own_classes = zones.placed.features, job.export, None
    field = job.reader.field or (CLASS_FIELD if features.class_names is not None else None)
    if classes is not None and options.ignore is not None:
        labels = without_value(labels, options.ignore, classes)
    zones, is_kept = dataclasses.replace(zones, valid=labels.stored_mask), zones.is_kept
    if job.filter.is_set:
        is_kept = job.filter.keeps(zones.measure(None, properties=["area", "border"]), picture)
    if classes is not None:
        own_classes = image_classes(zones, classes, options.class_names)
    elif field:
        own_classes, is_ignored = field_classes(features, field, options, job.shared_classes)
        is_kept = is_kept & ~is_ignored
    elif options.class_names or options.ignore is not None:
        raise ValueError(f"name the --field of {features.name} that holds the classes")
    if not is_kept.all():
        zones = dataclasses.replace(zones, is_kept=is_kept)
        labels = zones.labels()
    export = prepare_export(labels, picture, options, outputs)
    export.by_feature = FeatureExport.of(export, zones)
    export.by_feature.classes = own_classes
    if classes or job.reader.field or options.categories:  # or a label file holds the instances
        export.classes = own_classes
    if not (outputs and all(map(holds_overlaps, outputs))):
        zones.placed.report_hidden(features.ids * is_kept, labels)
    quality = {"left_out": int((~is_kept).sum())} if job.filter.is_set else {}
    return export, Outcome(labels, quality=quality)
