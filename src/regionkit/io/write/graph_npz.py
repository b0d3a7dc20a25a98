"""The region graph as the arrays that PyTorch Geometric's ``Data`` takes."""

from pathlib import Path

import numpy as np

from regionkit._core.arrays import Array
from regionkit.io.write.export import Export
from regionkit.regions.graph.adjacency import adjacency
from regionkit.regions.measure.method import measure


def write_graph(path: Path, export: Export) -> None:
    graph = adjacency(export.placed_labels, export.image)
    table = measure(export.placed_labels, properties=["centroid"])
    nodes, edges = [graph.sizes], [graph.lengths]
    if graph.means is not None and graph.distances is not None and graph.boundary_means is not None:
        nodes, edges = [graph.means, *nodes], [*edges, graph.distances, graph.boundary_means]
    pairs = np.concatenate([graph.edge_rows, graph.edge_rows[:, ::-1]])
    order = np.argsort(pairs[:, 0] * len(graph.ids) + pairs[:, 1])  # coalesced, in PyG's word
    with path.open("wb") as file:  # given a name, NumPy would add to an upper-case extension
        np.savez(
            file,
            edge_index=np.ascontiguousarray(pairs[order].T),
            x=_features(nodes),
            edge_attr=np.tile(_features(edges), (2, 1))[order],
            pos=_features([table[f"centroid_{axis}"] for axis in "xyz"[: export.labels.ndim]]),
            ids=graph.ids.astype(np.int64),
        )


def _features(columns: list[Array]) -> Array:
    """Stack columns as float32. One NaN would spread through a whole network, so it becomes 0."""
    return np.nan_to_num(np.column_stack(columns).astype(np.float32))
