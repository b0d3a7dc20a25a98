"""From an image argument to its described regions, made as those of a table if there is one."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from regionkit._core.checks import check_number
from regionkit.image.arguments import as_image, check_not_a_batch
from regionkit.image.foreign import native, native_labels
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.image.labels import image_beside
from regionkit.image.same_place import check_same_place
from regionkit.segmentation.classify.compatibility import region_size_for, with_bands_of
from regionkit.segmentation.classify.division import divide, given_regions, usual_region_size
from regionkit.segmentation.classify.features import DescribedRegions, Source, describe


def checked_image(
    image: ImageLike,
    labels: ImageLike | None,
    mask: ArrayLike | None,
    spacing: Sequence[float] | None,
    channel_axis: ChannelAxis,
) -> Image:
    """Check an image. The shape of any labels beside it tells where its channels are."""
    check_not_a_batch("image", image)
    if shape := getattr(native_labels(labels), "shape", None):
        is_coloured = isinstance(labels, Image) and "C" in labels.axes
        image = image_beside(image, tuple(shape[: len(shape) - is_coloured]), channel_axis)
    return as_image(
        native(image, channel_axis), mask=mask, spacing=spacing, channel_axis=channel_axis
    )


def described(
    image: Image, regions: ImageLike | None, region_size: float | None, like: Source | None
) -> DescribedRegions:
    if region_size is not None:
        if regions is not None:
            raise ValueError("give regions or a region size, not both")
        region_size = check_number("region_size", region_size, least=1)
    if like:
        image = with_bands_of(like, image)
    if regions is not None:
        check_same_place("regions", regions := native_labels(regions), image)
        return describe(given_regions(regions, image), image, None)
    if like:
        region_size = region_size_for(like, region_size)
    region_size = region_size or usual_region_size(image.bands.shape[:-1])
    return describe(divide(image, region_size), image, region_size)
