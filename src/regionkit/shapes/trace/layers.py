"""The order of painting. A shape needs no hole where opaque shapes will cover it."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.jit import kernel
from regionkit._core.union_find import Parents, find, singletons, unite
from regionkit.shapes.beziers.arcs import ArcRings


class Stack(NamedTuple):
    """One value for each ring."""

    is_drawn: Mask
    layers: Array
    """How many shapes lie beneath the ring's own. Shapes of one layer do not overlap."""
    has_seam: Mask
    """Whether its shape is opaque and touches another such of its layer."""


def stack_rings(rings: ArcRings, alphas: Array) -> Stack:
    """Arrange rings, given the alpha of each one's shape."""
    count = len(rings.labels)
    faces = np.flatnonzero(rings.is_exterior)[np.cumsum(rings.is_exterior) - 1]
    owners = np.repeat(np.arange(count), np.diff(rings.offsets))
    is_shared = rings.arcs < 0
    pairs = np.stack([owners[~is_shared][~rings.arcs[is_shared]], owners[is_shared]], axis=1)
    is_covered, layers = ~rings.is_exterior, np.zeros(count, np.int64)
    order = np.argsort(rings.first_vertices, kind="stable")
    inward = order[rings.is_exterior[order]]
    holes, is_solid = np.full(count, -1), alphas == 255
    _nest(pairs, faces, inward, singletons(count), holes, is_solid, is_covered, layers)
    is_drawn = (alphas > 0) & ~is_covered
    has_seam = np.zeros(count, np.bool_)
    has_seam[faces[pairs[(is_drawn & (alphas == 255))[pairs].all(axis=1)]]] = True
    return Stack(is_drawn, layers[faces], has_seam[faces])


@kernel
def _nest(
    pairs: Array,
    faces: Array,
    inward: Array,
    groups: Parents,
    holes: Array,
    is_solid: Mask,
    is_covered: Mask,
    layers: Array,
) -> None:
    """Clear ``is_covered`` for holes through which light passes, and fill in ``layers``.

    Rings that share arcs form a group: one hole, if any, and the exteriors that fill it. A face is
    known by its exterior, and ``inward`` lists those from the outside in.
    """
    for index in range(len(pairs)):
        unite(groups, pairs[index, 0], pairs[index, 1])
    for ring in range(len(faces)):
        if faces[ring] != ring:
            holes[find(groups, ring)] = ring
    for index in range(len(inward) - 1, -1, -1):
        hole = holes[find(groups, inward[index])]
        if hole >= 0 and not is_solid[inward[index]]:
            is_covered[hole] = is_solid[faces[hole]] = False
    for face in inward:
        hole = holes[find(groups, face)]
        if hole >= 0:
            layers[face] = layers[faces[hole]] + int(is_covered[hole])
