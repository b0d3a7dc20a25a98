"""Fits, lines and arcs, and snakes, drawn where they lie."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Points
from regionkit.image.arguments import as_image
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.raster import as_spacing
from regionkit.plot.axes import axes_or_new
from regionkit.shapes.curves.points import CurveLike, as_points, list_curves
from regionkit.shapes.fitting.circle import Circle
from regionkit.shapes.fitting.line import Line
from regionkit.shapes.fitting.method import Fit
from regionkit.shapes.lines_and_arcs.method import Piece

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# These differ from each other, and from black and white, for most colour-blind people too.
BLUE, ORANGE, _RED = "#2f9be0", "#e69f00", "#d53e00"
_MOST_RADII_SHOWN = 24
_MOST_FRAMES = 12
_LONGEST_BACKDROP = 2000


def backdrop(
    image: ImageLike,
    *,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
    ax: "Axes | None" = None,
) -> "Axes":
    """Show an image in regionkit's coordinates, so that curves drawn on the axes line up with it.

    Parameters
    ----------
    image : Image or array_like
    spacing : (2,) sequence of float, optional
        The height and width of a pixel on the axes. By default the axes count pixels.
    channel_axis
        As for every image function.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    rgb = as_image(image, channel_axis=channel_axis).to_rgb()
    if rgb.ndim != 3:
        raise ValueError(f"image must be 2-D, not a volume of shape {rgb.shape[:3]}; pick a slice")
    height, width = np.multiply(rgb.shape[:2], as_spacing(spacing, 2)[1:])
    step = -(-max(rgb.shape) // _LONGEST_BACKDROP)
    axes = axes_or_new(ax)
    axes.imshow(rgb[step // 2 :: step, step // 2 :: step], extent=(0, width, height, 0))
    axes.autoscale(False)
    return axes


def fits(
    points: CurveLike, found: Fit[Any] | Sequence[Fit[Any]], *, ax: "Axes | None" = None
) -> "Axes":
    """Draw fitted lines, circles or ellipses over their points, with the outliers in grey.

    Parameters
    ----------
    points : (N, 2) array_like or Shapely geometry
    found : Fit or list of Fit
        From ``fit``, ``ransac`` or ``ransac_many`` on these points.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    rows, results = as_points(points), [found] if isinstance(found, Fit) else found
    is_inlier = np.zeros(len(rows), np.bool_)
    for result in results:
        if len(result.inliers) != len(rows):
            raise ValueError(f"found was fitted to {len(result.inliers)} points, not {len(rows)}")
        is_inlier |= result.inliers
    axes = plane_axes(ax)
    size = float(np.clip(60 / np.sqrt(len(rows) + 1), 1.5, 6))
    axes.plot(*rows[~is_inlier].T, ".", color="0.6", markersize=size, zorder=1)
    axes.plot(*rows[is_inlier].T, ".", color=BLUE, markersize=size, zorder=1)
    for result in results:
        axes.plot(*_model_curve(result, rows).T, color=_RED, linewidth=1.2)
    return axes


def pieces(
    found: Sequence[Piece] | Sequence[Sequence[Piece]], *, ax: "Axes | None" = None
) -> "Axes":
    """Draw lines in blue and arcs in orange, with their joins and the arcs' radii.

    Parameters
    ----------
    found : list of Piece, or a list of such lists
        From ``lines_and_arcs``.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    all_pieces = [
        piece for item in found for piece in ([item] if isinstance(item, Piece) else item)
    ]
    arcs = [(piece, piece.model) for piece in all_pieces if isinstance(piece.model, Circle)]
    axes = plane_axes(ax)
    draw_curves(axes, [piece.sample(2) for piece in all_pieces if piece.kind == "line"], color=BLUE)
    draw_curves(axes, [piece.sample(90) for piece, _ in arcs], color=ORANGE)
    joins = [
        end for piece in all_pieces if piece.start != piece.end for end in (piece.start, piece.end)
    ]
    axes.plot(*np.reshape(joins, (-1, 2)).T, ".", color=_RED, markersize=5)
    for piece, circle in arcs if len(arcs) <= _MOST_RADII_SHOWN else ():
        axes.annotate(
            f"R{circle.radius:.4g}",
            tuple(piece.sample(3)[1]),
            xytext=(5, 5),
            textcoords="offset points",
            fontsize="small",
            bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1},
        )
    return axes


def snake(history: ArrayLike, *, closed: bool = True, ax: "Axes | None" = None) -> "Axes":
    """Draw a snake's start in blue, some of its steps faintly, and its end in red.

    Parameters
    ----------
    history : (steps, N, 2) or (N, 2) array_like
        From ``snake_history``, or just the result of ``snake``.
    closed : bool
    ax : Axes, optional
        Such as those from ``backdrop``.

    Returns
    -------
    Axes
    """
    frames = list_curves(history)[0]
    # A snake slows down as it converges, so the early steps show the most.
    shown = np.unique(np.geomspace(1, len(frames), _MOST_FRAMES).round().astype(int)) - 1
    curves = [as_points(frames[index], "history") for index in shown]
    axes = plane_axes(ax)
    draw_curves(axes, curves[1:-1], closed=closed, color=ORANGE, linewidth=0.6, alpha=0.6)
    draw_curves(axes, curves[:-1][:1], closed=closed, color=BLUE, linestyle="--")
    draw_curves(axes, curves[-1:], closed=closed, color=_RED)
    return axes


def plane_axes(ax: "Axes | None") -> "Axes":
    """Return axes with equal scales. On new ones y runs down, as in an image."""
    axes = axes_or_new(ax)
    axes.set_aspect("equal")
    if ax is None:
        axes.invert_yaxis()
    return axes


def draw_curves(axes: "Axes", curves: Sequence[Points], closed: bool = False, **style: Any) -> None:
    """Draw many curves as one artist, with NaN between them."""
    gap = np.full((1, 2), np.nan)
    parts = [part for curve in curves for part in (curve, curve[: int(closed)], gap)]
    axes.plot(*np.vstack([gap, *parts]).T, **style)


def _model_curve(result: Fit[Any], points: Points) -> Points:
    model = result.model
    if isinstance(model, Line):
        feet = model.project(points[result.inliers])
        return feet[np.argsort(feet @ model.direction)[[0, -1]]] if len(feet) else feet
    if not hasattr(model, "sample"):
        raise TypeError(f"found must hold a Line, Circle or Ellipse to be drawn, not {model!r}")
    curve = model.sample(360)
    return np.vstack([curve, curve[:1]])
