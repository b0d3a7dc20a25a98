"""``relate`` of Dask arrays."""

from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import from_array, map_chunks
from regionkit.distributed.engine.labels import as_any_classes, as_lazy_labels, narrow_ids
from regionkit.distributed.engine.tree import reduce_tree
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_labels
from regionkit.regions.pairs import Pairs, count_overlaps, join_pairs
from regionkit.regions.relate import check_shapes


def tabulate(children: ImageLike, parents: ImageLike) -> Pairs:
    """Count the overlaps in each chunk, and add them up."""
    outer = as_any_classes(parents, "parents")[0]
    inner = as_lazy_labels(children, "children", outer)
    check_shapes(inner.array, outer)
    blocks = map_chunks(as_labels, from_array(outer, inner.grid), "parents")
    pairs = reduce_tree(map_chunks(count_overlaps, inner.blocks, blocks), _join).compute()
    return Pairs(narrow_ids(pairs.labels), narrow_ids(pairs.values), pairs.counts)


def _join(_: Box, parts: list[Pairs]) -> Pairs:
    return join_pairs(parts)
