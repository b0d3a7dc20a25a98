"""The bounding box, in pixels and as a slice takes it."""

from regionkit._core.arrays import Table
from regionkit.regions.measure.measurement import Measurement, RegionGeometry, by_axis


class BoundingBox(Measurement):
    groups = ("bbox",)

    def report(self, geometry: RegionGeometry) -> Table:
        start = by_axis("bbox_min", geometry.coordinates.low.astype("int64"))
        return start | by_axis("bbox_max", geometry.coordinates.high.astype("int64") + 1)
