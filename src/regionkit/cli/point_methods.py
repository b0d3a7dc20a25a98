"""The methods of ``regionkit cluster``, with the options and figures that each has."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import regionkit as rk
from regionkit.cli.class_options import given
from regionkit.cli.tree_options import possible_count

_MOST_DENSE_POINTS = {"components": 0, "min_cut": 1000, "normalized_cut": 1000, "eigenvector": 4000}
_ANY_LINK = 1e100  # a σ at which every link counts fully, however long


class Found(NamedTuple):
    labels: Any
    clustering: "rk.Clustering | None" = None
    tree: "rk.Hierarchy | None" = None
    matrix: Any = None


class Method(NamedTuple):
    run: Callable[..., Found]
    options: tuple[str, ...]
    """The names of the options that it takes, outputs among them."""


def _with_centres(name: str) -> Callable[..., Found]:
    def run(points: Any, min_members: float | None = None, **options: Any) -> Found:
        options = {"k": "auto"} | options if name == "kmeans" else options
        result = getattr(rk.cluster, name)(points, **options, **given(min_size=min_members))
        return Found(result.labels, clustering=result)

    return run


def _with_tree(name: str) -> Callable[..., Found]:
    def run(points: Any, k: int | None = None, level: float | None = None, **options: Any) -> Found:
        if links := {it: options.pop(it) for it in ("neighbors", "radius") if it in options}:
            options["graph"] = rk.cluster.affinity(points, sigma_position=_ANY_LINK, **links)
        if name == "divisive":
            from regionkit.cluster.trees.method import MAX_LEAVES

            options["max_leaves"] = max(k or 1, MAX_LEAVES)
        tree = getattr(rk.cluster, name)(points, **options)
        return Found(tree.cut(possible_count(tree, k), level=level), tree=tree)

    return run


def _with_graph(name: str) -> Callable[..., Found]:
    def run(points: Any, sigma: float | None = None, **options: Any) -> Found:
        links = {it: options.pop(it) for it in ("neighbors", "radius") if it in options}
        if not links and len(points) > _MOST_DENSE_POINTS[name]:
            links = {"neighbors": max(1, round(math.log2(len(points) / 3)))}
        if (
            name == "eigenvector"
        ):  # it needs whole blocks, which the wider default of this cue gives
            matrix = rk.cluster.affinity(intensity=points, sigma_intensity=sigma, **links)
        else:
            width = _ANY_LINK if name == "components" else sigma
            matrix = rk.cluster.affinity(points, sigma_position=width, **links)
        if "max_variance" in options:
            options["features"] = points
        return Found(getattr(rk.cluster, name)(matrix, **options), matrix=matrix)

    return run


_LINKS = ("neighbors", "radius")
_TREE = ("k", "level", "dendrogram")
_GRAPH = ("k", "sigma", *_LINKS, "matrix", "eigenvalues")
METHODS = {
    "kmeans": Method(_with_centres("kmeans"), ("k", "init", "seed", "centers")),
    "heng": Method(_with_centres("heng"), ("max_k", "centers")),
    "isodata": Method(
        _with_centres("isodata"),
        ("k", "init", "min_members", "max_std", "min_distance", "max_k", "seed", "centers"),
    ),
    "agglomerative": Method(_with_tree("agglomerative"), (*_TREE, "linkage", *_LINKS)),
    "divisive": Method(_with_tree("divisive"), (*_TREE, "seed")),
    "components": Method(_with_graph("components"), (*_LINKS, "matrix")),
    "min-cut": Method(_with_graph("min_cut"), (*_GRAPH, "max_variance")),
    "eigenvector": Method(_with_graph("eigenvector"), (*_GRAPH, "threshold", "max_k")),
    "normalized-cut": Method(
        _with_graph("normalized_cut"), (*_GRAPH, "max_ncut", "stability", "seed")
    ),
}
