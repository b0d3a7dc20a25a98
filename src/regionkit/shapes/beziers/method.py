"""From arcs and what is known of their edges to closed contours."""

import itertools

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.threads import parallel_map
from regionkit.regions.polygons.result import offsets_of, select_spans
from regionkit.shapes.beziers.arcs import ArcRings, Arcs, find_arc_rings
from regionkit.shapes.beziers.chain import fit_spans
from regionkit.shapes.beziers.knots import Knots, place_knots
from regionkit.shapes.beziers.result import Contours
from regionkit.shapes.beziers.samples import Edge, Samples, Sides, list_sides, sample_edge
from regionkit.shapes.beziers.spans import find_spans

STAIR_TOLERANCE = 0.85
"""Pixels. With less, curves would follow the steps of a boundary that runs along pixel sides."""

# Of one task. Finding spans also runs Python, which threads cannot share.
_SAMPLES_TO_CUT, _SAMPLES_TO_FIT = 1 << 13, 1 << 11
# A short arc gets a tolerance of at most this, so that a region of one pixel does not vanish.
_LEAST_TOLERANCE, _TOLERANCE_A_SIDE = 0.15, 0.06


def smooth_labels(labels: Labels, tolerance: float) -> tuple[Contours, Labels]:
    """Return the contours of the labels above 0, by ascending label, and the label of each."""
    arcs, rings = find_arc_rings(labels, join_diagonals=False)
    sides = list_sides(arcs)
    edge = Edge(np.zeros(len(sides.middles)), np.full(len(arcs.junctions), tolerance), 1.0)
    return fit_boundaries(arcs, rings, sides, edge, labels.shape), rings.labels


def fit_boundaries(
    arcs: Arcs, rings: ArcRings, sides: Sides, edge: Edge, shape: tuple[int, ...]
) -> Contours:
    """Return one contour for each ring."""
    if not len(rings.labels):
        return Contours(np.empty((0, 4, 2)), np.zeros(1, np.int64))
    most = _LEAST_TOLERANCE + _TOLERANCE_A_SIDE * np.diff(sides.offsets)
    samples = sample_edge(arcs, sides, edge._replace(tolerances=np.minimum(edge.tolerances, most)))
    return _join_arcs(*_fit_arcs(arcs, samples, shape), rings)


def follow_boundaries(arcs: Arcs, rings: ArcRings) -> Contours:
    """Return one contour for each ring, of lines along the pixels' own sides."""
    corners = arcs.places
    starts, ends = np.delete(corners, arcs.offsets[1:] - 1), np.delete(corners, arcs.offsets[:-1])
    lines = np.linspace(starts, ends, 4, axis=1)
    return _join_arcs(lines, arcs.offsets - np.arange(len(arcs.offsets)), rings)


def _join_arcs(curves: Array, offsets: Array, rings: ArcRings) -> Contours:
    """List each ring's curves, given the (N, 4) complex ones of all arcs and where each's begin."""
    is_reversed = rings.arcs < 0
    chosen, rows = select_spans(offsets, np.where(is_reversed, ~rings.arcs, rings.arcs))
    counts = np.diff(chosen)
    backwards = np.flatnonzero(np.repeat(is_reversed, counts))
    rows[backwards] = rows[np.repeat(chosen[:-1] + chosen[1:] - 1, counts)[backwards] - backwards]
    listed = np.ascontiguousarray(curves[rows])
    listed[backwards] = listed[backwards, ::-1]
    return Contours(listed.view(np.float64).reshape(-1, 4, 2), chosen[rings.offsets])


def _fit_arcs(arcs: Arcs, samples: Samples, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Return the (N, 4) complex control points of all arcs, and where each arc's begin."""
    scratch = np.empty(len(samples.points)), np.empty(len(samples.points), np.bool_)
    found = parallel_map(
        lambda some: find_spans(samples, np.arange(some.start, some.stop), *scratch),
        _tasks(samples.offsets, _SAMPLES_TO_CUT),
    )
    spans = np.concatenate(found, dtype=found[0].dtype)
    knots = place_knots(spans, arcs, shape, samples.blur)

    def fit(some: slice) -> tuple[Array, Array]:
        return fit_spans(samples, spans[some], Knots(knots.points[some], knots.tangents[some]))

    tasks = _tasks(offsets_of(spans["last"] + 2 - spans["first"]), _SAMPLES_TO_FIT)
    curves, counts = map(np.concatenate, zip(*parallel_map(fit, tasks), strict=True))
    return curves, offsets_of(np.bincount(spans["arc"], counts).astype(np.int64))


def _tasks(offsets: Array, size: int) -> list[slice]:
    """Cut items into slices with about equally many samples, given where each item's begin."""
    cuts = offsets.searchsorted(np.arange(0, offsets[-1], size))
    bounds = np.unique([*cuts, len(offsets) - 1]).tolist()
    return list(itertools.starmap(slice, itertools.pairwise(bounds)))
