"""Take the pull of the pixel grid out of an outline that was interpolated between pixel centres.

Linear interpolation misplaces a sharp edge by up to 0.09 pixels, depending on where it falls
between two centres. Along a slanted line that averages out, but an edge that follows the grid is
off throughout. How strong the effect is depends on the optics, so it is measured on the outline's
own lines and arcs, where it shows as a ripple.
"""

from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit.shapes.curves.points import to_complex, to_points
from regionkit.shapes.fitting.line import Line
from regionkit.shapes.lines_and_arcs.joins import Stretch, fit_stretch

_ROUNDING = 1e-6
_RIDGE = 2.0  # in points: with less evidence of a ripple, little is corrected; chosen by trial


class _PixelGrid(NamedTuple):
    centre: Array
    """Of any one pixel."""
    pixel: Array


def remove_pixel_locking(stretches: list[Stretch[Any]]) -> list[Stretch[Any]]:
    """Return the stretches fitted again without the ripple, if they come from a pixel grid."""
    points = np.concatenate([stretch.points for stretch in stretches])
    grid = _likely_grid(points)
    places = (points - grid.centre) / grid.pixel
    if not (np.abs(places - np.rint(places)) < _ROUNDING).any(axis=1).all():
        return stretches
    ripples, rows = zip(*(_ripples(stretch, grid) for stretch in stretches), strict=True)
    evidence = np.concatenate(rows)
    products = evidence.T @ evidence
    ridge = _RIDGE * grid.pixel.prod() * np.eye(len(products) - 1)
    strengths = np.linalg.solve(products[:-1, :-1] + ridge, products[:-1, -1])
    return [
        fit_stretch(
            points - to_points(ripple @ strengths), is_original, not isinstance(model, Line)
        )
        for (points, is_original, model), ripple in zip(stretches, ripples, strict=True)
    ]


def _likely_grid(points: Points) -> _PixelGrid:
    """Along each axis, the commonest step of a traced outline is from one centre to the next."""
    centre, pixel = np.zeros(2), np.ones(2)
    for axis, values in enumerate(points.T):
        steps = np.abs(np.diff(values)).astype(np.float32)
        sizes, firsts, counts = np.unique(steps, return_index=True, return_counts=True)
        first = firsts[np.argmax(counts * (sizes > 0))]
        centre[axis], pixel[axis] = values[first], abs(values[first + 1] - values[first]) or 1
    return _PixelGrid(centre, pixel)


def _ripples(stretch: Stretch[Any], grid: _PixelGrid) -> tuple[Array, Array]:
    """Return each point's displacement under each kind of ripple, and rows to regress on.

    A row holds those displacements along the normal, and last the point's distance. What a change
    of the stretch's own model could explain is taken out of all of them.
    """
    points, model = to_complex(stretch.points), stretch.model
    if isinstance(model, Line):
        offsets = (points - complex(*model.point)) / complex(*model.direction)
        normals = np.full(len(points), 1j * complex(*model.direction))
        distances, freedoms = offsets.imag, [offsets.real]
    else:
        rays = points - complex(*model.center)
        normals = np.exp(1j * np.angle(rays))
        distances, freedoms = np.abs(rays) - model.radius, [normals.real, normals.imag]
    # One coordinate of each point lies on a centre, where the sine is 0.
    waves = to_complex(np.sin(2 * np.pi * (stretch.points - grid.centre) / grid.pixel) * grid.pixel)
    ripples = np.column_stack([waves, waves * (normals**4).real])
    rows = np.column_stack([(ripples * normals.conj()[:, None]).real, distances])
    own = np.column_stack([np.ones(len(points)), *freedoms])
    return ripples, rows - own @ np.linalg.lstsq(own, rows)[0]
