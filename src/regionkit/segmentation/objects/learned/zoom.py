"""How far to zoom an image, so that its objects have a size that the network knows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box, Triple
from regionkit._core.grid import TileGrid
from regionkit.regions.background.lattice import Samples, lattice_of
from regionkit.segmentation.objects.learned.maps import Mapper, Zooms
from regionkit.segmentation.objects.learned.parting import Parting, part_objects

# All chosen by trial. Lengths are in the network's pixels.
_MOST_TILES = 4
_KNOWN_DIAMETERS = (25, 35)  # within these the image is seen as it is
_ZOOMS = (1 / 32, 3.0)
_LEAST_USEFUL_ZOOM = 1.1
_NEAR_ENOUGH = 1.2  # a zoom within this factor of the best one stays
_MOST_LOOKS = 4
_STAINED_SIZE = 0.78  # of the measured one, which the clumps of a stained section inflate
_WIDE_ZOOM = 1 / 6  # for objects so large that their texture passes for objects,
_WIDE_DIAMETER = 15  # which it must show at least so wide,
_WIDE_COVER = 2.5  # and covering so many times as much as that texture
_LEAST_WIDE_SIDE = 450  # of the image's own pixels; less has no room for them
_CAUTIOUS = Parting(prominence=0.6, confidence=0.75, diameter=12)


class Sighting(NamedTuple):
    """The objects in some tiles, in the network's pixels."""

    diameters: Array
    n_pixels: int

    @property
    def cover(self) -> float:
        return float(np.pi / 4 * np.square(self.diameters).sum() / self.n_pixels)

    def diameter_at(self, zoom: float) -> float:
        """Return the usual diameter in the image's pixels, or 0 if there is no object."""
        return usual_diameter(self.diameters) / zoom if len(self.diameters) else 0.0


def zoom_for(diameter: float) -> float:
    """Return the zoom nearest to 1 that gives objects a known size."""
    return useful_zoom(float(np.clip(diameter, *_KNOWN_DIAMETERS)) / diameter)


def useful_zoom(zoom: float) -> float:
    """Bound a zoom, and drop one that is not worth the blur of resampling."""
    return float(np.clip(zoom, *_ZOOMS)) if max(zoom, 1 / zoom) >= _LEAST_USEFUL_ZOOM else 1.0


def diameters_of(labels: Labels) -> Array:
    """Return the diameter of a disc with each object's area."""
    areas = np.bincount(labels[labels > 0])
    diameters: Array = np.sqrt(4 / np.pi * areas[areas > 0])
    return diameters


def usual_diameter(diameters: Array) -> float:
    """Return a geometric mean in which crumbs count for little."""
    return float(np.exp(np.average(np.log(diameters), weights=diameters)))


def settle_zoom(
    look: Callable[[float], Sequence[Sighting]], side: int, *, in_colour: bool
) -> tuple[float, float]:
    """Return a zoom that suits the objects, and their diameter, or 0 if none show.

    ``look`` sights some tiles at a zoom, and ``side`` is the image's shorter one.
    """

    def sighted_at(zoom: float) -> Sighting:
        diameters, counts = zip(*look(zoom), strict=True)
        return Sighting(np.concatenate(diameters), sum(counts))

    zoom, near = 1.0, sighted_at(1.0)
    diameter = near.diameter_at(zoom)
    if side >= _LEAST_WIDE_SIDE:
        wide = sighted_at(_WIDE_ZOOM)
        # A single one may be the glow of an empty field, and a few the cells around many nuclei.
        count = np.count_nonzero(wide.diameters >= _WIDE_DIAMETER)
        if count >= max(len(near.diameters), 2) and wide.cover > _WIDE_COVER * near.cover:
            diameter = wide.diameter_at(_WIDE_ZOOM)
    for _ in range(_MOST_LOOKS):
        best = zoom_for(diameter * (_STAINED_SIZE if in_colour else 1)) if diameter else zoom
        if 1 / _NEAR_ENOUGH <= best / zoom <= _NEAR_ENOUGH:
            break
        zoom = best
        diameter = sighted_at(zoom).diameter_at(zoom) or diameter
    return zoom, diameter


def sight(mapper: Mapper, tile: Box, zooms: Zooms) -> Sighting:
    labels = part_objects(mapper.look(tile, zooms), _CAUTIOUS)
    return Sighting(diameters_of(labels), labels.size)


def telling_tiles(grid: TileGrid, patches: Samples) -> list[Triple]:
    """Pick a few tiles, evenly among those with much contrast, given ``sample_patches``."""
    indices = list(grid.boxes)
    if len(indices) <= _MOST_TILES:
        return indices
    along = zip(grid.cuts, lattice_of(grid.shape), strict=True)
    places = np.ix_(*(np.searchsorted(cuts, at, "right") - 1 for cuts, at in along))
    tiles = np.ravel_multi_index(places, tuple(np.add(indices[-1], 1)))[patches.valid]
    values = patches.values[:, 1, 1].mean(axis=0)[patches.valid]
    if not values.size:
        return indices[:1]
    sums = np.bincount(tiles, abs(values - np.median(values)), len(indices))
    contrasts = sums / np.bincount(tiles, minlength=len(indices)).clip(min=1)
    ranked = np.argsort(-contrasts, kind="stable")
    count = max(int(np.count_nonzero(contrasts > contrasts.mean())), _MOST_TILES)
    return [indices[ranked[count * at // _MOST_TILES]] for at in range(_MOST_TILES)]
