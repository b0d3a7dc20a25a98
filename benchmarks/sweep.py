"""Time each image function on inputs it was not tuned for: ``python -m benchmarks.sweep DATA``.

Prints nanoseconds a pixel. A last argument keeps only the functions whose names hold it.
"""

import sys

import numpy as np

import regionkit as rk
from benchmarks.harness import seconds
from benchmarks.inputs import Inputs

PIXELS_A_REGION = 400


def images(inputs):
    """Yield inputs by name. All but the first and last have about 4 megapixels."""
    photo, rng = inputs.large, np.random.default_rng(0)
    y, x = np.indices(photo.shape[:2])
    yield "64 × 64", rk.Image(photo[:64, :64].copy(), "YXC")
    yield "RGB", rk.Image(photo, "YXC")
    yield "grey", rk.Image(photo[..., 1].copy(), "YX")
    yield (
        "16-bit",
        rk.Image(photo * np.uint16(256) + rng.integers(0, 256, photo.shape, "u2"), "YXC"),
    )
    yield "float", rk.Image(photo / 255, "YXC")
    bands = photo @ rng.random((3, 8), np.float32) + rng.random((*y.shape, 8), np.float32)
    yield "8 bands", rk.Image(bands, "YXC", channels="bands")
    slices = np.stack([photo[z : z + 256, z : z + 256, 1] for z in range(56)])
    yield "3-D", rk.Image(slices, "ZYX", spacing=(2, 1, 1))
    yield "masked", rk.Image(photo, "YXC", stored_mask=np.sin(x / 90) * np.sin(y / 70) < 0.3)
    yield "flat", rk.Image(np.full_like(photo, 90), "YXC")
    yield "noise", rk.Image(rng.integers(0, 256, photo.shape, np.uint8), "YXC")
    yield "ramp", rk.Image((x + y * y / 999).astype(np.float32), "YX")
    yield "40 MP", rk.Image(inputs.mosaic(20, 13), "YXC")


def count(image):
    return image.bands[..., 0].size // PIXELS_A_REGION


# Each takes the image, and labels with one region to about 400 pixels. False: not for this.
FUNCTIONS = {
    "segment": lambda image, _: rk.segment(image),
    "segment, `region_size`": lambda image, _: rk.segment(image, region_size=PIXELS_A_REGION),
    "superpixels": lambda image, _: rk.superpixels(image, count(image)),
    "superpixels, 10": lambda image, _: rk.superpixels(image, 10),
    "superpixels, `quick`": lambda image, _: rk.superpixels(image, count(image), quick=True),
    "minstpixel": lambda image, _: rk.minstpixel(image, count(image)),
    "watershed": lambda image, labels: rk.watershed(image, labels * (labels % 4 == 0)),
    "felzenszwalb": lambda image, _: rk.felzenszwalb(image),
    "kmeans, 8": lambda image, _: rk.kmeans(image, 8),
    "normalized_cut": lambda image, _: rk.normalized_cut(image),
    "objects": lambda image, _: rk.objects(image.select(channel=0)),
    "objects, split": lambda image, _: rk.objects(image.select(channel=0), split_touching=True),
    "components": lambda _, labels: rk.components(labels),
    "remove_small": lambda _, labels: rk.remove_small(labels, 200),
    "merge_small": lambda image, labels: rk.merge_small(labels, 200, image),
    "measure": lambda image, labels: rk.measure(labels, image),
    "adjacency": lambda image, labels: rk.adjacency(labels, image),
    "polygons, simplified": lambda _, labels: (
        labels.ndim == 2 and rk.polygons(labels, tolerance=1.5)
    ),
    "outlines": lambda image, labels: labels.ndim == 2 and rk.outlines(image.select(channel=0)),
    "QuadTree": lambda _, labels: labels.ndim == 2 and rk.QuadTree.from_mask(labels & 1),
    "trace": lambda image, labels: labels.ndim == 2 and rk.trace(image),
    "overlay": rk.overlay,
    "mean_colors": rk.mean_colors,
    "colorize": lambda _, labels: rk.colorize(labels),
}


def cost(function, image, labels):
    """Return the better of two runs, of which the first may compile."""
    results = []
    times = [seconds(lambda: results.append(function(image, labels) is False)) for _ in range(2)]
    return "" if results[0] else f"{1e9 * min(times) / labels.size:,.0f}"


def main(data, wanted=""):
    rows = {name: [] for name in FUNCTIONS if wanted in name}
    columns = []
    for kind, image in images(Inputs(data)):
        labels = rk.minstpixel(image, count(image))
        columns.append(kind)
        for name, cells in rows.items():
            cells.append(cost(FUNCTIONS[name], image, labels))
        print(kind, *(cells[-1] for cells in rows.values()), file=sys.stderr)
    print(f"| Function | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
