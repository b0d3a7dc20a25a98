"""The result of classifying an image's regions."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels, Table, label_dtype
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.image.labels import as_any_labels
from regionkit.regions.by_region import ByRegion
from regionkit.regions.class_names import names_of
from regionkit.regions.components.method import components
from regionkit.regions.editing import paint
from regionkit.regions.relate import tabulate
from regionkit.segmentation.classify.classifier import Classifier
from regionkit.segmentation.classify.compatibility import notice_differences
from regionkit.segmentation.classify.description import checked_image, described
from regionkit.segmentation.classify.division import computed
from regionkit.segmentation.classify.features import DescribedRegions
from regionkit.segmentation.classify.report import AccuracyReport
from regionkit.segmentation.classify.training import TrainingTable


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Classification:
    """The class of each region of an image, and the classifier that found them.

    For an image on Dask, ``labels``, ``confidence`` and ``regions`` are Dask arrays.

    Attributes
    ----------
    regions : ndarray of int
        The regions that were classified, with 0 where the image is missing.
    table : dict of 1-D ndarray
        A row for each region, with its ``label``, the name of its ``class``, its ``class_id`` and
        its ``confidence``. `write` takes it as ``columns``.
    """

    regions: Labels
    table: Table
    _classifier: Classifier
    _place: Image

    @functools.cached_property
    def labels(self) -> Labels:
        """Each pixel's class, by the ids of the samples. It is 0 outside the regions."""
        return self._painted(self.table["class_id"], 0)

    @functools.cached_property
    def confidence(self) -> Array:
        """The probability that the estimator gives each pixel's class. NaN outside the regions."""
        return self._painted(self.table["confidence"].astype(np.float32), np.nan)

    @property
    def class_names(self) -> dict[int, str]:
        """From each id in ``labels`` to its name."""
        return dict(self.training.class_names)

    @property
    def training(self) -> TrainingTable:
        """What was learnt from. Its ``save`` keeps it for another day."""
        return self._classifier.training

    @property
    def report(self) -> AccuracyReport:
        """The cross-validation, which runs when it is first asked for. Print it to read it."""
        return self._classifier.report

    @property
    def accuracy(self) -> float:
        """The share of held-out sample pixels that got their class, or NaN if there are none."""
        return self.report.accuracy

    def predict(
        self,
        image: ImageLike,
        *,
        regions: ImageLike | None = None,
        mask: ArrayLike | None = None,
        spacing: Sequence[float] | None = None,
        channel_axis: ChannelAxis = "auto",
    ) -> Labels:
        """Return the ``labels`` of another image with the same bands, in the same units.

        ``classify(image, result)`` gives its regions and confidence too.
        """
        checked = checked_image(image, regions, mask, spacing, channel_axis)
        found = described(checked, regions, None, self.training.source)
        return classified(found, self._classifier).labels

    def dissolve(self) -> "Classification":
        """Join the neighbouring regions of one class. Their confidence is the mean by area."""
        by_faces = 2 * self.regions.ndim
        joined = computed(as_any_labels(components(self.labels, connectivity=by_faces)))
        pairs = tabulate(joined, self.regions)
        pairs = pairs.take(pairs.labels > 0)
        parts = np.searchsorted(self.table["label"], pairs.values)
        ids, first, rows = np.unique(pairs.labels, return_index=True, return_inverse=True)
        sums = np.bincount(rows, pairs.counts * self.table["confidence"][parts])
        confidence = sums / np.bincount(rows, pairs.counts)
        classes = self.table["class_id"][parts[first]]
        table = _as_table(ids, classes, confidence, self.class_names)
        return dataclasses.replace(self, regions=joined, table=table)

    def to_image(self) -> Image:
        """Return ``labels`` with the names of the classes and the image's place, for `write`."""
        return dataclasses.replace(self._place, pixels=self.labels, class_names=self.class_names)

    def _painted(self, values: Array, background: float) -> Array:
        by_id = ByRegion(self.table["label"], values)
        return paint.run(as_any_labels(self.regions), by_id, np.array(background, values.dtype))

    def __repr__(self) -> str:
        names = ", ".join(self.class_names.values())
        return f"<Classification of {len(self.table['label']):,} regions as {names}>"


def classified(regions: DescribedRegions, classifier: Classifier) -> Classification:
    training, names = classifier.training, classifier.training.class_names
    notice_differences(training.source, training.features, regions)
    classes, confidence = classifier.predict(regions.features)
    table = _as_table(regions.ids, classes.astype(label_dtype(max(names))), confidence, names)
    return Classification(regions.labels, table, classifier, regions.place)


def _as_table(ids: Labels, classes: Labels, confidence: Array, names: dict[int, str]) -> Table:
    return {
        "label": ids,
        "class": names_of(classes, names),
        "class_id": classes,
        "confidence": confidence,
    }
