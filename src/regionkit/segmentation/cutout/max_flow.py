"""The minimum s-t cut, by Boykov and Kolmogorov's maximum flow.

A tree of unsaturated arcs grows from each terminal. Where the two meet, flow is pushed along the
path. The vertices that this cuts off from their tree look for a new parent in it, or become free.
"""

from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen
from regionkit._core.jit import inline, kernel

_SOURCE, _FREE, _SINK = 1, 0, -1
# In place of an arc.
_NONE = -1
_TERMINAL = -2
_UNREACHABLE = 1 << 30
_PATHS_A_CALL = 1 << 16  # Ctrl-C gets through between calls


class _Residual(NamedTuple):
    """Edge e is the arcs 2e and 2e + 1, so the reverse of an arc is ``arc ^ 1``."""

    heads: Labels
    capacities: Array
    firsts: Labels
    """Each vertex's first outgoing arc."""
    nexts: Labels
    """Each arc's successor among those of its tail."""
    excess: Array
    """What a vertex can still take from the source or, if negative, give to the sink."""


class _Forest(NamedTuple):
    sides: Array
    parents: Labels
    """The arc from each vertex to its parent."""
    depths: Labels
    checked: Array
    """The number of the path after which the depth was last known to be right."""
    active: Labels
    """A circular queue of the vertices from which a tree may grow."""
    is_active: Mask
    orphans: Labels
    """A stack."""
    counters: Array


_TAKEN, _QUEUED, _N_PATHS = range(3)


def source_side(edges: Labels, capacities: Array, gains: Array) -> Mask:
    """Return the smallest set of vertices with the most gains less capacities of its cut edges.

    ``edges`` are (E, 2) and undirected. Capacities and gains are whole numbers below 2³⁰.
    """
    n_vertices, heads = len(gains), frozen(edges, np.int32).reshape(-1)
    graph = _Residual(
        heads,
        np.repeat(capacities.astype(np.int32), 2),
        np.full(n_vertices, _NONE, np.int32),
        np.empty(len(heads), np.int32),
        gains.astype(np.int32),
    )
    forest = _Forest(
        sides=np.zeros(n_vertices, np.int8),
        parents=np.full(n_vertices, _NONE, np.int32),
        depths=np.ones(n_vertices, np.int32),
        checked=np.zeros(n_vertices, np.int64),
        active=np.empty(n_vertices, np.int32),
        is_active=np.zeros(n_vertices, np.bool_),
        orphans=np.empty(n_vertices, np.int32),
        counters=np.zeros(3, np.int64),
    )
    _start(graph, forest)
    while _push_flow(graph, forest):
        pass
    is_source: Mask = forest.sides == _SOURCE
    return is_source


@kernel
def _start(graph: _Residual, forest: _Forest) -> None:
    """List each vertex's arcs, fill the paths of one arc, and hang the rest on the terminals."""
    for arc in range(len(graph.heads)):
        tail, head = graph.heads[arc ^ 1], graph.heads[arc]
        graph.nexts[arc], graph.firsts[tail] = graph.firsts[tail], arc
        flow = max(min(graph.excess[tail], -graph.excess[head], graph.capacities[arc]), 0)
        _send(graph, arc, flow)
        graph.excess[tail] -= flow
        graph.excess[head] += flow
    for vertex in range(len(graph.excess)):
        if graph.excess[vertex]:
            forest.sides[vertex] = _SOURCE if graph.excess[vertex] > 0 else _SINK
            forest.parents[vertex] = _TERMINAL
            _activate(forest, vertex)


@kernel
def _push_flow(graph: _Residual, forest: _Forest) -> bool:
    """Saturate some paths, and tell whether there may be more."""
    counters = forest.counters
    last_path = counters[_N_PATHS] + _PATHS_A_CALL
    while counters[_TAKEN] < counters[_QUEUED] and counters[_N_PATHS] < last_path:
        vertex = forest.active[counters[_TAKEN] % len(forest.active)]
        bridge = _NONE if forest.sides[vertex] == _FREE else _grow(graph, forest, vertex)
        if bridge == _NONE:
            forest.is_active[vertex] = False
            counters[_TAKEN] += 1
            continue
        counters[_N_PATHS] += 1
        n_orphans = _augment(graph, forest, bridge)
        while n_orphans:
            n_orphans = _adopt(graph, forest, forest.orphans[n_orphans - 1], n_orphans - 1)
    return bool(counters[_TAKEN] < counters[_QUEUED])


@inline
def _grow(graph: _Residual, forest: _Forest, vertex: Any) -> Any:
    """Add free neighbours to a vertex's tree. Return any arc from source's tree to sink's."""
    side, arc = forest.sides[vertex], graph.firsts[vertex]
    while arc != _NONE:
        along = arc if side == _SOURCE else arc ^ 1
        if graph.capacities[along]:
            other = graph.heads[arc]
            if forest.sides[other] == _FREE:
                forest.sides[other], forest.parents[other] = side, arc ^ 1
                forest.depths[other] = forest.depths[vertex] + 1
                forest.checked[other] = forest.checked[vertex]
                _activate(forest, other)
            elif forest.sides[other] != side:
                return along
        arc = graph.nexts[arc]
    return _NONE


@inline
def _augment(graph: _Residual, forest: _Forest, bridge: Any) -> int:
    """Push all that fits through a bridge, and return how many orphans that makes."""
    flow, n_orphans = graph.capacities[bridge], 0
    for upstream in range(2):  # 1 in the source's tree, where flow runs from parent to child
        vertex = graph.heads[bridge ^ upstream]
        while forest.parents[vertex] != _TERMINAL:
            arc = forest.parents[vertex]
            flow, vertex = min(flow, graph.capacities[arc ^ upstream]), graph.heads[arc]
        flow = min(flow, abs(graph.excess[vertex]))
    _send(graph, bridge, flow)
    for upstream in range(2):
        vertex = graph.heads[bridge ^ upstream]
        while forest.parents[vertex] != _TERMINAL:
            arc = forest.parents[vertex]
            _send(graph, arc ^ upstream, flow)
            if not graph.capacities[arc ^ upstream]:
                n_orphans = _orphan(forest, vertex, n_orphans)
            vertex = graph.heads[arc]
        graph.excess[vertex] -= flow if upstream else -flow
        if not graph.excess[vertex]:
            n_orphans = _orphan(forest, vertex, n_orphans)
    return n_orphans


@inline
def _adopt(graph: _Residual, forest: _Forest, vertex: Any, n_orphans: int) -> int:
    """Give an orphan the parent nearest its terminal, or free it. Return the count of orphans."""
    side, arc = forest.sides[vertex], graph.firsts[vertex]
    upstream, least = int(side == _SOURCE), _UNREACHABLE
    best = _NONE
    while arc != _NONE:
        if graph.capacities[arc ^ upstream] and forest.sides[graph.heads[arc]] == side:
            depth = _depth(graph, forest, graph.heads[arc])
            if depth < least:
                best, least = arc, depth
        arc = graph.nexts[arc]
    if best != _NONE:
        forest.parents[vertex], forest.depths[vertex] = best, least + 1
        forest.checked[vertex] = forest.counters[_N_PATHS]
        return n_orphans
    forest.sides[vertex], arc = _FREE, graph.firsts[vertex]
    while arc != _NONE:
        other = graph.heads[arc]
        if forest.sides[other] == side:
            if graph.capacities[arc ^ upstream]:
                _activate(forest, other)
            if forest.parents[other] == arc ^ 1:
                n_orphans = _orphan(forest, other, n_orphans)
        arc = graph.nexts[arc]
    return n_orphans


@inline
def _depth(graph: _Residual, forest: _Forest, start: Any) -> int:
    """Return the steps from a vertex to its terminal, and note them along the way."""
    now, vertex, steps = forest.counters[_N_PATHS], start, 0
    while forest.checked[vertex] != now:
        arc = forest.parents[vertex]
        if arc == _NONE:
            return _UNREACHABLE
        if arc == _TERMINAL:
            forest.checked[vertex], forest.depths[vertex] = now, 1
        else:
            vertex, steps = graph.heads[arc], steps + 1
    depth, vertex = steps + int(forest.depths[vertex]), start
    for step in range(steps):
        forest.checked[vertex], forest.depths[vertex] = now, depth - step
        vertex = graph.heads[forest.parents[vertex]]
    return depth


@inline
def _send(graph: _Residual, arc: Any, flow: Any) -> None:
    graph.capacities[arc] -= flow
    graph.capacities[arc ^ 1] += flow


@inline
def _orphan(forest: _Forest, vertex: Any, n_orphans: int) -> int:
    forest.parents[vertex], forest.orphans[n_orphans] = _NONE, vertex
    return n_orphans + 1


@inline
def _activate(forest: _Forest, vertex: Any) -> None:
    if not forest.is_active[vertex]:
        forest.is_active[vertex] = True
        forest.active[forest.counters[_QUEUED] % len(forest.active)] = vertex
        forest.counters[_QUEUED] += 1
