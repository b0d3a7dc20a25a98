"""What a picture of nothing may still show: uneven light, and the blocks of JPEG."""

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.image.raster import RasterInfo
from regionkit.regions.background.statistics import quantiles
from regionkit.regions.background.surface import Cells, Surface

# All chosen by trial.
_SPECKS = 0.005  # of the samples, at each end
_DIMMEST_LIGHT = 0.5  # of the brightest
_LIGHT_MISFIT = 0.3  # of the light's range, that a quadratic may leave
_BLOCK_HEIGHT = 4.5  # grey levels
_MOST_TINT = 12  # grey levels, by which the blocks' colours differ


def may_be_blank(samples: Array) -> bool:
    """Tell whether (C, N) samples differ no more than uneven light makes them, specks aside."""
    brightness = samples.mean(axis=0, dtype=np.float64)
    dimmest, brightest = quantiles(brightness, _SPECKS, 1 - _SPECKS)
    return dimmest > _DIMMEST_LIGHT * brightest > 0


def is_lighting(background: Surface, valid: Mask, cells: Cells, noise: float) -> bool:
    """Tell whether a background varies as gently as light does, and holds no hill."""
    values = background.at(cells.lattice)
    misfits = values - cells.add_trend(cells.flat(0), values, valid).at(cells.lattice)
    return bool(np.ptp(misfits[valid]) <= _LIGHT_MISFIT * np.ptp(values[valid]) + noise)


def block_height(raster: RasterInfo, samples: Array) -> float:
    """Return how far blocks may rise in a lossy picture whose (C, N) samples may be blank, or 0.

    It is 0 beside a mark of another colour, which may be just as faint in grey.
    """
    if not (raster.is_lossy and raster.dtype == np.uint8 and samples.size):
        return 0.0
    has_one_tint = np.ptp(samples - samples.mean(axis=0), axis=1).max() <= _MOST_TINT
    return _BLOCK_HEIGHT if has_one_tint and may_be_blank(samples) else 0.0
