"""``paint`` and ``keep`` of a Dask array."""

from typing import cast

import dask.array as da
import numpy as np
from dask.delayed import delayed

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import map_chunks, to_array
from regionkit.distributed.engine.labels import LazyLabels, as_lazy_labels
from regionkit.distributed.engine.tree import reduce_tree
from regionkit.regions import by_region
from regionkit.regions.editing import paint


def run(labels: LazyLabels, table: by_region.ByRegion, background: Array) -> da.Array:
    """Paint each chunk. The graph holds the table once."""
    if table.values.ndim == 2:
        fills = np.broadcast_to(background, table.values.shape[1:])
        bands = [table._replace(values=band) for band in table.values.T]
        planes = [run(labels, *band) for band in zip(bands, fills, strict=True)]
        return cast(da.Array, da.stack(planes, axis=-1))
    shared = delayed(table, traverse=False)
    return to_array(map_chunks(paint.run, labels.blocks, shared, background), background.dtype)


def ids_in(labels: LazyLabels | da.Array) -> Labels:
    """Read the labels at once."""
    blocks = (labels if isinstance(labels, LazyLabels) else as_lazy_labels(labels)).blocks
    ids: Labels = reduce_tree(map_chunks(by_region.ids_in, blocks), _union).compute()
    return ids


def _union(_: Box, parts: list[Labels]) -> Labels:
    return np.unique(np.concatenate(parts))
