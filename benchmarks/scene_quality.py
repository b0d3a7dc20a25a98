"""How well ``segment(region_size=)`` covers generated parcels, beside Felzenszwalb's method."""

import itertools
import warnings

import numpy as np
from skimage.segmentation import felzenszwalb

import regionkit as rk
from benchmarks import fields

SEEDS = range(100, 106)  # others served to choose constants
SIDE = 384
LARGE_REPEATS = 6
"""A scene so many times as wide and as high is too large to be enlarged."""
PARCELS = {"600 pixels": 245, "125 pixels": 1180}
BLEMISHES = {
    "Clean": lambda bands: bands,
    "1% cloud": fields.under_a_cloud,
    "A band of noise": fields.with_a_band_of_noise,
    "1% hot pixels": fields.with_hot_pixels,
}
PEER_SETTINGS = list(itertools.product((30, 60, 120, 240), (0, 0.5), (15, 40, 120)))


def ours(bands, parcels, repeats=1):
    """Ask for the parcels' own mean size, and score the first repeat."""
    mirrored = np.pad(bands, [(0, (repeats - 1) * SIDE)] * 2 + [(0, 0)], "symmetric")
    labels = rk.segment(mirrored, region_size=parcels.size / parcels.max())
    return rk.metrics.covering(labels[:SIDE, :SIDE], parcels)


def peer(bands, parcels, setting):
    low, high = np.percentile(bands, [1, 99], axis=(0, 1))
    with warnings.catch_warnings(action="ignore"):  # of more than three channels
        labels = felzenszwalb(((bands - low) / (high - low)).clip(0, 1), *setting)
    return rk.metrics.covering(labels + 1, parcels)


def main():
    print(
        f"| Mean parcel | Method | {' | '.join(BLEMISHES)} |\n|---|---|" + "--:|" * len(BLEMISHES)
    )
    for size, count in PARCELS.items():
        scenes = [fields.farmland(seed, SIDE, count, (4, 6, 3)[seed % 3]) for seed in SEEDS]

        def mean(score, spoil, *options, scenes=scenes):
            return np.mean([score(spoil(bands), parcels, *options) for bands, parcels in scenes])

        best = max(PEER_SETTINGS, key=lambda setting: mean(peer, BLEMISHES["Clean"], setting))
        rows = {
            "`segment`": [mean(ours, spoil) for spoil in BLEMISHES.values()],
            "`segment`, in a scene of 5 megapixels": [
                mean(ours, spoil, LARGE_REPEATS) for spoil in BLEMISHES.values()
            ],
            "Felzenszwalb, tuned": [mean(peer, spoil, best) for spoil in BLEMISHES.values()],
        }
        for method, scores in rows.items():
            cells = " | ".join(f"{score:.2f}".lstrip("0") for score in scores)
            print(f"| {size} | {method} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
