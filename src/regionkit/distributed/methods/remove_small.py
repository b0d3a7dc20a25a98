"""``remove_small`` of a Dask array."""

import dask.array as da
import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit._core.checks import check_count
from regionkit._core.ids import to_slots
from regionkit.distributed.engine.chunks import map_chunks
from regionkit.distributed.engine.labels import as_lazy_labels
from regionkit.distributed.engine.pieces import Pieces, pack_labels, paint
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.tally import ANYWHERE, Tally, combine_by_id
from regionkit.image.image import ImageLike
from regionkit.regions.sums import slot_sizes


def remove_small(labels: ImageLike, min_size: int) -> da.Array:
    """The twin of :func:`regionkit.remove_small`."""
    min_size = check_count("min_size", min_size, least=0)
    checked = as_lazy_labels(labels)
    pieces, tallies, slots = map_chunks(_count, checked.blocks, checked.grid).split(3)
    sizes = combine_by_id(tallies, np.add)
    return paint(pieces, map_chunks(_keep_large, slots, sizes, min_size), checked.dtype)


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
