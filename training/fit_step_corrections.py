"""Fit the perimeter's corrections at bends: ``python -m training.fit_step_corrections``.

It prints the table of ``regions/measure/step_savings.py``. They are the bounded least-squares
weights (Dorst and Smeulders 1987) over drawn shapes, whose true perimeters are known.
"""

import numpy as np
import shapely
from scipy.optimize import lsq_linear
from shapely import affinity

from regionkit.regions.measure import staircase, step_savings

N_SHAPES = 50_000
RIDGE = 3.0  # in squared steps; keeps rare kinds at their straight value
SMALL = 40  # pixels across; a mask hardly shows the corners of a smaller shape, so those are round
OTHER_WEIGHT = 0.5  # of polygons that are not rectangles
ROUNDS = 8
FAR_OFF = 1.0  # pixels
RUN = staircase.LONGEST_RUN


def random_shape(size, rng):
    """Return a shape about the origin, and its weight."""
    kind, weight = rng.integers(10), 1.0
    other = size * rng.choice([1, rng.uniform(1, 1.5)])
    if kind < 3 or size < SMALL:
        shape = affinity.scale(shapely.Point(0, 0).buffer(0.5, quad_segs=64), size, other)
    elif kind < 8:
        shape = shapely.box(-size / 2, -other / 2, size / 2, other / 2)
    elif kind == 8:
        radius = rng.uniform(1, 0.45 * size)
        shape = shapely.box(-size / 2, -other / 2, size / 2, other / 2)
        shape, weight = shape.buffer(-radius).buffer(radius, quad_segs=32), OTHER_WEIGHT
    else:
        angles = np.linspace(0, 2 * np.pi, rng.choice([3, 5, 6, 8]), endpoint=False)
        corners = 0.6 * np.column_stack([size * np.cos(angles), other * np.sin(angles)])
        shape, weight = shapely.Polygon(corners), OTHER_WEIGHT
    shape = affinity.rotate(shape, rng.uniform(0, 90), origin=(0, 0))
    return shape, weight


def observe(shape, rng):
    """Return the pixel sides of a shape's mask, and its steps by upper end and both lengths."""
    reach = int(np.abs(shape.bounds).max()) + 2
    shift = rng.random(2) if rng.random() < 0.7 else rng.integers(0, 2, 2) / 2
    y, x = np.mgrid[-reach:reach, -reach:reach] + shift[:, None, None]
    mask = shapely.contains_xy(shape, x, y).astype(np.int32)
    kinds = np.arange(np.prod(staircase.STEP_KINDS))[:, None]
    tally = staircase.StepTally(staircase.FIRST_STEP_COLUMN + kinds, np.ones_like(kinds))
    sums = staircase.total_staircases(mask, slice(0, 2 * reach), slice(0, 2 * reach), 2, tally)[1]
    steps = sums[staircase.FIRST_STEP_COLUMN :].reshape(staircase.STEP_KINDS).sum(axis=(0, 3))
    return 2 * (sums[staircase.TOP_SIDES] + sums[staircase.LEFT_SIDES]), steps


def fit(rows, is_large, base):
    """Fit the last column. Large shapes that are far off count for more in each round."""
    ridge, emphasis = np.sqrt(RIDGE) * np.eye(len(base), len(base) + 1), np.ones(len(rows))
    for _ in range(ROUNDS):
        triangle = np.linalg.qr(np.vstack([rows * np.sqrt(emphasis)[:, None], ridge]), "r")
        # No step saves more than its own length, or less than nothing.
        corrections = lsq_linear(triangle[:, :-1], triangle[:, -1], (-base, 1 - base)).x
        errors = rows[:, :-1] @ corrections - rows[:, -1]
        emphasis = (emphasis + 1 + is_large * (errors / FAR_OFF) ** 4) / 2
    return corrections


def main():
    rng = np.random.default_rng(0)
    upper, lower = np.indices((RUN, RUN))
    straight = step_savings.straight_savings(np.ones((2, 1)))[upper + lower, 0]
    is_free = np.ones((3, RUN, RUN), np.bool_)
    # Straight lines keep their exact savings. Where the stairs go on, the runs' order is no matter.
    is_free[staircase.ONWARD] = upper > lower + 1
    rows, is_large = [], []
    for _ in range(N_SHAPES):
        size = rng.uniform(SMALL, 1.5 * SMALL) if rng.random() < 0.8 else 4 * 10 ** rng.random()
        shape, weight = random_shape(size, rng)
        sides, steps = observe(shape, rng)
        excess = sides - (steps * straight).sum() - shape.length
        steps[staircase.ONWARD] += steps[staircase.ONWARD].T.copy()
        rows.append(weight * np.append(steps[is_free], excess))
        is_large.append(size >= SMALL)
    table = np.zeros(is_free.shape)
    base = np.broadcast_to(straight, is_free.shape)[is_free]
    table[is_free] = fit(np.array(rows), np.array(is_large), base)
    table[staircase.ONWARD] += table[staircase.ONWARD].T.copy()
    for block in np.rint(100 * table).astype(int):
        print("    [")
        print(*(f"        [{', '.join(f'{it:3}' for it in row)}]," for row in block), sep="\n")
        print("    ],")


if __name__ == "__main__":
    main()
