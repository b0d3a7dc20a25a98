"""Pictures of very many small regions, in colour or in bands, as ``region_size`` meets them."""

import numpy as np
from scipy import ndimage

import regionkit as rk
from training import drawings, photographs
from training.photographs import Picture

MOSAIC = 3
"""A scene is so many pictures across and down."""


def fields(rng, region_size):
    """Return shrunk fields in 2 to 7 bands, some of which show edges that the others do not."""
    picture = _mosaic(lambda: drawings.fields(rng), rng, region_size)
    truth, n_bands = picture.truths[0], rng.integers(2, 8)
    mixing = np.eye(3)[rng.permutation(np.arange(n_bands) % 3)] + rng.normal(0, 0.3, (n_bands, 3))
    own = rng.normal(0, 30, (truth.max() + 1, n_bands)) * rng.random(n_bands) ** 2
    own *= rng.random(own.shape) < rng.uniform(0.2, 1)
    bands = picture.pixels @ mixing.T + ndimage.gaussian_filter(own[truth], (0.5, 0.5, 0))
    grain = ndimage.gaussian_filter(rng.normal(size=bands.shape), (*[rng.uniform(0, 1.5)] * 2, 0))
    bands += (
        grain / grain.std() * rng.uniform(0, 3.5) ** 2 * rng.uniform(0.3, 1, len(own))[truth, None]
    )
    return picture._replace(pixels=_as_bands(bands))


def drawing_in_bands(rng):
    """Return a drawing whose colours are mixed into 2 to 5 bands, often blurred."""
    picture, blur = drawings.draw(rng), rng.uniform(0, 1.8) ** 2
    bands = picture.pixels @ rng.normal(0, 1, (3, rng.integers(2, 6)))
    bands = ndimage.gaussian_filter(bands, (blur, blur, 0))
    bands += rng.normal(0, 1, bands.shape) * rng.uniform(0, 2.5) ** 3
    return picture._replace(pixels=_as_bands(bands))


def photographs_from_afar(photos, rng, region_size):
    """Return a mosaic of shrunk photographs, with the second finest of their partitions."""

    def draw():
        picture = photos.draw(rng)
        return picture._replace(truths=picture.truths[1:2])

    return _mosaic(draw, rng, region_size)


def _as_bands(values):
    return rk.Image(values.astype(np.float32), "YXC", channels="bands")


def _mosaic(draw, rng, region_size):
    side, parts, n_labels = round(5 * region_size**0.5), [], 0
    for _ in range(MOSAIC**2):
        picture = draw()
        shares = np.bincount(picture.truths.ravel()) / picture.truths.size
        usual_size = picture.unsure.size / max(np.count_nonzero(shares > 0.002), 8)
        zoom = (region_size / usual_size) ** 0.5
        part = photographs.square(picture, rng, side, zooms=(0.8 * zoom, 1.25 * zoom))
        truth = rk.components(part.truths[0], connectivity=8, background=None)
        parts.append((part.pixels, truth + n_labels, part.unsure))
        n_labels += truth.max()
    pixels, truth, unsure = (
        np.vstack([np.hstack(kind[at : at + MOSAIC]) for at in range(0, len(kind), MOSAIC)])
        for kind in zip(*parts, strict=True)
    )
    return Picture(pixels, truth[None], unsure)
