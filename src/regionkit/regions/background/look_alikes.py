"""What a first estimate gets wrong: gaps that pass for objects, a step, and texture as noise."""

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.regions.background.ground import Ground
from regionkit.regions.background.lattice import GreyLattice
from regionkit.regions.background.noise import Noise
from regionkit.regions.background.statistics import effective_count, median, otsu
from regionkit.regions.components.method import label_classes

# All chosen by trial.
OTHER_GROUND = 0.1
"""Of the samples; so many that stand out may be the background instead."""
_ALONG_RIM = 0.1  # of the rim, which another ground covers too
_IN_MIDDLE = 0.6  # of their cover, which gaps have in the middle too, unlike a dish's surround
_FEW_PIECES = 2.5
_WEB_PIECES = 10  # for each of its own
_FEWEST_CHORDS = 300
_LEAST_CHORD = 2.5  # samples, on average; the lattice cannot tell the shape of narrower things
_SHORT_CHORD = 0.25  # of the mean
_THIN = 0.62  # gaps have about 0.9, and overlapping round objects 0.1 to 0.6,
_THINNER = 1.4  # which is less by this factor at least
_RANDOMLY_THIN = 0.75  # the spaces between fibres have about 1, and packed grains under 0.6

_FAINT_STEP = 10  # deviations of a pixel's noise,
_SLIGHT_STEP = 0.25  # and this share of the objects' height

_TEXTURE_HEIGHT = 3.0  # deviations of a pixel's noise,
_TEXTURE_RIPPLES = 1.0  # and so many times what compression may leave
_EDGY = (4.2, 8.0)  # normal noise has 2.9 however it is blurred, and the blocks of JPEG more
_TEXTURE_KURTOSIS = 3.5  # normal noise has 3, and sparse photons more


def are_gaps(stands_out: Mask, lattice: GreyLattice) -> bool:
    """Tell whether what stands out is only the background, as it shows between crowded objects.

    It is if it cuts the rest into many more pieces than it has, unless it does so at random, as
    fibres do. It also is if it alone runs out into thin corners, as between overlapping objects.
    """
    if (cover := np.mean(stands_out[lattice.valid])) <= OTHER_GROUND:
        return False
    rest = lattice.valid & ~stands_out
    if _count_pieces(rest, 3) > _WEB_PIECES * _count_pieces(stands_out, 1):
        return not _thinness(rest) > _RANDOMLY_THIN
    height, width = stands_out.shape[1:]
    middle = stands_out[:, height // 4 : height - height // 4, width // 4 : width - width // 4]
    if np.mean(stands_out[lattice.rim]) <= _ALONG_RIM or middle.mean() < _IN_MIDDLE * cover:
        return False
    own = _thinness(stands_out)
    return own > _THIN and _thinness(rest) < min(_THIN, own / _THINNER)


def step_under_objects(heights: Array, threshold: float, lattice: GreyLattice) -> float:
    """Return the height of a faint step in the background, if that is what a threshold cuts, or 0.

    Such a step, as between two tiles, runs off the image, and objects rise far beyond it.
    """
    stands_out = heights > threshold
    if np.mean(stands_out[lattice.rim]) <= _ALONG_RIM:
        return 0.0
    step = median(heights[stands_out])
    if not step < min(_FAINT_STEP * lattice.pixel_noise, _SLIGHT_STEP * heights.max()):
        return 0.0
    is_even = otsu(heights[stands_out]) > step / _SLIGHT_STEP / 2
    return step if is_even and _count_pieces(stands_out, 3) < _FEW_PIECES else 0.0


def is_texture(ground: Ground, valid: Mask, noise: Noise) -> bool:
    """Tell whether what was taken for noise is objects that fill the image, as gravel does.

    Unlike noise, they are wider than a pixel and yet have sharp edges.
    """
    if noise.is_slight or not _EDGY[0] < noise.edginess < _EDGY[1]:
        return False
    residuals = ground.residuals[valid].astype(np.float64)
    spread = float(residuals.std())
    if spread <= max(_TEXTURE_HEIGHT * noise.deviation, _TEXTURE_RIPPLES * noise.ripple):
        return False
    return bool(np.mean(((residuals - residuals.mean()) / spread) ** 4) < _TEXTURE_KURTOSIS)


def _count_pieces(part: Mask, connectivity: int) -> float:
    return effective_count(np.bincount(label_classes(part, 0, None, connectivity)[0][part]))


def _thinness(part: Mask) -> float:
    """Return how many of a part's chords are short, over what chance gives (a geometric law).

    The chords are its runs along rows and columns. If they tell nothing, the result is NaN.
    """
    lines = part, part.swapaxes(1, 2)
    ends = np.hstack([np.flatnonzero(np.diff(it, prepend=False, append=False)) for it in lines])
    chords = ends[1::2] - ends[::2]
    if len(chords) < _FEWEST_CHORDS or (mean := float(chords.mean())) < _LEAST_CHORD:
        return np.nan
    short = max(1, round(_SHORT_CHORD * mean))
    return float(np.mean(chords <= short) / (1 - (1 - 1 / mean) ** short))
