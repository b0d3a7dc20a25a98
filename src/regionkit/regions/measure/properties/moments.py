"""The ellipse or ellipsoid that has the second moments of a region's pixel centres.

Its axes are the eigenvectors of their covariance. Along a semi-axis a, a filled ellipse has the
variance a²/4, and an ellipsoid a²/5.
"""

import numpy as np

from regionkit._core.arrays import Array, Table
from regionkit._core.threads import parallel_map, spans
from regionkit.regions.measure.measurement import Measurement, RegionGeometry, by_axis


class SecondMoments(Measurement):
    groups = ("moments",)
    needs_second_moments = True

    def report(self, geometry: RegionGeometry) -> Table:
        sizes = geometry.pixel_sizes
        return (_ellipse_columns if len(sizes) == 2 else _ellipsoid_columns)(
            geometry.coordinates.variances() * sizes**2,
            geometry.coordinates.covariances() * (sizes * np.roll(sizes, -1, axis=0)),
        )


def _ellipse_columns(variances: Array, covariances: Array) -> Table:
    (yy, xx), xy = variances, covariances[0]
    middle, radius = (xx + yy) / 2, np.sqrt(((xx - yy) / 2) ** 2 + xy**2)
    major, minor = middle + radius, np.maximum(middle - radius, 0)
    return {
        "axis_major": 4 * np.sqrt(major),
        "axis_minor": 4 * np.sqrt(minor),
        "orientation": np.arctan2(2 * xy + 0.0, xx - yy) / 2,  # -0.0 would turn π/2 into -π/2
        "eccentricity": _eccentricity(major, minor),
    }


def _ellipsoid_columns(variances: Array, covariances: Array) -> Table:
    (zz, yy, xx), (zy, yx, xz) = variances, covariances
    tensors = np.stack([zz, zy, xz, zy, yy, yx, xz, yx, xx], axis=1).reshape(-1, 3, 3)
    solved = parallel_map(lambda span: np.linalg.eigh(tensors[span]), spans(len(tensors), 9))
    minor, middle, major = np.maximum(np.vstack([values for values, _ in solved]), 0).T
    directions = np.vstack([vectors[:, :, -1] for _, vectors in solved])
    largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
    return {
        "axis_major": np.sqrt(20 * major),
        "axis_middle": np.sqrt(20 * middle),
        "axis_minor": np.sqrt(20 * minor),
        **by_axis("orientation", np.ascontiguousarray((directions * np.sign(largest) + 0.0).T)),
        "eccentricity": _eccentricity(major, minor),
    }


def _eccentricity(major: Array, minor: Array) -> Array:
    eccentricity: Array = np.sqrt((major - minor) / np.where(major > 0, major, 1))
    return eccentricity
