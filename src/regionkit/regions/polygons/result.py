"""Polygons as flat arrays, and their conversions."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, Points
from regionkit._core.svg import svg_picture

_PREVIEW_SIDE = 400
_MOST_PREVIEW_POINTS = 100_000
_GOLDEN_ANGLE = 137.5  # degrees of hue, which keep neighbouring ids apart


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Polygons:
    """One geometry for each region, as made by `polygons`.

    Item ``i`` of a level spans ``offsets[i]:offsets[i + 1]`` of the level below, as in GeoArrow.

    Attributes
    ----------
    ids : (R,) ndarray of int
        The regions' labels, ascending.
    points : (N, 2) ndarray of float64
        x and y in pixels. Each ring ends with its first point. An exterior has a positive signed
        area, which is clockwise on screen, and a hole a negative one.
    ring_offsets : ndarray of int64
        Each ring's points.
    polygon_offsets : ndarray of int64
        Each polygon's rings: its exterior, then its holes.
    region_offsets : (R + 1,) ndarray of int64
        Each region's polygons, in raster order.
    junctions : (N,) ndarray of bool
        Whether a point is a corner of the image or one where three or four boundaries meet.
        Between two junctions, the regions on both sides have the same points.
    shape : tuple of int
        The height and width of the label image.
    transform : tuple of float or None
        From ``points`` to the map, as in `Image`.
    crs : str or None
        The map's reference system, as in `Image`: that of `to_shapely` and `on_map`.
    """

    ids: Labels
    points: Points
    ring_offsets: Array
    polygon_offsets: Array
    region_offsets: Array
    junctions: Mask
    shape: tuple[int, ...]
    transform: tuple[float, ...] | None = None
    crs: str | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def on_map(self) -> Self:
        """Apply ``transform``. Exteriors keep a positive area, so run anticlockwise."""
        if self.transform is None:
            return self
        a, b, c, d, e, f = self.transform
        points, junctions = self.points, self.junctions
        if a * e < b * d:  # a mirror image, as when north is up
            last_plus_first = self.ring_offsets[:-1] + self.ring_offsets[1:] - 1
            order = np.repeat(last_plus_first, np.diff(self.ring_offsets)) - np.arange(len(points))
            points, junctions = points.take(order, axis=0), junctions.take(order)
        x, y = points.T
        points = np.stack([a * x + b * y + c, d * x + e * y + f], axis=1)
        return dataclasses.replace(self, points=points, junctions=junctions, transform=None)

    def to_shapely(self) -> Array:
        """Return an array with a ``Polygon`` for each id, or a ``MultiPolygon`` if it has pieces.

        They are in map coordinates if there is a ``transform``.
        """
        from shapely import GeometryType, from_ragged_array

        placed, geometries = self.on_map(), np.empty(len(self), object)
        is_single = np.diff(self.region_offsets) == 1
        for kind, chosen, depth in [
            (GeometryType.POLYGON, is_single, 2),
            (GeometryType.MULTIPOLYGON, ~is_single, 3),
        ]:
            if chosen.any():
                part = placed if chosen.all() else placed.take(np.flatnonzero(chosen))
                offsets = part.ring_offsets, part.polygon_offsets, part.region_offsets
                geometries[chosen] = from_ragged_array(kind, part.points, offsets[:depth])
        return geometries

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A feature collection with each id as ``label``, in the coordinates of `to_shapely`."""
        nested = self.on_map().points.tolist()
        for offsets in (self.ring_offsets, self.polygon_offsets, self.region_offsets):
            nested = [nested[start:stop] for start, stop in itertools.pairwise(offsets.tolist())]
        features = [
            {
                "type": "Feature",
                "id": label,
                "properties": {"label": label},
                "geometry": {"type": "Polygon", "coordinates": pieces[0]}
                if len(pieces) == 1
                else {"type": "MultiPolygon", "coordinates": pieces},
            }
            for label, pieces in zip(self.ids.tolist(), nested, strict=True)
        ]
        return {"type": "FeatureCollection", "features": features}

    def take(self, rows: Array | list[int]) -> Self:
        """Return the regions at these positions of ``ids``, or where a Boolean array is True."""
        rows = np.arange(len(self))[rows]
        region_offsets, pieces = select_spans(self.region_offsets, rows)
        polygon_offsets, rings = select_spans(self.polygon_offsets, pieces)
        ring_offsets, points = select_spans(self.ring_offsets, rings)
        return dataclasses.replace(
            self,
            ids=self.ids.take(rows),
            points=self.points.take(points, axis=0),
            ring_offsets=ring_offsets,
            polygon_offsets=polygon_offsets,
            region_offsets=region_offsets,
            junctions=self.junctions.take(points),
        )

    def __repr__(self) -> str:
        pieces, rings = len(self.polygon_offsets) - 1, len(self.ring_offsets) - 1
        counts = {"region": len(self), "piece": pieces, "hole": rings - pieces}
        counts["point"] = len(self.points) - rings
        facts = [f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items()]
        return f"<Polygons: {', '.join(facts)}{', georeferenced' * bool(self.transform)}>"

    def _repr_svg_(self) -> str | None:
        """Draw the regions in a notebook, unless they are too many for one."""
        if not 0 < len(self.points) <= _MOST_PREVIEW_POINTS:
            return None
        points = self.points - self.points.min(axis=0)
        extent = points.max(axis=0)
        scale = _PREVIEW_SIDE / extent.max()
        pairs = [f"{x:.1f},{y:.1f}" for x, y in (points * scale).tolist()]
        rings = [
            f"M{' '.join(pairs[a : b - 1])}Z" for a, b in itertools.pairwise(self.ring_offsets)
        ]
        ends = itertools.pairwise(self.polygon_offsets[self.region_offsets])
        paths = "".join(
            f'<path fill="hsl({label * _GOLDEN_ANGLE % 360:.0f},60%,72%)" '
            f'd="{"".join(rings[first:stop])}"><title>{label}</title></path>'
            for label, (first, stop) in zip(self.ids.tolist(), ends, strict=True)
        )
        width, height = np.ceil(extent * scale).astype(int)
        return svg_picture(paths, width=width, height=height, stroke="#333", stroke_width=0.5)


def join_polygons(parts: Sequence[Polygons]) -> Polygons:
    """Gather polygons of different ids from one image, by ascending id."""
    rows = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("ids", "points", "junctions")
    }
    offsets = {
        name: offsets_of(np.concatenate([np.diff(getattr(part, name)) for part in parts]))
        for name in ("ring_offsets", "polygon_offsets", "region_offsets")
    }
    fields: dict[str, Any] = rows | offsets
    return dataclasses.replace(parts[0], **fields).take(np.argsort(rows["ids"], kind="stable"))


def offsets_of(lengths: Array) -> Array:
    """Return where items of these lengths start when put end to end, and where the last stops."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def select_spans(offsets: Array, items: Array) -> tuple[Array, Array]:
    """Return the offsets of some items alone, and where their contents lie now."""
    lengths = np.diff(offsets)[items]
    chosen = offsets_of(lengths)
    return chosen, np.repeat(offsets[:-1][items] - chosen[:-1], lengths) + np.arange(chosen[-1])
