"""Send small regions to the background."""

from regionkit._core.arrays import Labels
from regionkit._core.checks import check_count
from regionkit._core.ids import look_up, to_slots
from regionkit._core.routing import on_dask
from regionkit.image.gate import takes_images
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_any_labels
from regionkit.regions.sums import slot_sizes


@takes_images
def remove_small(labels: ImageLike, min_size: int) -> Labels:
    """Set the regions with fewer than ``min_size`` pixels to 0.

    Sizes are counted by id, connected or not. To drop the specks of a mask, pass its
    ``components``.

    Parameters
    ----------
    labels : (H, W) or (Z, H, W) array_like of int
        Non-negative region ids.
    min_size : int
        The fewest pixels that a region may have and stay.

    Returns
    -------
    ndarray of int32 or int64
        The other regions, with the ids that they had.

    See Also
    --------
    merge_small : Join small regions to a neighbour instead.

    Examples
    --------
    >>> remove_small([[5, 5, 2], [9, 5, 9]], 2)
    array([[5, 5, 0],
           [9, 5, 9]], dtype=int32)
    """
    min_size = check_count("min_size", min_size, least=0)
    return run(as_any_labels(labels), min_size)


@on_dask("methods.remove_small")
def run(labels: Labels, min_size: int) -> Labels:
    slots, ids = to_slots(labels)
    return look_up(ids * (slot_sizes(slots, len(ids)) >= min_size), slots)
