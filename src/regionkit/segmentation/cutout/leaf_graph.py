"""What `segment` knows of an image's leaves, kept so that many prompts can use it."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen
from regionkit._core.box import Box
from regionkit.image.raster import Raster
from regionkit.regions.sums import RegionSums, sum_pixels
from regionkit.segmentation.cutout.tree import Tree
from regionkit.segmentation.segment.learned import columns
from regionkit.segmentation.segment.merging import build_hierarchy
from regionkit.segmentation.segment.method import count_islands
from regionkit.segmentation.segment.plan import plan_merging


class LeafGraph(NamedTuple):
    """Leaf i has label i + 1. Lengths count the side of a square with the whole image's area."""

    pixel_size: Array
    """(x, y)"""
    size: Array
    """The image's width and height."""
    areas: Array
    """(N,), with a mean of 1."""
    centres: Array
    """(2, N): x and y."""
    on_border: Array
    """(N,): whether a leaf touches the image's border."""
    means: Array
    """(columns, N): the merge model's rows, divided by their area."""
    edges: Labels
    """(E, 2)"""
    lengths: Array
    """(E,), in sides of a typical leaf."""
    probabilities: Array
    """(E,): that an edge is the boundary of something."""
    tree: Tree


def find_leaves(raster: Raster) -> tuple[Labels, LeafGraph]:
    """Return the leaves of a 2-D image that has valid pixels, and their graph."""
    defaults = {"leaves": None, "evenness": None, "region_size": None}
    plan = plan_merging(raster, count_islands(raster), linkage="learned", min_size=0, **defaults)
    tiles: dict[Box, RegionSums] = {}

    def keep(tile: Box, graph: RegionSums) -> None:
        tiles[tile] = RegionSums._make(it.copy() for it in graph)

    hierarchy = build_hierarchy(raster, plan, keep)
    _, regions, edges, boundaries = RegionSums.join(tiles[it] for it in sorted(tiles))
    labels, (height, width) = hierarchy.leaves, raster.shape
    pixel_size = np.array(raster.spacing[:0:-1])
    pixel_size /= math.sqrt(height * width * pixel_size.prod())
    places = np.empty((height, width, 2), np.float32)
    places[..., 0], places[..., 1] = np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5
    sums = sum_pixels(labels, hierarchy.n_leaves + 1, places)[1:].T
    on_border = np.zeros(hierarchy.n_leaves + 1, np.bool_)
    on_border[labels[[0, -1]]] = on_border[labels[:, [0, -1]]] = True
    lengths = boundaries[:, columns.LENGTH]
    return labels, LeafGraph(
        pixel_size=pixel_size,
        size=pixel_size * (width, height),
        areas=frozen(sums[0] / sums[0].mean(), np.float32),
        centres=frozen(sums[1:] / sums[0] * pixel_size[:, None], np.float32),
        on_border=on_border[1:],
        means=frozen(regions.T / regions[:, columns.AREA], np.float32),
        edges=frozen(edges, np.int32),
        lengths=frozen(lengths),
        probabilities=frozen(boundaries[:, columns.PROBABILITY] / lengths),
        tree=Tree.of(hierarchy),
    )
