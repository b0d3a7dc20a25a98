"""How much longer ten times the input takes: ``python -m benchmarks.growth DATA [TEXT]``.

Covers the functions on points, graphs, shapes and labels, and the commands. ``benchmarks.sweep``
has those on images. Times are CPU seconds on one thread.
"""

import contextlib
import functools
import math
import sys
import tempfile
import time

import numpy as np
import PIL.Image
from click.testing import CliRunner

import regionkit as rk
from benchmarks import logos
from benchmarks.inputs import Inputs
from regionkit.cli.main import cli

N_POINTS, N_VERTICES, N_CURVE_POINTS, N_SHAPES = 10_000, 3000, 3000, 300
_REPEAT_BELOW = 1.0  # seconds


class Examples:
    """Inputs of every kind, at some multiple of the usual size."""

    def __init__(self, inputs, times):
        self.inputs, self.times, self.rng = inputs, times, np.random.default_rng(0)

    def blobs(self, count, n_axes):
        centres = np.random.default_rng(1).uniform(0, 12, (8, n_axes))
        return centres[np.arange(count) % 8] + self.rng.normal(size=(count, n_axes))

    @functools.cached_property
    def points(self):
        return self.blobs(N_POINTS * self.times, 4)

    @functools.cached_property
    def vertices(self):
        return self.blobs(N_VERTICES * self.times, 2)

    @functools.cached_property
    def graph(self):
        return rk.cluster.affinity(self.vertices, neighbors=10)

    @functools.cached_property
    def edges(self):
        listed = self.graph.tocoo()
        return listed.shape[0], np.column_stack([listed.row, listed.col]), 1 - listed.data

    @functools.cached_property
    def curve(self):
        """A gear with ten times the teeth, and not the same gear with more points."""
        count = N_CURVE_POINTS * self.times
        angles = np.arange(count) * 2 * np.pi / count
        radii = count / 8 + 20 * np.cos(10 * self.times * angles).clip(-0.6, 0.6)
        radii += self.rng.normal(0, 0.05, count)
        return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])

    @functools.cached_property
    def cluttered_circle(self):
        points = self.rng.uniform(0, 100, (N_POINTS * self.times, 2))
        rays = points[::2] - 50
        points[::2] = (
            50 + 30 * rays / np.hypot(*rays.T)[:, None] + self.rng.normal(0, 0.1, rays.shape)
        )
        return points

    @functools.cached_property
    def shapes(self):
        angles = np.arange(120) * 2 * np.pi / 120
        phases = self.rng.uniform(0, 7, (N_SHAPES * self.times, 4, 1))
        radii = 50 + 5 * np.cos(np.outer([2, 3, 4, 5], angles) + phases).sum(axis=1)
        return list(np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=2))

    @functools.cached_property
    def photo(self):
        return self.inputs.mosaic(*((5, 2) if self.times > 1 else (1, 1)))

    @functools.cached_property
    def labels(self):
        return rk.superpixels(self.photo, self.photo[..., 0].size // 100, quick=True)

    @functools.cached_property
    def other_labels(self):
        return rk.minstpixel(self.photo, self.photo[..., 0].size // 100)

    @functools.cached_property
    def markers(self):
        return rk.keep(self.labels, np.arange(1, self.labels.max(), 9))

    @functools.cached_property
    def drawing(self):
        return np.vstack([logos.render(logos.logo(seed))[..., :3] for seed in [0] * self.times])

    def write_files(self):
        """Save what the commands read, in the current folder."""
        PIL.Image.fromarray(self.photo).save("photo.png", compress_level=1)
        PIL.Image.fromarray(self.drawing).save("drawing.png")
        rk.write("labels.tif", self.labels)
        rk.write("other.tif", self.other_labels)
        rk.write("markers.tif", self.markers)
        rk.write("samples.tif", (self.markers > 0) * (1 + (self.photo[..., 1] > 110)))
        rk.write("mask.tif", self.labels % 3 == 0)
        rk.write("parcels.geojson", self.labels)
        np.savetxt("points.csv", self.points, delimiter=",")
        np.savetxt("circle.csv", self.cluttered_circle, delimiter=",")


def _scores(name):
    return lambda it: getattr(rk.metrics, name)(it.labels, it.other_labels)


FUNCTIONS = {
    "cluster.kmeans, 8": lambda it: rk.cluster.kmeans(it.points, 8),
    "cluster.kmeans, auto": lambda it: rk.cluster.kmeans(it.points, "auto"),
    "cluster.kmeans, ten times the k": lambda it: rk.cluster.kmeans(
        it.blobs(50_000, 8), 200 * it.times
    ),
    "cluster.heng": lambda it: rk.cluster.heng(it.points),
    "cluster.isodata": lambda it: rk.cluster.isodata(it.points),
    "cluster.divisive": lambda it: rk.cluster.divisive(it.points),
    "cluster.agglomerative": lambda it: rk.cluster.agglomerative(it.vertices[: 1000 * it.times]),
    "cluster.agglomerative, on a graph": lambda it: rk.cluster.agglomerative(
        it.vertices, graph=it.graph
    ),
    "cluster.affinity, 10 neighbours": lambda it: rk.cluster.affinity(it.vertices, neighbors=10),
    "cluster.components": lambda it: rk.cluster.components(it.graph),
    "cluster.spectrum": lambda it: rk.cluster.spectrum(it.graph, 8),
    "cluster.eigenvector": lambda it: rk.cluster.eigenvector(it.graph),
    "cluster.normalized_cut": lambda it: rk.cluster.normalized_cut(it.graph, k=8),
    "cluster.min_cut": lambda it: rk.cluster.min_cut(it.graph, k=8),
    "cluster.felzenszwalb": lambda it: rk.cluster.felzenszwalb(*it.edges, scale=1),
    "simplify": lambda it: rk.simplify(it.curve, 1),
    "simplify, to a count": lambda it: rk.simplify(it.curve, n_vertices=60 * it.times),
    "lines_and_arcs": lambda it: rk.lines_and_arcs(it.curve),
    "bspline": lambda it: rk.bspline(it.curve),
    "psi_s": lambda it: rk.psi_s(it.curve),
    "slope_density": lambda it: rk.slope_density(it.curve),
    "fourier_descriptors": lambda it: rk.fourier_descriptors(it.shapes, 20),
    "elliptic_fourier": lambda it: rk.elliptic_fourier(it.shapes, 20),
    "match": lambda it: rk.match(it.shapes[0], it.shapes),
    "shape_distance": lambda it: rk.shape_distance(it.curve, it.curve * (1, 1.1)),
    "fit, ellipse": lambda it: rk.fit(it.cluttered_circle[::2], rk.Ellipse, loss="huber"),
    "ransac": lambda it: rk.ransac(it.cluttered_circle, rk.Circle, threshold=0.3),
    "ransac_many": lambda it: rk.ransac_many(
        it.cluttered_circle, rk.Circle, threshold=0.3, max_models=2
    ),
    "edge_points": lambda it: rk.edge_points(it.photo),
    "fit_edges": lambda it: rk.fit_edges(it.drawing, rk.Line),
    "expand": lambda it: rk.expand(it.markers, 10),
    "expand, along the image": lambda it: rk.expand(it.markers, image=it.photo),
    "relate": lambda it: rk.relate(it.labels, it.other_labels),
    **{
        f"metrics.{name}": _scores(name)
        for name in ("scores", "match_objects", "misclassification", "boundary_recall")
    },
}
COMMANDS = [
    "segment photo.png",
    "segment photo.png -o a.html",
    "superpixels photo.png",
    "felzenszwalb photo.png",
    "minstpixel photo.png",
    "watershed photo.png --markers markers.tif",
    "hierarchy photo.png",
    "objects drawing.png --split-touching -o a.csv",
    "components mask.tif",
    "classify photo.png --samples samples.tif",
    "cutout photo.png --box 100,50,400,300",
    "export labels.tif --image photo.png -o a.gpkg",
    "export labels.tif -o a.svg --smooth",
    "export labels.tif -o a.json",
    "export parcels.geojson --image photo.png -o a.csv",
    "colorize labels.tif",
    "score labels.tif --truth other.tif",
    "kmeans photo.png -k 8",
    "heng photo.png",
    "isodata photo.png",
    "agglomerative photo.png",
    "divisive photo.png",
    "normalized-cut photo.png",
    "min-cut photo.png",
    "eigenvector photo.png",
    "trace drawing.png",
    "describe drawing.png -o a.csv",
    "fit circle.csv --model circle -o a.csv",
    "quadtree mask.tif -o a.txt",
    "cluster points.csv -o a.csv",
]


def run_command(line, _):
    result = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, f"{line}: {result.output}"


def cpu_seconds(call, examples):
    """Return the best of up to three runs. The first also makes the inputs, and may compile."""
    best = math.inf
    for done in range(3):
        started = time.process_time()
        call(examples)
        best = min(best, time.process_time() - started)
        if done and best > _REPEAT_BELOW:
            break
    return best


def main(data, wanted=""):
    rk.set_threads(1)
    calls = FUNCTIONS | {f"`{it}`": functools.partial(run_command, it) for it in COMMANDS}
    inputs = Inputs(data)
    print("| Function or command | Usual size, ms | Ten times, ms | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as large:
        sizes = {usual: Examples(inputs, 1), large: Examples(inputs, 10)}
        for folder, examples in sizes.items():
            with contextlib.chdir(folder):
                examples.write_files()
        for name, call in calls.items():
            times = []
            for folder, examples in sizes.items() if wanted in name else ():
                with contextlib.chdir(folder):
                    times.append(1e3 * cpu_seconds(call, examples))
            if times:
                print(
                    f"| {name} | {times[0]:.1f} | {times[1]:,.0f} | {times[1] / times[0]:.1f}× |",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
