"""The files from which a Dask array has yet to read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dask.highlevelgraph import HighLevelGraph, MaterializedLayer

from regionkit.io.read.options import FileArray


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
            elif root := _local_folder(getattr(source, "store", None)):
                yield Path(root, source.path)


def _local_folder(store: Any) -> Path | str | None:
    """Return where a Zarr store lies: one of Zarr's own, or of fsspec, which Dask makes."""
    files = getattr(store, "fs", None)
    if getattr(getattr(files, "sync_fs", files), "local_file", False):
        return str(store.path)
    return getattr(store, "root", None)
