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
_SURROUND = 0.65  # of the rim; what covers more is no gap, but lies around a dish or a well
_FEW_PIECES = 2.5
_WEB_PIECES = 10  # for each of its own
_FEWEST_CHORDS = 300
_LEAST_CHORD = 2.5  # samples, on average; the lattice cannot tell the shape of narrower things
_SHORT_CHORD = 0.25  # of the mean
_THIN = 0.62  # gaps have about 0.9, and overlapping round objects 0.1 to 0.6,
_THINNER = 1.4  # which is less by this factor at least

_FAINT_STEP = 10  # deviations of a pixel's noise,
_SLIGHT_STEP = 0.25  # and this share of the objects' height

_TEXTURE_HEIGHT = 3.0  # deviations of a pixel's noise,
_TEXTURE_RIPPLES = 1.0  # and so many times what compression may leave
_EDGY = (4.2, 8.0)  # normal noise has 2.9 however it is blurred, and the blocks of JPEG more
_TEXTURE_KURTOSIS = 3.5  # normal noise has 3, and sparse photons more


def are_gaps(stands_out: Mask, lattice: GreyLattice) -> bool:
    """Tell whether what stands out is only the background, as it shows between crowded objects.

    It is if it cuts the rest into many more pieces than it has, or if it alone runs out into thin
    corners, as the gaps between overlapping convex objects do.
    """
    valid = lattice.valid
    if np.mean(stands_out[valid]) <= OTHER_GROUND:
        return False
    rest = valid & ~stands_out
    if _count_pieces(rest, 3) > _WEB_PIECES * _count_pieces(stands_out, 1):
        return True
    if not _ALONG_RIM < np.mean(stands_out[lattice.rim]) < _SURROUND:
        return False
    own, others = _chords(stands_out), _chords(rest)
    if min(len(own), len(others)) < _FEWEST_CHORDS or own.mean() < _LEAST_CHORD:
        return False
    of_own, of_others = _thinness(own), _thinness(others)
    return of_others < _THIN < of_own and of_own > _THINNER * of_others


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


def _chords(part: Mask) -> Array:
    """Return the lengths of a part's runs along the rows and the columns."""
    lines = part, part.swapaxes(1, 2)
    ends = np.concatenate(
        [np.flatnonzero(np.diff(it, prepend=False, append=False)) for it in lines]
    )
    lengths: Array = ends[1::2] - ends[::2]
    return lengths


def _thinness(chords: Array) -> float:
    """Return how many chords are short, as a share of what chance gives (a geometric law)."""
    mean = float(chords.mean())
    short = max(1, round(_SHORT_CHORD * mean))
    return float(np.mean(chords <= short) / (1 - (1 - 1 / mean) ** short))
