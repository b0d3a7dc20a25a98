"""The zones of the lattice that no edge runs through, and which of them are the background."""

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.ids import look_up
from regionkit._core.neighbours import edge_ends
from regionkit.regions.background.lattice import GreyLattice
from regionkit.regions.background.statistics import median
from regionkit.regions.components.method import label_classes

# All chosen by trial.
_RIM_WEIGHT = 0.7  # what holding all of the rim counts for a zone, where all of the area counts 1,
_EDGE_WEIGHT = 0.7  # and what lying along all edges counts
_ALIKE_LEVELS = 0.2  # zones within this share of the range of values count together
_CANDIDATES = 8  # zones
_LEAST_ZONE = 0.05  # of the weight of the background's main zone


def background_samples(lattice: GreyLattice, is_calm: Mask, value_range: float) -> Mask:
    """Tell which samples show the background, given those that no edge is next to."""
    zones, count = label_classes(is_calm, 0, None, 1)
    if not count:
        is_usual: Mask = lattice.values == median(lattice.values[lattice.valid])
        return is_usual & lattice.valid
    return look_up(_background_zones(lattice, zones, count, value_range), zones)


def _background_zones(lattice: GreyLattice, zones: Labels, count: int, value_range: float) -> Mask:
    """Tell which zones lie at the level that holds most of the area, the rim and the edges."""

    def shares(where: Mask) -> Array:
        return np.bincount(zones[where], minlength=count + 1) / max(int(np.count_nonzero(where)), 1)

    is_calm = zones > 0
    is_by_edge = is_calm & (steepest_steps(is_calm.view(np.int8), lattice.valid) > 0)
    areas = shares(is_calm)
    weights = areas + _RIM_WEIGHT * shares(lattice.rim) + _EDGE_WEIGHT * shares(is_by_edge)
    weights[0], areas[0] = 0, 1
    levels = np.bincount(zones[is_calm], lattice.values[is_calm]) / (areas * is_calm.sum())
    candidates = np.argsort(-weights, kind="stable")[: min(count, _CANDIDATES)]
    is_alike = np.abs(levels - levels[candidates, None]) <= _ALIKE_LEVELS * value_range
    weights *= is_alike[np.argmax((is_alike * weights).sum(axis=1))]
    is_background: Mask = weights >= _LEAST_ZONE * weights.max()
    return is_background


def steepest_steps(values: Array, valid: Mask) -> Array:
    """Return each sample's greatest difference from a valid neighbour."""
    steepest = np.zeros_like(values)
    for earlier, later in edge_ends(3):
        steps = np.abs(values[later] - values[earlier]) * (valid[later] & valid[earlier])
        for end in (earlier, later):
            np.maximum(steepest[end], steps, out=steepest[end])
    return steepest
