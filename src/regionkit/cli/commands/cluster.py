"""``regionkit cluster``."""

import contextlib
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import regionkit as rk
from regionkit.cli import class_options, cut_options, tree_options
from regionkit.cli.figure_files import write_figure
from regionkit.cli.messages import count, list_files, say
from regionkit.cli.paths import INPUT_PATH, OUTPUT_PATH, check_outputs
from regionkit.cli.point_methods import METHODS, Found
from regionkit.cli.table_options import table_options

if TYPE_CHECKING:
    from regionkit.io.read.points import PointTable

_EVERY_METHOD = ("output", "plot")
_FILES = (*_EVERY_METHOD, "centers", "dendrogram", "matrix", "eigenvalues")


@click.command("cluster")
@click.argument("table", type=INPUT_PATH)
@click.option("--method", type=click.Choice(list(METHODS)), default="kmeans", show_default=True)
@class_options.k_option(help="The number of clusters.  [default: auto]")
@click.option(
    "-o", "--output", type=OUTPUT_PATH, help="Write the CSV here, not to standard output."
)
@table_options
@class_options.init_option()
@class_options.max_k_option
@class_options.isodata_options
@class_options.linkage_option()
@tree_options.level_option
@click.option("--sigma", type=float, help="The distance at which affinity is 0.61.")
@click.option("--radius", type=float, help="Link only points at most this far apart.")
@click.option("--neighbors", type=int, help="Link each point only to so many nearest ones.")
@cut_options.max_variance_option
@cut_options.threshold_option
@cut_options.ncut_options
@class_options.seed_option
@click.option("--centers", type=OUTPUT_PATH, help="Write the centres as CSV.")
@class_options.figure_option("--plot", help="Draw the points by cluster.")
@tree_options.dendrogram_option
@cut_options.graph_figure_options
def command(table: Path, method: str, columns: Any, decimal: Any, **options: Any) -> None:
    """Cluster the rows of a CSV table.

    Prints the numeric columns again, with each row's cluster beside them.
    """
    from regionkit.io.read.points import read_points
    from regionkit.io.write.drafts import atomic_path, check_writable

    options = class_options.given(**options)
    _check_options(method, options)
    files = {name: options.pop(name) for name in _FILES if name in options}
    check_outputs([table], files.values())
    for path in files.values():
        check_writable(path)
    if options.get("k") == "auto":
        del options["k"]
    data = read_points(table, columns=columns, decimal=decimal)
    found = METHODS[method].run(data.points, **options)
    writers = _writers(data, found, method, options.get("level"))
    with contextlib.ExitStack() as stack:  # if one file fails, none appears
        for name, path in files.items():
            writers[name](stack.enter_context(atomic_path(path)))
    if "output" not in files:
        writers["output"](None)
    error = f", sse {found.clustering.sse:.6g}" if found.clustering else ""
    wrote = f": wrote {list_files(list(files.values()))}" if files else ""
    clusters = count(int(found.labels.max()), "cluster")
    say(
        f"{clusters} of {count(len(data.points), 'point')} in {', '.join(data.names)}{error}{wrote}"
    )


def _check_options(method: str, options: Mapping[str, Any]) -> None:
    for name in options.keys() - {*METHODS[method].options, *_EVERY_METHOD}:
        users = ", ".join(other for other, it in METHODS.items() if name in it.options)
        flag = "-k" if name == "k" else f"--{name.replace('_', '-')}"
        raise click.UsageError(f"{flag} is for --method {users}, not {method}")
    for name in options.keys() & {"output", "centers"}:
        if options[name].suffix.lower() not in (".csv", ".txt"):
            raise click.UsageError(f"--{name} must end in .csv, unlike {options[name]}")


def _writers(
    data: "PointTable", found: Found, method: str, level: float | None
) -> dict[str, Callable[[Any], None]]:
    result, tree = found.clustering, found.tree
    writers: dict[str, Callable[[Any], None]] = {
        "output": lambda path: _write_table(path, data.names, data.points, found.labels),
        "plot": lambda path: write_figure(path, lambda figure: _draw(figure, data, found)),
        "matrix": lambda path: cut_options.write_matrix(found.matrix, found.labels, path),
        "eigenvalues": lambda path: cut_options.write_eigenvalues(
            found.matrix, method != "eigenvector", path
        ),
    }
    if result:
        labels = range(1, result.k + 1)
        writers["centers"] = lambda path: _write_table(path, data.names, result.centers, labels)
    if tree:
        cut = int(found.labels.max()) if level is None else None
        writers["dendrogram"] = lambda path: tree_options.write_dendrogram(tree, cut, level, path)
    return writers


def _write_table(path: Path | None, names: tuple[str, ...], points: Any, labels: Any) -> None:
    from regionkit.io.write.table import write_csv

    columns: dict[str, Any] = {}
    for name, values in zip((*names, "cluster"), (*points.T, labels), strict=True):
        while name in columns:
            name += "_"
        columns[name] = values
    with (
        path.open("w", encoding="utf-8", newline="")
        if path
        else contextlib.nullcontext(sys.stdout) as file
    ):
        write_csv(file, [columns])


def _draw(figure: Any, data: "PointTable", found: Found) -> None:
    centres = found.clustering.centers if found.clustering else None
    axes = rk.plot.clusters(data.points, found.labels, centres, ax=figure.add_subplot())
    if len(data.names) <= 2:
        axes.set_xlabel(data.names[0], parse_math=False)
    if len(data.names) == 2:
        axes.set_ylabel(data.names[1], parse_math=False)
