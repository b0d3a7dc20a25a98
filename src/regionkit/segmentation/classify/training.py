"""The table from which a classifier learns."""

import dataclasses
import os
from collections.abc import Sequence

import numpy as np

from regionkit._core.arrays import Array, Table
from regionkit.regions.class_names import names_of
from regionkit.segmentation.classify.compatibility import band_order, check_joinable
from regionkit.segmentation.classify.features import Source, feature_names
from regionkit.segmentation.classify.training_file import read_table, write_table


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class TrainingTable:
    """The regions that lie under samples, with their features: all that `classify` learns from.

    There is a row for each region and each sample that has pixels in it.

    Attributes
    ----------
    classes : (N,) ndarray of int
    samples : (N,) ndarray of str
        The polygon or scribble. Cross-validation keeps the rows of one together.
    regions : (N,) ndarray of int
    n_pixels : (N,) ndarray of int
        How many pixels the region and the sample share.
    features : (N, F) ndarray of float32
    class_names : dict from int to str
    """

    classes: Array
    samples: Array
    regions: Array
    n_pixels: Array
    features: Array
    class_names: dict[int, str]
    source: Source

    @property
    def columns(self) -> Table:
        """The table as its file holds it, ready for ``pandas.DataFrame``."""
        names = feature_names(self.source.bands)
        return {
            "class": names_of(self.classes, self.class_names),
            "class_id": self.classes,
            "sample": self.samples,
            "region": self.regions,
            "n_pixels": self.n_pixels,
            **dict(zip(names, self.features.T, strict=True)),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a CSV file, which `classify` takes in place of samples."""
        write_table(path, self.columns, self.source)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "TrainingTable":
        """Read what ``save`` wrote. Rows may have been deleted since, and classes renamed."""
        columns, source = read_table(path)
        names, first, rows = np.unique(columns["class"], return_index=True, return_inverse=True)
        id_of: dict[str, int] = {}
        _assign_ids(id_of, [(int(columns["class_id"][at]), columns["class"][at]) for at in first])
        return cls(
            classes=np.array([id_of[name] for name in names], np.int64)[rows],
            samples=columns["sample"].astype(str),
            regions=columns["region"],
            n_pixels=columns["n_pixels"],
            features=np.column_stack([columns[name] for name in feature_names(source.bands)]),
            class_names=_by_id(id_of),
            source=source,
        )

    def __len__(self) -> int:
        return len(self.classes)

    def __repr__(self) -> str:
        n_samples, n_classes = len(np.unique(self.samples)), len(np.unique(self.classes))
        return f"<TrainingTable {len(self):,} rows, {n_samples:,} samples, {n_classes} classes>"


def join_tables(tables: Sequence[TrainingTable]) -> TrainingTable:
    """Join the tables of several images. Classes of one name are one, whatever their ids."""
    source, id_of, n_regions = tables[0].source, dict[str, int](), 0
    parts = []
    for number, table in enumerate(tables, 1):
        check_joinable(source, table.source)
        _assign_ids(id_of, list(table.class_names.items()))
        own_ids = sorted(table.class_names)
        new_ids = np.array([id_of[table.class_names[it]] for it in own_ids], np.int64)
        classes = new_ids[np.searchsorted(own_ids, table.classes)]
        samples = table.samples
        if len(tables) > 1:  # those of one file are the same samples, also in another image
            is_named = np.strings.find(samples, ":") >= 0
            samples = np.where(is_named, samples, np.strings.add(f"{number}:", samples))
        regions = table.regions + n_regions
        n_regions = int(regions.max(initial=n_regions))
        parts.append((classes, samples, regions, table.n_pixels, _features_like(table, source)))
    classes, samples, regions, n_pixels, features = map(np.concatenate, zip(*parts, strict=True))
    return TrainingTable(classes, samples, regions, n_pixels, features, _by_id(id_of), source)


def _assign_ids(id_of: dict[str, int], classes: list[tuple[int, str]]) -> None:
    """Add the names that are new. Each keeps its id, unless another has that."""
    spare = max([0, *id_of.values(), *(own for own, _ in classes)])
    taken = {0, *id_of.values()}
    for own, name in sorted(classes):
        if name not in id_of:
            id_of[name] = (spare := spare + 1) if own in taken else own
            taken.add(id_of[name])


def _by_id(id_of: dict[str, int]) -> dict[int, str]:
    return dict(sorted((number, name) for name, number in id_of.items()))


def _features_like(table: TrainingTable, source: Source) -> Array:
    own = table.source.bands
    position = {name: at for at, name in enumerate(feature_names(own))}
    wanted = feature_names([own[at] for at in band_order(own, source.bands)])
    return table.features.take([position[name] for name in wanted], axis=1)
