"""Merge inside a box what its seams cannot affect, and pass the rest on to a larger box.

A leaf on a seam waits. So does a region whose cheapest merge is with one that waits: which of them
is right can only be told later. This is the chunked agglomeration of Lu, Zlateski and Seung (2021).
"""

from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Labels, Mask
from regionkit._core.box import Box
from regionkit.cluster.trees.links import Links
from regionkit.cluster.trees.merging import MergeEngine
from regionkit.regions.sums import RegionSums


class Waiting(NamedTuple):
    """The regions of a box that are yet to merge. Each has the label of one of its leaves."""

    box: Box
    graph: RegionSums
    """Its rows are those that the cost reads, and none stands for missing pixels."""
    contacts: Labels
    """(E, 2): for each edge, two leaves that touch along it."""
    on_sides: Mask
    """As in `TileLeaves`."""


def merge_inside(waiting: Waiting, engine: MergeEngine, context: Any) -> tuple[Waiting, Links]:
    """Make all merges that need not wait. The rows are used up."""
    box, (ids, regions, edges, boundaries), contacts, on_sides = waiting
    is_open = np.asarray(on_sides.any(axis=(1, 2)))
    merges, ends, origins = engine.around(is_open, regions, edges, boundaries, context)
    left = np.flatnonzero(ends[:, 0] >= 0)
    is_open[ends[left]] = True  # the other rows were absorbed, or are whole islands
    rows = np.cumsum(is_open, dtype=np.int32) - 1
    graph = RegionSums(ids[is_open], regions[is_open], np.sort(rows[ends[left]]), boundaries[left])
    links = Links(contacts[merges.contacts], merges.costs.astype(regions.dtype))
    return Waiting(box, graph, contacts[origins[left]], on_sides[is_open]), links


def join_boxes(box: Box, parts: list[Waiting]) -> Waiting:
    """Put together the boxes that fill a larger one."""
    if len(parts) == 1:
        return parts[0]
    graph = RegionSums.join(part.graph for part in parts)
    contacts, on_sides = np.empty_like(graph.edges), np.zeros((len(graph.ids), 3, 2), np.bool_)
    keys = graph.edge_keys()
    for part in parts:
        rows = graph.rows_of(part.graph.ids)
        own_keys = graph._replace(edges=rows[part.graph.edges]).edge_keys()
        contacts[np.searchsorted(keys, own_keys)] = part.contacts
        is_outer = np.transpose(
            [np.equal(*ends) for ends in zip(part.box[:2], box[:2], strict=True)]
        )
        on_sides[rows] |= part.on_sides & is_outer
    return Waiting(box, graph, contacts, on_sides)
