"""The centroid: the mean of the pixels' centres, in the image and on its map."""

from regionkit._core.arrays import Table
from regionkit.regions.measure.measurement import Measurement, RegionGeometry, by_axis


class Centroid(Measurement):
    groups = ("centroid",)

    def report(self, geometry: RegionGeometry) -> Table:
        centres, options = geometry.coordinates.means() + 0.5, geometry.options
        columns = by_axis("centroid", centres * options.spacing[:, None])
        if options.transform is not None:
            (a, b, c, d, e, f), (y, x) = options.transform, centres[-2:]
            columns |= {"map_x": a * x + b * y + c, "map_y": d * x + e * y + f}
        return columns
