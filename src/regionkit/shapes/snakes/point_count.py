"""How many points suit a snake that starts from a rough drawing, such as a box."""

import math

from regionkit._core.arrays import Points
from regionkit.shapes.curves.polyline import segment_lengths

PIXELS_A_POINT = 3.0
_FEWEST_POINTS = 24
_MOST_POINTS = 10_000


def usual_point_count(start: Points, closed: bool) -> int:
    length = segment_lengths(start, closed=closed).sum()
    return min(max(math.ceil(length / PIXELS_A_POINT), _FEWEST_POINTS), _MOST_POINTS)
