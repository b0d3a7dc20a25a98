"""The commands that build a hierarchy of pixel classes, and cut it."""

import functools
from pathlib import Path
from typing import Any

import regionkit as rk
from regionkit.cli.commands.classes import FEATURE_OPTIONS, SEED, class_bytes
from regionkit.cli.frame.figures import figure_option, write_figure
from regionkit.cli.frame.job import Outcome
from regionkit.cli.frame.messages import say
from regionkit.cli.frame.options import Keyword, Option
from regionkit.cli.frame.region_command import region_command

LINKAGE = Keyword("--linkage", help="The distance between clusters.")
LEVEL = Option("--level", type=float, help="Cut at this height.")
DENDROGRAM = figure_option("--dendrogram", help="Draw the top of the tree, with the cut.")
_TREE_OPTIONS = (
    Option(
        "-k",
        "-n",
        "--n-regions",
        type=int,
        help="Cut into this many.  [default: at the largest gap]",
    ),
    LEVEL,
    Keyword("--max-leaves", type=int, help="The most classes to work with."),
    *FEATURE_OPTIONS,
    SEED,
    DENDROGRAM,
)


@region_command(
    LINKAGE,
    Keyword("--adjacent", is_flag=True, help="Join only neighbours, for connected regions."),
    *_TREE_OPTIONS,
    memory=class_bytes,
)
def agglomerative(image: "rk.Image", n_regions: Any, level: Any, **options: Any) -> Outcome:
    """Cluster pixels by joining the closest pairs."""
    return _cut_tree(rk.agglomerative(image, **options), n_regions, level)


@region_command(*_TREE_OPTIONS, memory=class_bytes)
def divisive(image: "rk.Image", n_regions: Any, level: Any, **options: Any) -> Outcome:
    """Cluster pixels by splitting the widest class in two."""
    return _cut_tree(rk.divisive(image, **options), n_regions, level)


def _cut_tree(tree: "rk.Hierarchy", n_regions: int | None, level: float | None) -> Outcome:
    count = possible_count(tree, n_regions)
    draw = functools.partial(write_dendrogram, tree, count, level)
    return Outcome(tree.cut(count, level=level), hierarchy=tree, extras={"dendrogram": draw})


def possible_count(tree: "rk.Hierarchy", count: int | None) -> int | None:
    """Lower a count to the number of leaves, and say so."""
    if count is None or not 0 < tree.n_leaves < count:
        return count
    say(f"Warning: {count} were asked for, but the tree has {tree.n_leaves} leaves")
    return tree.n_leaves


def write_dendrogram(
    tree: "rk.Hierarchy", count: int | None, level: float | None, path: Path
) -> None:
    write_figure(path, lambda it: rk.plot.dendrogram(tree, count, level=level, ax=it.add_subplot()))
