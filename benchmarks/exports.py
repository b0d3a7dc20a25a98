"""Time every export at a hundred thousand regions and at a million."""

import tempfile
from pathlib import Path

import numpy as np

import regionkit as rk
from benchmarks.harness import seconds

FORMATS = {
    "CSV": (".csv", {}),
    "GeoJSON": (".geojson", {}),
    "GeoPackage": (".gpkg", {}),
    "COCO polygons": (".json", {}),
    "COCO run lengths": (".json", {"rle": True}),
    "SVG": (".svg", {}),
    "SVG, smooth": (".svg", {"smooth": True}),
    "NPZ graph": (".npz", {}),
}


def bricks(side):
    """Return side² regions of about 3 × 3 pixels with ragged edges, and a noisy picture."""
    rng = np.random.default_rng(0)
    y, x = np.indices((3 * side, 3 * side))
    x = np.clip(x + rng.integers(0, 2, (3 * side, 1)), 0, 3 * side - 1)
    return y // 3 * side + x // 3 + 1, rng.integers(0, 256, (*y.shape, 3), np.uint8)


def microseconds_a_region(path, side, options):
    labels, image = bricks(side)
    path.unlink(missing_ok=True)  # an existing GeoPackage would be added to
    return 1e6 * seconds(lambda: rk.write(path, labels, image=image, **options)) / side**2


print("| Format | µs a region, of 100,000 | of 1,000,000 |\n|---|--:|--:|")
with tempfile.TemporaryDirectory() as folder:
    for name, (suffix, options) in FORMATS.items():
        path = Path(folder, "regions" + suffix)
        _, few, many = (microseconds_a_region(path, side, options) for side in (50, 316, 1000))
        print(f"| {name} | {few:.1f} | {many:.1f} |", flush=True)
