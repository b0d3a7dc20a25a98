"""The sum behind every Fourier descriptor of polygons: Σⱼ wⱼ exp(2πik·tⱼ), for many k at once."""

import math

import numpy as np

from regionkit._core.arrays import Array, Points, frozen
from regionkit._core.checks import check_count
from regionkit._core.jit import inline, sum_kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.shapes.curves.batch import Curves

BLOCK = 256  # terms whose powers stay in the fastest cache from one harmonic to the next
_WORK_PER_TASK = 1 << 20  # chosen by trial
_MOST_COEFFICIENTS = 1 << 28  # 8 GiB of sums
# Taylor series, good to rounding up to π/4.
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(8)))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(9)))


def check_order(order: int, n_curves: int) -> int:
    """Return a number of harmonics whose coefficients fit in memory."""
    order = check_count("order", order)
    if order * n_curves > _MOST_COEFFICIENTS:
        most = _MOST_COEFFICIENTS // n_curves
        raise ValueError(f"order must be at most {most} for {n_curves} curves, not {order}")
    return order


def curve_spans(curves: Curves, order: int) -> list[slice]:
    """Group the curves into tasks."""
    work = order * len(curves.points) // max(curves.n_curves, 1)
    return spans(curves.n_curves, work, span_size=_WORK_PER_TASK)


def harmonic_sums(curves: Curves, turns: Array, weights: Array, order: int) -> Array:
    """Return (curves, order) sums of weight × exp(−2πik × turn) over each curve's points."""
    sums = np.zeros((curves.n_curves, order, 4))
    turns, weights = frozen(turns), frozen(weights)

    def sum_span(span: slice) -> None:
        offsets = curves.offsets[span.start : span.stop + 1]
        _sum_curves(turns, weights, offsets, np.empty((4, BLOCK)), sums[span])

    parallel_map(sum_span, curve_spans(curves, order))
    return sums[..., 0] - 1j * sums[..., 1]


@sum_kernel
def _sum_curves(turns: Array, weights: Array, offsets: Array, scratch: Array, sums: Array) -> None:
    """Fill in the harmonic sums of each curve."""
    for index in range(len(sums)):
        terms = slice(offsets[index], offsets[index + 1])
        add_harmonics(turns[terms], weights[terms], weights[terms], scratch, sums[index])


@inline
def add_harmonics(turns: Array, us: Array, vs: Array, scratch: Points, sums: Array) -> None:
    """Add Σu·cos, Σu·sin, Σv·cos and Σv·sin of 2πk × turn to row k − 1 of ``sums``."""
    base_cos, base_sin, cos, sin = scratch[0], scratch[1], scratch[2], scratch[3]
    for start in range(0, len(turns), BLOCK):
        t, u, v = turns[start : start + BLOCK], us[start:], vs[start:]
        for i in range(len(t)):
            base_cos[i], base_sin[i] = cos[i], sin[i] = _unit_vector(t[i])
        for k in range(len(sums)):
            u_cos = u_sin = v_cos = v_sin = 0.0
            for i in range(len(t)):
                c, s, by_cos, by_sin = cos[i], sin[i], base_cos[i], base_sin[i]
                u_cos, u_sin = u_cos + u[i] * c, u_sin + u[i] * s
                v_cos, v_sin = v_cos + v[i] * c, v_sin + v[i] * s
                cos[i] = c * by_cos - s * by_sin  # the next harmonic, by a rotation
                sin[i] = c * by_sin + s * by_cos
            sums[k, 0] += u_cos
            sums[k, 1] += u_sin
            sums[k, 2] += v_cos
            sums[k, 3] += v_sin


@inline
def _unit_vector(turn: float) -> tuple[float, float]:
    """Return cos and sin of 2π × turn. Unlike the library's functions, this vectorises."""
    quarter = (turn - np.rint(turn)) * (math.pi / 2)
    square, cos, sin = quarter * quarter, 0.0, 0.0
    for factor in _COSINE:
        cos = cos * square + factor
    for factor in _SINE:
        sin = sin * square + factor
    sin *= quarter
    cos, sin = cos * cos - sin * sin, 2 * cos * sin
    return cos * cos - sin * sin, 2 * cos * sin
