"""Coarsen a graph, and refine a partition of it on the way back.

For such schemes see Dhillon, Guan and Kulis, "Weighted graph cuts without eigenvectors" (2007).
A coarse vertex keeps its members' inner edges as a loop, so a partition has the same Ncut on every
level, and each level's refinement only lowers it.
"""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit.cluster.cuts.graph import AffinityGraph, contract
from regionkit.cluster.points import Floats, Indices

# All were chosen by trial. A graph of this size is solved densely.
COARSE_VERTICES = 256
# A vertex stays alone on a level while its strongest edge is below this share of the usual one.
_WEAK_EDGE = 0.25
# A free neighbour is preferred to a taken one while its edge has this share of the weight.
_GOOD_ENOUGH = 0.5
_FIRST_TEMPERATURE = 0.15
_EDGE_VISITS_PER_LEVEL = 1 << 21
_LEAST_SWEEPS = 8
_MOST_SWEEPS = 60
_GREEDY_SWEEPS = 20

# The columns of a group's totals. Its volume is assoc(A). Its link is the weight of the edges to it
# from the vertex in hand, and 0 in between.
_CUT, _VOLUME, _SIZE, _LINK = range(4)


class Coarsening(NamedTuple):
    graph: AffinityGraph
    groups: Indices
    """Each vertex's vertex on the next coarser level."""


class _Partition(NamedTuple):
    degrees: Floats
    groups: Indices
    on_boundary: Array
    """Whether each vertex may have a neighbour in another group."""
    totals: Floats
    """One row a group."""


def coarsen(
    graph: AffinityGraph, most: int, least: int = 1
) -> tuple[list[Coarsening], AffinityGraph]:
    """Return the finer levels, and a graph of at most ``most`` vertices if edges allow it."""
    levels = []
    while graph.n > most and graph.weights.size:
        strengths = np.zeros(graph.n)
        _strongest_edges(graph, strengths)
        strengths /= graph.degrees
        is_sampled = graph.n >= 4096 and strengths[::61].any()  # a prime stride fits no grid
        sample = strengths[::61] if is_sampled else strengths
        usual = np.median(sample[sample > 0]) if sample.any() else 0.0
        groups = np.full(graph.n, -1, np.int32)
        count = _aggregate(graph, strengths >= _WEAK_EDGE * usual, graph.n - least, groups)
        levels.append(Coarsening(graph, groups))
        graph = contract(graph, groups, count)
    return levels, graph


def refine_up(levels: list[Coarsening], groups: Indices, rng: np.random.Generator) -> Indices:
    """Carry a partition of the coarsest graph to the finest, refining it on each level."""
    for level in reversed(levels):
        groups = refine_partition(level.graph, groups[level.groups], rng)[0]
    return groups


def refine_partition(
    graph: AffinityGraph, groups: Indices, rng: np.random.Generator
) -> tuple[Indices, float]:
    """Move vertices between neighbouring groups, and return a partition of no higher Ncut.

    Early sweeps accept slightly worse moves (annealing), so a boundary can slide and straighten.
    """
    partition = _partition(graph, groups)
    before = _ncut(partition.totals)
    visits = int(np.count_nonzero(partition.on_boundary)) * len(graph.weights) // graph.n
    n_sweeps = min(max(_EDGE_VISITS_PER_LEVEL // (visits + 1), _LEAST_SWEEPS), _MOST_SWEEPS)
    for temperature in (*np.linspace(_FIRST_TEMPERATURE, 0, n_sweeps), *[0.0] * _GREEDY_SWEEPS):
        moves = _sweep(graph, partition, temperature, int(rng.integers(1 << 62)))
        if not moves and temperature == 0:
            break
    if (after := ncut(graph, partition.groups)) < before:
        return partition.groups, after
    partition = _partition(graph, groups)  # annealing has not paid, so start again without it
    for _ in range(_GREEDY_SWEEPS):
        if not _sweep(graph, partition, 0.0, 0):
            break
    after = ncut(graph, partition.groups)
    return (partition.groups, after) if after < before else (groups, before)


def ncut(graph: AffinityGraph, groups: Indices) -> float:
    """Return the sum, over groups from 0, of the cut around each divided by its degrees."""
    return _ncut(_partition(graph, groups).totals)


def _ncut(totals: Floats) -> float:
    used = totals[totals[:, _SIZE] > 0]
    return float((used[:, _CUT] / used[:, _VOLUME]).sum())


def _partition(graph: AffinityGraph, groups: Indices) -> _Partition:
    totals, on_boundary = np.zeros((int(groups.max()) + 1, 4)), np.zeros(graph.n, np.bool_)
    partition = _Partition(graph.degrees, np.array(groups, np.int32), on_boundary, totals)
    _sum_groups(graph, partition)
    return partition


@kernel
def _strongest_edges(graph: AffinityGraph, strongest: Floats) -> None:
    """Fill ``strongest`` with the weight of each vertex's heaviest edge."""
    for vertex in range(strongest.size):
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            strongest[vertex] = max(strongest[vertex], graph.weights[edge])


@kernel
def _aggregate(graph: AffinityGraph, may_join: Array, most_joins: int, groups: Indices) -> int:
    """Fill ``groups`` by heavy-edge matching, and return their count.

    Each vertex pairs with a free neighbour, or else joins the group across its heaviest edge.
    """
    count = joins = 0
    for vertex in range(groups.size):
        if groups[vertex] >= 0 or not may_join[vertex] or joins == most_joins:
            continue
        best = best_free = np.uint32(vertex)
        weight = free_weight = 0.0
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            other = graph.neighbours[edge]
            if graph.weights[edge] > weight:
                best, weight = other, graph.weights[edge]
            if graph.weights[edge] > free_weight and groups[other] < 0:
                best_free, free_weight = other, graph.weights[edge]
        if free_weight > 0 and free_weight >= _GOOD_ENOUGH * weight:
            groups[vertex] = groups[best_free] = count
            count += 1
        else:
            groups[vertex] = groups[best]
        joins += weight > 0
    for vertex in range(groups.size):
        if groups[vertex] < 0:
            groups[vertex] = count
            count += 1
    return count


@kernel
def _sum_groups(graph: AffinityGraph, partition: _Partition) -> None:
    """Fill in the partition's totals and its boundary."""
    degrees, groups, on_boundary, totals = partition
    for vertex in range(groups.size):
        group = np.uint32(groups[vertex])
        totals[group, _VOLUME] += degrees[vertex]
        totals[group, _SIZE] += 1
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            if groups[graph.neighbours[edge]] != group:
                totals[group, _CUT] += graph.weights[edge]
                on_boundary[vertex] = True


@kernel
def _sweep(graph: AffinityGraph, partition: _Partition, temperature: float, seed: int) -> int:
    """Offer each boundary vertex its best move, and return how many took it."""
    degrees, groups, on_boundary, totals = partition
    moves = 0
    for vertex in range(groups.size):
        if not on_boundary[vertex]:
            continue
        around = graph.neighbours[graph.starts[vertex] : graph.starts[vertex + 1]]
        weights, home = graph.weights[graph.starts[vertex] :], totals[groups[vertex]]
        for i in range(around.size):
            totals[np.uint32(groups[around[i]]), _LINK] += weights[i]
        outward, degree, inner = graph.outward[vertex], degrees[vertex], home[_LINK]
        home[_LINK], best, least, best_link = 0.0, -1, math.inf, 0.0
        for other in around:
            there = totals[np.uint32(groups[other])]
            if there[_LINK] > 0:
                change = _ncut_change(there, outward - 2 * there[_LINK], degree)
                if change < least:
                    best, least, best_link = groups[other], change, there[_LINK]
                there[_LINK] = 0.0
        on_boundary[vertex] = best >= 0
        # A volume that has all but cancelled is mere rounding.
        if best < 0 or home[_SIZE] == 1 or home[_VOLUME] - degree <= 1e-9 * degree:
            continue
        there = totals[best]
        scale = outward / home[_VOLUME] + outward / there[_VOLUME]
        # Metropolis's rule: the chance of taking a worse move falls exponentially with its cost.
        slack = temperature * scale * _exponential(seed + vertex) if temperature else -1e-12 * scale
        if least + _ncut_change(home, 2 * inner - outward, -degree) < slack:
            _apply(home, 2 * inner - outward, -degree, -1)
            _apply(there, outward - 2 * best_link, degree, 1)
            groups[vertex] = best
            moves += 1
            for other in around:
                on_boundary[other] = True
    return moves


@inline
def _ncut_change(total: Floats, cut: float, volume: float) -> float:
    return float((total[_CUT] + cut) / (total[_VOLUME] + volume) - total[_CUT] / total[_VOLUME])


@inline
def _apply(total: Floats, cut: float, volume: float, size: int) -> None:
    total[_CUT] += cut
    total[_VOLUME] += volume
    total[_SIZE] += size


@inline
def _exponential(seed: int) -> float:
    """Hash a number to a draw from the exponential distribution."""
    # The multipliers are SplitMix64's. Without the JIT, the operator * would warn as they wrap.
    bits = np.multiply(np.uint64(seed), np.uint64(0x9E3779B97F4A7C15))
    bits = np.multiply(bits ^ (bits >> np.uint64(32)), np.uint64(0xBF58476D1CE4E5B9))
    return -math.log((float(bits >> np.uint64(40)) + 0.5) / 2**24)
