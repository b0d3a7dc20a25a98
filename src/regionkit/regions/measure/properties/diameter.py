"""The diameter of the disc, or ball, that is as large as a region."""

import numpy as np

from regionkit._core.arrays import Table
from regionkit.regions.measure.measurement import Measurement, RegionGeometry


class Diameter(Measurement):
    groups = ("diameter",)

    def report(self, geometry: RegionGeometry) -> Table:
        if len(geometry.options.shape) == 3:
            return {"equivalent_diameter": np.cbrt(geometry.areas * (6 / np.pi))}
        return {"equivalent_diameter": np.sqrt(geometry.areas * (4 / np.pi))}
