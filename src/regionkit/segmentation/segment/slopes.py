"""Turn blurred edges into steps, so that no shell of leaves round an object becomes a region.

This is the toggle contrast of Kramer and Bruckner (1975), on the graph of the leaves: a leaf on a
slope takes the value of the slope's top or of its foot, whichever is nearer.
"""

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit.segmentation.segment.leaf_sums import TileLeaves

# All chosen by trial.
_LEAST_DROP = 4  # median steps between leaves; a lesser slope may be noise
_LONGEST_SLOPE = 12  # leaves; a longer one is shading, and no edge
# A real layer between a higher and a lower one is flat and thick. Its deviation is below this share
# of the drop across it, where on an even slope it is 1/7, and it has so many pixels a steep face.
_FLAT_SPREAD = 0.03
_LAYER_PIXELS = 1.0
_STEEP_SHARE = 0.1  # of the drop


def steepened(leaves: TileLeaves, band: int) -> Array:
    """Return one band's means, with each leaf on a slope moved to its nearer end."""
    means, edges = leaves.means[:, band], leaves.edges
    if not len(edges):
        return means
    above, below = _highest_neighbours(means, edges), _highest_neighbours(-means, edges)
    drops, own = means[above] - means[below], np.arange(len(means))
    steps = abs(np.diff(means[edges]))
    steep_faces = leaves.faces[:, None] * (steps > _STEEP_SHARE * drops[edges])
    is_layer = leaves.sizes > _LAYER_PIXELS * np.bincount(
        edges.ravel(), steep_faces.ravel(), len(own)
    )
    is_layer &= leaves.variances[:, band] < (_FLAT_SPREAD * drops) ** 2 + np.median(
        leaves.variances[:, band]
    )
    is_slope = (
        (drops > _LEAST_DROP * np.median(steps)) & (above != own) & (below != own) & ~is_layer
    )
    top = foot = own
    for _ in range(_LONGEST_SLOPE):
        top = np.where(is_slope[top], above[top], top)
        foot = np.where(is_slope[foot], below[foot], foot)
    nearer = np.where(means[top] - means < means - means[foot], top, foot)
    return np.where(is_slope[top] | is_slope[foot], means, means[nearer])


def _highest_neighbours(values: Array, edges: Labels) -> Array:
    """Return the highest among each leaf and its neighbours."""
    order = np.argsort(values, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    np.maximum.at(highest := ranks.copy(), edges.ravel(), ranks[edges[:, ::-1]].ravel())
    return order[highest]
