"""The region adjacency graph."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels
from regionkit._core.checks import check_choice
from regionkit._core.ids import to_slots
from regionkit._core.routing import on_dask
from regionkit.image.arguments import as_raster
from regionkit.image.gate import takes_images
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.image.labels import as_any_labels, as_image_of
from regionkit.image.raster import Raster
from regionkit.regions.boundaries import Boundaries, find_boundaries
from regionkit.regions.spacing import spacing_of
from regionkit.regions.sums import RegionSums, band_means, known_samples, sum_bands

if TYPE_CHECKING:
    import networkx
    import scipy.sparse


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class RegionGraph:
    """Regions as nodes, and the boundaries that they share as edges.

    Attributes
    ----------
    ids : (N,) ndarray of int
        The labels that have pixels, ascending. 0 is never a node.
    sizes : (N,) ndarray of int64
        Pixels in each region.
    edges : (E, 2) ndarray of int
        Ids of regions that share a pixel side, smaller first, in ascending order.
    lengths : (E,) ndarray of float64
        Each boundary's length, or in a volume its area, in units of the spacing.
    means : (N, C) ndarray of float64, or None without an image
        Each band's mean in each region.
    boundary_means : (E, C) ndarray of float64, or None without an image
        Each band's mean over the pixels on both sides of each boundary.
    """

    ids: Labels
    sizes: Array
    edges: Labels
    lengths: Array
    means: Array | None = None
    boundary_means: Array | None = None

    @property
    def edge_rows(self) -> Array:
        """(E, 2) int64: ``edges`` as rows of ``ids``, ``sizes`` and ``means``, from 0."""
        if len(self.ids) and self.ids[-1] == len(self.ids):
            return self.edges.astype(np.int64) - 1
        return np.searchsorted(self.ids, self.edges).astype(np.int64)

    @property
    def distances(self) -> Array | None:
        """(E,): the Euclidean distance between the ``means`` at each edge's ends."""
        if self.means is None:
            return None
        first, second = self.edge_rows.T
        distances: Array = np.linalg.norm(self.means[first] - self.means[second], axis=1)
        return distances

    def to_scipy(self, weight: str = "length") -> "scipy.sparse.csr_array[np.float64]":
        """Return the symmetric (N, N) sparse matrix whose row i is region ``ids[i]``.

        ``weight`` is ``"length"`` or, for a graph made with an image, ``"distance"``.
        """
        from scipy import sparse

        check_choice("weight", weight, ("length", "distance"))
        weights = self.lengths if weight == "length" else self.distances
        if weights is None:
            raise ValueError("weight 'distance' needs an image: adjacency(labels, image)")
        first, second = self.edge_rows.T
        ends = np.concatenate([first, second]), np.concatenate([second, first])
        return sparse.csr_array((np.tile(weights, 2), ends), shape=(len(self.ids), len(self.ids)))

    def to_networkx(self) -> "networkx.Graph[int]":
        """Return a NetworkX graph on the ids.

        Nodes have ``size`` and edges ``length``. With an image, nodes also have ``mean``, and edges
        ``boundary_mean`` and ``distance``.
        """
        try:
            import networkx
        except ImportError as error:
            raise ImportError("to_networkx needs NetworkX: pip install networkx") from error

        graph: networkx.Graph[int] = networkx.Graph()
        nodes = _records(size=self.sizes, mean=self.means)
        graph.add_nodes_from(zip(self.ids.tolist(), nodes, strict=True))
        edges = _records(
            length=self.lengths, boundary_mean=self.boundary_means, distance=self.distances
        )
        graph.add_edges_from(zip(*self.edges.T.tolist(), edges, strict=True))
        return graph

    def to_pyg(self, labels: ImageLike | None = None) -> dict[str, Array]:
        """Return the arrays that PyTorch Geometric's ``Data`` takes, under its names.

        ``x`` holds ``means`` and ``sizes``. ``edge_index`` holds each edge both ways, sorted, and
        ``edge_attr`` their ``lengths``, ``distances`` and ``boundary_means``. ``ids`` are the
        nodes' labels. Given the graph's ``labels``, ``pos`` holds the centroids of `measure`.

        Examples
        --------
        >>> adjacency([[1, 1, 7]]).to_pyg()["edge_index"].tolist()
        [[0, 1], [1, 0]]
        """
        nodes = [self.means, self.sizes]
        edges = [self.lengths, self.distances, self.boundary_means]
        pairs = np.concatenate([self.edge_rows, self.edge_rows[:, ::-1]])
        order = np.argsort(pairs[:, 0] * len(self.ids) + pairs[:, 1])  # coalesced, in PyG's word
        arrays = {
            "edge_index": np.ascontiguousarray(pairs[order].T),
            "x": _features(nodes),
            "edge_attr": np.tile(_features(edges), (2, 1))[order],
        }
        if labels is not None:
            from regionkit.regions.measure.method import measure

            table = measure(labels, properties=["centroid"])
            if not np.array_equal(table["label"], self.ids):
                raise ValueError("labels must be those of the graph, but they have other ids")
            arrays["pos"] = _features([table.get(f"centroid_{axis}") for axis in "xyz"])
        return arrays | {"ids": self.ids.astype(np.int64)}

    def __repr__(self) -> str:
        bands = "" if self.means is None else f", means of {self.means.shape[1]} band(s)"
        return f"<RegionGraph {len(self.ids):,} regions, {len(self.edges):,} edges{bands}>"


@takes_images
def adjacency(
    labels: ImageLike,
    image: ImageLike | None = None,
    *,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> RegionGraph:
    """Find which regions share a pixel side, and how long each boundary is.

    Parameters
    ----------
    labels : (H, W) or (Z, H, W) array_like of int
        Non-negative ids. 0 is no region.
    image : array_like or Image, optional
        Gives the means of regions and boundaries. Missing samples are left out of them.
    mask : array_like of bool, optional
        Pixels where it is False belong to no region.
    spacing : sequence of float, optional
        Pixel size along each axis. The default is that of ``image`` or ``labels``, or else 1.
    channel_axis : int, None or "auto"
        The axis of ``image`` that holds its bands.

    Returns
    -------
    RegionGraph

    Examples
    --------
    >>> graph = adjacency([[1, 1, 2], [5, 5, 2]])
    >>> graph.edges.tolist(), graph.lengths.tolist()
    ([[1, 2], [1, 5], [2, 5]], [1.0, 2.0, 1.0])
    """
    ids = as_any_labels(labels, image, mask)
    picture = None if image is None else as_image_of(image, ids.shape, channel_axis)
    pixel_size = spacing_of(spacing, len(ids.shape), image, labels)
    return _to_graph(run(ids, picture, pixel_size), pixel_size)


@on_dask("methods.adjacency")
def run(labels: Labels, image: Image | None, spacing: tuple[float, float, float]) -> RegionSums:
    return sum_graph(labels, None if image is None else as_raster(image), spacing)


def sum_graph(
    labels: Labels,
    raster: Raster | None,
    spacing: tuple[float, float, float],
    start: tuple[int, int, int] = (0, 0, 0),
) -> RegionSums:
    """Sum the bands over the pixels from ``start`` on. Earlier ones are a halo.

    Boundaries sum the bands too, and if any sample is missing then also where each is known.
    """
    slots, ids = to_slots(labels)
    planes = None
    if raster is not None:
        values, present = known_samples(raster)
        values = values if present is None else np.concatenate([values, present], axis=-1)
        planes = np.moveaxis(values, -1, 0)
    boundaries = find_boundaries(slots, len(ids), planes, spacing=spacing, start=start)
    if any(start):
        owned = np.zeros_like(slots)
        inner = tuple(slice(first, None) for first in start[3 - slots.ndim :])
        owned[inner] = slots[inner]
        slots = owned
    return RegionSums(ids, sum_bands(slots, len(ids), raster), *boundaries)


def _to_graph(sums: RegionSums, spacing: tuple[float, float, float]) -> RegionGraph:
    """Turn the sums into means, and the rows into ids."""
    used, lengths = np.flatnonzero(sums.sizes[1:]) + 1, sums.lengths(spacing)
    sizes, means = sums.sizes[used].astype(np.int64), band_means(sums.regions).take(used, axis=0)
    graph = RegionGraph(sums.ids[used], sizes, sums.ids[sums.edges], lengths)
    if (n_bands := means.shape[1]) == 0:
        return graph
    totals, known = np.hsplit(Boundaries(sums.edges, sums.boundaries).sums, [n_bands])
    known = np.where(known > 0, known, np.nan) if known.shape[1] else lengths[:, None]
    return dataclasses.replace(graph, means=means, boundary_means=totals / known)


def _records(**columns: Array | None) -> list[dict[str, Any]]:
    given = {name: column.tolist() for name, column in columns.items() if column is not None}
    return [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]


def _features(columns: Sequence[Array | None]) -> Array:
    """Stack columns as float32. One NaN would spread through a whole network, so it becomes 0."""
    given = [column for column in columns if column is not None]
    return np.nan_to_num(np.column_stack(given).astype(np.float32))
