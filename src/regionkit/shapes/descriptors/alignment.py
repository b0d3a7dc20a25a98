"""The distance between periodic functions at their best shift, from their Fourier coefficients."""

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.threads import parallel_map, spans

# Chosen by trial.
_GRID_PER_HARMONIC = 8
_NEWTON_STEPS = 3
_PEAKS = 2  # how many shifts on the grid are refined, since near-symmetric shapes nearly tie


def aligned_distances(query: Array, others: Array, harmonics: Array, *, rotate: bool) -> Array:
    """Return the least ‖query − other × exp(i × harmonics × τ)‖ over τ, for each row of others.

    Descriptions are (series, harmonics), and all series shift together. With ``rotate``, the
    least over a common phase factor too.
    """

    def measure(span: slice) -> Array:
        products = (query.conj() * others[span]).sum(axis=1)
        factors = np.exp(1j * _best_shifts(products, harmonics, rotate)[..., None] * harmonics)
        overlaps = (factors * products[:, None]).sum(axis=-1, keepdims=True)
        if rotate:
            factors *= np.exp(-1j * np.angle(overlaps))
        gaps = others[span, None] * factors[:, :, None] - query
        distances: Array = np.linalg.norm(gaps, axis=(2, 3)).min(axis=-1)
        return distances

    return np.concatenate(parallel_map(measure, spans(len(others), query.size, span_size=1 << 15)))


def _best_shifts(products: Array, harmonics: Array, rotate: bool) -> Array:
    """Return the τ at the highest peaks of Σ products × exp(ikτ): of its size, or its real part."""
    size = _GRID_PER_HARMONIC * int(harmonics.max())
    spectrum = np.zeros((len(products), size), np.complex128)
    spectrum[:, harmonics] = products
    correlation = np.fft.ifft(spectrum)
    heights = np.abs(correlation) if rotate else correlation.real
    is_peak = (heights >= np.roll(heights, 1, axis=1)) & (heights >= np.roll(heights, -1, axis=1))
    peaks = np.argpartition(np.where(is_peak, -heights, np.inf), _PEAKS, axis=1)[:, :_PEAKS]
    cell = 2 * np.pi / size
    shifts: Array = peaks * cell
    for _ in range(_NEWTON_STEPS):
        terms = products[:, None] * np.exp(1j * shifts[..., None] * harmonics)
        value, slope, bend = ((terms * (1j * harmonics) ** n).sum(axis=-1) for n in range(3))
        if rotate:  # the derivatives of |value|² / 2
            slope, bend = slope * value.conj(), bend * value.conj() + np.abs(slope) ** 2
        step = np.divide(-slope.real, bend.real, out=np.zeros_like(shifts), where=bend.real < 0)
        shifts += np.clip(step, -cell, cell)
    return shifts
