"""``remove_small`` of a Dask array."""

import dask.array as da
import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit._core.ids import to_slots
from regionkit.distributed.engine.chunks import map_chunks
from regionkit.distributed.engine.labels import LazyLabels
from regionkit.distributed.engine.pieces import Pieces, pack_labels, paint
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.tally import ANYWHERE, Tally, combine_by_id
from regionkit.regions.sums import slot_sizes


def run(labels: LazyLabels, min_size: int) -> da.Array:
    """Count each id in each chunk, add up the counts, and repaint the chunks."""
    pieces, tallies, slots = map_chunks(_count, labels.blocks, labels.grid).split(3)
    sizes = combine_by_id(tallies, np.add)
    return paint(pieces, map_chunks(_keep_large, slots, sizes, min_size), labels.dtype)


def _count(labels: Labels, box: Box) -> tuple[Pieces, Tally, Stored[tuple[Array, Array]]]:
    slots, ids = to_slots(labels)
    sizes = slot_sizes(slots, len(ids))
    occurs = sizes > 0
    seams = np.full(np.count_nonzero(occurs), ANYWHERE, np.uint8)
    tally = Tally(box, ids[occurs], sizes[occurs], seams)
    return pack_labels(slots, len(ids) - 1, box), tally, Stored((ids, occurs))


def _keep_large(slots: Stored[tuple[Array, Array]], sizes: Array, min_size: int) -> Array:
    ids, occurs = slots.load()
    table = np.zeros_like(ids)
    table[occurs] = ids[occurs] * (sizes >= min_size)
    return table
