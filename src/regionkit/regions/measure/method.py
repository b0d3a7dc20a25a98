"""A table of each region's size, shape and intensity."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Table
from regionkit._core.checks import check_choice
from regionkit.image.arguments import as_raster
from regionkit.image.crs import map_unit
from regionkit.image.foreign import ChannelAxis
from regionkit.image.gate import takes_images
from regionkit.image.georeference import ground_spacing
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_image_of, as_labels
from regionkit.image.raster import as_spacing
from regionkit.regions.graph.adjacency import spacing_of
from regionkit.regions.measure.columns import Request, to_table
from regionkit.regions.measure.totals import total_regions

GROUPS = ("area", "bbox", "centroid", "perimeter", "moments", "convex", "feret", "intensity")


@takes_images
def measure(
    labels: ImageLike,
    image: ImageLike | None = None,
    *,
    properties: Iterable[str] | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Table:
    """Measure each region of a flat image or a volume.

    Lengths and areas are in the units of the spacing. In a volume, ``area`` is the volume,
    ``perimeter`` the surface and ``circularity`` the sphericity.

    Parameters
    ----------
    labels : (H, W) or (Z, H, W) array_like of int
        Non-negative ids. 0 is no region.
    image : array_like or Image, optional
        The source of intensities. Its missing samples are left out of their band's statistics.
    properties : iterable of str, optional
        The groups of columns to compute. The default is all that apply.

        - ``area``: ``n_pixels``, ``area``
        - ``bbox``: ``bbox_min_x``, ``bbox_max_x`` and so on, in pixels, as a slice takes them
        - ``centroid``: ``centroid_x`` and so on, and if georeferenced ``map_x`` and ``map_y``
        - ``perimeter``: ``perimeter`` (a smooth estimate), ``edge_perimeter`` (pixel sides),
          ``circularity``, ``euler_number``
        - ``moments``: ``axis_major``, ``axis_minor``, ``orientation``, ``eccentricity``; a volume
          has ``axis_middle`` too, and its orientation is a vector, ``orientation_x`` and so on
        - ``convex``: ``convex_area``, ``solidity``
        - ``feret``: ``feret_min``, ``feret_max``
        - ``intensity``: ``mean_0``, ``std_0``, ``min_0``, ``max_0`` and so on for each band
    mask : array_like of bool, optional
        Pixels where it is False belong to no region.
    spacing : sequence of float, optional
        Pixel size along each axis. The default is that of ``image`` or ``labels``, or else 1.
    channel_axis : int, None or "auto"
        The axis of ``image`` that holds its bands.

    Returns
    -------
    dict of 1-D ndarray
        ``label`` and the other columns, ready for ``pandas.DataFrame``. There is a row for each id
        that has pixels, by ascending id.

    Examples
    --------
    >>> table = measure([[1, 1, 5]], [[10, 20, 70]], properties=["area", "intensity"])
    >>> table["label"].tolist(), table["area"].tolist(), table["mean_0"].tolist()
    ([1, 5], [2.0, 1.0], [15.0, 70.0])
    """
    ids = as_labels(labels, mask=mask)
    request = check_request(labels, image, ids.ndim, properties, spacing)
    checked = None if image is None else as_image_of(image, ids.shape, channel_axis)
    raster = as_raster(checked) if checked is not None and "intensity" in request.groups else None
    return to_table(total_regions(ids, raster, request.groups), request)


def check_request(
    labels: ImageLike,
    image: ImageLike | None,
    ndim: int,
    properties: Iterable[str] | None,
    spacing: Sequence[float] | None,
) -> Request:
    """Check the options of `measure`, and fill in those that its images give."""
    if properties is None:
        properties = [group for group in GROUPS if group != "intensity" or image is not None]
    names = [properties] if isinstance(properties, str) else properties
    groups = frozenset(check_choice("each of properties", name, GROUPS) for name in names)
    if "intensity" in groups and image is None:
        raise ValueError("properties include 'intensity', which needs an image, but image is None")
    pixel_size = as_spacing(spacing_of(spacing, image, labels), ndim)[-ndim:]
    for source in (image, labels):
        if isinstance(source, Image) and source.transform:
            own = ground_spacing(source.transform, source.crs, source.plane_shape)
            radius = map_unit(source.crs).globe_radius if pixel_size == own else None
            return Request(groups, np.array(pixel_size), source.transform, radius)
    return Request(groups, np.array(pixel_size), None, None)
