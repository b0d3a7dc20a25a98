"""Paint nuclei as a stained section shows them, in generated tissue.

Each dye absorbs by the Beer-Lambert law, as in Ruifrok and Johnston, "Quantification of
histochemical staining by color deconvolution" (2001). The amounts were chosen by eye.
"""

import io

import numpy as np
from PIL import Image
from scipy import ndimage, special

import regionkit as rk
from training.crowds import blur, smooth_noise

# The optical density of red, green and blue, for a bluer and a redder batch of each dye.
HAEMATOXYLIN = (0.68, 0.68, 0.27), (0.48, 0.78, 0.42)
EOSIN = (0.45, 0.8, 0.4), (0.05, 0.9, 0.42)
DIAMINOBENZIDINE = (0.35, 0.58, 0.74), (0.25, 0.57, 0.8)
BLOOD = (0.2, 0.85, 0.55), (0.05, 0.8, 0.7)


def density_of(pixels):
    """Return the amount of stain in a picture of dark nuclei."""
    density = -np.log((pixels.reshape(*pixels.shape[:2], -1)[..., :2] + 8.0) / 263).mean(axis=-1)
    return density.astype(np.float32)


def stained_crowd(crowd, rng):
    """Stain a crowd. Some nuclei are solid, and others pale, with a dark rim and nucleoli."""
    labels, shape = crowd.labels, crowd.labels.shape
    inside = labels > 0
    is_rim = ndimage.maximum_filter(labels, 3) != ndimage.minimum_filter(labels, 3)
    rim = blur(is_rim, rng.uniform(0.5, 1.2)) * (1 + 0.4 * smooth_noise(rng, 6, shape))
    areas = np.bincount(labels.ravel())[1:]
    bias = rng.normal(-0.3, 1.6) + 2 * np.log((areas + 1) / (np.median(areas) + 1))
    paleness = crowd.each(lambda n: special.expit(bias + rng.normal(0, 0.8, n)))
    chromatin = rng.uniform(0.05, 0.3) * smooth_noise(rng, rng.uniform(1.5, 4), shape)
    nucleoli = special.expit(
        6 * (smooth_noise(rng, rng.uniform(3, 6), shape) - rng.uniform(1, 2.2))
    )
    dye = crowd.texture ** rng.uniform(0.2, 1) * (1 - rng.uniform(0.5, 0.85) * paleness)
    dye = dye * np.exp(chromatin * (0.6 + paleness)) + paleness * (0.55 * rim + 0.6 * nucleoli)
    dye *= crowd.each(lambda n: rng.lognormal(0, 0.2, n))
    ghosts = 0.3 * rng.random() ** 2 * blur(dye[::-1, ::-1], rng.uniform(2, 5))  # out of focus
    return _section(blur(dye, rng.uniform(0.4, 1.0)) + ghosts, labels, dye[inside].mean(), rng)


def restained(pixels, labels, rng):
    """Give a real picture of haematoxylin other dyes, and more tissue between its nuclei."""
    dye = density_of(pixels)
    dye = (dye - np.quantile(dye, 0.03)).clip(0)
    level = dye[labels > 0].mean()
    return _section(level * (dye / level) ** rng.uniform(0.8, 1.3), labels, level, rng)


def as_jpeg(pixels, quality):
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8)).save(
        file, "JPEG", quality=quality
    )
    return np.array(Image.open(file))


def _section(dye, labels, level, rng):
    """Return RGB bytes, given the nuclei's dye and its usual level."""
    shape, inside = labels.shape, blur(labels > 0, 0.8)
    strength = rng.uniform(0.8, 2.1)
    tissue, cytoplasm = _tissue(labels, rng)
    tissue *= 1 - rng.uniform(0.2, 0.9) * inside
    uptake = rng.uniform(0, 0.14) + rng.uniform(0, 0.33) * cytoplasm
    uptake *= np.exp(0.25 * smooth_noise(rng, rng.uniform(4, 30), shape))
    nuclear, counter = strength * dye / level, rng.uniform(0.2, 1.0) * tissue
    amounts = [(HAEMATOXYLIN, nuclear + strength * uptake * tissue)]
    if (kind := rng.random()) < 0.1:  # an antibody marks some nuclei
        is_marked = rng.random(labels.max() + 1) < rng.random()
        brown = nuclear * blur(is_marked[labels] & (labels > 0), 0.8)
        amounts += [(HAEMATOXYLIN, -0.8 * brown), (DIAMINOBENZIDINE, brown + 0.15 * counter)]
    elif kind < 0.16:  # or the cytoplasm of some tissue
        is_marked = special.expit(8 * (smooth_noise(rng, 130, shape) + rng.normal(0.2, 0.4)))
        amounts.append((HAEMATOXYLIN, -rng.uniform(0, 0.5) * amounts[0][1]))
        amounts.append((DIAMINOBENZIDINE, 2 * counter * is_marked))
    else:
        amounts.append((EOSIN, counter))
        if rng.random() < 0.3:
            amounts.append((BLOOD, rng.uniform(0.5, 1.5) * _red_cells(shape, rng) * (1 - inside)))
    colours = {it: np.average(it, 0, rng.dirichlet([1, 1])) for it, _ in amounts}
    density = sum(amount[..., None] * colours[it].astype(np.float32) for it, amount in amounts)
    light = np.exp(-density.clip(0)) * rng.uniform(225, 255) * rng.lognormal(0, 0.015, 3)
    light = blur(light, rng.uniform(0.3, 1.0)) + rng.uniform(0, 4) * rng.normal(size=(*shape, 1))
    return as_jpeg(light, int(rng.integers(60, 96)))


def _tissue(labels, rng):
    """Return the amount of tissue, about 1 but for its gaps, and the share that is cytoplasm."""

    def noise(least, most):
        return smooth_noise(rng, rng.uniform(least, most), labels.shape)

    def above(field, least, most):
        return special.expit(rng.uniform(3, 9) * (field - rng.uniform(least, most)))

    near = blur(labels > 0, rng.uniform(4, 9))
    cytoplasm = above(5 * near + 0.5 * noise(20, 50), 0, 2)
    stroma = np.exp(rng.uniform(0.1, 0.4) * _fibres(labels.shape, rng) + 0.2 * noise(20, 60))
    stroma *= 1 - rng.uniform(0.5, 1) * above(_fibres(labels.shape, rng), 0, 2)
    cells = rng.uniform(0.5, 1.2) * np.exp(rng.uniform(0.05, 0.25) * noise(5, 16))
    cells *= 1 - rng.uniform(0.4, 1) * above(noise(4, 14), 0.2, 3)  # vacuoles
    if rng.random() < 0.4 and labels.any():  # membranes, or cracks, between the cells
        grown = rk.expand(labels, rng.uniform(4, 14))
        walls = ndimage.maximum_filter(grown, 2) != ndimage.minimum_filter(grown, 2)
        cells *= np.exp(rng.uniform(-2, 1.2) * blur(walls, 0.9) * (1 + 0.5 * noise(8, 20)))
    if rng.random() < 0.25:  # cytoplasm that has shrunk away from the nuclei
        cells *= 1 - (3 * blur(labels > 0, 2.5)).clip(max=1) * above(noise(15, 40), -1, 1)
    tissue = (stroma + cytoplasm * (cells - stroma)) * np.exp(
        rng.uniform(0.03, 0.2) * noise(1.5, 4)
    )
    lumina = above(2 * noise(30, 100) - 8 * near, -0.5, 4)
    return tissue * (1 - lumina), cytoplasm


def _fibres(shape, rng):
    """Return streaks that wave."""
    width, angle = rng.uniform(2, 7), rng.uniform(0, np.pi)
    streaks = smooth_noise(rng, (width, width * rng.uniform(2, 9)), (256, 256))
    y, x = np.indices(shape, np.float32)
    across = y * np.cos(angle) + x * np.sin(angle) + 14 * smooth_noise(rng, 70, shape)
    across += rng.uniform(0, 2) * smooth_noise(rng, 14, shape)
    along = x * np.cos(angle) - y * np.sin(angle)
    return ndimage.map_coordinates(streaks, [across, along], order=1, mode="mirror")


def _red_cells(shape, rng):
    centres = rng.random(shape) < 0.004 * (smooth_noise(rng, 50, shape) > rng.uniform(0.3, 1.5))
    centres[0, 0] = True
    distances = ndimage.distance_transform_edt(~centres) / rng.uniform(4, 9)
    distances += 0.15 * smooth_noise(rng, 8, shape)
    return special.expit(12 * (1 - distances)) * (0.75 + 0.25 * distances.clip(max=1))
