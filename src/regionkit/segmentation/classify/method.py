"""Classify an image's regions from samples of each class."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.segmentation.classify.classifier import (
    Classifier,
    EstimatorName,
    check_estimator,
    check_two_classes,
)
from regionkit.segmentation.classify.description import checked_image, described
from regionkit.segmentation.classify.result import Classification, classified
from regionkit.segmentation.classify.samples import as_samples, regions_under
from regionkit.segmentation.classify.training import TrainingTable, join_tables

Learnt: TypeAlias = Classification | TrainingTable | str | os.PathLike[str]

_LEARNT = (Classification, TrainingTable, str, os.PathLike)


def classify(
    image: ImageLike,
    samples: ImageLike | Learnt | Sequence[ImageLike | Learnt],
    *,
    regions: ImageLike | None = None,
    region_size: float | None = None,
    groups: ImageLike | None = None,
    estimator: EstimatorName | Any = None,
    seed: int = 0,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Classification:
    """Give each region of an image a class, from samples of each. This needs the ``learn`` extra.

    Parameters
    ----------
    image : array_like or Image
        Grey, RGB or bands, in 2-D or 3-D.
    samples : array_like of int or Image, or what was learnt from other images
        Classes on the image's grid, as `read_labels` gives them, with 0 where there is no sample.
        Or a `TrainingTable`, its CSV file, an earlier `Classification`, or a list of any of these.
    regions : array_like of int, optional
        The regions to classify, such as parcels or nuclei. The default is superpixels.
    region_size : float, optional
        The mean size of those superpixels in pixels. At 1 each pixel is classified. The default is
        the training table's, or else 20, or 27 in a volume, doubled while that gives more than two
        million regions.
    groups : array_like of int, optional
        Which pixels form one sample, which cross-validation never divides. By default each
        feature that `read_labels` drew is one. In other labels each piece of a class is, together
        with any within four pixels of it.
    estimator : str or a classifier of scikit-learn, optional
        ``"extra-trees"``, which is the default, ``"random-forest"``, ``"boosting"`` or
        ``"logistic"``. Of a classifier a copy is fitted, to standardised features.
    seed : int
        For the named estimators, and for the folds.
    mask, spacing, channel_axis
        As for every image function. Missing pixels get class 0.

    Returns
    -------
    Classification

    Examples
    --------
    >>> image = [[10, 11, 12, 90, 91, 92]]
    >>> classify(image, [[1, 0, 0, 0, 0, 7]], region_size=3).labels
    array([[1, 1, 1, 7, 7, 7]], dtype=int32)
    """
    check_estimator(estimator)
    drawn, tables = _sorted_samples(samples)
    if groups is not None and drawn is None:
        raise ValueError("groups go with samples on this image, and a training table has its own")
    checked = checked_image(image, regions if drawn is None else drawn, mask, spacing, channel_axis)
    own = None if drawn is None else as_samples(drawn, groups, checked)
    if own and not tables:
        check_two_classes([own.names[it] for it in own.ids.tolist()])
    found = described(checked, regions, region_size, tables[0].source if tables else None)
    if isinstance(samples, Classification) and estimator is None:
        return classified(found, samples._classifier)
    if own:
        tables.append(regions_under(own, found))
    return classified(found, Classifier(join_tables(tables), estimator, seed))


def training_table(
    image: ImageLike,
    samples: ImageLike,
    *,
    regions: ImageLike | None = None,
    region_size: float | None = None,
    groups: ImageLike | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> TrainingTable:
    """Describe the regions under samples, so that `classify` can learn from several images.

    The arguments are those of `classify`, but the samples may be of one class.

    Examples
    --------
    >>> training_table([[10, 11, 12, 90, 91, 92]], [[1, 1, 0, 0, 0, 7]], region_size=3)
    <TrainingTable 2 rows, 2 samples, 2 classes>
    """
    checked = checked_image(image, samples, mask, spacing, channel_axis)
    own = as_samples(samples, groups, checked)
    return regions_under(own, described(checked, regions, region_size, None))


def _sorted_samples(samples: Any) -> tuple[ImageLike | None, list[TrainingTable]]:
    """Return the samples on the image itself, if there are any, and the tables."""
    is_list = isinstance(samples, list | tuple) and any(isinstance(it, _LEARNT) for it in samples)
    given = samples if is_list else [samples]
    drawn = [it for it in given if not isinstance(it, _LEARNT)]
    if len(drawn) > 1:
        raise ValueError(
            f"samples may hold one label image, not {len(drawn)}; for those of another image, "
            "pass training_table(image, samples)"
        )
    if drawn and drawn[0] is None:
        raise TypeError("samples must be labels or a training table, not None")
    return next(iter(drawn), None), [_as_table(it) for it in given if isinstance(it, _LEARNT)]


def _as_table(learnt: Learnt) -> TrainingTable:
    if isinstance(learnt, Classification):
        return learnt.training
    return learnt if isinstance(learnt, TrainingTable) else TrainingTable.load(learnt)
