"""Every score at once."""

from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from regionkit.image.gate import takes_images
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_labels
from regionkit.metrics import agreement, superpixels
from regionkit.metrics.overlaps import Truth, as_scored, overlaps


@takes_images
def scores(
    labels: ImageLike,
    truth: Truth | None = None,
    *,
    image: ImageLike | None = None,
    mask: ArrayLike | None = None,
) -> dict[str, float]:
    """Return every score that the arguments allow, by the name of its function.

    ``regions`` counts the labels in use, and ``misclassification`` is the fraction. Explained
    variation needs ``image``. Other arguments are as in `covering`.

    Examples
    --------
    >>> scores([[1, 1, 1, 2]], [[1, 1, 2, 2]])["asa"]
    0.75
    """
    ids = as_labels(labels, mask=mask)
    valid = as_scored(mask, ids.shape)
    found: dict[str, float] = {"regions": len(np.unique(ids if valid is None else ids[valid]))}
    if truth is not None:
        tables = overlaps(ids, truth, valid)
        of_pieces = overlaps(superpixels.connected_pieces(ids, valid), truth, valid)
        found |= {
            "covering": fmean(map(agreement.covering_of, tables)),
            "rand_index": fmean(map(agreement.rand_index_of, tables)),
            "adjusted_rand_index": fmean(map(agreement.adjusted_rand_index_of, tables)),
            "variation_of_information": fmean(map(agreement.variation_of, tables)),
            "misclassification": fmean(map(agreement.unmatched_area, tables)) / tables[0].total,
            "asa": fmean(map(superpixels.asa_of, of_pieces)),
            "undersegmentation_error": fmean(map(superpixels.undersegmentation_of, of_pieces)),
            "boundary_recall": superpixels.boundary_recall(ids, truth, mask=valid),
        }
    if image is not None:
        found["explained_variation"] = superpixels.explained_variation(ids, image, mask=valid)
    return found | {"compactness": superpixels.compactness(ids, mask=valid)}
