"""A box of one colour. It holds no outline, so its object is all of it or nothing."""

import math

import numpy as np

from regionkit._core.arrays import Mask
from regionkit._core.notices import notice
from regionkit.image.raster import Raster
from regionkit.segmentation.cutout.prompts import Prompts, Rectangle

_BOX_SLACK = 0.05  # of its longer side: how far inside its object's outline a box may lie
_BLANK = "nothing stands out in the box, which is all one colour"


def cut_one_colour(raster: Raster, box: Rectangle, prompts: Prompts) -> Mask | None:
    """Return the object, or None if colours or clicks call for an outline inside the box."""
    samples = raster.samples[0]
    valid = np.broadcast_to(True, raster.shape) if raster.valid is None else raster.valid[0]
    inside, is_valid = samples[box.slices], valid[box.slices]
    colour = inside[np.unravel_index(is_valid.argmax(), box.shape)]
    # Row by row, so that a photograph leaves at once.
    if any((row[kept] != colour).any() for row, kept in zip(inside, is_valid, strict=True)):
        return None
    sides = _sides_beyond(box, raster.shape)
    differs = [(samples[it] != colour).any(axis=-1) | ~valid[it] for it in sides]
    stands_out = not is_valid.all() or (sides and np.concatenate(differs).mean() >= 0.5)
    found = np.zeros(raster.shape, np.bool_)
    if not (stands_out or len(prompts.points)):
        notice(f"{_BLANK}, so the result is empty")
        return found
    is_parted = box.holds(prompts.background).any()
    if not stands_out:
        notice(
            f"{_BLANK}, so " + ("only the clicks part it" if is_parted else "all of it is taken")
        )
    found[box.slices] = is_valid
    return None if is_parted else found


def _sides_beyond(box: Rectangle, shape: tuple[int, ...]) -> list[tuple[int | slice, int | slice]]:
    """Return a line of pixels a little outside each side that is not on the image's border."""
    outer = box.grown(math.ceil(_BOX_SLACK * max(box.shape)), shape)
    rows, columns = box.slices
    sides: list[tuple[int | slice, int | slice]] = [
        (rows, outer.left),
        (outer.top, columns),
        (rows, outer.right - 1),
        (outer.bottom - 1, columns),
    ]
    return [side for side, own, grown in zip(sides, box, outer, strict=True) if own != grown]
