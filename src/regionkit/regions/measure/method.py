"""A table of each region's size, shape and intensity."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Labels, Table
from regionkit._core.box import Box
from regionkit._core.checks import check_choice
from regionkit._core.routing import on_dask
from regionkit.image.arguments import as_raster
from regionkit.image.crs import map_unit
from regionkit.image.gate import takes_images
from regionkit.image.georeference import ground_spacing
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.image.labels import as_any_labels, as_image_of
from regionkit.regions.measure.measurement import MeasureOptions
from regionkit.regions.measure.totals import MEASUREMENTS, measurements_for, total_regions
from regionkit.regions.spacing import spacing_of


@takes_images
def measure(
    labels: ImageLike,
    image: ImageLike | None = None,
    *,
    properties: Iterable[str] | None = None,
    named_columns: bool = False,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Table:
    """Measure each region of a 2-D image or a volume.

    Lengths and areas are in the units of the spacing. In a volume, ``area`` is the volume,
    ``perimeter`` the surface and ``circularity`` the sphericity.

    Parameters
    ----------
    labels : (H, W) or (Z, H, W) array_like of int
        Non-negative ids. 0 is no region.
    image : array_like or Image, optional
        The source of intensities. Its missing samples are left out of their band's statistics.
    properties : iterable of str, optional
        The groups of columns to compute. ``"default"`` stands for the usual ones: all that apply,
        but the last two.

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
        - ``sum``: ``sum_0`` and so on
        - ``diameter``: ``equivalent_diameter``
        - ``border``: ``touches_border``
        - ``quantiles``: ``q05_0``, ``q25_0``, ``median_0``, ``q75_0``, ``q95_0`` and so on
        - ``majority``: ``majority_0``, the most frequent value, ``majority_share_0`` and so on
    named_columns : bool
        Name columns after the image's ``band_names``, as in ``mean_DAPI``, if it has any.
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
    ids = as_any_labels(labels, image, mask)
    plan = plan_table(labels, image, ids.shape, properties, named_columns, spacing, channel_axis)
    return run(ids, *plan)


@on_dask("methods.measure")
def run(labels: Labels, image: Image | None, options: MeasureOptions) -> Table:
    whole = Box.of((1, *labels.shape)[-3:])
    raster = None if image is None else as_raster(image)
    return total_regions(labels, raster, options, whole, whole).report(options)


def plan_table(
    labels: ImageLike,
    image: ImageLike | None,
    shape: tuple[int, ...],
    properties: Iterable[str] | None,
    named_columns: bool,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> tuple[Image | None, MeasureOptions]:
    """Check the arguments of `measure`. Return the image if it is needed, and the options."""
    groups = _check_groups(properties, has_image=image is not None)
    pixel_size = spacing_of(spacing, len(shape), image, labels)[-len(shape) :]
    options = MeasureOptions(groups, np.array(pixel_size), shape)
    for source in (image, labels):
        if isinstance(source, Image) and source.transform:
            own = ground_spacing(source.transform, source.crs, source.plane_shape)
            radius = map_unit(source.crs).globe_radius if pixel_size == own else None
            options = options._replace(transform=source.transform, globe_radius=radius)
            break
    checked = None if image is None else as_image_of(image, shape, channel_axis)
    check_choice("named_columns", named_columns, (True, False))
    if checked is None or not any(kind.needs_image for kind in measurements_for(groups)):
        return None, options
    if "majority" in groups and checked.indices is not None:
        checked = _palette_classes(checked, groups)
    return checked, options._replace(band_names=_band_names(checked, named_columns))


def _palette_classes(image: Image, groups: frozenset[str]) -> Image:
    """Return a palette image's indices, which are its classes."""
    if groups & {"intensity", "sum", "quantiles"}:
        raise ValueError(
            "the majority of a palette image is one of its indices, but its intensities are "
            "colours; measure 'majority' apart from 'intensity', 'sum' and 'quantiles'"
        )
    assert image.indices is not None
    return Image(image.indices, image.axes.removesuffix("C"), stored_mask=image.stored_mask)


def _band_names(image: Image, are_wanted: bool) -> tuple[str, ...]:
    """Return a distinct name for each band. Some formats take no account of case."""
    numbers = tuple(map(str, range(image.bands.shape[-1])))
    if not (are_wanted and image.band_names):
        return numbers
    names = [name or number for name, number in zip(image.band_names, numbers, strict=False)]
    if len({name.casefold() for name in names}) == len(numbers):
        return tuple(names)
    return tuple(f"{name}_{number}" for name, number in zip(names, numbers, strict=True))


def _check_groups(properties: Iterable[str] | None, has_image: bool) -> frozenset[str]:
    is_possible = {
        group: has_image or not kind.needs_image for kind in MEASUREMENTS for group in kind.groups
    }
    given = "default" if properties is None else properties
    names = [given] if isinstance(given, str) else list(given)
    for name in names:
        check_choice("each of properties", name, (*is_possible, "default"))
        if not is_possible.get(name, True):
            raise ValueError(
                f"properties include {name!r}, which needs an image, but image is None"
            )
    if "default" in names:
        usual = (group for kind in MEASUREMENTS if not kind.is_optional for group in kind.groups)
        names += filter(is_possible.get, usual)
    return frozenset(names) - {"default"}
