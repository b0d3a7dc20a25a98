"""Print how well `fit_edges` measures a partly hidden disc in spoilt pictures, as Markdown."""

import io

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

import regionkit as rk

SEEDS = range(100, 120)
SIDE = 256


def saved_as_jpeg(picture):
    file = io.BytesIO()
    Image.fromarray(picture.clip(0, 255).round().astype(np.uint8)).save(file, "JPEG", quality=50)
    return np.array(Image.open(file))


def with_specks(picture, rng):
    return np.where(rng.random(picture.shape) < 0.02, rng.choice([0, 255], picture.shape), picture)


SPOILERS = {
    "Clean": lambda picture, _: picture.round(),
    "Noise of σ 10": lambda picture, rng: rng.normal(picture, 10),
    "Noise of σ 40": lambda picture, rng: rng.normal(picture, 40),
    "Light falling to a fifth, with photon noise": lambda picture, rng: rng.poisson(
        picture * np.linspace(0.2, 1, SIDE)
    ),
    "A blur of 3 pixels, and noise of σ 3": lambda picture, rng: rng.normal(
        gaussian_filter(picture, 3), 3
    ),
    "JPEG of quality 50, after noise of σ 5": lambda picture, rng: saved_as_jpeg(
        rng.normal(picture, 5)
    ),
    "2% hot and dead pixels": with_specks,
}


def scene(rng):
    """Return a picture of a disc, 100 above its ground and under a bar, with its true circle."""
    circle = rk.Circle(rng.uniform(110, 146, 2), rng.uniform(30, 90))
    y, x = np.indices((SIDE, SIDE)) + 0.5
    offsets = x + 1j * y - complex(*circle.center)
    disc = np.clip(circle.radius + 0.5 - np.abs(offsets), 0, 1)
    across = (offsets * np.exp(2j * np.pi * rng.random())).real
    bar = np.clip(0.4 * circle.radius + 0.5 - np.abs(across - 0.7 * circle.radius), 0, 1)
    return (80 + 100 * disc) * (1 - bar) + 20 * bar, circle


def main():
    print(
        "| Picture | One circle, of 20 | Error of its radius | Of its centre |\n|---|--:|--:|--:|"
    )
    for name, spoil in SPOILERS.items():
        errors = []
        for rng in map(np.random.default_rng, SEEDS):
            picture, truth = scene(rng)
            if len(found := rk.fit_edges(spoil(picture, rng), rk.Circle)) == 1:
                shift = np.hypot(*np.subtract(found[0].model.center, truth.center))
                errors.append((abs(found[0].model.radius - truth.radius), shift))
        radius, centre = np.mean(errors, axis=0)
        print(f"| {name} | {len(errors)} | {radius:.3f} | {centre:.3f} |")


if __name__ == "__main__":
    main()
