"""Coarsen a graph, and refine a partition of it on the way back.

A coarse vertex keeps its members' inner edges as a loop, so a partition has the same Ncut on every
level, and each level's refinement only lowers it.
"""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit.cluster.cuts.graph import Graph, contract
from regionkit.cluster.points import Floats, Indices

# A vertex stays alone on a level while its strongest tie is below this share of the usual one.
_WEAK_TIE = 0.25
# A free neighbour is preferred to a taken one while it is at least this share as strongly tied.
_GOOD_ENOUGH = 0.5
_HEAT = 0.15
_LEAST_SWEEPS, _MOST_SWEEPS, _GREEDY_SWEEPS = 8, 60, 20
_EDGE_VISITS_PER_LEVEL = 1 << 21
_CUT, _VOLUME, _SIZE, _LINK = range(4)


class Level(NamedTuple):
    graph: Graph
    groups: Indices
    """Each vertex's vertex on the next coarser level."""


def coarsen(graph: Graph, most: int, least: int = 1) -> tuple[list[Level], Graph]:
    """Return the finer levels, and a graph of at most ``most`` vertices if edges allow it."""
    levels = []
    while graph.n > most and graph.weights.size:
        ties = np.zeros(graph.n)
        _strongest_edges(graph, ties)
        ties /= graph.degrees
        sample = ties[ties > 0] if graph.n < 4096 or not ties[::61].any() else ties[::61]
        usual = np.median(sample[sample > 0]) if sample.any() else 0.0
        groups = np.full(graph.n, -1, np.int32)
        count = _aggregate(graph, ties >= _WEAK_TIE * usual, graph.n - least, groups)
        levels.append(Level(graph, groups))
        graph = contract(graph, groups, count)
    return levels, graph


def refine_up(levels: list[Level], groups: Indices, rng: np.random.Generator) -> Indices:
    """Carry a partition of the coarsest graph to the finest, refining it on each level."""
    for level in reversed(levels):
        groups = refine(level.graph, groups[level.groups], rng)[0]
    return groups


def refine(graph: Graph, groups: Indices, rng: np.random.Generator) -> tuple[Indices, float]:
    """Move vertices between neighbouring groups, and return a partition of no higher Ncut.

    Early sweeps accept slightly worse moves (annealing), so a boundary can slide and straighten.
    """
    degrees, groups = graph.degrees, np.array(groups, np.int32)
    totals, on_boundary = _group_totals(graph, degrees, groups)
    before, trial = _ncut(totals), groups.copy()
    visits = int(np.count_nonzero(on_boundary)) * len(graph.weights) // graph.n
    n_sweeps = min(max(_EDGE_VISITS_PER_LEVEL // (visits + 1), _LEAST_SWEEPS), _MOST_SWEEPS)
    for heat in (*np.linspace(_HEAT, 0, n_sweeps), *[0.0] * _GREEDY_SWEEPS):
        luck = int(rng.integers(1 << 62))
        if not _sweep(graph, degrees, heat, luck, trial, on_boundary, totals) and heat == 0:
            break
    after = ncut(graph, trial)
    if after < before:
        return trial, after
    totals, on_boundary = _group_totals(graph, degrees, groups)
    trial = groups.copy()
    for _ in range(_GREEDY_SWEEPS):
        if not _sweep(graph, degrees, 0.0, 0, trial, on_boundary, totals):
            break
    after = ncut(graph, trial)
    return (trial, after) if after < before else (groups, before)


def ncut(graph: Graph, groups: Indices) -> float:
    """Return the sum, over groups from 0, of the cut around each divided by its degrees."""
    return _ncut(_group_totals(graph, graph.degrees, groups)[0])


def _ncut(totals: Floats) -> float:
    used = totals[totals[:, _SIZE] > 0]
    return float((used[:, _CUT] / used[:, _VOLUME]).sum())


def _group_totals(graph: Graph, degrees: Floats, groups: Indices) -> tuple[Floats, Array]:
    totals, on_boundary = np.zeros((int(groups.max()) + 1, 4)), np.zeros(graph.n, np.bool_)
    _add_up(graph, degrees, groups, on_boundary, totals)
    return totals, on_boundary


@kernel
def _strongest_edges(graph: Graph, strongest: Floats) -> None:
    for vertex in range(strongest.size):
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            strongest[vertex] = max(strongest[vertex], graph.weights[edge])


@kernel
def _aggregate(graph: Graph, may_join: Array, most_joins: int, groups: Indices) -> int:
    """Pair each vertex with a strongly tied free neighbour, or else with its best one's group."""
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
def _add_up(
    graph: Graph, degrees: Floats, groups: Indices, on_boundary: Array, totals: Floats
) -> None:
    for vertex in range(groups.size):
        group = np.uint32(groups[vertex])
        totals[group, _VOLUME] += degrees[vertex]
        totals[group, _SIZE] += 1
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            if groups[graph.neighbours[edge]] != group:
                totals[group, _CUT] += graph.weights[edge]
                on_boundary[vertex] = True


@kernel
def _sweep(
    graph: Graph,
    degrees: Floats,
    heat: float,
    luck: int,
    groups: Indices,
    on_boundary: Array,
    totals: Floats,
) -> int:
    """Offer each boundary vertex its best move, and return how many took it."""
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
                change = _change(there, outward - 2 * there[_LINK], degree)
                if change < least:
                    best, least, best_link = groups[other], change, there[_LINK]
                there[_LINK] = 0.0
        on_boundary[vertex] = best >= 0
        # A volume that has all but cancelled is mere rounding.
        if best < 0 or home[_SIZE] == 1 or home[_VOLUME] - degree <= 1e-9 * degree:
            continue
        there = totals[best]
        scale = outward / home[_VOLUME] + outward / there[_VOLUME]
        allowance = heat * scale * _exponential(luck + vertex) if heat else -1e-12 * scale
        if least + _change(home, 2 * inner - outward, -degree) < allowance:
            _apply(home, 2 * inner - outward, -degree, -1)
            _apply(there, outward - 2 * best_link, degree, 1)
            groups[vertex] = best
            moves += 1
            for other in around:
                on_boundary[other] = True
    return moves


@inline
def _change(total: Floats, cut: float, volume: float) -> float:
    return float((total[_CUT] + cut) / (total[_VOLUME] + volume) - total[_CUT] / total[_VOLUME])


@inline
def _apply(total: Floats, cut: float, volume: float, size: int) -> None:
    total[_CUT] += cut
    total[_VOLUME] += volume
    total[_SIZE] += size


@inline
def _exponential(seed: int) -> float:
    """Hash a number to a draw from the exponential distribution."""
    bits = np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    return -math.log((float(bits >> np.uint64(40)) + 0.5) / 2**24)
