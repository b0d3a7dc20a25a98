"""Print how often `cluster.eigenvector` finds drawn groups without being told their number."""

import argparse

import numpy as np
from sklearn.metrics import adjusted_rand_score

import regionkit as rk

RIGHT = 0.9
"""The adjusted Rand index from which groups of the right number count as found."""
LINKS = {
    "all pairs": rk.cluster.affinity,
    "wide σ": lambda points: rk.cluster.affinity(intensity=points),  # as the command links them
    "10 neighbours": lambda points: rk.cluster.affinity(points, neighbors=10),
}


def unequal_groups(rng, least, most):
    sizes = np.geomspace(least, most, 50).astype(int)[rng.integers(50, size=rng.integers(2, 7))]
    return np.repeat(np.arange(len(sizes)), sizes)


def blobs(rng, spreads):
    """Draw two to six blobs of 12 to 150 points, at least 3 apart, in two to five dimensions."""
    truth, n_axes = unequal_groups(rng, 12, 150), rng.integers(2, 6)
    centres = 3.0 * np.array(np.unravel_index(rng.permutation(3**n_axes), [3] * n_axes)).T
    return rng.normal(centres[truth], rng.uniform(*spreads, 6)[truth, None]), truth


def repeats(rng):
    truth = unequal_groups(rng, 2, 150)
    return 3.0 * np.column_stack(np.divmod(rng.permutation(9), 3))[truth], truth


def one_group(rng, draw):
    points = draw(size=(rng.integers(40, 300), rng.integers(1, 6)))
    return points, np.zeros(len(points))


def noisy_blocks(rng):
    truth = unequal_groups(rng, 2, 60)
    weights = np.where(truth == truth[:, None], 1, rng.uniform(0, 0.01))
    return _symmetric(weights * rng.uniform(0.5, 1, weights.shape), rng.integers(2)), truth


def communities(rng):
    truth = unequal_groups(rng, 20, 80)
    chances = np.where(truth == truth[:, None], 0.5, 0.02)
    return _symmetric(rng.random(chances.shape) < chances, 0), truth


def random_weights(rng):
    n = rng.integers(20, 200)
    weights = rng.random((n, n)) * (rng.random((n, n)) < rng.uniform(10 / n, 1))
    return _symmetric(weights, rng.integers(2)), np.zeros(n)


POINTS = {
    "Tight blobs": lambda rng: blobs(rng, (0.1, 0.2)),
    "Blobs of unequal spread": lambda rng: blobs(rng, (0.1, 0.45)),
    "Touching blobs": lambda rng: blobs(rng, (0.45, 0.6)),
    "Repeated points": repeats,
    "One blob": lambda rng: one_group(rng, rng.normal),
    "Uniform noise": lambda rng: one_group(rng, rng.uniform),
}
MATRICES = {
    "Noisy blocks of 2 to 60": noisy_blocks,
    "Communities of 20 to 80": communities,
    "Random weights": random_weights,
}


def cases(seeds):
    """Yield each kind's name, with its matrices and their true groups."""
    for name, draw in POINTS.items():
        drawn = [draw(np.random.default_rng(seed)) for seed in seeds]
        for how, link in LINKS.items():
            yield f"{name}, {how}", [(link(points), truth) for points, truth in drawn]
    for name, draw in MATRICES.items():
        yield name, [draw(np.random.default_rng(seed)) for seed in seeds]


def is_found(matrix, truth):
    try:
        labels = rk.cluster.eigenvector(matrix)
    except np.linalg.LinAlgError:
        return False
    return labels.max() == truth.max() + 1 and adjusted_rand_score(truth, labels) >= RIGHT


def _symmetric(weights, loop):
    return np.triu(weights, 1) + np.triu(weights, 1).T + loop * np.eye(len(weights))


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.cluster_counts", description=__doc__
    )
    parser.add_argument("-n", type=int, default=50, help="the cases of each kind")
    count = parser.parse_args().n
    print(f"| Input | Found, of {count} |\n|---|--:|")
    for name, drawn in cases(range(1000, 1000 + count)):  # the rule was tuned on lower seeds
        print(f"| {name} | {sum(is_found(*case) for case in drawn)} |")


if __name__ == "__main__":
    main()
