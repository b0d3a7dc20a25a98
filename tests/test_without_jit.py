"""With ``NUMBA_DISABLE_JIT=1`` every method runs as plain Python, and finds the same regions."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import regionkit as rk

Y, X = np.indices((20, 26))
PATCHES = 1 + (X > 11) + 2 * (np.hypot(Y - 10, X - 12) < 6)
NOISE = np.random.default_rng(0).integers(0, 6, (20, 26, 3))
COLOURS = np.array([[0] * 3, [249, 240, 30], [20, 60, 230], [240, 10, 10], [120, 249, 200]])
PHOTO = (COLOURS[PATCHES] + NOISE).astype(np.uint8)
GLOW = 100 / (1 + np.exp(2 * np.hypot(Y - 10, X - 12) - 12))
IMAGES = {
    "photograph": rk.Image(PHOTO, "YXC"),
    "masked 16-bit": rk.Image(PHOTO[..., 0] * np.uint16(257), "YX", stored_mask=X + Y > 4),
    "float bands": rk.Image(PHOTO[..., :2] * np.float32(-0.1), "YXC", channels="bands"),
    "volume": rk.Image(np.stack([PHOTO[::2, ::2, 1]] * 4), "ZYX", spacing=(2, 1, 1)),
}
POINTS = np.random.default_rng(1).normal(0, 0.2, (45, 2)) + 4 * (np.arange(45) % 3)[:, None]


def _labels_for(image):
    return PATCHES if "Z" not in image.axes else np.stack([PATCHES[::2, ::2]] * 4)


def _markers_for(image):
    labels = _labels_for(image)
    return labels * (np.arange(labels.size).reshape(labels.shape) % 7 == 0)


ON_IMAGES = {
    "segment": lambda it: rk.segment(it, n_regions=4),
    "hierarchy": lambda it: rk.hierarchy(it, linkage="ward", leaves="pixels").cut(4),
    "superpixels": lambda it: rk.superpixels(it, 8),
    "quick superpixels": lambda it: rk.superpixels(it, 4, quick=True),
    "minstpixel": lambda it: rk.minstpixel(it, 8),
    "felzenszwalb": rk.felzenszwalb,
    "watershed": lambda it: rk.watershed(it, _markers_for(it)),
    "objects": lambda it: rk.objects(it, split_touching=True),
    "kmeans": lambda it: rk.kmeans(it, 3).labels,
    "heng": lambda it: rk.heng(it, max_k=4).labels,
    "isodata": lambda it: rk.isodata(it, max_k=4).labels,
    "agglomerative": lambda it: rk.agglomerative(it, max_leaves=8).cut(3),
    "divisive": lambda it: rk.divisive(it, max_leaves=8).cut(3),
    "normalized_cut": lambda it: rk.normalized_cut(it, n_regions=3, n_superpixels=12),
    "min_cut": lambda it: rk.min_cut(it, n_regions=3, n_superpixels=12),
    "eigenvector": lambda it: rk.eigenvector(it, n_superpixels=12),
    "texture": rk.texture,
    "components": lambda it: rk.components(_labels_for(it) % 3),
    "measure": lambda it: np.array(list(rk.measure(_labels_for(it), it).values()), float),
    "adjacency": lambda it: rk.adjacency(_labels_for(it), it).boundary_means,
    "merge_small": lambda it: rk.merge_small(_labels_for(it), 70, it),
    "remove_small": lambda it: rk.remove_small(_labels_for(it), 70),
    "expand": lambda it: rk.expand(_markers_for(it), 2, spacing=it.spacing),
    "expand along": lambda it: rk.expand(_markers_for(it), image=it),
}


def _outline():
    return rk.outlines(PATCHES > 2)[0]


OTHERS = {
    "nuclei": lambda: rk.objects(GLOW + NOISE[..., 0], model="nuclei", diameter=13),
    "polygons": lambda: rk.polygons(PATCHES, tolerance=1).points,
    "outlines": lambda: np.vstack(rk.outlines(PHOTO)),
    "cutout": lambda: rk.cutout(PHOTO, box=(5, 3, 20, 18)),
    "classify": lambda: (
        rk.classify(PHOTO, _markers_for(IMAGES["photograph"]), region_size=4).labels
    ),
    "trace": lambda: (
        rk.trace(np.dstack([GLOW.clip(40, 60) * 12 - 480] * 3).astype(np.uint8)).curves
    ),
    "edges": lambda: rk.edge_points(PHOTO),
    "quadtree": lambda: (~rk.QuadTree.from_mask(PATCHES > 2)).to_mask(),
    "scores": lambda: np.array(list(rk.metrics.scores(PATCHES, PATCHES % 3, image=PHOTO).values())),
    "cluster.kmeans": lambda: rk.cluster.kmeans(POINTS, "auto").labels,
    "cluster.felzenszwalb": lambda: rk.cluster.felzenszwalb(3, [[0, 1], [1, 2]], [1, 9], scale=2),
    "cluster.normalized_cut": lambda: rk.cluster.normalized_cut(rk.cluster.affinity(POINTS), k=3),
    "fit": lambda: rk.fit(_outline(), rk.Ellipse, loss="huber").model.axes,
    "ransac": lambda: rk.ransac(_outline(), rk.Circle, threshold=1).inliers,
    "simplify": lambda: rk.simplify(_outline(), 1, closed=True),
    "lines_and_arcs": lambda: [piece.kind == "arc" for piece in rk.lines_and_arcs(_outline())],
    "elliptic_fourier": lambda: rk.elliptic_fourier(_outline(), 4)[0],
    "match": lambda: rk.match(_outline(), [_outline() * (1, 2)], method="polyline").distances,
    "greedy snake": lambda: rk.snake(PHOTO, _outline(), method="greedy", max_iterations=3),
    "variational snake": lambda: rk.snake(PHOTO, _outline(), method="kass", max_iterations=3),
}
CALLS = OTHERS | {
    f"{name} of {kind}": lambda method=method, image=image: method(image)
    for name, method in ON_IMAGES.items()
    for kind, image in IMAGES.items()
}


@pytest.fixture(scope="module")
def plain_results(tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "results.npz"
    command = [sys.executable, "-W", "error::RuntimeWarning", __file__, path]
    subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)
    return np.load(path)


@pytest.mark.parametrize("name", CALLS)
def test_plain_python_agrees_with_the_kernels(name, plain_results):
    plain = plain_results[name]
    assert plain.dtype.kind != "U", str(plain)
    np.testing.assert_allclose(plain, CALLS[name](), rtol=1e-3, atol=1e-3)


def _result_or_error(call):
    try:
        return call()
    except (ArithmeticError, RuntimeWarning, TypeError, ValueError, IndexError) as error:
        return repr(error)


if __name__ == "__main__":
    np.savez(Path(sys.argv[1]), **{name: _result_or_error(call) for name, call in CALLS.items()})
