"""The boundary corners of one chunk, and which regions each of them can matter to."""

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit.regions.polygons.corners import OUTSIDE, Corners, corners_between


def own_corners(labels: Labels, window: Box, box: Box) -> Corners:
    """Find the top left corners of a chunk's pixels, and the rest on the image's far borders."""
    framed = np.pad(labels, 1, constant_values=OUTSIDE)
    at_border = np.equal(box.stop, box.image_shape)[1:]
    rows, columns = (
        slice(part.start, part.stop + 1 + int(extra))
        for part, extra in zip(box.within(window)[1:], at_border, strict=True)
    )
    return corners_between(np.ascontiguousarray(framed[rows, columns]), box.start[2], box.start[1])


def highest_near(levels: Array, window: Box, corners: Corners, margin: int) -> Array:
    """Return the highest level among the pixels within a margin of each corner."""
    # SciPy's `maximum_filter` gives the same, in 5 times as long.
    highest = np.pad(levels, (0, 1))
    highest[1:] = np.maximum(highest[1:], highest[:-1])
    highest[:, 1:] = np.maximum(highest[:, 1:], highest[:, :-1])
    for view in (highest, highest.T):  # each step doubles the reach
        reached, needed = 0, min(margin, len(view)) - 1
        while reached < needed:
            step = min(reached + 1, needed - reached)
            np.maximum(view[step:], view[:-step], out=view[step:])
            np.maximum(view[:-step], view[step:], out=view[:-step])
            reached += step
    x, y = corners.points.T
    near: Array = highest[y - window.start[1], x - window.start[2]]
    return near
