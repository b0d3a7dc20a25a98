"""The Fourier transform of the area inside a curve, on rings, and as a series along each ring.

A thin slit or spur shifts every point after it along the curve, but hardly changes the area.
Turning the shape turns the transform, which shifts all the series together.
"""

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit._core.threads import parallel_map, spans
from regionkit.shapes.curves.batch import Curves, find_edges, subdivide
from regionkit.shapes.curves.points import to_complex
from regionkit.shapes.descriptors.harmonics import harmonic_sums

# Chosen by trial. Lengths are in radii of gyration.
_RINGS = 6
_DIRECTIONS = 32  # over half a turn, as the other half holds their conjugates
_LONGEST_WAVE = 6.0  # ring n has an nth of this wavelength
_LONGEST_EDGE = 0.03
_LEAST_AREA = 1e-9  # as a share of the squared perimeter
AREA_HARMONICS = np.arange(-20, 21)


def area_series(curves: Curves) -> Array:
    """Return (curves, rings, harmonics), scaled so that distances compare unit-norm silhouettes."""

    def describe(span: slice) -> Array:
        offsets = curves.offsets[span.start : span.stop + 1]
        points = curves.points[offsets[0] : offsets[-1]]
        return _describe(curves._replace(points=points, offsets=frozen(offsets - offsets[0])))

    size = len(curves.points) // curves.n_curves + round(10 / _LONGEST_EDGE)
    return np.concatenate(parallel_map(describe, spans(curves.n_curves, size, span_size=1 << 15)))


def _describe(curves: Curves) -> Array:
    vertices, steps, areas = _standardise(curves)
    parts = np.ceil(np.abs(steps) / _LONGEST_EDGE)
    middles = to_complex(subdivide(vertices, steps, parts, 0.5)[0])
    normals = np.repeat(-1j * steps / parts, parts.astype(np.int64))
    offsets = frozen(np.concatenate([[0], np.cumsum(curves.total(parts))]), np.int64)
    fine = curves._replace(points=middles, offsets=offsets)

    # By the divergence theorem, each wave's integral over the area is one along the curve.
    back = np.exp(-1j * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS)
    sums = [
        harmonic_sums(fine, (middles * turn).real / _LONGEST_WAVE, (normals * turn).real, _RINGS)
        for turn in back
    ]
    rings = np.arange(1, _RINGS + 1)[:, None]
    half = np.stack(sums, axis=-1) * (1j * _LONGEST_WAVE / (2 * np.pi * rings))
    series = np.fft.fft(np.concatenate([half, half.conj()], axis=-1), norm="forward")
    weights = np.sqrt(2 * np.pi * rings / areas[:, None, None]) / _LONGEST_WAVE
    scaled: Array = series[..., AREA_HARMONICS] * weights
    return scaled


def _standardise(curves: Curves) -> tuple[Array, Array, Array]:
    """Return vertices, edges and areas with the centroid at 0 and a radius of gyration of 1."""
    edges, vertices = find_edges(curves), to_complex(curves.points)
    starts = vertices - curves.spread(vertices[curves.offsets[:-1]])
    ends = starts + edges.steps
    triangles = (starts.conj() * ends).imag / 2
    areas = curves.total(triangles)
    centroids = curves.total(triangles * (starts + ends)) / 3
    squares = np.abs(starts) ** 2 + np.abs(ends) ** 2 + (starts.conj() * ends).real
    with np.errstate(divide="ignore", invalid="ignore"):
        centroids /= areas
        squared_radii = curves.total(triangles * squares) / (6 * areas) - np.abs(centroids) ** 2
    least = _LEAST_AREA * curves.total(edges.lengths) ** 2
    if not ((areas > least) & (squared_radii > least)).all():
        raise ValueError(
            "a curve is collinear or crosses itself so that it encloses no area; "
            "compare such curves with method='elliptic'"
        )
    radii = curves.spread(np.sqrt(squared_radii))
    return (starts - curves.spread(centroids)) / radii, edges.steps / radii, areas / squared_radii
