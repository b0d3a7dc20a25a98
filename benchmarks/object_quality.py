"""Score ``objects`` on labelled nuclei, clean and blemished, and count its finds in empty fields.

Run as ``python -m benchmarks.object_quality DATA``. ``DATA/nuclei`` holds one folder a set, with
``images`` and ``masks``. A further method is one more line of ``METHODS``.
"""

import argparse
import functools
import io
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

import regionkit as rk
from benchmarks.jobs.objects import usual_recipe
from training.nuclei_pictures import KEPT_BACK

# Each set's images that played no part in choosing the threshold method's constants.
UNSEEN = {
    "validation": np.s_[:],
    "fluorescence": np.s_[1::2],
    "tissue": np.s_[1::2],
    "histology": np.s_[1::2],
    "brightfield": np.s_[1::2],
}
# And those that the network did not learn from.
UNTAUGHT = {"validation": np.s_[:], **KEPT_BACK}
HAVE_DARK_NUCLEI = {"histology", "brightfield"}
BLEMISHED_SET = "validation"
STRICT_IOUS = np.linspace(0.5, 0.95, 10)
FLECK_RADIUS = 15
EMPTY_SHAPE = (512, 512)


def recipe(image, is_dark):
    """Run the usual recipe, which must be told the polarity."""
    grey = image.mean(axis=-1) if image.ndim == 3 else image.astype(float)
    return usual_recipe(-grey if is_dark else grey)


NETWORK = '`objects`, `model="nuclei"`'
METHODS = {
    NETWORK: lambda image, _: rk.objects(image, model="nuclei"),
    "`objects`, split": lambda image, _: rk.objects(image, split_touching=True),
    "scikit-image, Otsu and watershed": recipe,
}


def with_fleck(image, truth, rng, value):
    """Add a saturated disc away from the nuclei. Finding it counts as one false object."""
    clearance = ndimage.distance_transform_edt(np.pad(truth == 0, 1))[1:-1, 1:-1]
    places = np.argwhere(clearance >= min(FLECK_RADIUS + 5, clearance.max()))
    (row, column), (y, x) = rng.choice(places), np.indices(truth.shape)
    return np.where(np.hypot(y - row, x - column) < FLECK_RADIUS, value, image), truth


def with_dead_pixels(image, truth, rng):
    """Lift the image as a camera's offset does, and zero a 2×2 block and 0.1% of the pixels."""
    lifted = np.where(rng.random(truth.shape) < 0.001, 0, image + np.uint16(500))
    row, column = rng.integers(np.subtract(truth.shape, 1))
    lifted[row : row + 2, column : column + 2] = 0
    return lifted, truth


def with_hot_pixels(image, truth, rng):
    return np.where(rng.random(truth.shape) < 0.004, np.uint16(65535), image), truth


def with_margins(image, truth, _, offset, value):
    widths = (0, 10), (30, 0)
    return np.pad(image + offset, widths, constant_values=value), np.pad(truth, widths)


BLEMISHES = {
    "Fleck at 255": functools.partial(with_fleck, value=np.uint8(255)),
    "Fleck at 4095": functools.partial(with_fleck, value=np.uint16(4095)),
    "Dead pixels": with_dead_pixels,
    "Hot pixels": with_hot_pixels,
    "Black margins": functools.partial(with_margins, offset=np.uint16(500), value=0),
    "White margins": functools.partial(with_margins, offset=np.uint8(0), value=255),
}


def as_jpeg(values):
    file = io.BytesIO()
    Image.fromarray(values.round().astype(np.uint8)).save(file, "JPEG")
    return np.array(Image.open(file))


def vignetted(rng):
    y, x = np.indices(EMPTY_SHAPE) / EMPTY_SHAPE[0] - 0.5
    return rng.poisson(1000 * np.exp(-2 * (y**2 + x**2)))


EMPTY_FIELDS = {
    "White noise": lambda rng: rng.normal(100, 5, EMPTY_SHAPE),
    "Blurred": lambda rng: ndimage.gaussian_filter(rng.normal(100, 5, EMPTY_SHAPE), 1),
    "As JPEG": lambda rng: as_jpeg(rng.normal(100, 3, EMPTY_SHAPE)),
    "0.3 photons a pixel": lambda rng: rng.poisson(0.3, EMPTY_SHAPE),
    "Clipped at 0": lambda rng: rng.normal(0, 5, EMPTY_SHAPE).clip(0).round(),
    "Vignetted": vignetted,
}


def read_set(folder, part):
    images, masks = (sorted((folder / name).iterdir())[part] for name in ("images", "masks"))
    return [
        (np.asarray(rk.read(image).pixels), np.array(Image.open(mask)))
        for image, mask in zip(images, masks, strict=True)
    ]


def scores(method, examples, is_dark=False):
    """Return TP / (TP + FP + FN) at each of the IoUs, averaged over the images."""
    found = (
        rk.metrics.match_objects(method(image, is_dark), truth, iou=STRICT_IOUS).accuracy
        for image, truth in examples
    )
    return np.mean(list(found), axis=0)


def clean_row(method, sets):
    rows = (scores(method, examples, name in HAVE_DARK_NUCLEI) for name, examples in sets.items())
    return [f"{row[0]:.3f} ({row.mean():.3f})" for row in rows]


def clean_table(sets):
    columns = [f"`{name}`, {len(examples)}" for name, examples in sets.items()]
    return columns, functools.partial(clean_row, sets=sets)


def blemished_row(method, examples):
    clean, cells = scores(method, examples)[0], []
    for blemish in BLEMISHES.values():
        rng = np.random.default_rng(0)
        score = scores(method, [blemish(*example, rng) for example in examples])[0]
        cells.append(f"{score:.3f} ({score / clean:.0%})")
    return cells


def empty_row(method):
    fields = (draw(np.random.default_rng(0)) for draw in EMPTY_FIELDS.values())
    return [f"{method(field, False).max():,}" for field in fields]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-k", default="", help="only the methods whose name holds this")
    options = parser.parse_args()
    sets, untaught = (
        {name: read_set(options.data / "nuclei" / name, part) for name, part in parts.items()}
        for parts in (UNSEEN, UNTAUGHT)
    )
    tables = {
        "Clean": clean_table(sets),
        "Kept from the network": clean_table(untaught),
        f"`{BLEMISHED_SET}`, blemished": (
            BLEMISHES,
            functools.partial(blemished_row, examples=sets[BLEMISHED_SET]),
        ),
        "Objects in an empty field": (EMPTY_FIELDS, empty_row),
    }
    for title, (columns, row) in tables.items():
        print(f"| {' | '.join([title, *columns])} |\n|---|{'--:|' * len(columns)}")
        for name, method in METHODS.items():
            is_taught = name == NETWORK and title == "Clean"
            if options.k in name and not is_taught:
                print(f"| {' | '.join([name, *row(method)])} |", flush=True)
        print()


if __name__ == "__main__":
    main()
