"""A Gaussian blur along curves: even resampling, and then passes of a binomial filter."""

import numpy as np

from regionkit._core.arrays import Array, Points, frozen
from regionkit._core.checks import check_number
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.shapes.curves.batch import Curves, Edges, find_edges
from regionkit.shapes.curves.points import to_complex
from regionkit.shapes.curves.tracing import grey_pixel_sizes, mask_pixel_sizes

# The first three were chosen by trial.
SIGMA_IN_PIXELS = 2.0
_SAMPLES_PER_SIGMA = 3
_FEWEST_SAMPLES = 24
_PASSES = 2 * _SAMPLES_PER_SIGMA**2  # each of (1, 2, 1) / 4 adds a variance of half a sample²
_MOST_SAMPLES = 1 << 27  # 2 GiB of points


def smooth(curves: Curves, smoothing: float | None) -> Curves:
    """Resample and blur curves by a sigma in their own units, by default only pixel outlines."""
    if smoothing is not None and check_number("smoothing", smoothing, least=0) == 0:
        return curves
    edges = find_edges(curves)
    if smoothing is None:
        stairs = mask_pixel_sizes(curves, edges)
        sigmas = SIGMA_IN_PIXELS * np.where(stairs > 0, stairs, grey_pixel_sizes(curves, edges))
    else:
        sigmas = np.full(curves.n_curves, float(smoothing))
    return _blur(curves, edges, sigmas) if sigmas.any() else curves


def _blur(curves: Curves, edges: Edges, sigmas: Array) -> Curves:
    perimeters = curves.total(edges.lengths)
    with np.errstate(divide="ignore"):
        # The odd addend keeps whole numbers of pixels from rounding either way.
        wanted = np.floor(_SAMPLES_PER_SIGMA * perimeters / sigmas + 0.731)
    counts = np.where(sigmas > 0, np.maximum(wanted, _FEWEST_SAMPLES), np.diff(curves.offsets))
    if counts.sum() > _MOST_SAMPLES:
        raise ValueError(
            f"smoothing={sigmas.max():g} is too fine for curves {perimeters.sum():g} long in all; "
            "pass a larger one, or 0 for none"
        )
    offsets = frozen(np.concatenate([[0], np.cumsum(counts)]), np.int64)
    blurred, vertices = np.empty((offsets[-1], 2)), to_complex(curves.points)

    def blur_span(span: slice) -> None:
        bounds = slice(span.start, span.stop + 1)
        source = (vertices, edges.lengths, curves.offsets[bounds])
        _blur_curves(source, sigmas[span], curves.closed, offsets[bounds], to_complex(blurred))

    parallel_map(blur_span, spans(len(sigmas), len(blurred) // len(sigmas)))
    return curves._replace(points=frozen(blurred), offsets=offsets)


@kernel
def _blur_curves(
    source: tuple[Points, Array, Array], sigmas: Array, closed: bool, offsets: Array, out: Array
) -> None:
    """Fill ``out`` with the curves resampled and blurred, or copied where sigma is 0."""
    vertices, lengths, bounds = source
    for index in range(len(sigmas)):
        first, stop = bounds[index], bounds[index + 1]
        target = out[offsets[index] : offsets[index + 1]]
        if sigmas[index] == 0:
            for i in range(len(target)):
                target[i] = vertices[first + i]
        else:
            _resample(vertices[first:stop], lengths[first:stop], closed, target)
            for _ in range(_PASSES):
                _average_neighbours(target, closed)


@inline
def _resample(vertices: Array, lengths: Array, closed: bool, target: Array) -> None:
    """Fill ``target`` with points at equal distances along a curve."""
    total, centroid = 0.0, 0j
    for i in range(len(vertices)):
        total += lengths[i]
        centroid += complex(vertices[i]) / len(vertices)  # NumPy would round unlike the kernel
    step = total / (len(target) if closed else len(target) - 1)
    # A sample falls on the outermost vertex, so that the samples do not depend on the start.
    along = anchor = reach = 0.0
    for i in range(len(vertices) if closed else 0):
        if abs(vertices[i] - centroid) > reach:
            reach, anchor = abs(vertices[i] - centroid), along
        along += lengths[i]
    last_edge = len(vertices) - (1 if closed else 2)
    edge, along = 0, anchor % step
    for i in range(len(target)):
        while along > lengths[edge] and edge < last_edge:
            along -= lengths[edge]
            edge += 1
        here, there = vertices[edge], vertices[(edge + 1) % len(vertices)]
        target[i] = here + (there - here) * (along / lengths[edge])
        along += step


@inline
def _average_neighbours(samples: Array, closed: bool) -> None:
    last = len(samples) - 1
    first_sample = before = samples[0]
    if closed:
        samples[0] = (samples[last] + 2 * samples[0] + samples[1]) * 0.25
    for i in range(1, last):
        before, samples[i] = samples[i], (before + 2 * samples[i] + samples[i + 1]) * 0.25
    if closed:
        samples[last] = (before + 2 * samples[last] + first_sample) * 0.25
