"""Choose the object's leaves: the minimum cut between their log-odds and their boundaries."""

import math

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.cluster.cuts.graph import find_components
from regionkit.cluster.kmeans.lloyd import nearest
from regionkit.segmentation.cutout.averaging import squared_distances
from regionkit.segmentation.cutout.features import Clicks, LeafBox, LeafPrompts, LeafRough
from regionkit.segmentation.cutout.leaf_graph import LeafGraph
from regionkit.segmentation.cutout.loose_box import BOX_BIAS, best_box
from regionkit.segmentation.cutout.max_flow import source_side
from regionkit.segmentation.cutout.prompts import Prompts, Rectangle
from regionkit.segmentation.cutout.rough import RoughCells
from regionkit.segmentation.cutout.view import View

# Chosen by trial, on the train split of BSDS500.
_SMOOTHNESS = 1.0
_SHARPNESS = 4  # a tie falls with this power of the probability of no boundary
_GENEROUS_BIASES = 1.5, 2.5, 3.5
_WIDE_GAP = 0.3
_NARROW_GAP = 0.2
_LEAST_INSIDE = 0.1  # of a leaf, for it to be chosen under a box
_WHOLE_PICTURE = 0.7  # a box holds at least this share of the leaves on the border
_INSET = 0.06
_SURE = 2.0  # log-odds
_TRUST = 1.0  # log-odds that an earlier choice was right
_SAME_THING = 0.15  # its leaves are in doubt within this `log_geodesic` of a click against them
_DOUBTED_SHARES = 0.2, 0.6  # the fewest and the most that are
_N_HINTS = 12
_BACKDROP = 0.15  # a plain zone of at least this share of the picture

_UNIT = 1 << 10  # of whole-number capacities
_CERTAIN = 1 << 29


def cut_leaves(view: View, prompts: Prompts, rough: RoughCells | None = None) -> Mask:
    """Return the cells of the chosen leaves. Prompts are in the view's cells."""
    given = _on_leaves(view, prompts, rough)
    if given.rough:
        chosen = _minimum_cut(view.graph, given, view.log_odds(given))
    elif prompts.box and given.box:
        chosen = _cut_in_box(view, given, given.box, prompts.box)
    else:
        chosen = _cut_from_clicks(view, given)
    cells: Mask = np.r_[False, chosen].take(view.leaves)
    for leaf in np.intersect1d(given.points.leaves, given.background.leaves):
        _divide(view, leaf, prompts, cells)
    return cells


def revise_leaves(view: View, prompts: Prompts, was_chosen: Mask) -> Mask:
    """Choose leaves by the clicks, and by some of an earlier choice that lie far from dispute."""
    given = _on_leaves(view, prompts, None)

    def with_hints(clicks: Clicks, is_kind: Mask, opposed: Clicks) -> Clicks:
        is_opposed = np.zeros_like(is_kind)
        is_opposed[opposed.leaves] = True
        candidates = np.flatnonzero(is_kind & ~is_opposed)
        if len(candidates):
            distances = view.features.log_geodesic(is_opposed & is_kind)[candidates]
            least = np.clip(_SAME_THING, *np.quantile(distances, _DOUBTED_SHARES))
            candidates = candidates[distances >= least]
        return _with_some(view.graph, clicks, candidates)

    hinted = given._replace(
        points=with_hints(given.points, was_chosen, given.background),
        background=with_hints(given.background, ~was_chosen, given.points),
    )
    leanings = np.where(was_chosen, _TRUST, -_TRUST)
    return _minimum_cut(view.graph, given, view.log_odds(hinted) + leanings)


def _minimum_cut(graph: LeafGraph, prompts: LeafPrompts, log_odds: Array) -> Mask:
    gains = (_UNIT * log_odds * graph.areas).clip(-_CERTAIN, _CERTAIN)
    gains[_ruled_out(prompts, len(gains))] = -_CERTAIN
    gains[prompts.points.leaves] = _CERTAIN
    ties = _UNIT * _SMOOTHNESS * graph.lengths * (1 - graph.probabilities) ** _SHARPNESS
    return source_side(graph.edges, ties, gains)


def _ruled_out(prompts: LeafPrompts, n_leaves: int) -> Mask:
    shares = prompts.box.shares if prompts.box else np.ones(n_leaves)
    is_out: Mask = shares < min(_LEAST_INSIDE, shares.max())
    is_out[prompts.background.leaves] = True
    return is_out


def _cut_in_box(view: View, prompts: LeafPrompts, box: LeafBox, cells: Rectangle) -> Mask:
    graph, (tight, log_odds) = view.graph, best_box(view, cells, prompts)
    at_border = box.shares[graph.on_border]
    holds_picture = at_border.sum() > _WHOLE_PICTURE * len(at_border)
    corners = graph.size[:, None] * np.array([[0, 1, 0, 1], [0, 0, 1, 1]])
    # An object that was cropped this tightly leaves the corners free, as a backdrop does not.
    if (
        holds_picture
        and log_odds[squared_distances(corners, graph.centres).argmin(axis=1)].max() > 0
    ):
        log_odds = _log_odds_of_subject(view, prompts, box)
    if not len(prompts.points.leaves):  # a box holds something
        log_odds[np.where(_ruled_out(prompts, len(log_odds)), -np.inf, log_odds).argmax()] = np.inf
    usual = _minimum_cut(graph, prompts, log_odds + BOX_BIAS)
    if holds_picture or not usual.any() or _largest_gap(graph, usual, tight) < _WIDE_GAP:
        return usual
    # So much of the box is empty that a doubtful part of the object may be missing.
    for bias in _GENEROUS_BIASES:
        generous = _minimum_cut(graph, prompts, log_odds + bias)
        if _largest_gap(graph, generous, tight) < _NARROW_GAP:
            return generous
    return usual


def _log_odds_of_subject(view: View, prompts: LeafPrompts, box: LeafBox) -> Array:
    """Answer a box around the whole picture, which as it is fits the backdrop best.

    A smaller box finds the subject. Its sure leaves then serve as clicks, to decide the rim.
    """
    graph = view.graph
    first, last = box.corners + np.outer([1, -1], _INSET * np.diff(box.corners, axis=0))
    is_inside = ((first < graph.centres.T) & (last > graph.centres.T)).all(axis=1)
    is_inside &= ~graph.on_border
    is_inside[prompts.points.leaves] = True
    inset = LeafBox(np.array([first, last]), 1.0 * is_inside)
    inner = view.log_odds(prompts._replace(box=inset))

    on = _with_some(graph, prompts.points, np.flatnonzero(is_inside & (inner > _SURE)))
    off = _with_some(graph, prompts.background, np.flatnonzero(is_inside & (inner < -_SURE)))
    if not len(on.leaves):
        return inner
    return np.where(is_inside, inner, view.log_odds(LeafPrompts(on, off, None, None)))


def _with_some(graph: LeafGraph, clicks: Clicks, leaves: Array) -> Clicks:
    """Add a few of some leaves to the clicked ones."""
    return _on_centres(graph, np.union1d(clicks.leaves, leaves[:: len(leaves) // _N_HINTS + 1]))


def _on_centres(graph: LeafGraph, leaves: Array) -> Clicks:
    return Clicks(leaves, graph.centres[:, leaves])


def _largest_gap(graph: LeafGraph, chosen: Mask, box: LeafBox) -> float:
    """Return the largest share of a box that lies between one of its sides and some leaves."""
    shares = (graph.centres.T[chosen] - box.corners[0]) / np.diff(box.corners, axis=0)
    return float(max(shares.min(axis=0).max(), 1 - shares.max(axis=0).min()))


def _cut_from_clicks(view: View, prompts: LeafPrompts) -> Mask:
    graph, zones = view.graph, view.plain_zones
    on, off = prompts.points.leaves, prompts.background.leaves
    # The network knows few objects as large as a backdrop, so a click on one counts for all of it.
    is_large = np.bincount(zones, graph.areas) > _BACKDROP * len(zones)
    is_large[zones[off]] = False
    if len(large := zones[on][is_large[zones[on]]]):
        leaves = np.union1d(on, np.flatnonzero(np.isin(zones, large)))
        prompts = prompts._replace(points=_on_centres(graph, leaves))
    chosen = _minimum_cut(graph, prompts, view.log_odds(prompts))
    pieces, _ = find_components(view.features.paths, chosen.astype(np.int32))
    is_clicked: Mask = np.bincount(pieces[on], minlength=len(pieces))[pieces] > 0
    return is_clicked  # a look-alike elsewhere needs a click of its own


def _on_leaves(view: View, prompts: Prompts, rough: RoughCells | None) -> LeafPrompts:
    size, means = view.graph.pixel_size, view.leaf_means

    def clicks_of(cells: Array) -> Clicks:
        # Sorted, so that the order of the clicks decides nothing.
        cells = cells[np.lexsort(cells.T)]
        leaves, firsts = np.unique(view.leaves_at(cells), return_index=True)
        return Clicks(leaves, ((cells[firsts] + 0.5) * size).T)

    box, of_rough = view.leaf_box(prompts.box) if prompts.box else None, None
    if rough is not None:
        values, cell = rough.probabilities, rough.coarseness * math.sqrt(size.prod())
        of_rough = LeafRough(means(view.leaves, values), means(view.leaves[values > 0.5]), cell)
    return LeafPrompts(clicks_of(prompts.points), clicks_of(prompts.background), box, of_rough)


def _divide(view: View, leaf: int, prompts: Prompts, cells: Mask) -> None:
    """Give each cell of a leaf with both kinds of click to the nearest, in place and colour."""
    y, x = np.nonzero(view.leaves == leaf + 1)
    own = np.column_stack([x, y, view.colours[y, x]])

    def distances(clicks: Array) -> Array:
        x, y = clicks[view.leaves_at(clicks) == leaf].T
        return nearest(own, np.column_stack([x, y, view.colours[y, x]]))[1]

    cells[y, x] = distances(prompts.points) <= distances(prompts.background)
