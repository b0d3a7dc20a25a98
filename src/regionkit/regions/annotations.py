"""Labels from a file, with what their ids alone do not tell."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.image.image import Image


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Annotations(Image):
    """An ``Image`` of labels that remembers what was drawn."""

    feature_ids: Array | None = None
    """If the labels are the classes of features, the feature that each pixel has its class from."""
    colours: Mapping[int, str] | None = None
    """For a colour-coded mask, the colour of each id, which names it if it is used as a class."""
    crowds: Mask | None = None
    """The pixels of COCO's crowds: many objects that were not told apart."""

    def map_arrays(self, change: Callable[[Any], Any], **fields: Any) -> Self:
        arrays = {"feature_ids": self.feature_ids, "crowds": self.crowds}
        changed = {name: change(array) for name, array in arrays.items() if array is not None}
        return super().map_arrays(change, **(changed | fields))


def crowds_in(labels: object) -> Mask | None:
    """Return the pixels that are neither one object nor background, if the labels have any."""
    crowds = labels.crowds if isinstance(labels, Annotations) else None
    return None if crowds is None else np.asarray(crowds)
