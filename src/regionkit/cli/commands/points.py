"""The commands that cluster the rows of a table, or the vertices of a graph."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, TypeAlias

import click

import regionkit as rk
from regionkit.cli.commands import classes, cuts, trees
from regionkit.cli.frame.figures import figure_option, write_figure
from regionkit.cli.frame.messages import count, list_files, say
from regionkit.cli.frame.options import Option, command, is_given, parameters_of
from regionkit.cli.frame.paths import INPUT_PATH, OUTPUT_PATH, check_outputs
from regionkit.cli.frame.tables import TABLE_OPTIONS, TableReader, write_table
from regionkit.io.write.drafts import atomic_paths

if TYPE_CHECKING:
    from regionkit.cluster.cuts.point_graphs import PointGraph
    from regionkit.io.read.points import PointTable

_Writers: TypeAlias = dict[str, Callable[[Any], None]]
"""What writes each output to a path, by option."""


class _Clusters(NamedTuple):
    labels: Any
    clustering: "rk.Clustering | None" = None
    figures: dict[str, Callable[[Path], None]] = {}  # noqa: RUF012
    """What draws each of the method's own figures, by option."""


def _by_centres(
    name: str, points: Any, min_members: float | None = None, **options: Any
) -> _Clusters:
    options = {"k": "auto"} | options if name == "kmeans" else options
    options |= {} if min_members is None else {"min_size": min_members}
    result = getattr(rk.cluster, name)(points, **options)
    return _Clusters(result.labels, result)


def _by_tree(
    name: str,
    points: Any,
    k: int | None = None,
    level: float | None = None,
    radius: float | None = None,
    neighbors: int | None = None,
    **options: Any,
) -> _Clusters:
    if (radius, neighbors) != (None, None):
        from regionkit.cluster.cuts.point_graphs import link_points

        options["graph"] = link_points(points, radius, neighbors)
    if name == "divisive":
        options["max_leaves"] = max(k or 1, parameters_of("cluster.divisive")["max_leaves"].default)
    tree = getattr(rk.cluster, name)(points, **options)
    labels = tree.cut(trees.possible_count(tree, k), level=level)
    n_clusters = int(labels.max()) if level is None else None
    draw = functools.partial(trees.write_dendrogram, tree, n_clusters, level)
    return _Clusters(labels, figures={"dendrogram": draw})


def _by_graph(
    name: str,
    points: Any,
    sigma: float | None = None,
    radius: float | None = None,
    neighbors: int | None = None,
    **options: Any,
) -> _Clusters:
    from regionkit.cluster.cuts.point_graphs import graph_for_method

    options |= {"features": points} if "max_variance" in options else {}
    return _cut(name, graph_for_method(name, points, sigma, radius, neighbors), **options)


def _cut(name: str, graph: "PointGraph", **options: Any) -> _Clusters:
    from regionkit.cluster.cuts.graph import numbered

    matrix, places, vertices = graph
    labels = getattr(rk.cluster, name)(matrix, **options)
    figures: dict[str, Callable[[Path], None]] = {
        "matrix": functools.partial(cuts.write_matrix, matrix, labels),
        "eigenvalues": functools.partial(cuts.write_eigenvalues, matrix, True, labels),
        "eigenvectors": functools.partial(cuts.write_point_eigenvectors, matrix, places),
    }
    return _Clusters(numbered(labels[vertices] - 1), figures=figures)


_LINKS = ("neighbors", "radius")
_TREE = ("k", "level", "dendrogram")
_GRAPH = ("k", "sigma", *_LINKS, "matrix", "eigenvalues", "eigenvectors")
_ISODATA = ("min_members", "max_std", "min_distance", "max_k")
_FILES = ("output", "plot", "centers", "dendrogram", "matrix", "eigenvalues", "eigenvectors")
_FOR_POINTS = ("sigma", *_LINKS, "max_variance", "plot", "columns")
# How each function of `rk.cluster` is called, and the options that it takes beside -o and --plot.
METHODS: dict[str, tuple[Callable[..., _Clusters], tuple[str, ...]]] = {
    "kmeans": (_by_centres, ("k", "init", "seed", "centers")),
    "heng": (_by_centres, ("max_k", "centers")),
    "isodata": (_by_centres, ("k", "init", *_ISODATA, "seed", "centers")),
    "agglomerative": (_by_tree, (*_TREE, "linkage", *_LINKS)),
    "divisive": (_by_tree, (*_TREE, "seed")),
    "components": (_by_graph, (*_LINKS, "matrix")),
    "min-cut": (_by_graph, (*_GRAPH, "max_variance")),
    "eigenvector": (_by_graph, (*_GRAPH, "threshold", "max_k")),
    "normalized-cut": (_by_graph, (*_GRAPH, "max_ncut", "stability", "seed")),
}


@command(
    click.Argument(["table"], type=INPUT_PATH),
    Option(
        "--method",
        type=click.Choice(list(METHODS)),
        help="[default: kmeans, or eigenvector with --affinity]",
    ),
    Option("--affinity", is_flag=True, help="TABLE holds a graph's weights, and not points."),
    classes.k_option("The number of clusters."),
    Option("-o", "--output", type=OUTPUT_PATH, help="Write the CSV here, not to standard output."),
    classes.INIT,
    Option("--max-k", type=int, help="The most clusters to find.  [default: by the method]"),
    *classes.ISODATA_OPTIONS,
    trees.LINKAGE,
    trees.LEVEL,
    Option("--sigma", type=float, help="The distance at which affinity is 0.61."),
    Option("--radius", type=float, help="Link only points at most this far apart."),
    Option("--neighbors", type=int, help="Link each point only to so many nearest ones."),
    cuts.MAX_VARIANCE,
    cuts.THRESHOLD,
    *cuts.NCUT_OPTIONS,
    classes.SEED,
    Option("--centers", type=OUTPUT_PATH, help="Write the centres as CSV."),
    figure_option("--plot", help="Draw the points by cluster."),
    trees.DENDROGRAM,
    *cuts.GRAPH_FIGURES,
    *TABLE_OPTIONS,
    calls=[f"cluster.{method.replace('-', '_')}" for method in METHODS],
)
def cluster(
    table: Path, method: str | None, affinity: bool, tables: TableReader, **options: Any
) -> None:
    """Cluster the rows of a CSV table, or a matrix of weights.

    Prints the numeric columns again, with each row's cluster beside them.

    With --affinity, TABLE is a square matrix that says how alike each two vertices are: a table,
    with or without names, or a .npy, .npz, .mtx or .mat file. Prints each vertex and its cluster.
    """
    context = click.get_current_context()
    given = {name: value for name, value in options.items() if is_given(context, name)}
    method = method or ("eigenvector" if affinity else "kmeans")
    if affinity:
        _check_for_matrix(method, [*given, *["columns"] * bool(tables.columns)])
    _check_options(method, given)
    files = {name: given[name] for name in _FILES if name in given}
    arguments = {name: it for name, it in given.items() if name not in files and it != "auto"}
    check_outputs([table], files.values())
    run = _cluster_matrix if affinity else _cluster_points
    summary, writers = run(table, method, tables, arguments)
    with atomic_paths(files.values()) as drafts:
        for name, path in files.items():
            writers[name](drafts[path])
    if "output" not in files:
        writers["output"](None)
    say(summary + (f": wrote {list_files(list(files.values()))}" if files else ""))


def _cluster_points(
    table: Path, method: str, tables: TableReader, arguments: dict[str, Any]
) -> tuple[str, _Writers]:
    data = tables.read(table)
    found = METHODS[method][0](method.replace("-", "_"), data.points, **arguments)
    writers: _Writers = {
        **found.figures,
        "output": functools.partial(_write_points, data.names, data.points, found.labels),
        "plot": lambda path: write_figure(path, lambda figure: _draw_points(figure, data, found)),
    }
    if result := found.clustering:
        numbers = range(1, result.k + 1)
        writers["centers"] = functools.partial(_write_points, data.names, result.centers, numbers)
    error = f", sse {result.sse:.6g}" if result else ""
    clusters, points = count(int(found.labels.max()), "cluster"), count(len(data.points), "point")
    return f"{clusters} of {points} in {', '.join(data.names)}{error}", writers


def _cluster_matrix(
    table: Path, method: str, tables: TableReader, arguments: dict[str, Any]
) -> tuple[str, _Writers]:
    import numpy as np

    from regionkit.cluster.cuts.point_graphs import PointGraph
    from regionkit.io.read.weight_matrix import read_weight_matrix

    matrix, names = read_weight_matrix(table, decimal=tables.decimal, header=tables.header)
    graph = PointGraph(matrix, None, np.arange(len(names)))
    found = _cut(method.replace("-", "_"), graph, **arguments)
    columns = {"vertex": names, "cluster": found.labels}
    writers: _Writers = {**found.figures, "output": lambda path: write_table(path, columns)}
    vertices = f"{len(names):,} {'vertex' if len(names) == 1 else 'vertices'}"
    return f"{count(int(found.labels.max()), 'cluster')} of {vertices}", writers


def _check_for_matrix(method: str, given: list[str]) -> None:
    if METHODS[method][0] is not _by_graph:
        users = ", ".join(other for other, (run, _) in METHODS.items() if run is _by_graph)
        raise click.UsageError(f"--affinity is for --method {users}, not {method}")
    for name in given:
        if name in _FOR_POINTS:
            instead = "; --matrix draws the clusters" * (name == "plot")
            raise click.UsageError(f"{_flag(name)} needs points, not --affinity{instead}")


def _flag(name: str) -> str:
    return "-k" if name == "k" else f"--{name.replace('_', '-')}"


def _check_options(method: str, given: dict[str, Any]) -> None:
    for name in given.keys() - {*METHODS[method][1], "output", "plot"}:
        users = ", ".join(other for other, (_, taken) in METHODS.items() if name in taken)
        raise click.UsageError(f"{_flag(name)} is for --method {users}, not {method}")
    for name in given.keys() & {"output", "centers"}:
        if given[name].suffix.lower() not in (".csv", ".txt"):
            raise click.UsageError(f"--{name} must end in .csv, unlike {given[name]}")


def _write_points(names: tuple[str, ...], points: Any, labels: Any, path: Path | None) -> None:
    columns: dict[str, Any] = {}
    for name, values in zip((*names, "cluster"), (*points.T, labels), strict=True):
        while name in columns:
            name += "_"
        columns[name] = values
    write_table(path, columns)


def _draw_points(figure: Any, data: "PointTable", found: _Clusters) -> None:
    centres = found.clustering.centers if found.clustering else None
    axes = rk.plot.clusters(data.points, found.labels, centres, ax=figure.add_subplot())
    if len(data.names) <= 2:
        axes.set_xlabel(data.names[0], parse_math=False)
    if len(data.names) == 2:
        axes.set_ylabel(data.names[1], parse_math=False)


@command(click.Argument(["file"], type=click.File("rb"), default="-"))
def graph(file: BinaryIO) -> None:
    """Cluster a weighted graph by Felzenszwalb's rule.

    FILE, or else standard input, holds a line `Nv Ne c` and then Ne lines `u v w`: an edge of
    weight w between two of the vertices 0 to Nv - 1. A larger c gives larger clusters.

    Each cluster is printed as one line of vertices.
    """
    from regionkit.io.read.graph_text import format_clusters, parse_graph

    if file.isatty():
        say("reading the graph from the keyboard; end it with Ctrl-D")
    try:
        parsed = parse_graph(file.read())
    except ValueError as error:
        raise ValueError(f"{getattr(file, 'name', '<stdin>')}: {error}") from None
    labels = rk.cluster.felzenszwalb(parsed.n, parsed.edges, parsed.weights, scale=parsed.scale)
    for piece in format_clusters(labels):
        click.echo(piece, nl=False)
