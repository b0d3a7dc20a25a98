"""Time ``train`` on five generated images, and score its model on five others.

Run as ``python -m benchmarks.training_quality``.
"""

import argparse
import time

import numpy as np

import regionkit as rk
from benchmarks.textures import grains, membranes

KINDS = {"Grains": grains, "Membranes": membranes}
N_IMAGES = 5


def mean_score(examples, **options):
    found = ((rk.objects(image, **options), rk.components(truth)) for image, truth in examples)
    return np.mean([rk.metrics.match_objects(*pair).accuracy for pair in found])


def row(draw, steps):
    examples = [draw(np.random.default_rng(seed)) for seed in range(2 * N_IMAGES)]
    taught, unseen = examples[:N_IMAGES], examples[N_IMAGES:]
    start = time.perf_counter()
    network = rk.train(*zip(*taught, strict=True), steps=steps, progress=False)
    seconds = time.perf_counter() - start
    scores = (
        mean_score(unseen, split_touching=True),
        mean_score(unseen, model="nuclei"),
        mean_score(unseen, model=network),
        network.extras["score"],
    )
    return [*(f"{score:.3f}" for score in scores), f"{seconds:.0f} s"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", help="only the kinds whose name holds this")
    parser.add_argument("--steps", type=int)
    options = parser.parse_args()
    print("| Images | Threshold | `nuclei` | Trained | Its own score | Training |")
    print("|---|" + "--:|" * 5)
    for name, draw in KINDS.items():
        if options.k in name:
            print(f"| {' | '.join([name, *row(draw, options.steps)])} |", flush=True)


if __name__ == "__main__":
    main()
