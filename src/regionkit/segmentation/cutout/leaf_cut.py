"""Choose the object's leaves: the minimum cut between their log-odds and their boundaries."""

import math

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.cluster.cuts.graph import find_components
from regionkit.cluster.kmeans.lloyd import nearest
from regionkit.segmentation.cutout.averaging import colours_of, squared_distances
from regionkit.segmentation.cutout.features import Clicks, LeafBox, LeafPrompts, LeafRough
from regionkit.segmentation.cutout.leaf_graph import LeafGraph
from regionkit.segmentation.cutout.max_flow import source_side
from regionkit.segmentation.cutout.model import load_model
from regionkit.segmentation.cutout.prompts import Prompts
from regionkit.segmentation.cutout.rough import RoughCells
from regionkit.segmentation.cutout.view import View

# Chosen by trial, on the train split of BSDS500.
_SMOOTHNESS = 1.0
_SHARPNESS = 4
_BOX_BIAS = 0.5  # log-odds; people put a box around a whole thing, and the labels often show parts
_LEAST_INSIDE = 0.1  # of a leaf, for it to be chosen under a box
_WHOLE_PICTURE = 0.7  # the share of the border's leaves in such a box
_N_HINTS = 6

_UNIT = 1 << 10  # of whole-number capacities
_CERTAIN = 1 << 29


def cut_leaves(view: View, prompts: Prompts, rough: RoughCells | None = None) -> Mask:
    """Return the cells of the chosen leaves. Prompts are in the view's cells."""
    graph, given = view.graph, _on_leaves(view, prompts, rough)
    features = view.features(_with_backdrop(graph, given))
    log_odds = load_model().log_odds(features, view.averaging)
    log_odds += _BOX_BIAS if given.box and rough is None else 0
    gains = (_UNIT * log_odds * graph.areas).clip(-_CERTAIN, _CERTAIN)
    if given.box:
        gains[given.box.shares < min(_LEAST_INSIDE, given.box.shares.max())] = -_CERTAIN
    gains[given.background.leaves] = -_CERTAIN
    if given.box and rough is None and not len(given.points.leaves):  # a box holds something
        gains[np.where(gains > -_CERTAIN, log_odds, -np.inf).argmax()] += _CERTAIN
    gains[given.points.leaves] = _CERTAIN
    ties = _UNIT * _SMOOTHNESS * graph.lengths * (1 - graph.probabilities) ** _SHARPNESS
    chosen = source_side(graph.edges, ties, gains)
    if not given.box and rough is None:  # a look-alike elsewhere needs a click of its own
        pieces, _ = find_components(view.features.paths, chosen.astype(np.int32))
        chosen &= np.isin(pieces, pieces[given.points.leaves])
    cells = np.r_[False, chosen].take(view.leaves)
    for leaf in np.intersect1d(given.points.leaves, given.background.leaves):
        _divide(view, leaf, prompts, cells)
    return cells


def _on_leaves(view: View, prompts: Prompts, rough: RoughCells | None) -> LeafPrompts:
    size, n_labels = view.graph.pixel_size, len(view.leaf_sizes) + 1

    def clicks_of(cells: Array) -> Clicks:
        # Sorted, so that the order of the clicks decides nothing.
        cells = cells[np.lexsort(cells.T)]
        leaves, firsts = np.unique(view.leaves_at(cells), return_index=True)
        return Clicks(leaves, ((cells[firsts] + 0.5) * size).T)

    def means(labels: Array, values: Array | None = None) -> Array:
        sums = np.bincount(labels.ravel(), None if values is None else values.ravel(), n_labels)
        shares: Array = sums[1:] / view.leaf_sizes
        return shares

    box, of_rough = None, None
    if prompts.box:
        box = LeafBox(prompts.box.corners * size, means(view.leaves[prompts.box.slices]))
    if rough is not None:
        values, cell = rough.probabilities, rough.coarseness * math.sqrt(size.prod())
        of_rough = LeafRough(means(view.leaves, values), means(view.leaves[values > 0.5]), cell)
    return LeafPrompts(clicks_of(prompts.points), clicks_of(prompts.background), box, of_rough)


def _with_backdrop(graph: LeafGraph, prompts: LeafPrompts) -> LeafPrompts:
    """Hint at the border's usual colour, if a box around the whole picture shows no background.

    Such a box fits the backdrop better than what stands before it, which is never what is meant.
    """
    if not prompts.box or prompts.rough or len(prompts.background.leaves):
        return prompts
    border = np.flatnonzero(graph.on_border)
    if not len(border) or prompts.box.shares[border].mean() < _WHOLE_PICTURE:
        return prompts
    colours = colours_of(graph)
    usual = np.median(colours[:, border], axis=1, keepdims=True)
    unlike = squared_distances(usual, colours)[0]
    typical = border[unlike[border] <= np.median(unlike[border])]
    leaves = np.setdiff1d(typical[:: math.ceil(len(typical) / _N_HINTS)], prompts.points.leaves)
    return prompts._replace(background=Clicks(leaves, graph.centres[:, leaves]))


def _divide(view: View, leaf: int, prompts: Prompts, cells: Mask) -> None:
    """Give each cell of a leaf with both kinds of click to the nearest, in place and colour."""
    y, x = np.nonzero(view.leaves == leaf + 1)
    own = np.column_stack([x, y, view.colours[y, x]])

    def distances(clicks: Array) -> Array:
        x, y = clicks[view.leaves_at(clicks) == leaf].T
        return nearest(own, np.column_stack([x, y, view.colours[y, x]]))[1]

    cells[y, x] = distances(prompts.points) <= distances(prompts.background)
