"""Draw an example from a lesson: vary its pose, light, colour and noise, and give its loss."""

import functools
import math

import numpy as np

from regionkit._core.arrays import Array
from regionkit.image.smoothing import gaussian
from regionkit.network.training import Example, logistic_loss
from regionkit.segmentation.objects.learned.inputs import FARTHEST, network_inputs
from regionkit.segmentation.objects.learned.model import BLOCK, N_MAPS
from regionkit.train.lessons import Lesson
from regionkit.train.targets import MOST_WEIGHT, WEIGHT

SIDE = 160
ANY_DIAMETER = np.array([6.0, 130.0])
"""Pixels. A model for all magnifications must tell the size of objects between these."""
ZOOM_RANGE = np.array([0.6, 1.7])
"""Of the usual zoom."""

# All chosen by trial. The chances and amounts in the functions below were too.
_ANY_SIZE_SHARE = 0.14
_AS_IT_IS_SHARE = 0.3
_MAP_WEIGHTS = np.array([1, 2, 2], np.float32)[:, None, None, None]
_ODD_SIZE_WEIGHT = 0.5  # as objects of such sizes are only measured


def draw_example(
    lesson: Lesson, rng: np.random.Generator, n_inputs: int, *, at_any_size: bool
) -> Example:
    is_odd_size = at_any_size and rng.random() < _ANY_SIZE_SHARE
    if is_odd_size:
        zoom = math.exp(rng.uniform(*np.log(ANY_DIAMETER))) / lesson.diameter
        steps = _any_pose(rng) / zoom
    elif rng.random() < _AS_IT_IS_SHARE:  # with no interpolation to smooth the noise
        zoom = lesson.zoom
        steps = rng.permutation(np.diag(rng.choice([-1.0, 1.0], 2))) / zoom
    else:
        zoom = lesson.zoom * np.clip(rng.lognormal(0, 0.22), *ZOOM_RANGE)
        steps = _any_pose(rng) / zoom
    planes, targets = lesson.crop(rng, steps, SIDE)
    bands = _degraded(_relit(planes[:-1], rng), rng)
    np.clip(bands, -FARTHEST, FARTHEST, out=planes[:-1])
    planes[:-1] *= planes[-1]
    _lose_pixels(planes, targets[WEIGHT], rng)
    loss = functools.partial(_loss, targets, _ODD_SIZE_WEIGHT if is_odd_size else 1)
    return Example(network_inputs(planes, n_inputs), loss)


def _any_pose(rng: np.random.Generator) -> Array:
    """Return a matrix that turns, mirrors and stretches, and keeps areas."""
    angle, stretch = rng.uniform(0, 2 * math.pi), rng.lognormal(0, 0.08)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    pose: Array = turn * [stretch, rng.choice([-1, 1]) / stretch]
    return pose


def _relit(bands: Array, rng: np.random.Generator) -> Array:
    """Vary the colours, the contrast and the light, as another microscope or stain would."""
    if len(bands) > 1:
        mixing = np.eye(len(bands)) + rng.normal(0, 0.06, (len(bands), len(bands)))
        mixing += rng.uniform(-0.4, 0.5) * (1 / len(bands) - np.eye(len(bands)))  # towards grey
        bands = np.einsum("ab,byx->ayx", mixing.astype(np.float32), bands)
    if rng.random() < 0.3:
        bands = bands * (abs(bands) + np.float32(0.1)) ** np.float32(rng.uniform(-0.3, 0.4))
    # A blemish, or a few bright objects, can put the exposure far out.
    gain = math.exp(rng.uniform(-2.2, 1) if rng.random() < 0.1 else rng.normal(0, 0.25))
    if rng.random() < 0.3:
        bands = bands * np.exp(_shading(rng, 0.25))
    if rng.random() < 0.3:
        bands = bands + _shading(rng, rng.uniform(0, 0.2))
    return np.float32(gain) * (bands + np.float32(rng.normal(0, 0.1) * rng.random() ** 2))


def _degraded(bands: Array, rng: np.random.Generator) -> Array:
    """Blur or sharpen, and add noise and hot or dead pixels."""
    if rng.random() < 0.25:
        bands = bands + np.float32(rng.uniform(-0.8, 1)) * (_blurred(bands, 1.3) - bands)
    if rng.random() < 0.35:
        noise = rng.standard_normal((1, SIDE, SIDE), np.float32)
        if rng.random() < 0.4:
            sigma = rng.uniform(0.5, 1.5)
            noise = _blurred(noise, sigma) * np.float32(2 * sigma)
        contrast = abs(bands[:, ::4, ::4]).max()
        bands = bands + noise * np.float32(0.16 * min(contrast, 1) * rng.random() ** 3)
    if rng.random() < 0.06:
        y, x = rng.integers(SIDE, size=(2, int(120 ** rng.random())))
        value, side = rng.choice([-1, 1]) * rng.uniform(1, 2 * FARTHEST), rng.integers(1, 5)
        for dy, dx in np.ndindex(side, side):
            bands[:, y[:: side**2] - dy, x[:: side**2] - dx] = value
    return bands


def _lose_pixels(planes: Array, weights: Array, rng: np.random.Generator) -> None:
    """Now and then make a block or scattered pixels missing, as a mask would."""
    if (chance := rng.random()) < 0.03:
        top, left = rng.integers(SIDE, size=2)
        lost = np.s_[top : top + rng.integers(SIDE // 2), left : left + rng.integers(SIDE // 2)]
        planes[:, *lost] = weights[lost] = 0
    elif chance < 0.05:
        planes *= rng.random((SIDE, SIDE), np.float32) > 0.05 * rng.random()


def _shading(rng: np.random.Generator, deviation: float) -> Array:
    """Return a smooth field: a product of slow waves."""
    rates, phases = rng.uniform(0, 6 / SIDE, (2, 1)), rng.uniform(0, 2 * math.pi, (2, 1))
    down, across = np.cos(rates * np.arange(SIDE) + phases).astype(np.float32)
    return np.outer(np.float32(2 * deviation) * down, across)


def _blurred(bands: Array, sigma: float) -> Array:
    return gaussian(bands[:, None], (0, round(sigma, 1), round(sigma, 1)))[:, 0]


def _loss(targets: Array, share: float, outputs: Array) -> tuple[float, Array]:
    """Return the maps' weighted cross-entropy, and its slope."""
    half = SIDE // 2
    blocks = targets.reshape(-1, half, 2, half, 2).transpose(0, 2, 4, 1, 3)
    wanted = blocks.reshape(-1, BLOCK, half, half)
    losses, slopes = logistic_loss(outputs.reshape(N_MAPS, BLOCK, half, half), wanted[:N_MAPS])
    weights = wanted[WEIGHT] * (np.float32(share * MOST_WEIGHT / SIDE**2) * _MAP_WEIGHTS)
    return float((losses * weights).sum()), (slopes * weights).reshape(outputs.shape)
