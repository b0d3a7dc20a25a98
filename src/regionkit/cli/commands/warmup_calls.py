"""Small calls that make the common kernels compile."""

import functools
from collections.abc import Callable
from importlib import resources

import numpy as np

import regionkit as rk

# Large enough for the paths that work in tiles, or at a reduced size.
_REPEATS = 2


def warmup_calls() -> list[Callable[[], object]]:
    with resources.as_file(resources.files("regionkit") / "data" / "coffee.jpg") as path:
        photo = rk.read(path)
    small = photo.pixels[::4, ::4]
    images = [
        photo,
        rk.Image(np.tile(photo.pixels, (_REPEATS, _REPEATS, 1)), "YXC"),
        photo.select(channel=0),
        rk.Image(np.moveaxis(np.tile(small, 4), 2, 0) * np.uint16(16), "ZYX", spacing=(2, 1, 1)),
        rk.Image(np.tile(small, 2).astype(np.float32), "YXC", channels="bands", nodata=0),
    ]
    methods: list[Callable[[rk.Image], object]] = [
        _segment_and_describe,
        rk.felzenszwalb,
        functools.partial(rk.superpixels, n=200),
        functools.partial(rk.minstpixel, n=200),
        functools.partial(rk.objects, split_touching=True),
        functools.partial(rk.kmeans, k=8),
        rk.normalized_cut,
        functools.partial(rk.objects, model="nuclei"),
        functools.partial(rk.superpixels, n=200, quick=True),
    ]
    on_images = [functools.partial(method, image) for image in images for method in methods]
    cutouts = [functools.partial(_cut_out, image) for image in images[:3]]
    return [*on_images, *cutouts, functools.partial(_shapes, photo)]


def _segment_and_describe(image: rk.Image) -> None:
    labels = rk.segment(image)
    rk.merge_small(rk.remove_small(rk.components(labels), 10), 100, image)
    rk.measure(labels, image)
    rk.adjacency(labels, image)
    rk.mean_colors(image, labels)
    if labels.ndim == 2:
        rk.polygons(labels, tolerance=1)


def _cut_out(image: rk.Image) -> None:
    cutter = rk.Cutter(image)
    cutter.rgba(cutter.cut(rough=[[True, False]], points=(290, 120), background=(291, 120)))


def _shapes(photo: rk.Image) -> None:
    bright = photo.pixels[..., 2] > photo.pixels[..., 2].mean()
    rk.QuadTree.from_mask(bright).to_mask()
    for picture in bright, photo:
        rk.trace(picture)
    rk.edge_points(photo)
    curve = max(rk.outlines(bright), key=len)
    for model in (rk.Line, rk.Circle, rk.Ellipse):
        rk.ransac(curve, model, threshold=2)
    rk.lines_and_arcs(curve)
    rk.elliptic_fourier(curve, 10)
    rk.match(curve, [rk.simplify(curve, 2, closed=True)])
    for method in ("greedy", "kass"):
        rk.snake(photo, curve, method=method, n_points=50, max_iterations=5)
