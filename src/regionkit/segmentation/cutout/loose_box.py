"""Tighten a box that was drawn loosely.

The network expects an object to fill its box, and so adds whatever lies around a smaller one. It is
therefore asked about tighter boxes too. The best answer is a sure one that follows boundaries.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.network.logistic import logistic
from regionkit.segmentation.cutout.averaging import colours_of, squared_distances
from regionkit.segmentation.cutout.features import Clicks, LeafBox, LeafPrompts
from regionkit.segmentation.cutout.leaf_graph import LeafGraph
from regionkit.segmentation.cutout.prompts import Rectangle
from regionkit.segmentation.cutout.view import PLAIN_STEP, View

# Chosen by trial, on the train split of BSDS500.
BOX_BIAS = 0.5  # log-odds; people put a box around a whole thing, and the labels often show parts
_INSETS = 0, 0.07, 0.14  # of the box's width and height, on each side
_INSET_COST = 0.9  # in merit, for an inset of 1
_SURENESS_WEIGHT = 0.5
_SURE = 0.9  # such an answer stands, even if something inside it is clearer still
_MOSTLY = 0.7  # of an area


class _Answer(NamedTuple):
    merit: float
    box: LeafBox
    log_odds: Array


# Each view's last box, with its answers, so that further clicks do not search again.
_LAST: WeakKeyDictionary[View, tuple[Rectangle, list[_Answer]]] = WeakKeyDictionary()


def best_box(view: View, cells: Rectangle, prompts: LeafPrompts) -> tuple[LeafBox, Array]:
    """Return a box, or a tighter one that holds the points, with the leaves' log-odds for it."""
    last, answers = _LAST.get(view, (None, []))
    if last != cells:
        answers = _answers(view, cells)
        _LAST[view] = cells, answers
    places = prompts.points.places.T
    fitting = (
        it
        for it in answers[1:]
        if ((it.box.corners[0] < places) & (places < it.box.corners[1])).all()
    )
    _, box, log_odds = max([answers[0], *fitting], key=lambda it: it.merit)
    if len(places) or len(prompts.background.leaves):
        return box, view.log_odds(prompts._replace(box=box))
    return box, log_odds.copy()


def _answers(view: View, cells: Rectangle) -> list[_Answer]:
    """Ask about a box and ever tighter ones, without clicks."""
    no_clicks = Clicks(np.empty(0, np.int32), np.empty((2, 0)))
    answers: list[_Answer] = []
    for inset in _INSETS:
        margins = (inset * np.array(cells.shape[::-1])).round().astype(int)
        box = view.leaf_box(
            Rectangle(*(cells.corners + np.outer([1, -1], margins)).ravel().tolist())
        )
        log_odds = view.log_odds(LeafPrompts(no_clicks, no_clicks, box, None))
        if answers and _is_hole(view, log_odds + BOX_BIAS > 0, answers[0].box):
            break
        sureness, strength = _qualities(view.graph, log_odds + BOX_BIAS)
        merit = _SURENESS_WEIGHT * sureness + strength - _INSET_COST * inset
        answers.append(_Answer(merit, box, log_odds))
        if sureness > _SURE:
            break
    return answers


def _is_hole(view: View, is_chosen: Mask, box: LeafBox) -> bool:
    """Tell whether leaves show only the plain ground from beyond a box, as a ring's middle does."""
    graph, colours, is_outside = view.graph, colours_of(view.graph), box.shares < 1
    zones = np.bincount(view.plain_zones, graph.areas * is_outside)
    if not (is_chosen.any() and zones.max() > _MOSTLY * zones.sum()):
        return False
    steps = squared_distances(colours[:, is_outside], colours[:, is_chosen]).min(axis=0)
    return bool(np.average(steps < PLAIN_STEP**2, weights=graph.areas[is_chosen]) > _MOSTLY)


def _qualities(graph: LeafGraph, log_odds: Array) -> tuple[float, float]:
    """Return the IoU that an answer expects, and the mean boundary probability on its outline."""
    is_chosen, expected = log_odds > 0, graph.areas * logistic(log_odds)
    is_cut = is_chosen[graph.edges[:, 0]] != is_chosen[graph.edges[:, 1]]
    if not is_cut.any():
        return 0.0, 0.0
    union = graph.areas[is_chosen].sum() + expected[~is_chosen].sum()
    strength = np.average(graph.probabilities[is_cut], weights=graph.lengths[is_cut])
    return float(expected[is_chosen].sum() / union), float(strength)
