"""Choose the number of clusters from how the squared error falls as centres are added."""

import numpy as np

from regionkit.cluster.kmeans.lloyd import assign, improve, nearest
from regionkit.cluster.kmeans.search import breathe
from regionkit.cluster.kmeans.starts import distinct_rows, split
from regionkit.cluster.kmeans.summary import summarise
from regionkit.cluster.points import Floats, WeightedCloud

MOST_CLUSTERS = 32
_ROUNDING = 1e-12  # an error below this share of the first is none
# The rest were chosen by trial.
_CELLS = 1024
_BREATHS = 3
_POINTS_PER_CLUSTER = 3
_UNEXPLAINED_SHARE = 0.05
# At an elbow the error falls so many times more steeply than over the next few k.
_ELBOW_SHARPNESS = 4.0
_LOOK_AHEAD = 2
_LEAST_ELBOW_SLOPE = 0.5
_FLAT_SLOPE = 0.02
# The radius of a tight group, as a share of the distance between the closest centres.
_TIGHT_SHARE = 0.25


def choose_centres(cloud: WeightedCloud, rng: np.random.Generator) -> Floats:
    """Return centres for the data's separate groups, or else enough to explain most variance."""
    summary = summarise(cloud, _CELLS)
    # Near one cluster a point the error plunges, whatever the data.
    most = min(MOST_CLUSTERS, round(cloud.weights.sum() / _POINTS_PER_CLUSTER))
    most = max(most, 2) + _LOOK_AHEAD
    most = len(distinct_rows(summary.points, most))
    solutions = [improve(summary, summary.points[:1], 2)]
    while len(solutions) < most:
        solutions.append(breathe(summary, split(solutions[-1], 1, rng), _BREATHS, rng))
    mean = solutions[0].centres
    within_cells = max(0.0, assign(cloud, mean).error - assign(summary, mean).error)
    errors = np.array([solution.error for solution in solutions]) + within_cells
    if errors[-1] <= _ROUNDING * errors[0] and cloud.weights.sum() >= _POINTS_PER_CLUSTER * most:
        # Each of a few much repeated values is a cluster, unless they form tight groups.
        k = _elbow(errors[:-1])
        if k and _is_tight(summary, solutions[k - 1].centres):
            return solutions[k - 1].centres
        return solutions[-1].centres
    usable = max(most - _LOOK_AHEAD, min(most, 2))
    enough = np.count_nonzero(errors[: usable - 1] > _UNEXPLAINED_SHARE * errors[0]) + 1
    return solutions[(_elbow(errors) or enough) - 1].centres


def _is_tight(cloud: WeightedCloud, centres: Floats) -> bool:
    """Tell whether every point lies far nearer to its centre than any two centres do."""
    between = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(len(centres), 1)]
    return bool(np.sqrt(nearest(cloud.points, centres)[1].max()) <= _TIGHT_SHARE * between.min())


def _elbow(errors: Floats) -> int | None:
    """Return the k after which the error all but stops falling, if there is one."""
    if len(errors) < _LOOK_AHEAD + 2:
        return None
    # On log-log axes, data without groups gives a straight line, of slope 2 / dimensions.
    logs = np.log(np.maximum(errors, _ROUNDING * errors[0]))
    slopes = -np.diff(logs) / np.diff(np.log(np.arange(1, len(errors) + 1)))
    ahead = np.lib.stride_tricks.sliding_window_view(slopes[1:], _LOOK_AHEAD).max(axis=1)
    here = slopes[:-_LOOK_AHEAD]
    sharpness = np.where(here >= _LEAST_ELBOW_SLOPE, here / np.maximum(ahead, _FLAT_SLOPE), 0)
    return int(sharpness.argmax()) + 2 if sharpness.max() >= _ELBOW_SHARPNESS else None
