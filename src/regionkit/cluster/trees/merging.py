"""The one merge engine: keep joining the cheapest pair of neighbours in a graph.

Score every edge, and put it in a priority queue. Then take the cheapest edge, contract it, score
the edges of the joined region again, and repeat. Regions and their boundaries are rows of sums, so
a merge adds rows and never reads a pixel.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.ids import renumber
from regionkit._core.jit import inline, kernel
from regionkit._core.tournament import NEVER, Tournament, cheapest, empty_tournament, set_cost
from regionkit.cluster.trees.contraction import (
    ContractibleGraph,
    absorb,
    contractible_graph,
    list_edges,
)

Cost = Callable[[Array, Array, Any, Any, Any, Any], Any]
"""``cost(regions, boundaries, a, b, edge, context)``: the price of joining rows a and b."""

Combine = Callable[[Array, Any, Any], None]
"""``combine(rows, kept, absorbed)``: fold one row into another."""

Join = Callable[[Array, Array, Any, Any, Any], None]
"""``join(regions, boundaries, kept, absorbed, edge)``: fold one region's row into another."""

_SCORES_PER_CALL = 1 << 20  # Python sees Ctrl-C only between calls
_FIRST_CREDIT_PER_EDGE = 2  # chosen by trial
# A region that has grown by this factor has all its edges scored again. Chosen by trial.
_GROWTH = 1.0625


class Merges(NamedTuple):
    """What the engine did, in order."""

    pairs: Array
    """(M, 2) int64. Rows are nodes 0 to N - 1, and merge i makes node N + i."""
    costs: Array
    """(M,) float64. They need not ascend."""
    contacts: Array
    """(M,): one of the edges given, from the longest stretch of the boundary that each removed."""


class _Work(NamedTuple):
    graph: ContractibleGraph
    queue: Tournament
    nodes: Array
    """The node that each row stands for now."""
    scored_sizes: Array
    """Each row's size when all its edges were last scored."""
    is_behind: Array
    """Whether the row has changed since then."""
    waits: Array
    """Whether the row may not merge."""
    contacts: Array
    """The edge given that each edge stands for now."""
    stale: Array
    """The edges that await a new score."""
    parallel: Array
    """(kept, dropped) edges that the last merge made parallel."""
    merges: Merges


class _Progress(NamedTuple):
    n_merges: int
    n_stale: int
    credit: int
    """How many more edges may be scored before regions with many neighbours fall behind."""
    is_done: bool


class MergeEngine(NamedTuple):
    """The engine for one cost, as `merger` builds it."""

    advance: Callable[..., tuple[int, int, int, bool]]
    allowance: int

    def __call__(
        self,
        regions: Array,
        edges: Array,
        boundaries: Array,
        context: Any = 0,
        *,
        n_left: int = 1,
        limit: float = np.inf,
    ) -> Merges:
        """Merge until ``n_left`` regions remain, or no pair costs less than ``limit``.

        ``regions`` (N, R) and ``boundaries`` (E, B), whose first columns are size and length, are
        writable and C-ordered, and are used up. ``edges`` (E, 2) holds pairs of rows, each once.
        """
        waits = np.zeros(len(regions), np.bool_)
        return self._run(waits, regions, edges, boundaries, context, n_left, limit)[0]

    def around(
        self, waits: Mask, regions: Array, edges: Array, boundaries: Array, context: Any
    ) -> tuple[Merges, Array, Array]:
        """Merge all but the rows that wait, and any region whose turn comes with one of those.

        Also return each edge's ends, which are -1 if it has gone, and its entry for ``contacts``.
        """
        merges, work = self._run(waits.copy(), regions, edges, boundaries, context, 1, np.inf)
        return merges, work.graph.ends.view(np.int32), work.contacts

    def _run(
        self,
        waits: Mask,
        regions: Array,
        edges: Array,
        boundaries: Array,
        context: Any,
        n_left: int,
        limit: float,
    ) -> tuple[Merges, _Work]:
        n_rows, n_edges = len(regions), len(edges)
        most = max(n_rows - max(n_left, 1), 0) if n_edges else 0
        merges = Merges(np.empty((most, 2), np.int64), np.empty(most), np.empty(most, np.uint32))
        work = _Work(
            graph=contractible_graph(n_rows, edges),
            queue=empty_tournament(n_edges),
            nodes=np.arange(n_rows, dtype=np.uint32),
            scored_sizes=regions[:, 0].astype(np.float64),
            is_behind=np.zeros(n_rows, np.bool_),
            waits=waits,
            contacts=np.arange(n_edges, dtype=np.uint32),
            stale=np.arange(n_edges, dtype=np.uint32),
            parallel=np.empty((n_rows, 2), np.uint32),
            merges=merges,
        )
        credit = _FIRST_CREDIT_PER_EDGE * n_edges + self.allowance**3
        progress = _Progress(0, n_edges, credit, most == 0)
        while not progress.is_done:
            reached = self.advance(regions, boundaries, context, work, float(limit), progress)
            progress = _Progress(*reached)
        return Merges._make(column[: progress.n_merges] for column in merges), work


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
) -> MergeEngine:
    """Build the engine around an ``@inline`` cost. Call this once, at the top level of a module.

    ``combine`` and ``join`` fold the rows of boundaries and regions. Merging is exactly greedy
    while a merge has ``allowance`` edges to score on average. Beyond that, a region with very many
    neighbours keeps its old scores until it has grown by a sixteenth, which keeps the time near
    linear. Even so, no pair merges without a fresh score. An allowance of 0 says that the cost
    reads only the boundary, and is always exact.
    """

    @kernel
    def advance(
        regions: Array, boundaries: Array, context: Any, work: _Work, limit: float, state: _Progress
    ) -> tuple[int, int, int, bool]:
        """Write further merges into ``work.merges``, and return the fields of the new progress."""
        graph, queue = work.graph, work.queue
        n_merges, n_stale, credit, _ = state
        n_scores = 0
        checked = -1  # the edge, if any, that was about to merge and is being scored again
        while n_scores < _SCORES_PER_CALL or checked >= 0:
            for edge in work.stale[:n_stale]:
                a, b = graph.ends[edge, 0], graph.ends[edge, 1]
                queue.costs[edge] = cost(regions, boundaries, a, b, edge, context)
            for edge in work.stale[:n_stale]:  # apart, so that no score waits for a branch here
                set_cost(queue, edge, queue.costs[edge])
            n_scores += n_stale + 1
            # Without credit to look further, that edge merges even if it is no longer the cheapest.
            takes_checked = checked >= 0 and credit <= 0 and queue.costs[checked] < limit
            edge = np.uint32(checked) if takes_checked else cheapest(queue)
            if n_merges == len(work.merges.costs) or not queue.costs[edge] < limit:
                return n_merges, 0, credit, True
            kept, absorbed = graph.ends[edge, 0], graph.ends[edge, 1]
            is_outdated = work.is_behind[kept] | work.is_behind[absorbed]
            if allowance > 0 and is_outdated and edge != checked:
                work.stale[0], n_stale, checked = edge, 1, int(edge)
                credit -= credit > 0
                continue
            checked = -1
            if work.waits[kept] | work.waits[absorbed]:
                work.waits[kept] = work.waits[absorbed] = True
                set_cost(queue, edge, NEVER)
                n_stale = 0
                continue
            # Absorbing walks the edges of the absorbed, so that is the one with fewer.
            if graph.degrees[kept] < graph.degrees[absorbed]:
                kept, absorbed = absorbed, kept
            _record(work, n_merges, kept, absorbed, edge)
            n_merges += 1
            set_cost(queue, edge, NEVER)
            join(regions, boundaries, kept, absorbed, edge)
            n_stale, n_parallel = absorb(graph, edge, kept, absorbed, work.stale, work.parallel)
            for i in range(n_parallel):
                stays, goes = work.parallel[i, 0], work.parallel[i, 1]
                longer = goes if boundaries[goes, 0] > boundaries[stays, 0] else stays
                work.contacts[stays] = work.contacts[longer]
                combine(boundaries, stays, goes)
                set_cost(queue, goes, NEVER)
            credit += allowance
            has_grown = regions[kept, 0] > _GROWTH * work.scored_sizes[kept]
            work.is_behind[kept] = graph.degrees[kept] > credit and not has_grown
            if allowance > 0 and not work.is_behind[kept]:
                n_stale = list_edges(graph, kept, work.stale)
                credit = max(credit - n_stale, 0)
                work.scored_sizes[kept] = regions[kept, 0]
        return n_merges, n_stale, credit, False

    return MergeEngine(advance, allowance)


def groups_after(pairs: Array, n_rows: int) -> tuple[Array, int]:
    """Return the group of each row after some merges, from 1 by first row, and the count."""
    tops = np.arange(1, n_rows + len(pairs) + 1, dtype=np.int32)
    _pass_down(np.array(pairs, np.int64), tops)
    return tops[:n_rows], renumber(tops[:n_rows], len(tops))


@inline
def _record(work: _Work, index: int, kept: Any, absorbed: Any, edge: Any) -> None:
    first, second = work.nodes[kept], work.nodes[absorbed]
    work.merges.pairs[index, 0] = min(first, second)
    work.merges.pairs[index, 1] = max(first, second)
    work.merges.costs[index] = work.queue.costs[edge]
    work.merges.contacts[index] = work.contacts[edge]
    work.nodes[kept] = work.nodes.size + index


@kernel
def _pass_down(pairs: Array, tops: Array) -> None:
    """Give each node the entry of the last merge above it."""
    for i in range(len(pairs) - 1, -1, -1):
        tops[pairs[i, 0]] = tops[pairs[i, 1]] = tops[tops.size - len(pairs) + i]
