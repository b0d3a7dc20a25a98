"""Place the knots between spans where the spans' lines come nearest to meeting."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit.shapes.beziers.arcs import Arcs

_ANCHOR_WEIGHT = 0.003  # settles a knot along lines that are nearly parallel
_CORNER_REACH = 2.5  # times the blur, from the sample that is nearest
_JUNCTION_REACH = 1.5  # the same from the pixel corner
_JUNCTION_MISS = 0.9  # the same; a line so far from a junction turns before it gets there


class Knots(NamedTuple):
    """Each is (S, 2) complex, for the start and the end of each span."""

    points: Array
    tangents: Array
    """The direction in which a curve must pass, or 0 where it is free."""


def place_knots(spans: Array, arcs: Arcs, shape: tuple[int, ...], blur: float) -> Knots:
    firsts = np.flatnonzero(np.diff(spans["arc"], prepend=-1))
    lasts = np.append(firsts[1:], len(spans)) - 1
    knots: Array = np.add.outer(np.arange(len(spans)), [0, 1])
    knots[lasts, 1] = firsts
    is_open = arcs.junctions[:, 0] >= 0
    junctions, numbers = np.unique(arcs.junctions[is_open], return_inverse=True)
    knots[firsts[is_open], 0], knots[lasts[is_open], 1] = len(spans) + numbers.T
    anchors = np.append(spans["anchor"], np.zeros(len(junctions)))
    ends = np.stack([arcs.offsets[:-1], arcs.offsets[1:] - 1], axis=1)[is_open]
    anchors[len(spans) + numbers] = arcs.places[ends]

    def total(values: Array) -> Array:
        sums = np.zeros(len(anchors), values.dtype)
        np.add.at(sums, knots.ravel(), values.ravel())
        return sums

    # The normal equations, in complex form: mass × shift + skew × conj(shift) = pull.
    normals, weights = 1j * spans["directions"], spans["weights"]
    misses = ((spans["points"] - anchors[knots]) * normals.conj()).real
    is_astray = (knots >= len(spans)) & (np.abs(misses) > _JUNCTION_MISS * blur)
    weights = weights * ~is_astray
    mass = total(weights / 2) + _ANCHOR_WEIGHT
    skew, pull = total(weights / 2 * normals**2), total(weights * misses * normals)
    shifts = (mass * pull - skew * pull.conj()) / (mass**2 - np.abs(skew) ** 2)
    reach = blur * np.repeat([_CORNER_REACH, _JUNCTION_REACH], [len(spans), len(junctions)])
    points = anchors + shifts * (reach / np.maximum(np.abs(shifts), reach))
    for part, anchor, side in (
        (points.real, anchors.real, shape[1]),
        (points.imag, anchors.imag, shape[0]),
    ):
        is_on_border = (anchor == 0) | (anchor == side)
        part[:] = np.where(is_on_border, anchor, part.clip(0, side))
    is_smooth = np.append(spans["is_sharp"][:, 0] == 0, np.zeros(len(junctions), np.bool_))
    tangents = is_smooth * total(weights * spans["directions"])
    return Knots(points[knots], (tangents / np.abs(tangents).clip(1e-12))[knots])
