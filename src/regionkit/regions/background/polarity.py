"""Whether objects are brighter or darker than their background."""

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.regions.background.ground import Ground
from regionkit.regions.background.lattice import GreyLattice, extremes_of
from regionkit.regions.background.noise import CERTAIN, CLEAR
from regionkit.regions.background.statistics import median, quantiles
from regionkit.regions.components.method import label_classes

# All chosen by trial.
_RIM_SHARE = 0.05  # a piece that covers so much of the rim has half its vote
_TYPICAL = 0.75  # the quantile of a side's clear samples that tells how far it reaches
_LEAST_HEIGHT = 0.4  # pieces vote by their height from this share of the lesser reach,
_MOST_HEIGHT = 2.0  # up to this
_CROWD_CUT = 0.8  # of a side's own reach
_DARK_EXTREME = 1.5  # times the bright one, for objects to be dark when no sample stands out


def looks_dark(ground: Ground, lattice: GreyLattice, extremes: tuple[float, float]) -> bool:
    """Let the pieces that stand clear of the background vote. With none, the extremes decide."""
    noise, sides = median(ground.noise.knots), (ground.residuals, -ground.residuals)
    if np.abs(ground.residuals).max() <= CERTAIN * noise:
        low, high = extremes_of(lattice.values, lattice.valid)
        if (depth := low - extremes[0]) > CLEAR * noise:
            return depth > _DARK_EXTREME * (extremes[1] - high)
    # The side that reaches less far sets the scale, so that no extreme blemish counts for more.
    clear = [heights[heights > CLEAR * noise] for heights in sides]
    if not all(map(len, clear)):
        return len(clear[1]) > 0
    reaches = [quantiles(heights, _TYPICAL)[0] for heights in clear]
    least, most = max(CLEAR * noise, _LEAST_HEIGHT * min(reaches)), _MOST_HEIGHT * min(reaches)
    # A crowd may be one piece at the common height, and fall into many only near its own.
    bright, dark = (
        max(_votes(heights, cut, least, most, lattice.rim) for cut in (least, _CROWD_CUT * reach))
        for heights, reach in zip(sides, reaches, strict=True)
    )
    return dark > bright


def _votes(heights: Array, cut: float, least: float, most: float, rim: Mask) -> float:
    """Sum the pieces above a cut, by the root of the area and the height from least to most.

    So many objects outvote one large blemish. A piece along the rim, as a margin is, counts less.
    """
    is_clear = heights > max(cut, least)
    labels, count = label_classes(is_clear, 0, None, 1)
    rows, tops = labels[is_clear] - 1, np.zeros(count, np.float32)
    np.maximum.at(tops, rows, heights[is_clear].clip(max=most) - least)
    on_rim = np.bincount(labels[rim], minlength=count + 1)[1:] / np.count_nonzero(rim)
    return float(np.sum(tops * np.sqrt(np.bincount(rows)) / (1 + (on_rim / _RIM_SHARE) ** 2)))
