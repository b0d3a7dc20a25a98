"""Area, or volume: the moment of order zero."""

from regionkit._core.arrays import Table
from regionkit.regions.measure.measurement import Measurement, RegionGeometry


class Area(Measurement):
    groups = ("area",)

    def report(self, geometry: RegionGeometry) -> Table:
        return {"n_pixels": geometry.coordinates.counts[0].astype("int64"), "area": geometry.areas}
