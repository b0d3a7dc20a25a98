"""Whether a region meets the image's border, and so may be cut off."""

import numpy as np

from regionkit._core.arrays import Table
from regionkit.regions.measure.measurement import Measurement, RegionGeometry


class Border(Measurement):
    groups = ("border",)

    def report(self, geometry: RegionGeometry) -> Table:
        shape, coordinates = geometry.options.shape, geometry.coordinates
        at_border = (coordinates.low == 0) | (coordinates.high == np.array(shape)[:, None] - 1)
        if shape[:-2] == (1,):  # a volume of one slice is a 2-D image
            at_border = at_border[1:]
        return {"touches_border": np.asarray(at_border.any(axis=0))}
