"""The default segmentation, and the hierarchy that it is a cut of."""

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Labels
from regionkit._core.routing import on_dask
from regionkit.cluster.trees.hierarchy import Hierarchy
from regionkit.cluster.trees.linkage import LINKAGES
from regionkit.image.arguments import as_any_raster, as_raster
from regionkit.image.gate import takes_images
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.raster import Raster, RasterInfo
from regionkit.regions.components.method import label_classes
from regionkit.segmentation.segment.merging import build_hierarchy
from regionkit.segmentation.segment.plan import AnyLinkage, Leaves, MergePlan, plan_merging

AnyRaster = TypeVar("AnyRaster", bound=RasterInfo)


class SegmentResult(NamedTuple):
    """The labels of `segment`, and how they came about."""

    labels: Labels
    tree: Hierarchy | None
    """The hierarchy that was cut, or None on Dask."""
    chosen: dict[str, Any]
    """Those of ``leaves`` and ``evenness`` that a call must give to cut this same hierarchy."""


@takes_images
def segment(
    image: ImageLike,
    *,
    n_regions: int | None = None,
    level: float | None = None,
    region_size: float | None = None,
    min_size: int = 0,
    linkage: AnyLinkage = "auto",
    leaves: Leaves = None,
    evenness: float | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Labels:
    """Divide an image into the things that it shows. No argument needs tuning.

    Parameters
    ----------
    image : array_like or Image
        Grey, RGB or bands, in 2-D or 3-D.
    n_regions : int, optional
        The exact count, unless the valid pixels form more pieces than that.
    level : float, optional
        From 0 to 1: higher gives fewer regions, and the default is 0.5. Under a classic linkage it
        is in the image's units, and the default is the largest gap between levels.
    region_size : float, optional
        The mean area of a region in pixels, for scenes and slides. Each follows the content, so a
        uniform field stays whole.
    min_size, linkage, leaves, evenness
        As in `hierarchy`. More regions than its usual leaves get the defaults of ``region_size``.
    mask : array_like of bool, optional
        True where pixels are valid. The others get label 0.
    spacing : sequence of float, optional
        Pixel size along each axis.
    channel_axis : int, None or "auto"
        Where the channels are. ``None`` makes a 3-D array a volume.

    Returns
    -------
    ndarray of int32
        Face-connected regions, numbered from 1 in order of first pixel.

    Examples
    --------
    >>> image = np.zeros((60, 80, 3), np.uint8)
    >>> image[15:45, 20:60] = (200, 40, 40)
    >>> np.bincount(segment(image).ravel()).tolist()
    [0, 3600, 1200]
    """
    return segment_with_tree(**locals()).labels


@takes_images
def segment_with_tree(image: ImageLike, **options: Any) -> SegmentResult:
    """Call `segment`, and keep its hierarchy for other cuts."""
    call = inspect.signature(segment).bind(image, **options)
    call.apply_defaults()
    options = call.kwargs
    image_options = {name: options.pop(name) for name in ("mask", "spacing", "channel_axis")}
    raster = as_any_raster(image, **image_options)
    plan = plan_merging(raster, count_islands(raster), **options)
    return SegmentResult(*run(_prepared(raster, plan), plan), plan.chosen)


@takes_images
def hierarchy(
    image: ImageLike,
    *,
    region_size: float | None = None,
    min_size: int = 0,
    linkage: AnyLinkage = "auto",
    leaves: Leaves = None,
    evenness: float | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Hierarchy:
    """Merge neighbouring regions pair by pair, so that any level of detail is one cut away.

    Parameters
    ----------
    image : array_like or Image
    region_size : float, optional
        Build the tree that `segment` cuts for regions of this mean area in pixels. It has 4 to 16
        leaves a region, and an evenness of 0.2.
    min_size : int
        The minimum mapping unit: no region of any cut has fewer pixels, unless it has no neighbour.
    linkage : str
        ``"learned"`` is a model trained on photographs, and ``"contrast"`` a cost with no training.
        ``"auto"`` takes the first for 2-D images, and the second for volumes. ``"single"``,
        ``"complete"``, ``"average"``, ``"centroid"`` and ``"ward"`` are the classic
        linkages of the leaves' mean values.
    leaves : int, "pixels" or array_like of int, optional
        What to start from: that many superpixels, single pixels, or these labels. The default is
        900 superpixels; a volume has 4,000 and a tiny image fewer.
    evenness : float, optional
        How much sooner small regions merge under the learned and the contrast linkage. At 0, the
        default, regions follow the content alone. At 1 they are of similar size.
    mask, spacing, channel_axis
        As in `segment`.

    Examples
    --------
    >>> tree = hierarchy([[0, 1, 7, 9]], linkage="single", leaves="pixels")
    >>> tree.levels.tolist(), tree.cut(n_regions=2).tolist()
    ([1.0, 2.0, 6.0], [[1, 1, 2, 2]])
    """
    raster = as_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    plan = plan_merging(
        raster,
        count_islands(raster),
        region_size=region_size,
        min_size=min_size,
        linkage=linkage,
        leaves=leaves,
        evenness=evenness,
    )
    return build_hierarchy(_prepared(raster, plan), plan)


def _prepared(raster: AnyRaster, plan: MergePlan) -> AnyRaster:
    """The classic linkages take each pixel as it is."""
    return raster if plan.linkage in LINKAGES else raster.without_specks()


@on_dask("methods.segment")
def run(raster: Raster, plan: MergePlan) -> tuple[Labels, Hierarchy | None]:
    tree = build_hierarchy(raster, plan)
    return plan.cut(tree), tree


@on_dask("methods.segment")
def count_islands(raster: Raster) -> int:
    """Return how many face-connected pieces the valid pixels form."""
    if raster.valid is None:
        return 1
    # As int32, the mask shares its compiled code with the masked superpixels.
    return int(label_classes(raster.valid.astype(np.int32), 0, None, reach=1)[1])
