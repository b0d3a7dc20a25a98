"""Split touching objects where they narrow, and along dim seams."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit.image.raster import Raster
from regionkit.regions.components.method import label_classes
from regionkit.segmentation.objects.distance import distance_to_outside
from regionkit.segmentation.objects.filtering import blurred
from regionkit.segmentation.objects.peaks import Hills, find_hills, join_slight_peaks
from regionkit.segmentation.watershed.kruskal import flatten

# All chosen by trial. Evidence of 1 parts two objects, and that of a neck and of a seam add up.
_NECK_SHARE = 0.05  # a neck gives 1 if it is narrower than the lesser part by this share,
_NECK_PIXELS = 0.5  # and by this many pixels
_SEAM_SHARE = 0.1  # a seam gives 1 if it is dimmer than both parts by this share,
_TEXTURE = 1.1  # beyond so many deviations of their own heights
_FULL_SIZE = 0.7  # a part under this share of the usual size needs more evidence, in proportion,
_EVIDENCE = (1.0, 4.0)  # within these bounds,
_EVIDENCE_BY_DIAMETER = (0.5, 12.0)  # or these if the caller gave the size
_DISTANCE_BLUR = 0.7  # pixels, to even out the steps of the outline
_LEAST_RADIUS = 1.2  # pixels; what hangs on by a corner is a peak too, but no object
_LEAST_PROMINENCE = 0.02  # of a peak of the relief
_LEAST_DISTANCE = np.float32(0.01)


class UsualSize(NamedTuple):
    """How many pixels an object is expected to have, or 0 if nothing is known."""

    pixels: float
    is_given: bool


class _Parts(NamedTuple):
    """One entry a part."""

    radii: Array
    sizes: Array
    weights: Array
    """The sum of the distances, by which the mean height leans on the part's middle."""
    weighted_heights: Array
    weighted_squares: Array

    def joined(self, owners: Array, count: int) -> "_Parts":
        radii = np.zeros(count, self.radii.dtype)
        np.maximum.at(radii, owners, self.radii)
        return _Parts(radii, *(np.bincount(owners, column, count) for column in self[1:]))


class _Borders(NamedTuple):
    """One entry for each two parts that touch, from the highest saddle to the lowest."""

    ends: Array
    """(2, B) parts."""
    widths: Array
    """The greatest distance to the outside along the border."""
    heights: Array
    """At the saddle. A seam is dim even there, but the way around a dark spot is not."""

    def joined(self, owners: Array) -> "_Borders":
        ends = owners[self.ends]
        rows = np.flatnonzero(ends[0] != ends[1])
        pairs = ends.min(axis=0)[rows].astype(np.int64) << 32 | ends.max(axis=0)[rows]
        _, firsts, borders = np.unique(pairs, return_index=True, return_inverse=True)
        widths = np.zeros(len(firsts), self.widths.dtype)
        np.maximum.at(widths, borders, self.widths[rows])
        order = np.argsort(firsts)
        saddles = rows[firsts[order]]
        return _Borders(ends[:, saddles], widths[order], self.heights[saddles])


def split_touching(
    foreground: Mask, solid: Mask, heights: Array, raster: Raster, usual: UsualSize
) -> tuple[Labels, int]:
    """Label the objects of a foreground, and count them.

    Each peak of a relief of distance and height starts a part. Parts then join across each border
    that shows neither a neck nor a seam. Distances are measured in ``solid``, and ``heights`` are
    positive.
    """
    inside = foreground | solid
    spacing = tuple(np.array(raster.spacing) / min(raster.spacing[-raster.ndim :]))
    distances = blurred(distance_to_outside(solid, spacing), raster, _DISTANCE_BLUR, None)
    distances, heights = np.maximum(distances[inside], _LEAST_DISTANCE), heights[inside]
    hills = find_hills(inside, distances * np.sqrt(heights))
    join_slight_peaks(hills, 0.0, _LEAST_PROMINENCE)  # a quick way past the noise of large objects
    labels = np.zeros(inside.shape, np.uint32)
    labels.reshape(-1)[hills.pixels] = _join_hills(hills, distances, heights, usual) + 1
    labels *= foreground
    return label_classes(labels, 0, None, 3)


def _join_hills(hills: Hills, distances: Array, heights: Array, usual: UsualSize) -> Array:
    """Return each pixel's object. In each round, a part joins the least distinct larger one."""
    hill_of_pixel, count = _numbered(hills.peaks)
    weighted = distances * heights.astype(np.float64)
    pixels = _Parts(distances, np.ones_like(distances), distances, weighted, weighted * heights)
    parts, (first, second) = pixels.joined(hill_of_pixel, count), hills.peaks.take(hills.saddles.T)
    ends = hills.saddles[first != second].T
    borders = _Borders(ends, distances[ends].min(axis=0), heights[ends].min(axis=0))
    borders, part_of_hill = borders.joined(hill_of_pixel), np.arange(count)
    while ((apartness := _apartness(parts, borders, usual)) < 1).any():
        weak = np.flatnonzero(apartness < 1)
        first, second = np.sort(
            borders.ends[:, weak[np.argsort(apartness[weak], kind="stable")]], 0
        )
        is_first_larger = parts.sizes[first] >= parts.sizes[second]
        smaller, larger = np.where(is_first_larger, (second, first), (first, second))
        joiners, choices = np.unique(smaller, return_index=True)
        parents = np.arange(count, dtype=np.uint32)
        parents[joiners] = larger[choices]
        flatten(parents)
        owners, count = _numbered(parents)
        parts, borders = parts.joined(owners, count), borders.joined(owners)
        part_of_hill = owners[part_of_hill]
    objects: Array = part_of_hill[hill_of_pixel]
    return objects


def _apartness(parts: _Parts, borders: _Borders, usual: UsualSize) -> Array:
    """Return the evidence for each border, as a share of what it needs in order to stay."""
    means = parts.weighted_heights / parts.weights
    textures = np.sqrt(np.abs(parts.weighted_squares / parts.weights - means**2))
    radius, size, body, dim_spots = (
        column[borders.ends].min(axis=0)
        for column in (parts.radii, parts.sizes, means, means - _TEXTURE * textures)
    )
    neck = (radius - borders.widths) / np.maximum(_NECK_SHARE * radius, _NECK_PIXELS)
    seam = np.maximum(dim_spots - borders.heights, 0) / body / _SEAM_SHARE
    bounds = _EVIDENCE_BY_DIAMETER if usual.is_given else _EVIDENCE
    needed = np.clip(_FULL_SIZE * usual.pixels / size, *bounds)
    return np.where(radius > _LEAST_RADIUS, (neck + seam) / needed, 0)


def _numbered(roots: Array) -> tuple[Array, int]:
    """Number the sets from 0, given each member's root, and count them."""
    own = np.flatnonzero(roots == np.arange(len(roots), dtype=roots.dtype))
    numbers = np.empty(len(roots), np.intp)
    numbers[own] = np.arange(len(own))
    return numbers.take(roots), len(own)
