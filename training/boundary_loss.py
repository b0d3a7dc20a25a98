"""What the network of ``segment`` learns: boundaries, and an embedding of the objects."""

import functools

import numpy as np

from regionkit.image.colour import to_lab
from regionkit.network.training import Example, logistic_loss
from regionkit.segmentation.segment.learned.maps import network_inputs

# All chosen by trial.
PAIR_WEIGHT = 0.15
PAIR_POINTS = 256
PAIR_REACH = 60
"""Pairs of points count less and less beyond this distance, in the network's pixels."""
UNSURE_PIXEL_WEIGHT = 0.2
UNSURE_PAIR_WEIGHT = 0.05


def example_of(picture, rng):
    planes = np.ascontiguousarray(np.moveaxis(picture.pixels, -1, 0), np.float32) / np.float32(255)
    n_blocks = picture.unsure[::2, ::2].size
    points = rng.choice(n_blocks, min(PAIR_POINTS, n_blocks), replace=False)
    return Example(network_inputs(to_lab(planes)), functools.partial(_loss, picture, points))


def _loss(picture, points, outputs):
    slope = np.zeros(outputs.shape, np.float32)
    boundary, slope[0] = _boundary_loss(outputs[0], picture)
    y, x = np.unravel_index(points, outputs.shape[1:])
    pair, pull = _pair_loss(outputs[1:, y, x], picture, y, x)
    slope[1:, y, x] = PAIR_WEIGHT * pull
    return boundary + PAIR_WEIGHT * pair, slope


def _boundary_loss(logits, picture):
    """The target is the share of the partitions that have a boundary within a pixel or two."""
    height, width = logits.shape

    def corners(values):
        padded = np.pad(values, ((0, 0), (2, 4), (2, 4)), mode="edge")
        return [padded[:, y::2, x::2][:, :height, :width] for y in (0, 5) for x in (0, 5)]

    first, second, third, fourth = corners(picture.truths)
    loss, slope = logistic_loss(logits, _share((first != fourth) | (second != third)))
    is_unsure = np.logical_and.reduce(corners(picture.unsure[None]))[0]
    weights = np.where(is_unsure, np.float32(UNSURE_PIXEL_WEIGHT), np.float32(1)) / logits.size
    return (weights * loss).sum(), weights * slope


def _pair_loss(coordinates, picture, y, x):
    """The distance between two points' coordinates predicts whether their regions differ."""
    labels, is_unsure = picture.truths[:, 2 * y, 2 * x], picture.unsure[2 * y, 2 * x]
    span, distance = _distances(np.float32([y, x]) / PAIR_REACH), _distances(coordinates)
    weights = 1 / (1 + span**2)
    weights[np.ix_(is_unsure, is_unsure)] *= UNSURE_PAIR_WEIGHT
    weights /= weights.sum()
    apart = _share(labels[:, :, None] != labels[:, None])
    loss, slopes = logistic_loss(distance + 0.5 * span - 3, apart)
    pull = 2 * weights * slopes / distance
    return (weights * loss).sum(), coordinates * pull.sum(axis=0) - coordinates @ pull


def _share(votes):
    return sum(np.ascontiguousarray(votes).view(np.uint8)) / np.float32(len(votes))


def _distances(points):
    squares = (points**2).sum(axis=0)
    return np.sqrt(abs(squares[:, None] + squares - 2 * points.T @ points) + 0.01)
