"""Generated farmland as a satellite sees it, with its parcels. No model was trained on these."""

import numpy as np
from scipy import ndimage, spatial

OVERSAMPLING = 2
N_ESTATES = 9
# Reflectances in blue, green, red, near infrared and two bands of short-wave infrared.
SOIL = np.array([900, 1200, 1500, 2200, 2800, 2400])
LEAVES = np.array([300, 650, 350, 4500, 1900, 900])
STRAW = np.array([800, 1150, 1400, 3200, 3300, 2000])
CLOUD = 12_000


def farmland(seed, side, n_parcels, n_bands=4):
    """Return uint16 bands, and parcels of very uneven sizes, some with a track or a hedge."""
    rng, shape = np.random.default_rng(seed), (OVERSAMPLING * side,) * 2
    parcels, along = _parcels(rng, shape, n_parcels)

    def each(values):
        return values[parcels]

    crops = rng.integers(7, size=n_parcels)
    cover, dryness = ((rng.random(7)[crops] + rng.normal(0, s, n_parcels)) for s in (0.09, 0.15))
    headings = rng.choice([1, 1j], n_parcels) * rng.uniform(0.4, 1.2, n_parcels)
    texture = _smooth(rng, shape, rng.uniform(5, 14)) * each(rng.uniform(0.01, 0.06, n_parcels))
    texture += _smooth(rng, shape, 1.5) * each(0.01 + 0.09 * rng.random(n_parcels) ** 4)
    texture += np.sin((along * each(headings)).real) * each(0.06 * rng.random(n_parcels) ** 3)
    green = (each(cover.clip(0, 1)) + rng.uniform(0.5, 1.5) * texture).clip(0, 1)[..., None]
    dry = each(dryness.clip(0, 1))[..., None]
    light = each(rng.lognormal(0, 0.07, n_parcels)) * (1 + 0.025 * _smooth(rng, shape, 12))
    bands = ((SOIL * (1 - dry) + STRAW * dry) * (1 - green) + LEAVES * green) * light[..., None]
    high, low = ndimage.maximum_filter(parcels, 2), ndimage.minimum_filter(parcels, 2)
    kind = np.where(high > low, (high * 7919 + low * 104_729) % 6, -1)
    bands[kind == 0], bands[kind == 1] = 1.2 * SOIL, 0.7 * LEAVES
    for y, x in rng.integers(0, shape[0] - 8, (12, 2)):  # roofs
        bands[y : y + 6, x : x + 7] = rng.uniform(2500, 5000)
    bands = ndimage.gaussian_filter(bands[..., :n_bands], (0.9, 0.9, 0))
    bands = bands.reshape(side, OVERSAMPLING, side, OVERSAMPLING, -1).mean(axis=(1, 3))
    bands += rng.normal(0, 18, bands.shape)
    return bands.clip(1).astype(np.uint16), parcels[::OVERSAMPLING, ::OVERSAMPLING] + 1


def under_a_cloud(bands, share=0.01):
    y, x = np.indices(bands.shape[:2])
    distance = np.hypot(y - 0.4 * len(y), x - 0.6 * len(y)) / np.sqrt(share * y.size / np.pi)
    opacity = (3 * (1.1 - distance)).clip(0, 1) * np.random.default_rng(0).uniform(0.9, 1, y.shape)
    return (bands + (CLOUD - bands.astype(float)) * opacity[..., None]).astype(np.uint16)


def with_a_band_of_noise(bands):
    return np.dstack([bands, np.random.default_rng(0).integers(0, 60_000, bands.shape[:2], "u2")])


def with_hot_pixels(bands, share=0.01):
    is_hot = np.random.default_rng(0).random(bands.shape[:2]) < share
    return np.where(is_hot[..., None], np.uint16(65_535), bands)


def _parcels(rng, shape, count):
    """Split estates again and again. Also return each pixel's place along its estate's axes."""
    y, x = np.indices(shape)
    owners = spatial.KDTree(rng.uniform(0, shape, (N_ESTATES, 2)))
    estates = owners.query(np.column_stack([y.ravel(), x.ravel()]))[1]
    bent = x + 8 * _smooth(rng, shape, 90) + 1j * (y + 8 * _smooth(rng, shape, 90))
    along = bent.ravel() * np.exp(1j * rng.uniform(0, np.pi, N_ESTATES))[estates]
    members = [np.flatnonzero(estates == estate) for estate in range(N_ESTATES)]
    urges = list(rng.lognormal(0, 0.6, N_ESTATES))
    while len(members) < count:
        sizes = np.array([len(it) for it in members])
        chances = sizes * np.array(urges) * (sizes > min(250, sizes.max() - 1))
        split = rng.choice(len(members), p=chances / chances.sum())
        places = along[members[split]]
        is_wide = np.ptp(places.real) * rng.uniform(0.4, 2.5) > np.ptp(places.imag)
        across = places.real if is_wide else places.imag
        is_beyond = across > np.quantile(across, rng.uniform(0.25, 0.75))
        members.append(members[split][is_beyond])
        members[split] = members[split][~is_beyond]
        urges.append(urges[split] * rng.lognormal(0, 0.5))
        urges[split] *= rng.lognormal(0, 0.5)
    parcels = np.empty(along.size, np.int64)
    for parcel, pixels in enumerate(members):
        parcels[pixels] = parcel
    return parcels.reshape(shape), along.reshape(shape)


def _smooth(rng, shape, sigma):
    values = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), sigma)
    return values / values.std()
