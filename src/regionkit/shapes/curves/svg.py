"""Small pictures of curves, for notebooks."""

import numpy as np

from regionkit._core.arrays import Points

_SIDE, _MARGIN = 200, 8
_MOST_DOTS = 200


def path_data(segments: Points, closed: bool, digits: int) -> str:
    """Return the SVG path of (n, 4, 2) cubic Bézier segments."""

    def pairs(points: Points) -> str:
        numbers = (np.format_float_positional(v, digits, trim="-") for v in points.flat)
        return " ".join(numbers)

    segments = segments.round(digits) + 0.0
    return f"M{pairs(segments[0, 0])}C{pairs(segments[:, 1:])}" + "Z" * closed


def sketch(segments: Points, closed: bool) -> str:
    """Return an SVG picture of Bézier segments, with a dot at each end. y runs down."""
    low = segments.min(axis=(0, 1))
    fitted = (segments - low) * (_SIDE / (segments - low).max()) + _MARGIN
    width, height = np.ceil(fitted.max(axis=(0, 1)) + _MARGIN).astype(int)
    ends = [*fitted[:, 0], fitted[-1, 3]] if len(fitted) <= _MOST_DOTS else []
    dots = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="#d55e00"/>' for x, y in ends)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
        f'<path d="{path_data(fitted, closed, 1)}" fill="none" stroke="#0072b2" stroke-width="2"/>'
        f"{dots}</svg>"
    )
