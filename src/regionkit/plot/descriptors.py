"""Descriptions of one curve: its Ψ–s curve, slope density, spectrum and reconstructions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from regionkit._core.checks import check_choice, check_count
from regionkit.plot.axes import axes_or_new
from regionkit.plot.shapes import plane_axes
from regionkit.shapes.curves.batch import as_curves, find_edges
from regionkit.shapes.curves.points import CurveLike, as_points, to_complex
from regionkit.shapes.descriptors import tangent
from regionkit.shapes.descriptors.elliptic import elliptic_curve, elliptic_fourier
from regionkit.shapes.descriptors.fourier import fourier_descriptors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DEGREE_STEPS = [1, 1.5, 3, 4.5, 9, 10]
_POINTS_PER_HARMONIC = 16


def psi_s(
    points: CurveLike,
    *,
    closed: bool = True,
    smoothing: float | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot a curve's tangent angle against its arc length.

    Parameters
    ----------
    points, closed, smoothing
        As for `regionkit.psi_s`, but one curve.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    curve = tangent.psi_s(as_points(points), closed=closed, smoothing=smoothing)
    axes = axes_or_new(ax)
    degrees = np.degrees(np.append(curve.psi, curve.psi[-1]))
    axes.plot(np.append(curve.s, curve.length), degrees, drawstyle="steps-post")
    axes.set(xlabel="arc length s", ylabel="tangent angle Ψ, degrees")
    axes.locator_params(axis="y", steps=_DEGREE_STEPS)
    axes.grid(alpha=0.3)
    return axes


def slope_density(
    points: CurveLike,
    *,
    bins: int = 36,
    closed: bool = True,
    smoothing: float | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot the share of a curve's length that runs in each direction.

    Parameters
    ----------
    points, bins, closed, smoothing
        As for `regionkit.slope_density`, but one curve.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    shares = tangent.slope_density(as_points(points), bins=bins, closed=closed, smoothing=smoothing)
    axes = axes_or_new(ax)
    axes.bar(np.arange(bins) * 360 / bins, shares, width=0.9 * 360 / bins)
    axes.set(xlabel="tangent angle Ψ, degrees", ylabel="share of the length")
    axes.set_xticks(range(0, 361, 45))
    return axes


def spectrum(
    points: CurveLike, order: int = 20, *, smoothing: float | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Plot the power spectrum of a closed curve's tangent angle.

    Parameters
    ----------
    points, order, smoothing
        As for `regionkit.fourier_descriptors`, but one curve.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    power = fourier_descriptors(as_points(points), order, smoothing=smoothing).power[1:]
    axes = axes_or_new(ax)
    axes.bar(np.arange(len(power)) + 1, power)
    axes.set(xlabel="harmonic k", ylabel="power $|\\Phi_k|^2$", xlim=(0.3, len(power) + 0.7))
    axes.locator_params(axis="x", integer=True)
    return axes


def reconstructions(
    points: CurveLike,
    orders: Sequence[int] = (2, 5, 20),
    *,
    method: Literal["elliptic", "fourier"] = "elliptic",
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a closed curve, and what its first few harmonics keep of it.

    Parameters
    ----------
    points : (N, 2) array_like or Shapely geometry
    orders : sequence of int
        One curve is drawn for each.
    method : {"elliptic", "fourier"}
        The elliptic series always closes. For that of the tangent angle the legend gives the gap.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_choice("method", method, ["elliptic", "fourier"])
    counts = [check_count("orders", order) for order in np.ravel(orders).tolist()]
    curve = as_curves(as_points(points))
    edges = find_edges(curve)
    centroid = np.average(to_complex(curve.points) + edges.steps / 2, weights=edges.lengths)
    axes = plane_axes(ax)
    axes.fill(*curve.points.T, facecolor="0.92", edgecolor="0.55", label="the curve")
    for order in counts:
        n = 256 + _POINTS_PER_HARMONIC * order
        if method == "elliptic":
            series = elliptic_fourier(curve.points, order, normalize=False)
            drawn = elliptic_curve(series, n, center=(centroid.real, centroid.imag))
            axes.plot(*np.vstack([drawn, drawn[:1]]).T, label=f"order {order}")
        else:
            angles = fourier_descriptors(curve.points, order)
            label = f"order {order}, gap {angles.closure_gap():.1%}"
            axes.plot(*angles.reconstruct(n=n).T, label=label)
    axes.set_adjustable("datalim")
    axes.legend(loc="best", fontsize="small")
    return axes
