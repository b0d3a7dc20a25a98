"""What both kinds of snake are given, and how their steps end."""

from typing import Any, NamedTuple

# A snake that has strayed from its field needs a new one.
MOVING, CONVERGED, STRAYED = range(3)


class SnakeOptions(NamedTuple):
    """The checked options of ``snake``. A weight is None until a stage fills in its default."""

    closed: bool
    fixed_ends: bool
    alpha: Any
    beta: Any
    gamma: Any
    still_share: float
    corner_curvature: float
    corner_edge: float
    w_edge: float
    w_line: float
    balloon: float
    tolerance: float
