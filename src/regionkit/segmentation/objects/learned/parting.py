"""From the network's maps to objects."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.ids import renumber
from regionkit.regions.components.method import label_classes
from regionkit.segmentation.objects.learned.maps import ObjectMaps
from regionkit.segmentation.objects.learned.model import Settings
from regionkit.segmentation.objects.learned.volumes import in_focus, relief_in_depth
from regionkit.segmentation.objects.peaks import find_hills, join_slight_peaks

# All chosen by trial.
_LEAST_DROP = 0.08  # from a peak to its saddle, however low the peak is
_LEAST_RELIEF = np.float32(1e-4)
_CRUMB_IN_VOLUME = 1.75  # times as wide as in a slice
_CRUMB_OF_A_SLICE = 0.25  # of an object's area; no crumb is larger, however thick the slices are
_PROMINENCE_IN_VOLUME = 0.5  # of that in a slice


class Parting(NamedTuple):
    """How to part the maps of any window of an image."""

    prominence: float
    confidence: float
    diameter: float
    """In pixels of the finest axis."""
    spacing: tuple[float, ...] = (1.0, 1.0)
    """Along each of two or three axes, as multiples of the finest."""
    min_size: int = 0
    crumb: float = Settings().crumb

    @property
    def least_size(self) -> float:
        ndim = len(self.spacing)
        across = self.diameter * self.crumb * (1 if ndim == 2 else _CRUMB_IN_VOLUME)
        ball = math.pi / (2 * ndim) * across**ndim / math.prod(self.spacing)
        area = math.pi / 4 * self.diameter**2 / math.prod(self.spacing[-2:])
        return max(self.min_size, min(ball, _CRUMB_OF_A_SLICE * area))


def part_objects(maps: ObjectMaps, parting: Parting) -> Labels:
    """Give each pixel of an object to the prominent peak that it climbs to, in raster order."""
    inside = maps.inside
    labels = np.zeros(inside.shape, np.int32)
    if not inside.any():
        return labels
    if len(parting.spacing) == 2:
        owners = _climbed(inside, maps.relief, _LEAST_DROP, parting.prominence)
    else:
        relief = relief_in_depth(maps, parting.diameter, parting.spacing)
        owners = _climbed(inside, relief, 0, _PROMINENCE_IN_VOLUME * parting.prominence)
    if maps.contrast is not None:
        labels[inside] = owners + 1
        labels = label_classes(in_focus(labels, maps.contrast), 0, None, 3)[0]
        owners = labels[inside := labels > 0] - 1
    sizes, chances = np.bincount(owners), np.bincount(owners, maps.chance[inside]) / 255
    is_kept = (sizes >= parting.least_size) & (chances >= parting.confidence * sizes)
    labels[inside] = (np.cumsum(is_kept, dtype=np.int32) * is_kept)[owners]
    renumber(labels, len(sizes))
    return labels


def _climbed(inside: Mask, relief: Array, least_drop: float, prominence: float) -> Array:
    """Return the number, from 0, of each inside pixel's peak."""
    hills = find_hills(inside, np.maximum(relief[inside], _LEAST_RELIEF))
    join_slight_peaks(hills, float(least_drop), prominence)
    roots = hills.peaks
    del hills  # which holds most of the memory
    numbers: Array = np.cumsum(roots == np.arange(len(roots), dtype=np.uint32), dtype=np.int32) - 1
    return numbers.take(roots)
