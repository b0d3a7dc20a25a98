"""Take the pull of the pixel grid out of an outline that was interpolated between pixel centres.

Linear interpolation misplaces a sharp edge by up to 0.09 pixels, depending on where it falls
between two centres. Along a slanted line that averages out, but an edge that follows the grid is
off throughout. How strong the effect is depends on the optics, so it is measured on the outline's
own lines and arcs, where it shows as a ripple.
"""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points, frozen
from regionkit._core.jit import kernel
from regionkit.shapes.curves.points import to_complex, to_points
from regionkit.shapes.lines_and_arcs.runs import (
    Path,
    direction_at,
    fitted_indices,
    freedoms_at,
    point_at,
    signed_distance,
)

_ROUNDING = 1e-6
_RIDGE = 2.0  # in points: with less evidence of a ripple, little is corrected; chosen by trial


class _PixelGrid(NamedTuple):
    centre: Array
    """Of any one pixel."""
    pixel: Array


def remove_pixel_locking(path: Path, runs: Array) -> Path:
    """Return the path without the ripple that its runs show, if it comes from a pixel grid."""
    points = to_points(path.points)
    grid = _likely_grid(points)
    places = (points - grid.centre) / grid.pixel
    if not (np.abs(places - np.rint(places)) < _ROUNDING).any(axis=1).all():
        return path
    # One coordinate of each point lies on a centre, where the sine is 0.
    waves = to_complex(np.sin(2 * np.pi * places) * grid.pixel)
    if np.abs(waves).max() < _ROUNDING * grid.pixel.min():  # as in a mask
        return path
    ripples, sums = np.column_stack([waves, waves]), np.zeros((len(runs), 6, 6))
    _sum_products(path, runs, ripples, sums)
    # Take out what a change of each run's own line or circle could explain.
    own, mixed, rest = sums[:, :3, :3], sums[:, :3, 3:], sums[:, 3:, 3:]
    own += _ROUNDING * (own + 1) * np.eye(3)
    products = (rest - mixed.swapaxes(1, 2) @ np.linalg.solve(own, mixed)).sum(axis=0)
    ridge = _RIDGE * grid.pixel.prod() * np.eye(2)
    strengths = np.linalg.solve(products[:-1, :-1] + ridge, products[:-1, -1])
    return path._replace(points=frozen(path.points - ripples @ strengths))


def _likely_grid(points: Points) -> _PixelGrid:
    """Along each axis, the commonest step of a traced outline is from one centre to the next."""
    centre, pixel = np.zeros(2), np.ones(2)
    for axis, values in enumerate(points.T):
        steps = np.abs(np.diff(values)).astype(np.float32)
        sizes, firsts, counts = np.unique(steps, return_index=True, return_counts=True)
        first = firsts[np.argmax(counts * (sizes > 0))]
        centre[axis], pixel[axis] = values[first], abs(values[first + 1] - values[first]) or 1
    return _PixelGrid(centre, pixel)


@kernel
def _sum_products(path: Path, runs: Array, ripples: Array, sums: Array) -> None:
    """Scale the second kind of ripple by direction, and sum each run's products of six terms.

    The terms are three freedoms of the run, each ripple along the normal, and the point's distance.
    """
    for index in range(len(runs)):
        run = runs[index]
        for at in fitted_indices(run):
            point, ripple = point_at(path, at), ripples[at % len(ripples)]
            back = direction_at(run, point).conjugate()
            ripple[1] = ripple[0] * (back * back * back * back).real
            a, b, c = freedoms_at(run, point)
            distance = signed_distance(run, point)
            terms = a, b, c, (ripple[0] * back).imag, (ripple[1] * back).imag, distance
            for row in range(6):
                for column in range(6):
                    sums[index, row, column] += terms[row] * terms[column]
