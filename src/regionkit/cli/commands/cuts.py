"""The commands that cut a graph of superpixels."""

import functools
from pathlib import Path
from typing import Any

import regionkit as rk
from regionkit.cli.commands.classes import SEED
from regionkit.cli.commands.regions import leaf_count, tile_bytes
from regionkit.cli.frame.figures import figure_option, write_figure
from regionkit.cli.frame.job import Outcome
from regionkit.cli.frame.memory import Arguments, Cost, Extent
from regionkit.cli.frame.options import Keyword, default_from
from regionkit.cli.frame.region_command import region_command

_EIGENVALUES_DRAWN = 20
_EIGENVECTORS_DRAWN = 9

NCUT_OPTIONS = (
    Keyword("--max-ncut", type=float, help="Keep splitting while Ncut is below this."),
    Keyword(
        "--stability", type=float, help="Refuse splits by smoother eigenvectors; 1 refuses none."
    ),
)
MAX_VARIANCE = Keyword(
    "--max-variance", type=float, help="Cut a part only while it varies more than this."
)
THRESHOLD = Keyword(
    "--threshold", type=float, help="The share of an eigenvector's peak at which a cluster ends."
)
GRAPH_FIGURES = (
    figure_option("--matrix", help="Draw the affinity matrix, reordered by cluster."),
    figure_option("--eigenvalues", help="Draw the leading eigenvalues."),
    figure_option("--eigenvectors", help="Draw the leading eigenvectors."),
)
_GRAPH_OPTIONS = (
    Keyword(
        "--n-superpixels",
        type=int,
        help="The graph's vertices.",
        lists=default_from("segmentation.cuts.superpixel_graph:USUAL_COUNT"),
    ),
    Keyword(
        "--sigma-color",
        type=float,
        help="The scale of colour differences: CIELAB for RGB, else the image's own units.",
    ),
    Keyword("--sigma-texture", type=float, help="The scale of texture differences."),
    *GRAPH_FIGURES,
)


def _cut_bytes(extent: Extent, arguments: Arguments) -> int:
    vertices = Cost(2000, 2000, 1400).times(leaf_count(extent, arguments), extent)
    return Cost(18, 18, 10)(extent) + tile_bytes(extent) + vertices


@region_command(
    Keyword("-n", "--n-regions", type=int, help="Cut this many ways.  [default: recursively]"),
    *NCUT_OPTIONS,
    SEED,
    *_GRAPH_OPTIONS,
    memory=_cut_bytes,
)
def normalized_cut(image: "rk.Image", **options: Any) -> Outcome:
    """Segment by normalized cuts of superpixels."""
    return _with_figures(rk.normalized_cut(image, **options), image, options)


@region_command(
    Keyword("-n", "--n-regions", type=int, help="Stop at this many regions."),
    MAX_VARIANCE,
    *_GRAPH_OPTIONS,
    memory=_cut_bytes,
)
def min_cut(image: "rk.Image", **options: Any) -> Outcome:
    """Segment by repeated minimum cuts of superpixels."""
    return _with_figures(rk.min_cut(image, **options), image, options)


@region_command(
    Keyword("-k", type=int, help="The number of classes.  [default: from the eigenvalues' gap]"),
    THRESHOLD,
    *_GRAPH_OPTIONS,
    memory=_cut_bytes,
)
def eigenvector(image: "rk.Image", **options: Any) -> Outcome:
    """Sort superpixels into classes by leading eigenvectors."""
    return _with_figures(rk.eigenvector(image, **options), image, options, all_pairs=True)


def _with_figures(
    labels: Any, image: "rk.Image", options: Arguments, all_pairs: bool = False
) -> Outcome:
    """Offer figures of the graph that was cut, which is built again if one is asked for."""

    @functools.cache
    def graph() -> "rk.SuperpixelAffinity":
        from regionkit.segmentation.cuts.superpixel_graph import superpixel_count

        wanted = options.get("n_regions", options.get("k"))
        count = superpixel_count(options.get("n_superpixels"), wanted)
        sigmas = {name: it for name, it in options.items() if name.startswith("sigma_")}
        return rk.superpixel_affinity(image, n_superpixels=count, all_pairs=all_pairs, **sigmas)

    extras = {
        "matrix": lambda path: write_matrix(graph().matrix, _by_leaf(graph(), labels), path),
        "eigenvalues": lambda path: write_eigenvalues(graph().matrix, not all_pairs, labels, path),
        "eigenvectors": lambda path: _write_eigenvectors(graph(), not all_pairs, path),
    }
    return Outcome(labels, extras=extras)


def write_matrix(matrix: Any, labels: Any, path: Path) -> None:
    write_figure(
        path, lambda it: rk.plot.affinity_matrix(matrix, labels, ax=it.add_subplot()), (6.5, 5.5)
    )


def write_eigenvalues(matrix: Any, normalized: bool, labels: Any, path: Path) -> None:
    spectrum = rk.cluster.spectrum(matrix, _EIGENVALUES_DRAWN, normalized=normalized)
    count = int(labels.max())
    write_figure(path, lambda it: rk.plot.eigenvalues(spectrum, count, ax=it.add_subplot()))


def write_point_eigenvectors(matrix: Any, points: Any, path: Path) -> None:
    spectrum = rk.cluster.spectrum(matrix, _EIGENVECTORS_DRAWN, normalized=True)
    write_figure(path, lambda it: rk.plot.eigenvectors(spectrum, points=points, figure=it), (10, 9))


def _write_eigenvectors(graph: "rk.SuperpixelAffinity", normalized: bool, path: Path) -> None:
    spectrum = rk.cluster.spectrum(graph.matrix, _EIGENVECTORS_DRAWN, normalized=normalized)
    height, width = graph.leaves.shape[-2:]
    size = 10, 1.2 + 10 * min(height / width, 1.5)
    write_figure(path, lambda it: rk.plot.eigenvectors(spectrum, graph.leaves, figure=it), size)


def _by_leaf(graph: "rk.SuperpixelAffinity", labels: Any) -> Any:
    import numpy as np

    owners = np.zeros(graph.matrix.shape[0] + 1, np.int32)
    owners[graph.leaves] = labels
    return owners[1:]
