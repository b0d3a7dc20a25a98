"""Let clicks overrule parts of a rough mask.

The network trusts a mask more than a click, and would change little but the clicked leaf. So it is
asked without the mask, of which a few leaves serve as further clicks. That answer replaces the
mask in each part where the two differ and a click lies.
"""

import numpy as np

from regionkit._core.arrays import Array
from regionkit.cluster.cuts.graph import find_components
from regionkit.segmentation.cutout.depths import signed_depths
from regionkit.segmentation.cutout.leaf_cut import revise_leaves
from regionkit.segmentation.cutout.prompts import Prompts
from regionkit.segmentation.cutout.rough import RoughCells
from regionkit.segmentation.cutout.view import View

# Chosen by trial, on the train split of BSDS500.
_LEAST_DEPTH = 2.0  # cells; a click nearer the mask's outline only moves that
_DEPTH_SHARE = 0.5  # of one of the mask's own pixels, likewise


def corrected(view: View, prompts: Prompts, rough: RoughCells) -> RoughCells:
    """Return a rough mask without the parts that clicks dispute. Prompts are in cells."""
    if not len(disputed := _disputing_clicks(view, prompts, rough)):
        return rough
    was_chosen = view.leaf_means(view.leaves[rough.probabilities > 0.5]) > 0.5
    chosen = revise_leaves(view, prompts, was_chosen)
    changes = chosen.astype(np.int32) - was_chosen
    pieces, _ = find_components(view.features.paths, changes)
    is_wrong = np.isin(pieces, pieces[view.leaves_at(disputed)]) & (changes != 0)
    # The leaves beside those would keep slivers of the error.
    one, other = np.vstack([view.graph.edges, view.graph.edges[:, ::-1]]).T
    is_wrong[other[is_wrong[one] & (chosen[one] == chosen[other])]] = True
    replaced, answer = (np.r_[False, it].take(view.leaves) for it in (is_wrong, chosen))
    return rough._replace(probabilities=np.where(replaced, answer, rough.probabilities))


def _disputing_clicks(view: View, prompts: Prompts, rough: RoughCells) -> Array:
    """Return the clicks that lie well on the wrong side of the mask's outline."""
    clicks = np.vstack([prompts.points, prompts.background])
    if not len(clicks):
        return clicks
    least = max(_LEAST_DEPTH, _DEPTH_SHARE * rough.coarseness)
    depths = signed_depths(rough.probabilities > 0.5, view.valid, least + 1)[*clicks.T[::-1]]
    depths[: len(prompts.points)] *= -1
    disputing: Array = clicks[depths > least]
    return disputing
