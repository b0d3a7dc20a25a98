"""The one merge engine: keep joining the cheapest pair of neighbours in a graph.

Regions and their boundaries are rows of sums, so a merge adds rows and scores the neighbours again.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit._core.tournament import NEVER, Tournament, cheapest, empty_tournament, set_cost
from regionkit.cluster.trees.contraction import (
    Graph,
    absorb,
    empty_graph,
    link_edges,
    list_edges,
)

Cost = Callable[[Array, Array, Any, Any, Any, Any], Any]
"""``cost(regions, boundaries, a, b, edge, context)``: the price of joining rows a and b."""

Combine = Callable[[Array, Any, Any], None]
"""``combine(rows, kept, absorbed)``: fold one row into another."""

Join = Callable[[Array, Array, Any, Any, Any], None]
"""``join(regions, boundaries, kept, absorbed, edge)``: fold one region's row into another."""

_SCORES_PER_CALL = 1 << 20
_FIRST_CREDIT_PER_EDGE = 2
# A region that has grown by this factor has all its edges scored again, whatever that takes.
_GROWTH = 1.0625


class Merges(NamedTuple):
    """What the engine did, in order."""

    pairs: Array
    """(M, 2) int64. Rows are nodes 0 to N - 1, and merge i makes node N + i."""
    costs: Array
    """(M,) float64. They need not ascend."""


class Merge(Protocol):
    """Merge until ``n_left`` regions remain, or no pair costs less than ``limit``.

    ``regions`` (N, R), whose first column is the size, and ``boundaries`` (E, B) are writable and
    C-ordered, and are used up. ``edges`` (E, 2) holds pairs of rows, each pair once.
    """

    def __call__(
        self,
        regions: Array,
        edges: Array,
        boundaries: Array,
        context: Any = 0,
        *,
        n_left: int = 1,
        limit: float = np.inf,
    ) -> Merges: ...


class _Work(NamedTuple):
    nodes: Array
    """The node that each row stands for now."""
    scored_sizes: Array
    """Each row's size when all its edges were last scored."""
    is_behind: Array
    """Whether the row has changed since then."""
    stale: Array
    """The edges that await a new score."""
    doubles: Array
    """(kept, dropped) edges that the last merge made parallel."""
    merges: Merges


class _Progress(NamedTuple):
    n_merges: int
    n_stale: int
    credit: int
    is_done: bool


@inline
def add_rows(rows: Array, kept: Any, absorbed: Any) -> None:
    """Add one row to another."""
    target, source = rows[kept], rows[absorbed]
    for column in range(target.size):
        target[column] += source[column]


@inline
def add_regions(regions: Array, boundaries: Array, kept: Any, absorbed: Any, edge: Any) -> None:
    """Join two regions whose rows are plain sums."""
    add_rows(regions, kept, absorbed)


def merger(
    cost: Cost, combine: Combine = add_rows, *, join: Join = add_regions, allowance: int = 64
) -> Merge:
    """Build the engine around an ``@inline`` cost. Call this once, at the top level of a module.

    ``combine`` and ``join`` fold the rows of boundaries and regions. Merging is exactly greedy
    while a merge has ``allowance`` edges to score on average. Beyond that, a region with very many
    neighbours keeps its old scores until it has grown by a sixteenth, which keeps the time near
    linear. Even so, no pair merges without a fresh score. An allowance of 0 says that the cost
    reads only the boundary, and is always exact.
    """

    @kernel
    def advance(
        regions: Array,
        boundaries: Array,
        context: Any,
        graph: Graph,
        queue: Tournament,
        work: _Work,
        limit: float,
        progress: _Progress,
    ) -> tuple[int, int, int, bool]:
        n_merges, n_stale, credit, _ = progress
        n_scores, checked = 0, -1
        while n_scores < _SCORES_PER_CALL or checked >= 0:
            for edge in work.stale[:n_stale]:
                a, b = graph.ends[edge, 0], graph.ends[edge, 1]
                queue.costs[edge] = cost(regions, boundaries, a, b, edge, context)
            for edge in work.stale[:n_stale]:  # apart, so that no score waits for a branch here
                set_cost(queue, edge, queue.costs[edge])
            n_scores += n_stale + 1
            is_settled = checked >= 0 and credit <= 0 and queue.costs[checked] < limit
            edge = np.uint32(checked) if is_settled else cheapest(queue)
            if n_merges == len(work.merges.costs) or not queue.costs[edge] < limit:
                return n_merges, 0, credit, True
            kept, absorbed = graph.ends[edge, 0], graph.ends[edge, 1]
            is_outdated = work.is_behind[kept] | work.is_behind[absorbed]
            if allowance > 0 and is_outdated and edge != checked:
                work.stale[0], n_stale, checked = edge, 1, int(edge)
                credit -= credit > 0
                continue
            checked = -1
            if graph.degrees[kept] < graph.degrees[absorbed]:
                kept, absorbed = absorbed, kept
            _record(work, n_merges, kept, absorbed, queue.costs[edge])
            n_merges += 1
            set_cost(queue, edge, NEVER)
            join(regions, boundaries, kept, absorbed, edge)
            n_stale, n_doubles = absorb(graph, edge, kept, absorbed, work.stale, work.doubles)
            for i in range(n_doubles):
                combine(boundaries, work.doubles[i, 0], work.doubles[i, 1])
                set_cost(queue, work.doubles[i, 1], NEVER)
            credit += allowance
            has_grown = regions[kept, 0] > _GROWTH * work.scored_sizes[kept]
            work.is_behind[kept] = graph.degrees[kept] > credit and not has_grown
            if allowance > 0 and not work.is_behind[kept]:
                n_stale = list_edges(graph, kept, work.stale)
                credit = max(credit - n_stale, 0)
                work.scored_sizes[kept] = regions[kept, 0]
        return n_merges, n_stale, credit, False

    def merge(
        regions: Array,
        edges: Array,
        boundaries: Array,
        context: Any = 0,
        *,
        n_left: int = 1,
        limit: float = np.inf,
    ) -> Merges:
        n_rows, n_edges = len(regions), len(edges)
        most = max(n_rows - max(n_left, 1), 0) if n_edges else 0
        merges = Merges(np.empty((most, 2), np.int64), np.empty(most))
        if most == 0:
            return merges
        graph, queue = empty_graph(n_rows, edges), empty_tournament(n_edges)
        link_edges(graph)
        work = _Work(
            nodes=np.arange(n_rows, dtype=np.uint32),
            scored_sizes=regions[:, 0].astype(np.float64),
            is_behind=np.zeros(n_rows, np.bool_),
            stale=np.arange(n_edges, dtype=np.uint32),
            doubles=np.empty((n_rows, 2), np.uint32),
            merges=merges,
        )
        credit = _FIRST_CREDIT_PER_EDGE * n_edges + allowance**3
        progress = _Progress(0, n_edges, credit, False)
        while not progress.is_done:
            progress = _Progress(
                *advance(regions, boundaries, context, graph, queue, work, float(limit), progress)
            )
        return Merges(merges.pairs[: progress.n_merges], merges.costs[: progress.n_merges])

    return merge


def groups_after(pairs: Array, n_rows: int) -> tuple[Array, int]:
    """Return the group of each row after some merges, from 1 by first row, and the count."""
    tops = np.arange(n_rows + len(pairs), dtype=np.uint32)
    groups = np.zeros(len(tops), np.int32)
    count = _number_groups(np.array(pairs, np.int64), tops, np.zeros_like(groups), groups[:n_rows])
    return groups[:n_rows], count


@inline
def _record(work: _Work, index: int, kept: Any, absorbed: Any, cost: float) -> None:
    first, second = work.nodes[kept], work.nodes[absorbed]
    work.merges.pairs[index, 0] = min(first, second)
    work.merges.pairs[index, 1] = max(first, second)
    work.merges.costs[index] = cost
    work.nodes[kept] = work.nodes.size + index


@kernel
def _number_groups(pairs: Array, tops: Array, numbers: Array, groups: Array) -> int:
    for i in range(len(pairs) - 1, -1, -1):
        tops[pairs[i, 0]] = tops[pairs[i, 1]] = tops[groups.size + i]
    count = 0
    for row in range(groups.size):
        if numbers[tops[row]] == 0:
            count += 1
            numbers[tops[row]] = count
        groups[row] = numbers[tops[row]]
    return count
