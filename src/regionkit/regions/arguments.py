"""Check labels and what goes with them, whether they are in memory or Dask arrays."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from regionkit._core.arrays import Labels
from regionkit._core.routing import on_dask
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_labels
from regionkit.image.raster import as_spacing


@on_dask("methods.any_labels")
def as_any_labels(
    labels: ImageLike, image: ImageLike | None = None, mask: ArrayLike | None = None
) -> Labels:
    """Check labels. If any argument is lazy they are too, and tell only their ``shape``."""
    return as_labels(labels, mask=mask)


def spacing_of(
    spacing: Sequence[float] | None, ndim: int, *sources: object
) -> tuple[float, float, float]:
    """Check the caller's spacing, or else take that of the first source that has one."""
    known = (source.spacing for source in sources if isinstance(source, Image) and source.spacing)
    return as_spacing(next(known, None) if spacing is None else spacing, ndim)
