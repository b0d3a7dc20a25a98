"""Carry labels down to the next finer level, and mend what a mask cuts apart on the way."""

import math

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box, Triple
from regionkit._core.ids import to_slots
from regionkit.image.planes import Planes
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.superpixels.graph import fit_models, tile_graph
from regionkit.segmentation.superpixels.plan import PyramidPlan, divided
from regionkit.segmentation.superpixels.pyramid import colours_and_texture
from regionkit.segmentation.superpixels.refine import FramedLabels, move_boundaries, reach
from regionkit.segmentation.superpixels.rings import ring_tables

# Smaller regions are merged from single pixels, and smoothing would only wear them away.
_LEAST_AREA = 6  # chosen by trial
# More passes are a little more accurate. An image gets them while they cost only milliseconds.
_CHEAP_PIXELS = 1 << 20
# People count the blurred pixels of an edge to its lighter and more colourful side. These are what
# a unit of lightness and one of chroma are worth, chosen on the train split of BSDS500.
_LIGHTNESS_WORTH = 0.05
_CHROMA_WORTH = 0.06


def colour_models(rows: Array, plan: PyramidPlan) -> Array:
    """Return the merged regions' models for `sharpen`, which leave out their texture."""
    models = fit_models(rows, slice(1, 1 + plan.n_planes), plan.weights.variance_floor)
    if len(plan.network):
        lightness, a, b = models[:, 1:4].T
        claims = _LIGHTNESS_WORTH * lightness + _CHROMA_WORTH * np.hypot(a, b)
        models[:, 0] += claims.max() - claims
    return models


def sharpening_halo(plan: PyramidPlan, level: int) -> Triple:
    return reach(plan.box(level).shape, _passes(plan, level))


def coarser_window(plan: PyramidPlan, level: int, tile: Box) -> Box:
    """Return the window of the level above whose labels `sharpen` needs for a tile."""
    window, step = tile.grown(sharpening_halo(plan, level)), plan.step(level)
    start = tuple(at // n for at, n in zip(window.start, step, strict=True))
    return Box(start, divided(window.stop, step), divided(window.image_shape, step))


def enlarge(labels: Labels, step: Triple, window: Box) -> Labels:
    """Give each pixel of a window the label of the one above it. The labels just cover it."""
    for axis in (2, 1, 0):
        if step[axis] > 1:
            labels = labels.repeat(step[axis], axis)
    skipped = (start % n for start, n in zip(window.start, step, strict=True))
    return labels[tuple(slice(at, at + n) for at, n in zip(skipped, window.shape, strict=True))]


def sharpen(
    coarse: Labels, colours: Planes, models: Array, plan: PyramidPlan, level: int, tile: Box
) -> Labels:
    """Return a tile's labels, from the coarser ones and from its own colours with their halo."""
    window = tile.grown(sharpening_halo(plan, level))
    framed = FramedLabels(window)
    framed.labels[...] = enlarge(coarse, plan.step(level), window)
    if plan.is_masked:
        framed.labels *= ~np.isnan(colours[0])
    if plan.area_at(0) >= _LEAST_AREA:
        rings = ring_tables(plan.weights.smoothness, plan.spacing_at(level), window.shape[0] > 1)
        move_boundaries(framed, colours, models, rings, _passes(plan, level))
    return framed.labels[tile.within(window)]


def graph_of_pieces(
    pieces: Labels, planes: Planes, plan: PyramidPlan, tile: Box
) -> tuple[Labels, RegionSums]:
    """Return a tile's rows and graph, from connected labels on its overlapping window.

    A coarse pixel can span a gap in the mask, so a region may arrive in several pieces. Merging
    these graphs brings the count back to n.
    """
    slots, ids = to_slots(pieces)
    core = tile.within(tile.overlapping)
    features = colours_and_texture(planes, plan, (1, 1, 1))
    start = tuple(part.start for part in core)
    return slots[core], tile_graph(slots, features, ids - 1, plan.spacing_at(0), start)


def _passes(plan: PyramidPlan, level: int) -> int:
    passes = 1 if level == plan.top > 0 else 2  # the cells have been fitted to that level already
    if math.prod(plan.shape) <= _CHEAP_PIXELS:
        passes += 1 if plan.top else 3  # a lone level has no others to carry its boundaries
    return passes
