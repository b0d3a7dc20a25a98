"""Check the samples, and find the regions that lie under them."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.routing import is_lazy
from regionkit.image.foreign import native_labels
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_any_classes, as_any_labels, as_labels
from regionkit.image.same_place import check_same_place
from regionkit.regions.annotations import Annotations
from regionkit.regions.by_region import ids_in
from regionkit.regions.class_names import names_in
from regionkit.regions.components.method import components
from regionkit.regions.editing.expand import expand
from regionkit.regions.editing.paint import paint
from regionkit.regions.relate import tabulate
from regionkit.segmentation.classify.features import DescribedRegions
from regionkit.segmentation.classify.training import TrainingTable

# Pixels by which pieces are grown before they count as apart: a thin polygon may fall into several.
_REACH = 2


class Samples(NamedTuple):
    """Checked samples. Their arrays may be lazy."""

    classes: Array
    ids: Labels
    """The classes that have pixels."""
    names: dict[int, str]
    """Of those, and of any others that the samples' file names."""
    groups: Array | None
    file_name: str


def as_samples(samples: ImageLike, groups: ImageLike | None, image: Image) -> Samples:
    samples = native_labels(samples)
    classes = _on_grid("samples", samples, image)
    ids = ids_in(as_any_labels(classes))
    named = names_in(samples)
    names = {it: named.get(it, "").strip() or str(it) for it in sorted({*ids.tolist(), *named})}
    names.pop(0, None)
    if groups is None and isinstance(samples, Annotations):
        groups = samples.feature_ids
    own_groups = None if groups is None else _on_grid("groups", native_labels(groups), image)
    return Samples(classes, ids, names, own_groups, getattr(samples, "name", "") or "")


def regions_under(samples: Samples, regions: DescribedRegions) -> TrainingTable:
    """Return a row for each region and each sample that has pixels in it."""
    # One number tells both the sample and the class, so that one count of overlaps serves.
    n_slots = len(samples.ids) + 1
    slots = paint(samples.classes, np.arange(1, n_slots, dtype=np.int32))
    groups = components(expand(slots, _REACH)) if samples.groups is None else samples.groups
    pairs = tabulate(regions.labels, groups.astype(np.int64) * n_slots + slots)
    pairs = pairs.take((pairs.labels > 0) & (pairs.values % n_slots > 0))
    numbers, slot_of_row = np.divmod(pairs.values, n_slots)
    prefix = f"{samples.file_name}:" if samples.file_name else ""
    return TrainingTable(
        classes=samples.ids[slot_of_row - 1].astype(np.int64),
        samples=np.strings.add(prefix, numbers.astype(f"U{len(str(numbers.max(initial=0)))}")),
        regions=pairs.labels.astype(np.int64),
        n_pixels=pairs.counts.astype(np.int64),
        features=regions.features[np.searchsorted(regions.ids, pairs.labels)],
        class_names=samples.names,
        source=regions.source,
    )


def _on_grid(name: str, labels: ImageLike, image: Image) -> Array:
    check_same_place(name, labels, image)
    values, shape = as_any_classes(labels, name)[0], image.bands.shape[:-1]
    if values.shape != shape:
        raise ValueError(
            f"{name} must have the image's shape {shape}, not {values.shape}; "
            "only a georeferenced file can be put on another grid, as read_labels does"
        )
    return values if is_lazy(values) else as_labels(values, name)
