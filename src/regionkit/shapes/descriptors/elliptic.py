"""Elliptic Fourier descriptors (Kuhl and Giardina 1982)."""

import cmath
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Points
from regionkit._core.checks import check_count
from regionkit._core.jit import inline, kernel, sum_kernel
from regionkit._core.threads import parallel_map
from regionkit.shapes.curves.batch import Curves, as_curves
from regionkit.shapes.curves.points import CurveLike
from regionkit.shapes.descriptors.harmonics import BLOCK, add_harmonics, check_order, curve_spans
from regionkit.shapes.fitting.model import as_pair

_SIGNIFICANT = 0.05  # a harmonic may fix the phase with this share of the strongest; by trial
_ROUNDING = 1e-8  # a harmonic below this share of the first is zero
# Mirror symmetry puts coefficients on the axes, so choices by sign use a direction between them.
_SKEW = cmath.exp(-0.7j)


def elliptic_fourier(points: CurveLike, order: int, *, normalize: bool = True) -> Array:
    """Return the elliptic Fourier descriptors of closed curves.

    With φ = 2πns/P, the curve is x = Σ aₙ cos φ + bₙ sin φ and y = Σ cₙ cos φ + dₙ sin φ about
    its centroid.

    Parameters
    ----------
    points : (N, 2) array_like or Shapely geometry, a list of them, or Polygons
    order : int
        The number of harmonics.
    normalize : bool
        Make the result independent of position, rotation, size, start and direction, signs
        included. The first row is then (1, 0, 0, d), unless the first ellipse is nearly a circle
        and a higher harmonic has to fix the rotation.

    Returns
    -------
    (order, 4) ndarray, or (n, order, 4) for n curves
        The rows (aₙ, bₙ, cₙ, dₙ) for n from 1.

    Examples
    --------
    >>> elliptic_fourier([(0, 0), (4, 0), (4, 2), (0, 2)], 1).round(2) + 0
    array([[1.  , 0.  , 0.  , 0.58]])
    """
    curves = as_curves(points, orient=normalize)
    coefficients: Array = curves.as_given(elliptic_coefficients(curves, order, normalize))
    return coefficients


def elliptic_curve(coefficients: ArrayLike, n: int = 256, *, center: ArrayLike = (0, 0)) -> Points:
    """Return the closed curve that elliptic Fourier descriptors describe.

    Parameters
    ----------
    coefficients : (order, 4) or (count, order, 4) array_like
        From ``elliptic_fourier``. Pass ``coefficients[:k]`` for the first k harmonics.
    n : int
        The number of points.
    center : (2,) array_like
        Where to put the curve's centroid.

    Returns
    -------
    (n, 2) or (count, n, 2) ndarray

    Examples
    --------
    >>> elliptic_curve([[2, 0, 0, 1]], 4).round(9) + 0
    array([[ 2.,  0.],
           [ 0.,  1.],
           [-2.,  0.],
           [ 0., -1.]])
    """
    rows = np.asarray(coefficients, np.float64)
    if rows.ndim < 2 or rows.shape[-1] != 4:
        raise ValueError(f"coefficients must have shape (order, 4), not {rows.shape}")
    turns = np.linspace(0, 2 * np.pi, check_count("n", n), endpoint=False)
    phases = np.outer(turns, np.arange(1, rows.shape[-2] + 1))
    curve: Points = np.cos(phases) @ rows[..., ::2] + np.sin(phases) @ rows[..., 1::2]
    return curve + as_pair("center", center)


def elliptic_coefficients(curves: Curves, order: int, normalize: bool) -> Array:
    """Return (curves, order, 4) descriptors of checked curves."""
    order = check_order(order, curves.n_curves)
    coefficients = np.zeros((curves.n_curves, order, 4))

    def describe_span(span: slice) -> None:
        offsets = curves.offsets[span.start : span.stop + 1]
        longest = np.diff(offsets).max(initial=0)
        scratch = np.empty((3, longest + 1)), np.empty((4, BLOCK))
        _sum_coefficients(curves.points, offsets, *scratch, coefficients[span])
        if normalize:
            _normalise(coefficients[span], np.empty(2 * order + 1, np.complex128))

    parallel_map(describe_span, curve_spans(curves, order))
    return coefficients


@sum_kernel
def _sum_coefficients(
    points: Points, offsets: Array, edges: Array, scratch: Array, out: Array
) -> None:
    """Fill ``out`` with each curve's rows (aₙ, bₙ, cₙ, dₙ).

    These are Kuhl and Giardina's sums taken by parts: a vertex adds its change of unit tangent.
    """
    for index in range(len(out)):
        curve = points[offsets[index] : offsets[index + 1]]
        count = len(curve)
        along, xs, ys = edges[0, : count + 1], edges[1, : count + 1], edges[2, : count + 1]
        _unit_tangents(curve, along[1:], xs[1:], ys[1:])
        along[0], xs[0], ys[0] = 0.0, xs[count], ys[count]
        perimeter = 0.0
        for i in range(1, count + 1):
            along[i] = perimeter = perimeter + along[i]
        gain = 1 / perimeter
        for i in range(count):
            along[i], xs[i], ys[i] = along[i] * gain, xs[i] - xs[i + 1], ys[i] - ys[i + 1]
        rows = out[index]
        add_harmonics(along[:count], xs, ys, scratch, rows)
        for k in range(len(rows)):
            for column in range(4):
                rows[k, column] *= perimeter / (2 * (math.pi * (k + 1)) ** 2)


@inline
def _unit_tangents(curve: Points, lengths: Array, xs: Array, ys: Array) -> None:
    last, ahead = len(curve) - 1, curve[1:]
    for i in range(last):
        xs[i], ys[i] = ahead[i, 0] - curve[i, 0], ahead[i, 1] - curve[i, 1]
    xs[last], ys[last] = curve[0, 0] - curve[last, 0], curve[0, 1] - curve[last, 1]
    for i in range(len(curve)):
        lengths[i] = length = math.sqrt(xs[i] * xs[i] + ys[i] * ys[i])
        inverse = 1 / length
        xs[i], ys[i] = xs[i] * inverse, ys[i] * inverse


@inline
def rotating_terms(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """Return the factors of exp(iφ) and of exp(−iφ) in x + iy."""
    return 0.5 * (a + d) + 0.5j * (c - b), 0.5 * (a - d) + 0.5j * (c + b)


@kernel
def _normalise(coefficients: Array, terms: Array) -> None:
    """Put the coefficients in their normal form, in place.

    With x + iy = Σ zₖ exp(ikφ), ``terms[k]`` is zₖ, and negative k count from the end.
    """
    for index in range(len(coefficients)):
        rows = coefficients[index]
        for k in range(1, len(rows) + 1):
            row = rows[k - 1]
            terms[k], terms[-k] = rotating_terms(row[0], row[1], row[2], row[3])
        size = abs(terms[1]) + abs(terms[-1])
        upright = cmath.rect(1 / size if size > 0 else 1.0, -cmath.phase(terms[1]))
        for k in range(1, len(terms)):
            terms[k] *= upright
        _fix_phase(terms, len(rows))
        for k in range(1, len(rows) + 1):
            total, difference = terms[k] + terms[-k], terms[k] - terms[-k]
            rows[k - 1, 0], rows[k - 1, 1] = total.real, -difference.imag
            rows[k - 1, 2], rows[k - 1, 3] = total.imag, difference.real


@inline
def _fix_phase(terms: Array, order: int) -> None:
    """Use up the freedom that is left once z₁ is real.

    Moving the start by τ, and turning the curve back by τ, multiplies zₖ by exp(i(k − 1)τ).
    The first significant harmonic is made real, which leaves τ open by multiples of a turn over
    ``choices``. Further harmonics pick among those, until only the shape's own symmetry is left.
    """
    choices = 0
    while choices != 1:
        k = _deciding_harmonic(terms, order, choices)
        if k == 0:
            return
        shift, best = -cmath.phase(terms[k]) / (k - 1), -math.inf
        for choice in range(choices):
            angle = 2 * math.pi * choice / choices
            score = (terms[k] * cmath.rect(1.0, (k - 1) * angle) * _SKEW).real
            if score > best:
                shift, best = angle, score
        step = cmath.rect(1.0, shift)
        forward, backward = 1.0 + 0j, (step * step).conjugate()
        for n in range(1, order + 1):
            terms[n] *= forward
            terms[-n] *= backward
            forward, backward = forward * step, backward * step.conjugate()
        choices = math.gcd(choices, abs(k - 1))


@inline
def _deciding_harmonic(terms: Array, order: int, choices: int) -> int:
    """Return the first significant k of −1, 2, −2, 3, … that tells the choices apart, or 0."""
    strongest = 0.0
    for k in range(-order, order + 1):
        strongest = max(strongest, _deciding_power(terms, k, choices))
    if strongest > _ROUNDING**2:
        for place in range(3, 2 * order + 2):
            k = -(place // 2) if place % 2 else place // 2
            if _deciding_power(terms, k, choices) >= _SIGNIFICANT**2 * strongest:
                return k
    return 0


@inline
def _deciding_power(terms: Array, k: int, choices: int) -> float:
    if k == 0 or k == 1 or (choices > 0 and (k - 1) % choices == 0):
        return 0.0
    return float(terms[k].real ** 2 + terms[k].imag ** 2)
