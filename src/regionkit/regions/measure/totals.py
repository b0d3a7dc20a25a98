"""All measurements of a table together. Threads total a strip each, and Dask a chunk each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Table, frozen
from regionkit._core.box import Box
from regionkit._core.ids import to_slots
from regionkit._core.threads import parallel_map, spans
from regionkit.image.georeference import pixel_sizes
from regionkit.image.raster import Raster
from regionkit.regions.measure.coordinates import total_coordinates
from regionkit.regions.measure.measurement import Measurement, MeasureOptions, RegionGeometry, Strip
from regionkit.regions.measure.properties.area import Area
from regionkit.regions.measure.properties.border import Border
from regionkit.regions.measure.properties.bounding_box import BoundingBox
from regionkit.regions.measure.properties.centroid import Centroid
from regionkit.regions.measure.properties.convex_hull import ConvexHull
from regionkit.regions.measure.properties.diameter import Diameter
from regionkit.regions.measure.properties.histogram import Histogram
from regionkit.regions.measure.properties.intensity import Intensity
from regionkit.regions.measure.properties.moments import SecondMoments
from regionkit.regions.measure.properties.perimeter import Perimeter
from regionkit.regions.measure.row_runs import scan_rows
from regionkit.regions.measure.spreads import Spread, merge_spreads
from regionkit.regions.sums import known_samples

MEASUREMENTS: list[type[Measurement]] = [
    Area, BoundingBox, Centroid, Perimeter, SecondMoments, ConvexHull, Intensity, Diameter, Border,
    Histogram,
]  # fmt: skip
"""In the order of their columns."""

# Each strip has tables of its own, which must be small beside it. The sizes were chosen by trial.
_LEAST_SPAN = 1 << 20
_MOST_SPAN = 1 << 26
_PIXELS_PER_SLOT = 32


class Totals(NamedTuple):
    """Sums for the regions that have pixels, by ascending id."""

    ids: Labels
    coordinates: Array
    """The fields of a `Spread`."""
    measurements: list[Measurement]

    def take(self, rows: Array) -> "Totals":
        """Return the totals of the regions at these ascending positions."""
        taken = [each.take(rows) for each in self.measurements]
        return Totals(self.ids[rows], self.coordinates.take(rows, axis=-1), taken)

    def report(self, options: MeasureOptions) -> Table:
        """Return the table, once the totals are those of whole regions."""
        coordinates = Spread(*self.coordinates)
        sizes = _pixel_sizes(coordinates, options)
        areas = coordinates.counts[0] * sizes.prod(axis=0)
        geometry, table = RegionGeometry(coordinates, sizes, areas, options), {"label": self.ids}
        for each in self.measurements:
            table |= each.report(geometry)
        return table


def measurements_for(groups: frozenset[str]) -> list[type[Measurement]]:
    """Return the measurements that give these groups of columns."""
    return [kind for kind in MEASUREMENTS if not groups.isdisjoint(kind.groups)]


def total_regions(
    labels: Labels, raster: Raster | None, options: MeasureOptions, block: Box, window: Box
) -> Totals:
    """Total a block of the image. The raster covers the block, and the labels a window round it."""
    kinds, ndim = measurements_for(options.groups), len(options.spacing)
    second_order = any(kind.needs_second_moments for kind in kinds)
    framed, ids = to_slots(labels.reshape(-1, *labels.shape[-2:]))
    inside = block.within(window)
    slots, margin = frozen(framed[inside]), tuple(axis.start for axis in inside)
    values, known = (None, None) if raster is None else known_samples(raster)

    def total_strip(rows: slice) -> Totals:
        scan = scan_rows(slots, rows)
        used, coordinates = total_coordinates(scan, len(ids), block.start[-ndim:], second_order)
        strip = Strip(
            scan, len(ids), used, ndim, block.start, framed, margin, values, known, options
        )
        return Totals(ids[used], coordinates, [kind.total(strip) for kind in kinds])

    depth, height, width = slots.shape
    span_size = min(_LEAST_SPAN + _PIXELS_PER_SLOT * len(ids), _MOST_SPAN)
    return merge_totals(
        parallel_map(total_strip, spans(depth * height, width, span_size=span_size))
    )


def merge_totals(parts: Sequence[Totals]) -> Totals:
    """Combine the totals of parts that share no pixel."""
    if len(parts) == 1:
        return parts[0]
    ids, rows = np.unique(np.concatenate([part.ids for part in parts]), return_inverse=True)
    coordinates = merge_spreads([part.coordinates for part in parts], rows, len(ids))
    by_kind = zip(*(part.measurements for part in parts), strict=True)
    return Totals(ids, coordinates, [same[0].merge(same, rows, len(ids)) for same in by_kind])


def _pixel_sizes(coordinates: Spread, options: MeasureOptions) -> Array:
    """Return (axes, 1) sizes, or on a globe (2, regions): those at each region's own latitude."""
    if not (options.globe_radius and options.transform):
        return options.spacing[:, None]
    sizes = pixel_sizes(options.transform, options.globe_radius, *coordinates.means() + 0.5)
    # The mean cosine over a range of latitudes is less than the cosine of its middle.
    degrees = abs(options.transform[4]) * (coordinates.high[0] - coordinates.low[0] + 1)
    sizes[1] *= np.sinc(degrees / 360)
    return sizes
