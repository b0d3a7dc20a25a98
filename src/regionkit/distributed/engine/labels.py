"""The one form in which methods see a label or class image that is a Dask array."""

from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from regionkit._core.arrays import Array, Labels, Mask, frozen, label_dtype
from regionkit._core.box import Box
from regionkit._core.ids import to_slots
from regionkit.distributed.engine.chunks import (
    PerChunk,
    check_sized,
    from_array,
    grid_of,
    map_chunks,
)
from regionkit.distributed.engine.grid import ChunkGrid
from regionkit.distributed.engine.numbering import number_regions
from regionkit.distributed.engine.pieces import Pieces, pack_labels
from regionkit.distributed.engine.raster import is_masked
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_classes, as_labels, class_values, declared_valid
from regionkit.image.masks import as_mask


class LazyLabels(NamedTuple):
    """Checked labels on a grid of chunks."""

    array: Any
    """The unchecked values as one 2-D or 3-D array, of Dask or NumPy."""
    blocks: PerChunk[Labels]
    """(Z, H, W), read-only and C-ordered, all of one dtype: int32 or int64."""
    dtype: type[np.signedinteger[Any]]

    @property
    def grid(self) -> ChunkGrid:
        return self.blocks.grid

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape)

    @property
    def is_lazy(self) -> bool:
        """Send a step that is marked ``on_dask`` to its counterpart."""
        return True


def as_lazy_labels(
    labels: ImageLike, name: str = "labels", *others: Any, mask: ArrayLike | None = None
) -> LazyLabels:
    """Check a label argument as ``as_labels`` does: its shape now, its values when they are read.

    The chunks are those of the labels, or else of the first Dask array among ``others``, which are
    arrays or images with the labels' shape.
    """
    array = as_any_classes(labels, name)[0]
    dtype = np.int32 if np.can_cast(array.dtype, np.int32) else np.int64
    valid = None if mask is None else as_mask(mask, array.shape)
    grid = grid_of(array.ndim, array, *(getattr(it, "pixels", it) for it in others), valid)
    masks = None if valid is None else from_array(valid, grid)
    return LazyLabels(array, map_chunks(_check, from_array(array, grid), masks, name, dtype), dtype)


def as_any_labels(
    labels: ImageLike, image: ImageLike | None = None, mask: ArrayLike | None = None
) -> LazyLabels:
    return as_lazy_labels(labels, "labels", image, mask=mask)


def as_any_classes(classes: ImageLike, name: str = "classes") -> tuple[Any, Any]:
    """Return what ``as_classes`` would, and the pixels that the argument itself calls valid."""
    pixels: Any = classes.pixels if isinstance(classes, Image) else classes
    if not isinstance(pixels, da.Array):
        return as_classes(classes, name), declared_valid(classes)
    check_sized(name, pixels)
    if isinstance(classes, Image):
        return _classes_of(classes, name)
    as_classes(np.broadcast_to(np.zeros((), pixels.dtype), pixels.shape), name)
    if is_masked(pixels):
        return da.ma.filled(pixels, 0), ~da.ma.getmaskarray(pixels)
    return pixels, None


def narrow_ids(ids: Labels) -> Labels:
    """Give the ids of all chunks the dtype that they would have in memory."""
    return ids.astype(label_dtype(int(ids.max(initial=0))))


def _classes_of(image: Image, name: str) -> tuple[Any, Any]:
    values, valid, are_colours = class_values(image, name)
    if not are_colours:
        return values, valid
    blocks = from_array(values, grid_of(values.ndim, values))
    pieces, colours = map_chunks(_pack_colours, blocks, blocks.grid).split(2)
    return number_regions(pieces, colours, connected=False), valid


def _pack_colours(codes: Array, box: Box) -> tuple[Pieces, Array]:
    slots, colours = to_slots(codes)
    return pack_labels(slots, len(colours) - 1, box), colours


def _check(block: Array, mask: Mask | None, name: str, dtype: DTypeLike) -> Labels:
    return frozen(as_labels(block, name, mask), dtype)
