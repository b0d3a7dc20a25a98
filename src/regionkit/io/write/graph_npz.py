"""The region graph as the arrays that PyTorch Geometric's ``Data`` takes."""

from pathlib import Path
from typing import Any

import numpy as np

from regionkit.io.write.export import Export
from regionkit.regions.graph.adjacency import adjacency


def write_graph(path: Path, export: Export) -> None:
    labels = export.placed_labels
    arrays: dict[str, Any] = adjacency(labels, export.image).to_pyg(labels)
    centroids = dict(zip(("centroid_x", "centroid_y", "centroid_z"), arrays["pos"].T, strict=False))
    arrays["pos"] = np.column_stack([*export.in_scene(centroids).values()])
    with path.open("wb") as file:  # given a name, NumPy would add to an upper-case extension
        np.savez(file, **arrays)
