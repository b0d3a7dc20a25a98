"""The RGB colour cube."""

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit.cluster.points import as_vectors
from regionkit.image.arguments import as_raster
from regionkit.image.histogram import BINS, count_cells, cube_channels, cube_range
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.plot.axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# From here the grey line, along which most colours lie, crosses the picture.
_ELEVATION = 18
_AZIMUTH = -62
_LARGEST_DOT = 350  # in square points
_MOST_NUMBERED = 32


def color_cube(
    image: ImageLike,
    centers: ArrayLike | None = None,
    *,
    bins: int = BINS,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw an image's colours in the RGB cube, each in its own colour and sized by its count.

    Parameters
    ----------
    image : Image or array_like
    centers : (k, C) array_like, optional
        Colours to mark and number, such as ``kmeans(image, k).colors``.
    bins : int
        As for `regionkit.color_histogram`.
    mask, channel_axis
        As for every image function.
    ax : Axes3D, optional

    Returns
    -------
    Axes3D
    """
    raster = as_raster(image, mask=mask, channel_axis=channel_axis)
    counts, (low, high) = count_cells(raster, bins), cube_range(raster)
    channels = cube_channels(raster.n_channels)
    marks = None if centers is None else as_vectors(centers, "centers")
    if marks is not None and marks.shape[1] != raster.n_channels:
        raise ValueError(f"centers must have shape (k, {raster.n_channels}), not {marks.shape}")
    axes: Any = axes_or_new(ax, projection="3d")
    if axes.name != "3d":
        raise ValueError("ax must be made with projection='3d'")
    axes.computed_zorder = False  # so that the centres stay in front
    _draw_frame(axes, low, high)
    shades = (np.argwhere(counts) + 0.5) / len(counts)
    areas = (
        _LARGEST_DOT * BINS / len(counts) * (counts[counts > 0] / max(counts.max(), 1)) ** (2 / 3)
    )
    places = (low + shades * (high - low)).T
    axes.scatter(
        *places, c=shades, s=areas + 2, depthshade=False, edgecolors="#0004", linewidths=0.3
    )
    if marks is not None:
        _mark_centres(axes, marks[:, channels])
    names = ["red", "green", "blue"] if raster.is_photo else [f"band {at}" for at in channels]
    axes.set(xlabel=names[0], ylabel=names[1], zlabel=names[2])
    result: Axes = axes
    return result


def _draw_frame(axes: Any, low: float, high: float) -> None:
    corners = np.array(list(itertools.product((low, high), repeat=3)))
    for first, second in itertools.combinations(corners, 2):
        if np.count_nonzero(first != second) == 1:
            axes.plot(*np.transpose([first, second]), color="0.55", linewidth=0.7, zorder=0)
    axes.set(xlim=(low, high), ylim=(low, high), zlim=(low, high))
    axes.set_box_aspect((1, 1, 1), zoom=0.92)
    axes.view_init(_ELEVATION, _AZIMUTH)
    axes.grid(visible=False)


def _mark_centres(axes: Any, centres: Array) -> None:
    from matplotlib.patheffects import withStroke

    axes.scatter(
        *centres.T, marker="X", s=70, c="black", edgecolors="white", depthshade=False, zorder=3
    )
    halo = [withStroke(linewidth=2.5, foreground="white")]
    for label, centre in enumerate(centres if len(centres) <= _MOST_NUMBERED else (), 1):
        axes.text(*centre, f"  {label}", path_effects=halo, zorder=4)
