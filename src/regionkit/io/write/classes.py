"""The class of each region, from an image of classes or from one value a region."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Labels
from regionkit.image.arguments import as_image
from regionkit.image.foreign import native_labels
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_labels, class_values
from regionkit.io.class_ids import name_of_cell, number_classes
from regionkit.regions.by_region import ByRegion


class Classes(NamedTuple):
    """Whole numbers for the regions that have a class, and the names of those that have one."""

    of_regions: ByRegion
    names: Mapping[int, str]
    are_attributes: bool = False
    """Whether tables hold them already, as a field of the input."""


def is_class_image(classes: object) -> bool:
    """Tell an image of classes from one value a region."""
    if isinstance(classes, Image | Mapping):
        return isinstance(classes, Image)
    return np.ndim(classes) > 1  # type: ignore[arg-type]


def without_value(labels: ImageLike, ignored: int, source: ImageLike | None = None) -> Image:
    """Mark the pixels as missing at which the labels, or else ``source``, hold a value."""
    image = as_image(native_labels(labels if source is None else source), channel_axis=None)
    values = image.bands if image.indices is None else image.indices[..., None]
    is_kept = (values != ignored).any(axis=-1)
    return as_image(native_labels(labels), mask=is_kept, channel_axis=None)


def majority_classes(labels: ImageLike, classes: ImageLike) -> ByRegion:
    """Return the commonest class in each region. Pixels of 0 have none, and do not vote."""
    from regionkit.regions.measure.method import measure

    image = as_image(native_labels(classes), channel_axis=None)
    values, _, are_colours = class_values(image, "classes")
    if are_colours:
        values = as_labels(image, "classes")
    if (shape := as_image(labels, channel_axis=None).bands.shape[:-1]) != values.shape:
        raise ValueError(f"classes must have the labels' shape {shape}, not {values.shape}")
    votes = Image(values, "ZYX"[-values.ndim :], nodata=0)
    table = measure(labels, votes, properties=["majority"])
    has_class = ~np.isnan(table["majority_0"])
    return ByRegion(table["label"][has_class], table["majority_0"][has_class])


def as_classes(column: ByRegion, names: Mapping[int, str] | None, ignored: int | None) -> Classes:
    """Check each region's number or name. Names get their ids from ``names``, or by their rank."""
    if column.values.dtype.kind in "biuf":
        values = column.values
        has_class = (values == values) & (values != ignored)
        ids = values[has_class]
        if (wrong := ids[(ids < 0) | (ids >= 2**63) | (ids % 1 != 0)]).size:
            raise ValueError(
                f"classes must be names or whole numbers from 0, not {wrong[0]}; --ignore or "
                "ignore= leaves out one value"
            )
    else:
        texts = list(map(name_of_cell, column.values.tolist()))
        names = names or number_classes(filter(None, texts))
        id_of = {name: label for label, name in names.items()}
        if unknown := set(filter(None, texts)) - id_of.keys():
            raise ValueError(f"the class {min(unknown)!r} is not among the names of the classes")
        has_class = np.array([bool(it) and id_of[it] != ignored for it in texts], np.bool_)
        ids = np.array([id_of.get(text, 0) for text in texts], np.int64)[has_class]
    return Classes(ByRegion(column.ids[has_class], ids.astype(np.int64)), names or {})


def check_named(ids: Labels, names: Mapping[int, str]) -> None:
    """Refuse names that leave a class out, as a list that is off by one does."""
    if lacking := set(ids.tolist()) - names.keys():
        raise ValueError(
            f"class {min(lacking)} has no name, as those given are for {min(names)} to "
            f"{max(names)}; name it too, or leave it out with --ignore or ignore="
        )
