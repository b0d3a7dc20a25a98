"""Crowds of nuclei, made by pasting real ones close together, and their look in fluorescence."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

SIDE = 288
SPRITE_DIAMETER = 32
_LEAST_DIAMETER = 17  # smaller nuclei show no texture
_MOST_A_PICTURE = 24
_ATTEMPTS = 800


class Sprite(NamedTuple):
    """One nucleus, with its long axis along the rows."""

    texture: np.ndarray
    """Its stain, with a mean of 1."""
    shape: np.ndarray
    """Over a half inside it."""


class Crowd(NamedTuple):
    labels: np.ndarray
    texture: np.ndarray

    def each(self, values):
        """Give each nucleus the value that a function draws for it, and the ground 0."""
        return np.r_[0, values(self.labels.max())].astype(np.float32)[self.labels]


def smooth_noise(rng, scale, shape=(SIDE, SIDE)):
    """Return noise of about unit deviation, whose features are ``scale`` or (y, x) pixels wide."""
    cells = np.ceil(np.divide(shape, scale)).astype(int) + 1
    coarse = Image.fromarray(rng.standard_normal(cells, np.float32))
    return 1.2 * np.asarray(coarse.resize(shape[::-1], Image.Resampling.BICUBIC))


def blur(values, sigma):
    return ndimage.gaussian_filter(values.astype(np.float32), sigma, truncate=3, axes=(0, 1))


def cut_sprites(stain, labels):
    """Return the whole and free nuclei of a picture of the amount of stain."""
    sprites, ground = [], np.quantile(stain[labels == 0], 0.3)
    cut = {*labels[[0, -1]].flat, *labels[:, [0, -1]].flat}
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if box is None or label in cut:
            continue
        inside = labels[box] == label
        diameter, level = np.sqrt(4 / np.pi * inside.sum()), stain[box][inside].mean() - ground
        points = np.argwhere(inside)
        if diameter < _LEAST_DIAMETER or level <= 0:
            continue
        variances, axes = np.linalg.eigh(np.cov(points.T))
        if inside.sum() < 0.93 * 4 * np.pi * np.sqrt(variances.prod()):  # another one hides a part
            continue
        step = diameter / SPRITE_DIAMETER
        shape = (4.6 * np.sqrt(variances) / step).astype(int) + 2
        offset = points.mean(axis=0) - step * axes @ (shape - 1) / 2
        layers = blur((stain[box] - ground) / level, 0.3 * step), blur(np.pad(inside, 3), 0.7)
        texture = ndimage.affine_transform(
            layers[0], step * axes, offset, shape, None, 1, "nearest"
        )
        outline = ndimage.affine_transform(layers[1], step * axes, offset + 3, shape, None, 1)
        sprites.append(Sprite(texture.clip(0, 3), outline))
        if len(sprites) == _MOST_A_PICTURE:
            break
    return sprites


def draw_crowd(rng, families):
    """Pack the nuclei of a few pictures in clumps and sheets, where neighbours point alike."""
    kinds = [
        (families[rng.integers(len(families))], rng.uniform(15, 30), 1 + rng.random() ** 7)
        for _ in range(3)
    ]
    labels, texture = np.zeros((SIDE, SIDE), np.int32), np.zeros((SIDE, SIDE), np.float32)
    density = smooth_noise(rng, rng.uniform(40, 120)) + rng.uniform(-0.7, 1.5)
    angles, disorder = smooth_noise(rng, 120) + rng.uniform(0, np.pi), 2 * rng.random() ** 2
    overlap, count = 0.25 * rng.random() ** 1.5, 0
    for y, x in rng.integers(SIDE, size=(int(_ATTEMPTS * 0.08 ** rng.random()), 2)):
        if labels[y, x] or (density[y, x] < 0 and rng.random() > 0.06):
            continue
        sprites, diameter, stretch = kinds[rng.choice(3, p=[0.7, 0.2, 0.1])]
        sprite, angle = sprites[rng.integers(len(sprites))], angles[y, x] + disorder * rng.normal()
        step = SPRITE_DIAMETER / (diameter * rng.lognormal(0, 0.17))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        matrix = turn * step * np.array([[stretch], [rng.choice([-1, 1]) / stretch**0.6]])
        reach = (abs(np.linalg.inv(matrix)) @ sprite.shape.shape / 2).astype(int) + 1
        start, stop = np.subtract((y, x), reach).clip(0), np.add((y, x), reach).clip(0, SIDE)
        box = tuple(map(slice, start, stop))
        place = matrix, np.divide(sprite.shape.shape, 2) + matrix @ (start - (y, x)), stop - start
        inside = ndimage.affine_transform(sprite.shape, *place, order=1) > 0.5
        taken = inside & (labels[box] > 0)
        if not inside.any() or taken.sum() > overlap * inside.sum():
            continue
        inside &= ~taken  # it lies behind the earlier ones
        labels[box][inside] = count = count + 1
        texture[box][inside] = ndimage.affine_transform(sprite.texture, *place, order=1)[inside]
    return Crowd(labels, texture)


def fluorescent(crowd, rng):
    """Return a crowd as a microscope shows it: blurred, hazy and noisy. A few are drawings."""
    if rng.random() < 0.1:
        flat = crowd.each(lambda n: rng.lognormal(0, 0.1, n))
        return flat + rng.choice([0, 0.02, 0.06]) * rng.standard_normal(flat.shape, np.float32)
    spread = rng.uniform(0.1, 0.5)
    glow = crowd.texture ** rng.uniform(0.6, 1.5) * crowd.each(
        lambda n: rng.lognormal(0, spread, n)
    )
    glow *= np.exp(rng.uniform(0, 0.25) * smooth_noise(rng, rng.uniform(2, 6)))
    haze = rng.uniform(0, 0.8) * blur(glow, rng.uniform(3, 12))
    cytoplasm = blur(crowd.labels > 0, 8) + 0.1 * smooth_noise(rng, 20) > rng.uniform(0.1, 0.3)
    haze += 0.35 * rng.random() ** 3 * blur(cytoplasm, 2) * (1 + 0.25 * smooth_noise(rng, 6))
    light = blur(glow, rng.uniform(0.5, 1.6)) + haze + rng.uniform(0.02, 0.3)
    return light + 0.2 * rng.random() ** 2 * np.sqrt(abs(light)) * rng.normal(size=light.shape)
