"""A global minimum cut by maximum flows into each vertex in turn (Matula 1987; Hao and Orlin 1994).

The source starts as one vertex. Flow is sent from it into a neighbour until that matches the
lightest cut so far, or a lighter cut blocks it, and the neighbour then joins the source. Each flow
stays for the next to build on, so even on a long ring the augmenting paths are short.
"""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.jit import inline, kernel
from regionkit.cluster.cuts.graph import AffinityGraph
from regionkit.cluster.points import Floats

_ROUNDING = 1e-11  # a flow that falls short of a cut by this share matches it
_SINKS_PER_CALL = 256  # short kernel calls let Ctrl-C through
_LONG_SEARCH = 100  # vertices; chosen by trial
_UNSEEN = -1


class _Flow(NamedTuple):
    rooms: Floats
    """For each listed edge, how much more may flow in from the neighbour."""
    mirrors: Array
    """Where each edge is listed from its other end."""
    in_source: Mask
    seen: Array
    """A list of the vertices that a search has reached."""
    via: Array
    """The edge by which it reached each vertex."""


def lighter_cut(graph: AffinityGraph, least: float) -> tuple[float, Mask | None]:
    """Return a connected graph's minimum cut and one side, if that cut is below ``least``."""
    mirrors, sources = np.empty(len(graph.weights), np.int64), graph.sources()
    mirrors[np.lexsort((sources, graph.neighbours))] = np.lexsort((graph.neighbours, sources))
    in_source, side = np.zeros((2, graph.n), np.bool_)
    seen, via = np.empty(graph.n, np.int64), np.full(graph.n, _UNSEEN)
    flow = _Flow(graph.weights.copy(), mirrors, in_source, seen, via)
    # A hub is best inside the source, where no search reads its edges.
    order, hub = np.empty(graph.n, np.int64), int(np.diff(graph.starts).argmax())
    _walk(graph, hub, np.empty(len(mirrors) + 1, np.int64), np.zeros(graph.n, np.bool_), order)
    in_source[hub] = True
    for first in range(1, graph.n, _SINKS_PER_CALL):
        least = _absorb(graph, order[first : first + _SINKS_PER_CALL], least, flow, side)
    return least, side if side.any() else None


@kernel
def _walk(graph: AffinityGraph, start: int, stack: Array, is_listed: Mask, order: Array) -> None:
    """Fill ``order`` depth first, by the heaviest edges, so that each sink lies near the last."""
    stack[0], height, count = start, 1, 0
    while height:
        height -= 1
        vertex = stack[height]
        if is_listed[vertex]:
            continue
        is_listed[vertex], order[count] = True, vertex
        count, top, heaviest = count + 1, height, 0.0
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            if not is_listed[graph.neighbours[edge]]:
                stack[height] = graph.neighbours[edge]
                if graph.weights[edge] > heaviest:
                    top, heaviest = height, graph.weights[edge]
                height += 1
        if heaviest:
            stack[top], stack[height - 1] = stack[height - 1], stack[top]


@kernel
def _absorb(graph: AffinityGraph, sinks: Array, least: float, flow: _Flow, side: Mask) -> float:
    """Add sinks to the source, and return the lightest cut so far. A new one fills ``side``."""
    for sink in sinks:
        missing, floor, is_scaled = least, 0.0, False
        while missing > _ROUNDING * least:
            sent, n_seen, passed_over = _augment(graph, sink, missing, floor, flow)
            missing -= sent
            if not (sent or passed_over):
                missing, weight = 0.0, _cut_around(graph, flow, n_seen)
                if weight < least:
                    least, side[:] = weight, False
                    for vertex in flow.seen[:n_seen]:
                        side[vertex] = True
            elif not sent:
                floor = passed_over / 2
            elif n_seen > _LONG_SEARCH and not is_scaled:
                # The shortest long paths take faint shortcuts, and would fill them one at a time.
                floor, is_scaled = missing / 4, True
            for vertex in flow.seen[:n_seen]:
                flow.via[vertex] = _UNSEEN
        flow.in_source[sink] = True
    return least


@inline
def _augment(
    graph: AffinityGraph, sink: int, most: float, floor: float, flow: _Flow
) -> tuple[float, int, float]:
    """Search breadth first from the sink, and send flow along the paths that reach the source.

    Only edges with more room than ``floor`` count. Return the amount, which is 0 if there is no
    path, the number of vertices seen, and the most room of an edge that was passed over.
    """
    flow.seen[0], flow.via[sink] = sink, 0
    sent, at, n_seen, last = 0.0, 0, 1, len(flow.seen)
    passed_over = 0.0
    while at < min(n_seen, last) and sent < most:
        vertex = flow.seen[at]
        for edge in range(np.int64(graph.starts[vertex]), np.int64(graph.starts[vertex + 1])):
            other = graph.neighbours[edge]
            if flow.via[other] != _UNSEEN:
                continue
            if flow.rooms[edge] <= floor:
                passed_over = max(passed_over, flow.rooms[edge])
            elif flow.in_source[other]:
                sent += _send(graph, edge, sink, max(most - sent, 0.0), flow)
                last = min(last, n_seen)  # those that are queued may have paths as short
            else:
                flow.seen[n_seen], flow.via[other] = other, edge
                n_seen += 1
        at += 1
    return sent, n_seen, passed_over


@inline
def _send(graph: AffinityGraph, first: int, sink: int, amount: float, flow: _Flow) -> float:
    """Send as much as fits along the path from an edge to the sink, and return how much."""
    edge = first
    while amount > 0:
        amount = min(amount, flow.rooms[edge])
        vertex = graph.neighbours[flow.mirrors[edge]]
        if vertex == sink:
            break
        edge = flow.via[vertex]
    edge = first
    while amount > 0:
        flow.rooms[edge] -= amount
        flow.rooms[flow.mirrors[edge]] += amount
        vertex = graph.neighbours[flow.mirrors[edge]]
        if vertex == sink:
            break
        edge = flow.via[vertex]
    return amount


@inline
def _cut_around(graph: AffinityGraph, flow: _Flow, n_seen: int) -> float:
    weight = 0.0
    for vertex in flow.seen[:n_seen]:
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            if flow.via[graph.neighbours[edge]] == _UNSEEN:
                weight += graph.weights[edge]
    return weight
