"""The units and defaults of the cues by which parts of an image are compared."""

import math

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.checks import check_number
from regionkit.cluster.cuts.affinity import Cue
from regionkit.image.colour import LIGHTNESS_RANGE
from regionkit.image.raster import Raster

LEAST_SIGMA = 1e-3  # smaller differences between features are rounding
_MOST_PAIRS_SAMPLED = 1 << 16  # plenty for a mean


def color_unit(raster: Raster) -> float:
    """Return the length in ``feature_planes`` of a CIELAB unit, or else of the image's own."""
    low, high = raster.value_range
    if (raster.is_photo and raster.n_channels == 3) or low == high:
        return 1.0
    return LIGHTNESS_RANGE / math.sqrt(raster.n_channels) / (high - low)


def neighbour_cue(
    name: str,
    values: Array,
    sigma: float | None,
    pairs: Array,
    *,
    unit: float = 1,
    share: float = 1,
) -> Cue:
    """Check a σ. The default is a share of the root mean square difference between neighbours."""
    if sigma is not None:
        return Cue(values, check_number(name, sigma, above=0) * unit)
    sample = pairs[:: 1 + len(pairs) // _MOST_PAIRS_SAMPLED]
    squares = np.square(values[sample[:, 0]] - values[sample[:, 1]], dtype=np.float64).sum()
    return Cue(values, max(share * math.sqrt(squares / max(len(sample), 1)), LEAST_SIGMA))
