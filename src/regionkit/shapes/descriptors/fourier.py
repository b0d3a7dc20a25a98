"""Fourier descriptors of the tangent angle (Zahn and Roskies 1972)."""

import dataclasses

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.checks import check_count
from regionkit.shapes.curves.batch import Curves, as_curves, find_edges
from regionkit.shapes.curves.points import CurveLike, to_complex, to_points
from regionkit.shapes.curves.smoothing import smooth
from regionkit.shapes.descriptors.harmonics import check_order, harmonic_sums
from regionkit.shapes.descriptors.tangent import length_shares

# Steps of the integral that draws a curve again, chosen by trial.
_STEPS_PER_HARMONIC = 32
_FEWEST_STEPS = 1024


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class FourierDescriptors:
    """The Fourier series of Φ(s) = Ψ(s) − 2πs/P, with what it takes to draw the curve again.

    For n curves, every attribute and result gains a first axis of length n, and ``[i]`` picks one.

    Attributes
    ----------
    coefficients : (order + 1,) ndarray of complex
        Φₖ at index k. Φ₀ is the mean of Φ, which holds the rotation.
    start : (2,) ndarray
        The point at s = 0.
    perimeter : float
    laps : float
        The full turns that the tangent makes: 1 unless the curve crosses itself.
    """

    coefficients: Array
    start: Points
    perimeter: Array
    laps: Array

    @property
    def order(self) -> int:
        """The highest harmonic."""
        return int(self.coefficients.shape[-1]) - 1

    @property
    def power(self) -> Array:
        """``|Φₖ|²`` at index k. From k = 1 it ignores position, rotation, size and start."""
        power: Array = np.abs(self.coefficients) ** 2
        return power

    def reconstruct(self, order: int | None = None, *, n: int = 256) -> Points:
        """Return ``n`` points of the curve from harmonics up to ``order``, both ends included.

        It has the original's start and length, and seldom closes: see ``closure_gap``.
        """
        order = self.order if order is None else check_count("order", order, least=0)
        if order > self.order:
            raise ValueError(f"order must be at most the {self.order} computed, not {order}")
        spans = check_count("n", n, least=2) - 1
        steps_per_span = -(-max(_STEPS_PER_HARMONIC * order, _FEWEST_STEPS) // spans)
        steps = spans * steps_per_span
        # The midpoint rule: Φ is evaluated half a step on.
        delays = np.exp(1j * np.pi * np.arange(order + 1) / steps)
        phi = np.fft.irfft(self.coefficients[..., : order + 1] * delays, steps, norm="forward")
        psi = phi + 2 * np.pi * np.multiply.outer(self.laps, (np.arange(steps) + 0.5) / steps)
        path = np.cumsum(np.exp(1j * psi), axis=-1)[..., steps_per_span - 1 :: steps_per_span]
        path = np.insert(path, 0, 0, axis=-1) * np.expand_dims(self.perimeter / steps, -1)
        points: Points = to_points(path) + self.start[..., None, :]
        return points

    def closure_gap(self, order: int | None = None) -> Array:
        """Return how far the reconstruction ends from its start, as a share of the perimeter."""
        ends = to_complex(self.reconstruct(order, n=2))
        gap: Array = np.abs(ends[..., 1] - ends[..., 0]) / self.perimeter
        return gap

    def __getitem__(self, index: int) -> "FourierDescriptors":
        if self.coefficients.ndim == 1:
            raise TypeError("these describe one curve; index their coefficients or power instead")
        return FourierDescriptors(*(values[index] for values in vars(self).values()))

    def __repr__(self) -> str:
        count = f"{len(self.coefficients)} curves, " if self.coefficients.ndim > 1 else ""
        return f"FourierDescriptors({count}order {self.order})"


def fourier_descriptors(
    points: CurveLike, order: int, *, smoothing: float | None = None
) -> FourierDescriptors:
    """Return the Fourier descriptors of the tangent angle of closed curves, exact for polygons.

    Parameters
    ----------
    points, smoothing
        As for ``psi_s``.
    order : int
        The highest harmonic.

    Returns
    -------
    FourierDescriptors

    Examples
    --------
    >>> fourier_descriptors([(0, 0), (1, 0), (1, 1), (0, 1)], 4).power[1:].round(9)
    array([0.    , 0.    , 0.    , 0.0625])
    """
    curves = smooth(as_curves(points), smoothing)
    descriptors: FourierDescriptors = curves.as_given(describe_tangents(curves, order))
    return descriptors


def describe_tangents(curves: Curves, order: int) -> FourierDescriptors:
    """Return the descriptors of checked curves, with a first axis for the curves."""
    order = check_order(order, curves.n_curves)
    edges, firsts = find_edges(curves), curves.offsets[:-1]
    shares = length_shares(curves, edges)
    # Each curve's shares add up to 1. Taking that off again keeps the running sum precise.
    steps = np.roll(shares, 1)
    steps[firsts] -= 1
    places = np.cumsum(steps)
    places -= curves.spread(places[firsts])

    harmonics = harmonic_sums(curves, places, edges.turns, order)
    harmonics /= 2j * np.pi * np.arange(1, order + 1)
    total_turn = curves.total(edges.turns)
    arriving = np.angle(edges.steps[firsts]) - edges.turns[firsts]
    mean = arriving + curves.total(edges.turns * (0.5 - places))
    return FourierDescriptors(
        np.column_stack([mean, harmonics]),
        curves.points[firsts],
        curves.total(edges.lengths),
        np.rint(total_turn / (2 * np.pi)),
    )
