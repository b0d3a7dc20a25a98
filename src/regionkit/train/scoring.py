"""Score a model on labelled pictures, and choose how its maps are parted."""

import itertools
from collections.abc import Sequence

import numpy as np

from regionkit._core.box import Box
from regionkit._core.ids import look_up
from regionkit._core.threads import parallel_map
from regionkit.metrics.objects import match_objects
from regionkit.segmentation.objects.learned.maps import Mapper
from regionkit.segmentation.objects.learned.model import ObjectModel
from regionkit.segmentation.objects.learned.parting import Parting, part_objects
from regionkit.train.fitting import scale_of
from regionkit.train.labelled import Labelled

# The first of each is the usual best, and wins a tie.
_PROMINENCES = (0.45, 0.6, 0.3, 0.75, 0.2, 0.1)
_CONFIDENCES = (0.75, 0.65, 0.85)


def choose_parting(model: ObjectModel, pictures: Sequence[Labelled]) -> ObjectModel:
    """Return the model with the prominence and the confidence that score best."""
    choices = list(itertools.product(_PROMINENCES, _CONFIDENCES))
    scores = np.mean([_scores(model, picture, choices) for picture in pictures], axis=0)
    prominence, confidence = choices[np.argmax(scores)]
    settings = model.settings._replace(prominence=prominence, confidence=confidence)
    return model._replace(settings=settings)


def score(model: ObjectModel, pictures: Sequence[Labelled]) -> float:
    """Return TP / (TP + FP + FN) at an IoU of 0.5, averaged over the pictures."""
    own = model.settings.prominence, model.settings.confidence
    return float(np.mean([_scores(model, picture, [own]) for picture in pictures]))


def _scores(
    model: ObjectModel, picture: Labelled, choices: Sequence[tuple[float, float]]
) -> list[float]:
    planes, truth, known = picture
    diameter, zoom = scale_of(picture, model.settings)
    whole = Box.of((1, *truth.shape))
    maps = Mapper(model.network, lambda box: planes[:, *box.slices[1:]]).maps(whole, (zoom, zoom))

    def score_with(choice: tuple[float, float]) -> float:
        found = part_objects(maps, Parting(*choice, diameter, crumb=model.settings.crumb))[0]
        # What lies mostly where nothing is labelled is neither right nor wrong.
        sizes = np.bincount(found.ravel())
        is_judged = 2 * np.bincount(found[known], minlength=len(sizes)) > sizes
        return float(match_objects(found * look_up(is_judged, found), truth, mask=known).accuracy)

    return parallel_map(score_with, choices)
