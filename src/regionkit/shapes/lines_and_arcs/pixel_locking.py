"""Take the pull of the pixel grid out of an outline that was interpolated between pixel centres.

Linear interpolation misplaces a sharp edge by up to 0.09 pixels, depending on where it falls
between two centres. Along a slanted line that averages out, but an edge that follows the grid is
off throughout. How strong the effect is depends on the optics, so it is measured on the outline's
own lines and arcs, where it shows as a ripple.
"""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points, frozen
from regionkit.shapes.curves.points import to_complex, to_points
from regionkit.shapes.lines_and_arcs.runs import Path, Run, along_run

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
    ripples = np.column_stack([waves, waves])
    evidence = np.concatenate([_evidence(path, run, ripples) for run in runs])
    products = evidence.T @ evidence
    ridge = _RIDGE * grid.pixel.prod() * np.eye(len(products) - 1)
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


def _evidence(path: Path, run: Run, ripples: Array) -> Array:
    """Fit the second kind of ripple to a run's directions, in place, and return rows to regress on.

    A row holds a point's displacement along the normal under each kind, and last its distance. What
    a change of the run's own line or circle could explain is taken out of all of them.
    """
    indices, distances, directions = along_run(path, run)
    ripples[indices, 1] = ripples[indices, 0] * (directions**4).real
    rows = np.column_stack([(ripples[indices] * directions.conj()[:, None]).imag, distances])
    along = ((path.points[indices] - run["point"]) / run["direction"]).real
    freedoms = [directions.real, directions.imag] if run["is_arc"] else [along]
    own = np.column_stack([np.ones(len(rows)), *freedoms])
    left: Array = rows - own @ np.linalg.lstsq(own, rows)[0]
    return left
