"""Labels from a file, with what their ids alone do not tell."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, Self

from regionkit._core.arrays import Array
from regionkit.image.image import Image


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Annotations(Image):
    """An ``Image`` of labels that remembers what was drawn."""

    feature_ids: Array | None = None
    """If the labels are the classes of features, the feature that each pixel has its class from."""
    colours: Mapping[int, str] | None = None
    """For a colour-coded mask, the colour of each id, which names it if it is used as a class."""

    def map_arrays(self, change: Callable[[Any], Any], **fields: Any) -> Self:
        if self.feature_ids is not None:
            fields = {"feature_ids": change(self.feature_ids)} | fields
        return super().map_arrays(change, **fields)
