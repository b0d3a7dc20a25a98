"""The files from which a Dask array has yet to read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dask.highlevelgraph import HighLevelGraph, MaterializedLayer

from regionkit.io.read_options import FileArray


def files_read_by(image: object) -> Iterator[Path]:
    """Yield the files that ``read`` opened lazily for an image, and its local Zarr arrays."""
    pixels = getattr(image, "pixels", image)
    graph = pixels.__dask_graph__() if hasattr(pixels, "__dask_graph__") else None
    for layer in graph.layers.values() if isinstance(graph, HighLevelGraph) else ():
        # `from_array` keeps its source in a layer of its own.
        for node in (
            layer.values() if isinstance(layer, MaterializedLayer) and len(layer) == 1 else ()
        ):
            source: Any = getattr(node, "value", node)
            if isinstance(source, FileArray):
                yield source.path
            elif isinstance(root := getattr(getattr(source, "store", None), "root", None), Path):
                yield root / source.path
