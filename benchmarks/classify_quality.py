"""Score ``classify`` against a random forest on single pixels, on samples that neither has seen.

Run as ``python -m benchmarks.classify_quality DATA``. The folder holds ``real/landsat_samples``
(the example of Chris Holden's open-geo-tutorial) and ``aerial/images`` with ``aerial/masks`` (parts
1, 5 and 9 of tiles 1 to 6 of Humans in the Loop's "Semantic segmentation of aerial imagery").
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

import regionkit as rk

N_FOLDS = 5
# The defaults were chosen with other folds on the clear scene, and on the pictures 1 and 5.
FOLD_SEEDS = range(10, 15)
FOREST_PIXELS = 100_000
SCORED_STEP = 3  # the forest is slow, so both are scored on every third row and column
POINTS_A_CLASS = 30


def pixel_forest(pixels, classes):
    """For many pixels, leaves of 200 were the best from 1 to 1,500: 11 points above the default."""
    drawn = np.random.default_rng(0).permutation(len(classes))[:FOREST_PIXELS]
    least_leaf = 200 if len(drawn) == FOREST_PIXELS else 1
    forest = RandomForestClassifier(100, min_samples_leaf=least_leaf, random_state=0)
    return forest.fit(pixels[drawn], classes[drawn])


def landsat_row(folder, name):
    """Hold out whole polygons, a fifth of each class at a time, in five different deals."""
    scene = rk.read(folder / name)
    classes = np.asarray(rk.read_labels(folder / "samples.shp", scene, field="class"))
    polygons = np.asarray(rk.read_labels(folder / "samples.shp", scene))
    table, scores = rk.relate(polygons, classes), []
    for seed in FOLD_SEEDS:
        order = np.random.default_rng(seed).permutation(len(table["label"]))
        dealt = table["label"][order[np.argsort(table["parent"][order], kind="stable")]]
        for fold in range(N_FOLDS):
            is_held_out = np.isin(polygons, dealt[fold::N_FOLDS])
            taught, truth = classes * ~is_held_out, classes[is_held_out]
            forest = pixel_forest(scene.pixels[taught > 0], taught[taught > 0])
            theirs = forest.predict(scene.pixels[is_held_out])
            ours = rk.classify(scene, taught).labels[is_held_out]
            scores.append([(theirs == truth).sum(), (ours == truth).sum(), len(truth)])
    return np.sum(scores, axis=0)


def aerial_row(folder, taught_names, held_out_names, *, are_points=False):
    """Learn from the pictures whose names match one pattern, and score on those of another."""
    taught = list(_pictures(folder, taught_names))
    if are_points:
        taught = _with_few_points(taught)
    forest = pixel_forest(
        np.concatenate([image.pixels[mask > 0] for image, mask in taught]),
        np.concatenate([mask[mask > 0] for _, mask in taught]),
    )
    learnt, scores = [rk.training_table(image, mask) for image, mask in taught], []
    for image, mask in _pictures(folder, held_out_names):
        learnt = rk.classify(image, learnt)
        is_scored = np.zeros(mask.shape, bool)
        is_scored[::SCORED_STEP, ::SCORED_STEP] = mask[::SCORED_STEP, ::SCORED_STEP] > 0
        theirs, truth = forest.predict(image.pixels[is_scored]), mask[is_scored]
        scores.append(
            [(theirs == truth).sum(), (learnt.labels[is_scored] == truth).sum(), len(truth)]
        )
    return np.sum(scores, axis=0)


def _pictures(folder, names):
    for path in sorted((folder / "images").glob(f"{names}.jpg")):
        image = rk.read(path)
        yield image, np.asarray(rk.read_labels(folder / "masks" / f"{path.stem}.png", image))


def _with_few_points(pictures):
    """Keep a few random pixels of each class, from all the masks together."""
    classes = np.concatenate([mask.ravel() for _, mask in pictures])
    points, rng = np.zeros_like(classes), np.random.default_rng(0)
    for value in range(1, classes.max() + 1):
        points[rng.choice(np.flatnonzero(classes == value), POINTS_A_CLASS)] = value
    parts = np.split(points, np.cumsum([mask.size for _, mask in pictures])[:-1])
    return [
        (it, part.reshape(mask.shape)) for (it, mask), part in zip(pictures, parts, strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-k", default="", help="only the rows whose name holds this")
    options = parser.parse_args()
    landsat, aerial = options.data / "real" / "landsat_samples", options.data / "aerial"
    rows = {
        "Landsat, clear": lambda: landsat_row(landsat, "clear_1999.tif"),
        "Landsat, cloudy": lambda: landsat_row(landsat, "cloudy_2002.tif"),
        "Aerial, part 1": lambda: aerial_row(aerial, "*_[59]", "*_1"),
        "Aerial, part 5": lambda: aerial_row(aerial, "*_[19]", "*_5"),
        "Aerial, part 9": lambda: aerial_row(aerial, "*_[15]", "*_9"),
        "Aerial, part 9, from points": lambda: aerial_row(aerial, "*_[15]", "*_9", are_points=True),
        "Aerial, even tiles": lambda: aerial_row(aerial, "t[135]_*", "t[246]_*"),
        "Aerial, odd tiles": lambda: aerial_row(aerial, "t[246]_*", "t[135]_*"),
    }
    print("| Held out | Forest on pixels | `classify` |\n|---|--:|--:|")
    for name, score in rows.items():
        if options.k in name:
            theirs, ours, total = score()
            print(f"| {name} | {theirs / total:.1%} | {ours / total:.1%} |", flush=True)


if __name__ == "__main__":
    main()
