"""The size of a pixel, for what is measured on labels."""

from collections.abc import Sequence

from regionkit.image.image import Image
from regionkit.image.raster import as_spacing


def spacing_of(
    spacing: Sequence[float] | None, ndim: int, *sources: object
) -> tuple[float, float, float]:
    """Check the caller's spacing, or else take that of the first source that has one."""
    known = (source.spacing for source in sources if isinstance(source, Image) and source.spacing)
    return as_spacing(next(known, None) if spacing is None else spacing, ndim)
