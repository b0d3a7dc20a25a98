"""Rebuild the model of ``objects(model="nuclei")``: ``python -m training.train_nuclei_model DATA``.

``DATA/nuclei`` holds the labelled sets, each with ``images`` and ``masks``. The steps are those of
``regionkit.train``, but for the share of each set and what is kept back. The same seed gives the
same file on any number of threads.
"""

import argparse
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from regionkit.io.write.drafts import atomic_path, check_writable
from regionkit.segmentation.objects.learned.model import NUCLEI_PATH, ObjectModel, Settings
from regionkit.train.fitting import fit, prepare, starting_network
from regionkit.train.labelled import check_pair, slices_of
from regionkit.train.scoring import choose_parting, score
from training.nuclei_pictures import SHARES, make_sets, read_sets

STEPS = 30_000
BATCH = 8


def labelled(pixels, labels):
    (picture,) = slices_of(check_pair(pixels, labels), Settings())
    return picture


def train_model(folder, seed, steps):
    real, kept = read_sets(folder)
    sets = make_sets(real, seed, lambda *pair: prepare(labelled(*pair), Settings()))
    lessons = [lesson for lessons in sets.values() for lesson in lessons]
    shares = [SHARES[name] / len(lessons) for name, lessons in sets.items() for _ in lessons]
    model = ObjectModel(starting_network(None, Settings(), np.random.default_rng(seed)), Settings())
    model = fit(model, lessons, shares, steps=steps, seed=seed, progress=True, batch=BATCH)
    kept = {name: [labelled(*pair) for pair in pairs] for name, pairs in kept.items()}
    # As many of each kind, so that the commonest does not decide alone.
    count = len(kept["histology"])
    model = choose_parting(model, [it for pictures in kept.values() for it in pictures[:count]])
    for name, pictures in kept.items():
        print(f"{name}: {score(model, pictures):.3f} on {len(pictures)} images kept back")
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=NUCLEI_PATH, help="an .npz file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=STEPS)
    options = parser.parse_args()
    check_writable(options.output)
    with threadpool_limits(1):  # our own threads fill the cores
        model = train_model(options.data / "nuclei", options.seed, options.steps)
    with atomic_path(options.output) as draft:
        model.packed().save(draft)


if __name__ == "__main__":
    main()
