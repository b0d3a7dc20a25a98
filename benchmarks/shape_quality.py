"""How right the shape methods are: ``python -m benchmarks.shape_quality DATA``."""

import collections
import sys
from pathlib import Path

import numpy as np
import pyefd
import shapely
from scipy.io import loadmat
from shapely import affinity
from skimage.measure import perimeter_crofton

import regionkit as rk
from tests.shapes.parts import (
    FILLET_RADIUS,
    HOLES,
    compare,
    draw_part,
    measure_plate,
    random_plate,
    scan,
)

N_SHAPES, LEAST_AREA, MOST_PER_IMAGE = 100, 1000, 2
METHODS = ("area", "elliptic", "psi_s", "fourier", "slope_density", "polyline")
# Edges that follow the pixel grid, or nearly do, are the hardest.
ANGLES = np.concatenate([np.radians(np.arange(0, 360, 7.5)), [0.002, 0.005, 0.02, 0.789]])
# No threshold was chosen on these plates, or on these masks.
PLATE_SEEDS = range(1000, 1100)
MASK_SEED, N_MASKS = 1, 2000
SCANS = {
    "blur 0.8, noise 2%": {},
    "no blur, noise 1%": {"blur": 0, "noise": 0.01},
    "blur 1, noise 5%": {"blur": 1, "noise": 0.05},
    "blur 2, noise 2%": {"blur": 2},
    "JPEG of quality 75": {"quality": 75},
    "bright on dark, blur 1.2, noise 3%": {"greys": (30, 220), "blur": 1.2, "noise": 0.03},
    "a mask": None,
}


def region_shapes(data):
    """Return BSDS500 val regions, as its subjects drew them, that are clear of the border."""
    shapes = []
    for path in sorted(Path(data, "bsds500", "groundTruth", "val").glob("*.mat")):
        labels = loadmat(path)["groundTruth"][0, 0]["Segmentation"][0, 0]
        frame = shapely.box(0, 0, *labels.shape[::-1])
        parts = shapely.get_parts(rk.polygons(labels).to_shapely())
        inside = [p for p in parts if p.area >= LEAST_AREA and frame.contains_properly(p)]
        inside.sort(key=shapely.area, reverse=True)
        shapes += [shapely.Polygon(part.exterior) for part in inside[:MOST_PER_IMAGE]]
    assert len(shapes) >= N_SHAPES
    return shapes[:N_SHAPES]


def rasterised_again(shape, rng):
    """Return the outline of a mask of the shape, turned at random and scaled by 0.5 to 2."""
    scale = 2 ** rng.uniform(-1, 1)
    moved = affinity.scale(affinity.rotate(shape, rng.uniform(0, 360)), scale, scale)
    left, top, right, bottom = moved.bounds
    y, x = np.mgrid[top - 2 : bottom + 2, left - 2 : right + 2]
    return max(rk.outlines(shapely.contains_xy(moved, x, y)), key=len)


def matching_table(data, seeds=range(3)):
    shapes = region_shapes(data)
    trials = [np.random.default_rng(seed) for seed in seeds]
    trials = [[rasterised_again(shape, rng) for shape in shapes] for rng in trials]
    print(f"| `match`, {N_SHAPES} region shapes | Right first, in each of {len(trials)} draws |")
    print("|---|---|")
    for method in METHODS:
        firsts = [rk.match(queries, shapes, method=method).indices[:, 0] for queries in trials]
        print(f"| {method} | {tally(firsts)} |")
    known = peer_descriptors([np.array(shape.exterior.coords) for shape in shapes])
    gaps = [np.linalg.norm(peer_descriptors(q)[:, None] - known, axis=2) for q in trials]
    print(f"| pyefd's normalised descriptors | {tally(gap.argmin(axis=1) for gap in gaps)} |")


def tally(firsts):
    return ", ".join(str(np.count_nonzero(first == np.arange(N_SHAPES))) for first in firsts)


def peer_descriptors(curves):
    closed = [np.vstack([c, c[:1]]) if (c[0] != c[-1]).any() else c for c in curves]
    return np.array([pyefd.elliptic_fourier_descriptors(c, 16, True).ravel() for c in closed])


def part_table():
    parts = [draw_part(angle) for angle in ANGLES]
    rng = np.random.default_rng(0)
    print(
        f"| `lines_and_arcs`, {len(parts)} rotations | Exact pieces | Worst hole | Worst fillet |"
    )
    print("|---|--:|--:|--:|")
    for name, noise in (("antialiased part", 0), ("with noise of 3% of the contrast", 5.7)):
        exact, hole_errors, fillet_errors = 0, [], []
        for part in parts:
            curves = sorted(rk.outlines(rng.normal(part, noise)), key=len, reverse=True)
            outer, *holes = rk.lines_and_arcs(curves)
            kinds = collections.Counter(piece.kind for piece in outer)
            exact += kinds == {"line": 8, "arc": 4} and list(map(len, holes)) == [1] * len(HOLES)
            fillet_errors += [abs(p.model.radius - FILLET_RADIUS) for p in outer if p.kind == "arc"]
            hole_errors += [
                abs(h[0].model.radius - r) for h, (*_, r) in zip(holes, HOLES, strict=True)
            ]
        print(f"| {name} | {exact} | {max(hole_errors):.3f} px | {max(fillet_errors):.2f} px |")


def plate_table():
    print(f"| {len(PLATE_SEEDS)} plates | Right | Hole Ø | Centre | Slot Ø | Fillet R | Corner |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for number, (name, options) in enumerate(SCANS.items()):
        errors = []
        for seed in PLATE_SEEDS:
            plate = random_plate(rng := np.random.default_rng([seed, number]))
            picture = plate.coverage() > 0.5 if options is None else scan(plate, rng, **options)
            if found := compare(plate, measure_plate(picture)):
                errors.append(list(found.values()))
        worst = " | ".join(f"{error:.2f}" for error in np.max(errors, axis=0))
        print(f"| {name} | {len(errors)} | {worst} |")


def perimeter_table():
    rng = np.random.default_rng(MASK_SEED)
    y, x = np.indices((150, 150)) - 75

    def disc(points):
        diameter = rng.uniform(40, 100)
        return abs(points) < diameter / 2, np.pi * diameter

    def rectangle(points, width, height):
        turned = points * np.exp(1j * rng.uniform(0, np.pi))
        return (abs(turned.real) < width / 2) & (abs(turned.imag) < height / 2), 2 * (
            width + height
        )

    shapes = {
        "discs, 40 to 100 pixels": disc,
        "squares of 40 pixels": lambda points: rectangle(points, 40, 40),
        "rectangles, 40 to 100 pixels": lambda points: rectangle(points, *rng.uniform(40, 100, 2)),
    }
    print(f"| `perimeter`, {N_MASKS} masks | Worst | Within 1.5% | Crofton: worst | within 1.5% |")
    print("|---|--:|--:|--:|--:|")
    for name, draw in shapes.items():
        errors = []
        for _ in range(N_MASKS):
            mask, true = draw(x + 1j * y + complex(*rng.random(2)))
            (ours,) = rk.measure(mask, properties="perimeter")["perimeter"]
            errors.append(abs(np.array([ours, perimeter_crofton(mask)]) / true - 1))
        cells = (f"{it.max():.1%} | {np.mean(it <= 0.015):.2%}" for it in np.transpose(errors))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    matching_table(sys.argv[1])
    for table in part_table, plate_table, perimeter_table:
        print()
        table()
