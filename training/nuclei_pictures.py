"""The pictures from which the model for nuclei learns: labelled sets, and what is made of them."""

import functools

import numpy as np
from PIL import Image

from regionkit._core.threads import one_thread, parallel_map
from training import blemishes, crowds, stains

SHARES = {
    "fluorescence": 0.31,
    "tissue": 0.12,
    "histology": 0.18,
    "brightfield": 0.02,
    "restained": 0.09,
    "stained crowds": 0.14,
    "fluorescent crowds": 0.04,
    "recoloured": 0.025,
    "flecked": 0.05,
    "empty": 0.025,
}
"""Of the examples."""
KEPT_BACK = {
    "fluorescence": np.s_[1::6],
    "tissue": np.s_[1::6],
    "histology": np.s_[1::5],
    "brightfield": np.s_[1::6],
}
"""Each set's images, in the order of their names, that serve only to choose the settings."""
_PICTURES_A_SHARE = 4000


def read_sets(folder):
    """Return each set's (pixels, labels) to learn from, and those to keep back."""
    taught, kept = {}, {}
    for name, part in KEPT_BACK.items():
        images, masks = (sorted((folder / name / it).iterdir()) for it in ("images", "masks"))
        pairs = [
            (np.array(Image.open(image)), np.array(Image.open(mask), np.int32))
            for image, mask in zip(images, masks, strict=True)
        ]
        taught[name], kept[name] = pairs, pairs[part]
        del pairs[part]
    return taught, kept


def make_sets(real, seed, prepare):
    """Return ``prepare(pixels, labels)`` of every picture of each set in `SHARES`."""
    stained = [(stains.density_of(pixels), labels) for pixels, labels in real["histology"]]
    sources = real["fluorescence"] + real["tissue"] + stained
    families = parallel_map(lambda pair: crowds.cut_sprites(*pair), sources)
    families = [sprites for sprites in families if len(sprites) > 3]
    small = [pair for pair in real["fluorescence"] if pair[0].size < 400**2]

    def any_of(pairs, rng):
        return pairs[rng.integers(len(pairs))]

    def restained(rng):
        pixels, labels = any_of(real["histology"], rng)
        return _sometimes_grey(stains.restained(pixels, labels, rng), rng), labels

    def stained_crowd(rng):
        crowd = crowds.draw_crowd(rng, families)
        return _sometimes_grey(stains.stained_crowd(crowd, rng), rng), crowd.labels

    def fluorescent_crowd(rng):
        crowd = crowds.draw_crowd(rng, families)
        return crowds.fluorescent(crowd, rng), crowd.labels

    def recoloured(rng):
        pixels, labels = any_of(small, rng) if rng.random() < 0.7 else fluorescent_crowd(rng)
        if rng.random() < 0.4:
            return -pixels.astype(np.float32), labels
        tint = rng.random(3) ** 3 if rng.random() < 0.6 else (0, 0.3 * rng.random(), 1)
        return pixels[..., None] * np.float32(tint), labels

    makers = {
        "restained": restained,
        "stained crowds": stained_crowd,
        "fluorescent crowds": fluorescent_crowd,
        "recoloured": recoloured,
        "flecked": lambda rng: blemishes.with_flecks(*any_of(small, rng), rng),
        "empty": lambda rng: (it := blemishes.empty_field(rng), np.zeros(it.shape[:2], np.int32)),
    }

    def make(name, index):
        with one_thread():
            if name in real:
                return prepare(*real[name][index])
            key = list(SHARES).index(name), index
            return prepare(*makers[name](np.random.default_rng([seed, *key, 1])))

    def count(name):
        return len(real[name]) if name in real else round(_PICTURES_A_SHARE * SHARES[name])

    return {
        name: parallel_map(functools.partial(make, name), range(count(name))) for name in SHARES
    }


def _sometimes_grey(pixels, rng):
    return pixels.mean(axis=-1, dtype=np.float32) if rng.random() < 0.06 else pixels
