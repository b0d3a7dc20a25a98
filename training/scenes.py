"""Pictures of very many small regions, in colour or in bands, as ``region_size`` meets them."""

import numpy as np
from scipy import ndimage, spatial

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


def stained_cells(rng):
    """Return touching cells in 2 to 4 bands, of which the first stains their nuclei."""
    shape, radius = tuple(rng.integers(260, 460, 2)), rng.uniform(7, 20)
    count = int(rng.uniform(0.01, 0.06) * np.prod(shape) / radius**2) + 2
    places = np.indices(shape).transpose(1, 2, 0) * 1.0
    places += np.dstack([0.2 * radius * drawings.smooth_noise(shape, radius, rng) for _ in "yx"])
    distances, owners = spatial.KDTree(rng.uniform(0, shape, (count, 2))).query(places, 2)
    depth = distances[..., 0] / (radius * rng.uniform(0.75, 1.2, count)[owners[..., 0]])
    is_nucleus = (depth < 1) & (distances[..., 1] - distances[..., 0] > 4)
    is_cell = depth < rng.uniform(2, 3.5)
    bands = []
    for band in range(rng.integers(2, 5)):
        mottle = np.exp(rng.uniform(0, 0.25) * drawings.smooth_noise(shape, rng.uniform(1, 3), rng))
        body = is_cell * np.exp(-depth * rng.uniform(0, 0.7)) * (1 if band else 0.1 * rng.random())
        stain = np.where(is_nucleus, rng.uniform(0, 0.7) if band else 1, body) * mottle
        stain = ndimage.gaussian_filter(stain * rng.lognormal(0, 0.3, count)[owners[..., 0]], 1.2)
        bands.append(stain + rng.normal(0, rng.uniform(0, 0.03), shape))
    truth = rk.components(1 * is_cell + is_nucleus, connectivity=8, background=None)
    return Picture.exact(_as_bands(np.dstack(bands)), truth)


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
