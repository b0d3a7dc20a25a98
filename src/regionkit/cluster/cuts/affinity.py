"""Affinity graphs: how alike two points are in position, intensity, colour and texture."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array
from regionkit._core.checks import check_count, check_number
from regionkit._core.threads import spans
from regionkit.cluster.points import Floats, as_point_weights, as_vectors

MOST_DENSE_POINTS = 8000  # half a gigabyte
MOST_PAIRS = 50_000_000  # 1.2 GB in the finished matrix
_SPREAD_SHARE = 0.25  # the default σ, in standard deviations; chosen by trial
_SIGMA_SAMPLE = 2000  # beyond three axes a k-d tree is slow, so only so many points are probed


class Cue(NamedTuple):
    """One kind of feature, and the difference in it at which affinity falls to exp(−½)."""

    values: Array
    """(N, D)."""
    sigma: float


def affinity(
    position: ArrayLike | None = None,
    *,
    intensity: ArrayLike | None = None,
    color: ArrayLike | None = None,
    texture: ArrayLike | None = None,
    sigma_position: float | None = None,
    sigma_intensity: float | None = None,
    sigma_color: float | None = None,
    sigma_texture: float | None = None,
    radius: float | None = None,
    neighbors: int | None = None,
    sizes: ArrayLike | None = None,
) -> Any:
    """Return the product, over the cues given, of exp(−‖f_i − f_j‖² / 2σ²).

    Parameters
    ----------
    position, intensity, color, texture : (N, D) or (N,) array_like, optional
        At least one. Colours are compared as given, for which CIELAB is best.
    sigma_position, sigma_intensity, sigma_color, sigma_texture : float, optional
        Small values fragment the graph, and large ones fuse it. The default is a quarter of the
        cue's standard deviation, or for position the distance to near neighbours if that is less.
    radius : float, optional
        Link only points that lie at most this far apart, in the first cue given.
    neighbors : int, optional
        Link two points only if one is among the other's so many nearest, in the first cue given.
    sizes : (N,) array_like, optional
        How many pixels each point stands for. Each weight is multiplied by both its ends' sizes,
        which puts a region's inner affinity on the diagonal.

    Returns
    -------
    (N, N) ndarray, or scipy.sparse.csr_array if ``radius`` or ``neighbors`` is given
        A dense matrix of over 8,000 points is refused.

    Examples
    --------
    >>> affinity([0, 2], sigma_position=2).round(5).tolist()
    [[1.0, 0.60653], [0.60653, 1.0]]
    """
    given = {"position": position, "intensity": intensity, "color": color, "texture": texture}
    sigmas = dict(
        zip(given, (sigma_position, sigma_intensity, sigma_color, sigma_texture), strict=True)
    )
    features = _check_features(given, sigmas)
    space = next(iter(features.values()))
    scale = None if sizes is None else as_point_weights(sizes, len(space), "sizes")
    is_dense = radius is None and neighbors is None
    if is_dense and len(space) > MOST_DENSE_POINTS:
        raise ValueError(
            f"a dense affinity of {len(space):,} points takes {8e-9 * len(space) ** 2:,.1f} GB, "
            f"and the limit is {MOST_DENSE_POINTS:,} points; pass neighbors=10 or a radius"
        )
    cues = [Cue(values, _sigma(name, values, sigmas[name])) for name, values in features.items()]
    if is_dense:
        return _dense(cues, scale)
    pairs = _near_pairs(space, radius, neighbors)
    return sparse_affinity(pairs, pair_weights(cues, pairs), len(space), scale)


def pair_weights(cues: Sequence[Cue], pairs: Array) -> Floats:
    """Return the affinity of each of (E, 2) pairs of rows."""
    exponents = np.zeros(len(pairs))
    for values, sigma in cues:
        for span in spans(len(pairs), values.shape[1]):
            steps = values.take(pairs[span, 0], axis=0) - values.take(pairs[span, 1], axis=0)
            with np.errstate(over="ignore"):
                exponents[span] += np.square(steps / np.float64(sigma)).sum(axis=1)
    return np.exp(-0.5 * exponents)


def sparse_affinity(pairs: Array, weights: Floats, count: int, sizes: Floats | None = None) -> Any:
    """Return the symmetric matrix of pairs that are each listed once, with its diagonal."""
    from scipy import sparse

    loops = np.ones(count) if sizes is None else sizes**2
    weights = weights if sizes is None else weights * sizes[pairs[:, 0]] * sizes[pairs[:, 1]]
    index = np.int32 if 2 * len(pairs) + count < 2**31 else np.int64
    first, second, own = *pairs.T.astype(index), np.arange(count, dtype=index)
    places = np.r_[second, own, first], np.r_[first, own, second]
    return sparse.csr_array((np.r_[weights, loops, weights], places), shape=(count, count))


def spread_sigma(values: Array) -> float:
    """Return the default σ of a cue that may be compared between any two points."""
    return _SPREAD_SHARE * math.sqrt(values.var(axis=0, dtype=np.float64).sum()) or 1.0


def _check_features(
    given: Mapping[str, ArrayLike | None], sigmas: Mapping[str, float | None]
) -> dict[str, Floats]:
    features = {name: as_vectors(it, name) for name, it in given.items() if it is not None}
    if not features:
        raise ValueError("affinity needs at least one of position, intensity, color and texture")
    if len({len(values) for values in features.values()}) > 1:
        counts = " and ".join(f"{name} has {len(values)}" for name, values in features.items())
        raise ValueError(f"each cue must have one row a point, but {counts}")
    for name, sigma in sigmas.items():
        if sigma is not None and name not in features:
            raise ValueError(f"sigma_{name} is {sigma}, but no {name} is given")
    return features


def _sigma(name: str, values: Floats, given: float | None) -> float:
    if given is not None:
        return check_number(f"sigma_{name}", given, above=0)
    if name != "position" or len(places := np.unique(values, axis=0)) < 5:
        return spread_sigma(values)
    from scipy.spatial import KDTree

    # Wide enough for a point's usual neighbourhood, and to keep the loneliest ones attached.
    n_near = max(3, round(math.log(len(places))) + 1)
    probes = places[:: 1 + len(places) // _SIGMA_SAMPLE] if places.shape[1] > 3 else places
    distances = np.asarray(KDTree(places).query(probes, [4, n_near + 1])[0])
    near = max(distances[:, 1].mean(), distances[:, 0].max() / 3)
    return float(min(near, spread_sigma(values))) or 1.0


def _dense(cues: Sequence[Cue], sizes: Floats | None) -> Floats:
    from scipy.spatial.distance import cdist

    count = len(cues[0].values)
    matrix = np.zeros((count, count))
    for rows in spans(count, count):
        with np.errstate(over="ignore"):
            for values, sigma in cues:
                matrix[rows] += np.square(cdist(values[rows], values) / sigma)
        matrix[rows] = np.exp(-0.5 * matrix[rows])
        if sizes is not None:
            matrix[rows] *= np.outer(sizes[rows], sizes)
    return matrix


def _near_pairs(points: Floats, radius: float | None, neighbors: int | None) -> Array:
    from scipy.spatial import KDTree

    reach = math.inf if radius is None else check_number("radius", radius, least=0)
    count = len(points)
    if neighbors is None:
        tree, probes = KDTree(points), points[:: 1 + count // 256]
        each = np.mean(tree.query_ball_point(probes, reach, return_length=True))
        check_pairs(count * (each - 1) / 2, f"radius={radius}")
        return tree.query_pairs(reach, output_type="ndarray")
    n_near = min(check_count("neighbors", neighbors) + 1, count)
    check_pairs(count * n_near, f"neighbors={neighbors}")
    # A tree cannot part equal points, so each query would read every copy.
    order = np.lexsort(points.T)
    is_surplus = (points[order[n_near:]] == points[order[: count - n_near]]).all(axis=1)
    kept = np.delete(np.arange(count), order[n_near:][is_surplus])
    distances, found = (np.ravel(it) for it in KDTree(points[kept]).query(points, n_near))
    own, others = np.repeat(np.arange(count), n_near), kept[found]
    is_pair = (own != others) & (distances <= reach)
    keys = np.unique((np.minimum(own, others) * count + np.maximum(own, others))[is_pair])
    return np.column_stack(np.divmod(keys, count))


def check_pairs(count: float, cause: str) -> None:
    """Refuse a graph too large for memory."""
    if count > MOST_PAIRS:
        raise ValueError(
            f"{cause} would link about {count:,.0f} pairs, and the limit is {MOST_PAIRS:,}; "
            "lower it, or cluster superpixels"
        )
