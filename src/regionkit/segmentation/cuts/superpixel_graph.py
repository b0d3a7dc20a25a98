"""The affinity graph of an image's superpixels."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.checks import check_count, check_number
from regionkit._core.ids import look_up
from regionkit.cluster.cuts.affinity import Cue, pair_weights, spread_sigma
from regionkit.cluster.cuts.graph import AffinityGraph, from_edges, numbered
from regionkit.cluster.points import Floats, Indices
from regionkit.image.arguments import as_raster
from regionkit.image.colour import feature_planes
from regionkit.image.image import Image
from regionkit.image.raster import Raster
from regionkit.image.texture import magnitudes
from regionkit.regions.sums import sum_pixels, sum_regions
from regionkit.segmentation.cuts.cues import LEAST_SIGMA, color_unit, neighbour_cue
from regionkit.segmentation.cuts.shading import colour_steps
from regionkit.segmentation.superpixels.method import superpixels_of

USUAL_COUNT = 250  # chosen by trial
_PER_REGION = 4  # chosen by trial
_MOST_COMPLETE = 3000  # all their pairs are 4.5 million edges

# The rest were tuned on the training photographs of BSDS500.
# The default σ of colour, as a share of the usual difference between neighbours.
_COLOR_SHARE = 0.28
# The least σ of texture, in those of colour. In a plain drawing, edges leave traces of texture.
_LEAST_TEXTURE = 1.0
# What a boundary of unit length counts for against unit area, in widths of a superpixel.
_REACH = 5.0
# The affinity of the most unlike neighbours, without which any odd speck is the best cut.
_FLOOR = 1e-4
# The least Ncut at which one superpixel of the mean size comes away. Smaller ones cost more.
_ANCHOR = 0.01


class SuperpixelTable(NamedTuple):
    """Superpixels, with one row each in the tables."""

    leaves: Labels
    sizes: Floats
    colours: Floats
    textures: Floats
    edges: Array
    """(E, 2) rows of those that touch."""
    lengths: Floats
    """Of their shared boundaries, in pixel sides."""
    steps: Floats
    """The differences in colour across them, without shading."""
    raster: Raster

    def paint(self, groups: Indices) -> Labels:
        """Return the image's labels, given each superpixel's group."""
        return look_up(np.r_[np.int32(0), numbered(groups)], self.leaves)

    def neighbour_graph(
        self, sigma_color: float | None, sigma_texture: float | None
    ) -> AffinityGraph:
        """Sum the affinities of pixels: within a superpixel, and across its boundaries."""
        unit, edges = color_unit(self.raster), self.edges
        colour = neighbour_cue(
            "sigma_color", self.colours, sigma_color, edges, unit=unit, share=_COLOR_SHARE
        )
        texture = neighbour_cue("sigma_texture", self.textures, sigma_texture, edges)
        if sigma_texture is None:
            texture = texture._replace(sigma=max(texture.sigma, _LEAST_TEXTURE * colour.sigma))
        likeness = pair_weights([texture], edges) * np.exp(-0.5 * (self.steps / colour.sigma) ** 2)
        width = self.sizes.mean() ** (1 / self.raster.ndim)
        weights = (likeness + _FLOOR) * self.lengths * (_REACH * width)
        return from_edges(edges, self._with_anchors(weights), self.sizes)

    def _with_anchors(self, weights: Floats) -> Floats:
        """Strengthen the edge from each small superpixel to its most similar neighbour."""
        ends, likeness = self.edges.ravel(), np.repeat(weights / self.lengths, 2)
        order = np.lexsort((-self.sizes[self.edges[:, ::-1].ravel()], -likeness, ends))
        vertices, firsts = np.unique(ends[order], return_index=True)
        sizes = self.sizes[vertices]
        anchors = _ANCHOR * self.sizes.mean() ** 2 / sizes
        np.maximum.at(weights, order[firsts] // 2, np.minimum(anchors, self.sizes.mean()))
        return weights

    def complete_graph(
        self, sigma_color: float | None, sigma_texture: float | None
    ) -> AffinityGraph:
        """Link all pairs. Scaling by degree keeps one large cluster from hiding the others."""
        if len(self.sizes) > _MOST_COMPLETE:
            raise ValueError(
                f"linking all pairs takes at most {_MOST_COMPLETE:,} superpixels, not "
                f"{len(self.sizes):,}; lower n_superpixels, or use normalized_cut"
            )
        sigma = max(spread_sigma(self.colours), LEAST_SIGMA)
        if sigma_color is not None:
            sigma = check_number("sigma_color", sigma_color, above=0) * color_unit(self.raster)
        cues = [Cue(self.colours, sigma)]
        if sigma_texture is not None:
            cues.append(Cue(self.textures, check_number("sigma_texture", sigma_texture, above=0)))
        pairs = np.column_stack(np.triu_indices(len(self.sizes), 1))
        weights = pair_weights(cues, pairs) * self.sizes[pairs].prod(axis=1)
        degrees = from_edges(pairs, weights, self.sizes**2).degrees
        return from_edges(
            pairs, weights / np.sqrt(degrees[pairs].prod(axis=1)), self.sizes**2 / degrees
        )


def superpixel_count(
    n_superpixels: int | None, n_regions: int | None, name: str = "n_regions"
) -> int:
    """Check how many superpixels to cut, given how many regions are to be made of them."""
    wanted = 1 if n_regions is None else check_count(name, n_regions)
    if n_superpixels is None:
        return max(USUAL_COUNT, _PER_REGION * wanted)
    return check_count("n_superpixels", n_superpixels)


def describe_superpixels(image: Image, count: int) -> SuperpixelTable:
    """Cut an image into superpixels, and find their colours, textures and boundaries."""
    raster = as_raster(image)
    count = min(count, raster.n_valid)
    leaves = superpixels_of(raster, count) if count else np.zeros(raster.shape, np.int32)
    graph, features = sum_regions(leaves.reshape(raster.bands.shape[:3])), feature_planes(raster)
    sizes, edges = graph.sizes[1:].copy(), graph.edges - 1

    def means(planes: Iterable[Array]) -> Floats:
        sums = [sum_pixels(leaves, len(graph.ids), plane)[1:, 1] for plane in planes]
        return np.asarray(np.column_stack(sums) / sizes[:, None])

    colours, textures = means(features), means(magnitudes(raster, features, leaves))
    steps = colour_steps(leaves, features, colours, edges)
    return SuperpixelTable(leaves, sizes, colours, textures, edges, graph.lengths(), steps, raster)
