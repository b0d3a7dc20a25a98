"""Labels on their way into a run on Dask, and ids on their way out."""

from numpy.typing import ArrayLike

from regionkit._core.arrays import Labels, label_dtype
from regionkit.distributed.engine.labels import LazyLabels, as_lazy_labels
from regionkit.image.image import ImageLike


class RoutedLabels(LazyLabels):
    """Lazy labels that send a step marked ``on_dask`` to its counterpart."""

    is_lazy = True

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape)


def as_any_labels(
    labels: ImageLike, image: ImageLike | None = None, mask: ArrayLike | None = None
) -> RoutedLabels:
    return RoutedLabels(*as_lazy_labels(labels, "labels", image, mask=mask))


def narrow_ids(ids: Labels) -> Labels:
    """Give the ids of all chunks the dtype that they would have in memory."""
    return ids.astype(label_dtype(int(ids.max(initial=0))))
