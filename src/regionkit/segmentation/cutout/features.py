"""The network's inputs: how each leaf lies towards the box, the clicks and the rough mask.

The numbers in this file only bring the features to a like size. The weights were trained with them.
"""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, Points
from regionkit._core.jit import kernel
from regionkit._core.tournament import NEVER, Tournament, cheapest, empty_tournament, set_cost
from regionkit.cluster.cuts.graph import AffinityGraph, from_edges
from regionkit.segmentation.cutout.averaging import colours_of, squared_distances
from regionkit.segmentation.cutout.leaf_graph import LeafGraph
from regionkit.segmentation.segment.learned import columns

_N_OF_IMAGE, _N_OF_BOX, _N_OF_CLICKS, _N_OF_BOTH, _N_OF_ROUGH = 12, 15, 11, 6, 5
N_FEATURES = _N_OF_IMAGE + _N_OF_BOX + 2 * _N_OF_CLICKS + _N_OF_BOTH + _N_OF_ROUGH
_STEP_COST = 0.01  # of a path from leaf to leaf, where there is no boundary
_FARTHEST = 5.0  # the geodesic distance of what cannot be reached


class Clicks(NamedTuple):
    leaves: Labels
    """(M,): each at most once."""
    places: Points
    """(2, M), in the graph's units."""


class LeafBox(NamedTuple):
    corners: Points
    """(2, 2): the first and the last (x, y), in the graph's units."""
    shares: Array
    """(N,): how much of each leaf lies inside."""


class LeafRough(NamedTuple):
    means: Array
    """(N,): each leaf's mean probability."""
    shares: Array
    """(N,): how much of it is above one half."""
    cell: float
    """The side of the rough mask's pixels, in the graph's units."""


class LeafPrompts(NamedTuple):
    points: Clicks
    background: Clicks
    box: LeafBox | None
    rough: LeafRough | None


class Features:
    """Makes the (N_FEATURES, N) inputs for any prompts on one graph."""

    def __init__(self, graph: LeafGraph) -> None:
        self._graph, tree, areas = graph, graph.tree, graph.areas
        costs = graph.probabilities.astype(np.float64) ** 1.5 + _STEP_COST
        self.paths = from_edges(graph.edges, costs, np.zeros(len(areas)))
        self._lifetimes = tree.deaths - tree.births
        self._node_areas = tree.sum_up(areas[None])[0]
        reach = np.sqrt(areas / len(areas)) / 2
        self._node_bounds = tree.max_up(np.vstack([reach - graph.centres, reach + graph.centres]))
        self._looks = colours_of(graph), graph.means[columns.EMBEDDING]
        self._of_image = self._image_features()

    def __call__(self, prompts: LeafPrompts) -> Array:
        features = np.zeros((N_FEATURES, len(self._graph.areas)), np.float32)
        counts = _N_OF_IMAGE, _N_OF_BOX, _N_OF_CLICKS, _N_OF_CLICKS, _N_OF_BOTH
        image, box, on, off, both, rough = np.split(features, np.cumsum(counts))
        image[:] = self._of_image
        if prompts.box:
            _fill(box, self._box_features(prompts.box))
        for rows, clicks in (on, prompts.points), (off, prompts.background):
            if len(clicks.leaves):
                _fill(rows, self._click_features(clicks))
        if len(prompts.points.leaves) and len(prompts.background.leaves):
            both[:5] = np.tanh(2 * (off[:5] - on[:5]))  # which kind is nearer, by each distance
            both[5] = self._time_with_only(prompts.points, prompts.background)
        if prompts.rough:
            means, shares, cell = prompts.rough
            coarseness = np.log(max(cell * len(means) ** 0.5, 0.2))
            _fill(rough, [1, 4 * means - 2, 4 * shares - 2, 4 * means * (1 - means), coarseness])
        return features

    def _image_features(self) -> Array:
        graph, means = self._graph, self._graph.means
        x, y = 2 * graph.centres / graph.size[:, None] - 1
        outer = means[columns.PERIMETER_PROBABILITY] / (means[columns.PERIMETER] + 1e-6)
        rows = np.empty((_N_OF_IMAGE, len(x)), np.float32)
        features: list[Array | float] = [
            1,
            np.log(graph.areas + 0.05) / 2,
            np.log(len(x) / 900) / 2,
            abs(x),
            abs(y),
            y,
            graph.on_border,
            self.log_geodesic(graph.on_border),
            3 * means[columns.INNER_PROBABILITY],
            3 * outer,
            means[columns.TEXTURE.start],
            np.log(means[columns.CHROMA_SQUARED].clip(0) + 0.1) / 2,
        ]
        _fill(rows, features)
        return rows

    def _box_features(self, box: LeafBox) -> list[Array | float]:
        graph, tree, (first, last) = self._graph, self._graph.tree, box.corners[..., None]
        x, y = ((2 * graph.centres - first - last) / (last - first)).clip(-1.5, 1.5)
        inside = tree.sum_up((box.shares * graph.areas)[None])[0] / self._node_areas
        # How well the bounding box of each of the hierarchy's regions matches the given one.
        lows, highs = -self._node_bounds[:2], self._node_bounds[2:]
        shared = (np.minimum(highs, last) - np.maximum(lows, first)).clip(0).prod(axis=0)
        box_area = (last - first).prod()
        match = shared / ((highs - lows).prod(axis=0) + box_area - shared)
        votes = (self._lifetimes + 0.05) * np.exp(np.outer([6, 15], match - match.max()))
        by_level = self._lifetimes * np.array([inside**2, inside**16, (inside - 0.5) * match]) / 3
        is_outside = box.shares < 0.5
        return [
            1,
            2 * box.shares - 1,
            abs(x),
            abs(y),
            y,
            np.hypot(x, y),
            np.log(box_area) / 2 + 1,
            match.max(),
            self.log_geodesic(is_outside),
            self._parting_levels(is_outside),
            *2 * tree.sum_down(votes / votes.sum(axis=1, keepdims=True)),
            *tree.sum_down(by_level),
        ]

    def _click_features(self, clicks: Clicks) -> list[Array | float]:
        """Return five distances from the nearest click, and then the other features."""
        centres, is_clicked = self._graph.centres, self._marked(clicks)
        squares = squared_distances(clicks.places, centres)
        nearest = squares.min(axis=0)
        unlike = (squared_distances(it[:, clicks.leaves], it).min(axis=0) for it in self._looks)
        return [
            np.log(nearest + 4e-4) / 2 + 1.5,
            self.log_geodesic(is_clicked),
            self._parting_levels(is_clicked),
            *(np.log(it + 0.1) / 3 for it in unlike),
            1,
            3 * is_clicked,
            2 * np.exp(np.maximum(-nearest / 0.01, -20)),
            np.log1p((1 / (1 + squares / 0.03) ** 2).sum(axis=0)).clip(max=3),
            np.tanh(4 * (centres[1] - clicks.places[1].mean())),
            np.log(min(len(clicks.leaves), 20)) / 2,
        ]

    def _time_with_only(self, points: Clicks, background: Clicks) -> Array:
        """Return over what range of levels a leaf's region holds one kind of click alone."""
        tree = self._graph.tree
        on, off = tree.sum_up(np.array([self._marked(points), self._marked(background)])) > 0
        signed: Array = tree.sum_down((self._lifetimes * (1.0 * on - off))[None])[0] / 2
        return signed

    def _parting_levels(self, is_source: Mask) -> Array:
        """Return the level, from -2 to 2, at which each leaf first shares a source's region."""
        tree = self._graph.tree
        apart = self._lifetimes * (tree.sum_up(is_source[None]) == 0)
        levels: Array = tree.sum_down(apart)[0] / 3 - 2
        return levels

    def log_geodesic(self, is_source: Mask) -> Array:
        """Return each leaf's distance from the sources, which mostly counts boundaries crossed."""
        distances = np.where(is_source, 0, _FARTHEST)
        _shorten_paths(self.paths, distances, empty_tournament(len(distances)))
        logarithms: Array = np.log(distances + 0.03) / 1.5 + 1
        return logarithms

    def _marked(self, clicks: Clicks) -> Mask:
        is_clicked = np.zeros(len(self._graph.areas), np.bool_)
        is_clicked[clicks.leaves] = True
        return is_clicked


def _fill(rows: Array, features: list[Array | float]) -> None:
    for row, feature in zip(rows, features, strict=True):
        row[:] = feature


@kernel
def _shorten_paths(graph: AffinityGraph, distances: Array, queue: Tournament) -> None:
    """Lower each distance to that by way of any other vertex: Dijkstra's algorithm."""
    for vertex in range(len(distances)):
        set_cost(queue, vertex, distances[vertex] if distances[vertex] == 0 else NEVER)
    for _ in range(len(distances)):
        nearest = cheapest(queue)
        if queue.costs[nearest] == NEVER:
            break
        set_cost(queue, nearest, NEVER)
        for at in range(graph.starts[nearest], graph.starts[nearest + 1]):
            neighbour, distance = graph.neighbours[at], distances[nearest] + graph.weights[at]
            if distance < distances[neighbour]:
                distances[neighbour] = distance
                set_cost(queue, neighbour, distance)
