"""Train the graph network of ``cutout``: ``python -m training.train_cutout_model DATA``.

It learns from simulated sessions, in which each further click corrects its own last answer. Train
it again after the merge model, whose hierarchy and boundaries are its inputs.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from regionkit._core.threads import one_thread, parallel_map
from regionkit.io.write.drafts import check_writable
from regionkit.network.layers import mix
from regionkit.network.logistic import logistic
from regionkit.network.optimiser import Optimiser
from regionkit.network.training import logistic_loss
from regionkit.segmentation.cutout.averaging import N_CHANNELS, Averaging
from regionkit.segmentation.cutout.features import N_FEATURES, Features
from regionkit.segmentation.cutout.model import MODEL_PATH, CutoutModel
from training import photographs
from training.cutout_lessons import Session, make_scene

N_LAYERS = 6
N_HIDDEN = 64
N_SCENES = 3000
STEPS = 8000
BATCH = 6
RATE = 0.008
DECAY = 0.05
OVERLAP_WEIGHT = 2
"""Of the soft IoU in the loss, beside the cross-entropy."""


def make_scenes(photos, seed, count):
    def scene(index):
        with one_thread():
            return make_scene(photos, np.random.default_rng([seed, 0, index]))

    return parallel_map(scene, range(count))


def random_model(rng):
    def normal(deviation, *shape):
        return rng.normal(0, deviation, shape).astype(np.float32)

    return CutoutModel(
        stem=normal(0.1, N_CHANNELS, N_FEATURES),
        hidden=normal(0.1, N_LAYERS, N_HIDDEN, 2 * N_CHANNELS),
        biases=normal(0, N_LAYERS, N_HIDDEN, 1),
        mixes=normal(0.02, N_LAYERS, N_CHANNELS, N_HIDDEN),
        head=normal(0.05, N_CHANNELS),
    )


def loss_of(log_odds, targets, weights):
    """Return the cross-entropy less the soft IoU, and its slope at each leaf."""
    entropies, slopes = logistic_loss(log_odds, targets)
    chances = logistic(log_odds)
    shared = weights @ (chances * targets)
    union = weights @ (chances + targets) - shared
    overlap_slopes = (targets * union - shared * (1 - targets)) / union**2 * chances * (1 - chances)
    balance = 1 / (1 + 0.02 * weights.sum())  # or the smallest objects would count the most
    loss = balance * weights @ entropies - OVERLAP_WEIGHT * shared / union
    return loss, weights * (balance * slopes - OVERLAP_WEIGHT * overlap_slopes)


def gradient_of(model, features, averaging, tape, slope):
    """Go backwards through `CutoutModel.log_odds`, using up its tape."""
    gradient = CutoutModel._make(map(np.empty_like, model))
    gradient.head[:] = tape.pop() @ slope
    slope = np.outer(model.head, slope)
    for layer in reversed(range(len(model.hidden))):
        active, both = tape.pop(), tape.pop()
        gradient.mixes[layer] = slope @ active.T
        inner = mix(model.mixes[layer].T, slope)
        inner *= active > 0
        gradient.hidden[layer] = inner @ both.T
        gradient.biases[layer] = inner.sum(axis=1, keepdims=True)
        direct, averaged = np.split(mix(model.hidden[layer].T, inner), 2)
        slope += direct + averaging.transposed(averaged)
    gradient.stem[:] = slope @ features.T
    return gradient


def lessons(model, scenes, rng):
    """Yield for ever the gradient of one answer, session after session."""
    worths = np.array([scene.worth for scene in scenes])
    while True:
        scene = scenes[rng.choice(len(scenes), p=worths / worths.sum())]
        session, averaging = Session(scene, rng), Averaging(scene.graph)
        features_of = Features(scene.graph)
        for rounds_left in reversed(range(session.n_rounds)):
            prompts, tape = session.prompts, []
            features = features_of(prompts)
            log_odds = model.log_odds(features, averaging, tape)
            _, slope = loss_of(log_odds, session.targets, session.weights)
            slope = np.where(abs(slope) < 1e-9, 0, slope).astype(np.float32)  # no slow subnormals
            yield gradient_of(model, features, averaging, tape, slope)
            if rounds_left:
                session.correct(log_odds > 0)


def train(scenes, seed, steps, model=None):
    model = model or random_model(np.random.default_rng([seed, 1]))
    weights = model._asdict()
    optimiser = Optimiser(
        weights, steps=steps, rate=RATE, decay=DECAY, orthogonal=("hidden", "mixes")
    )
    # Twice as many sessions as a batch has, so that one step's lessons are not the last one's.
    streams = itertools.cycle(
        [lessons(model, scenes, np.random.default_rng([seed, 2, at])) for at in range(2 * BATCH)]
    )
    for _ in tqdm(range(steps), mininterval=30):
        gradients = parallel_map(next, itertools.islice(streams, BATCH))
        sizes = [np.sqrt(sum(np.vdot(it, it) for it in gradient)) for gradient in gradients]
        gains = np.minimum(np.median(sizes) * 2 / np.add(sizes, 1e-12), 1).astype(np.float32)
        means = (np.tensordot(gains, it, 1) for it in zip(*gradients, strict=True))
        optimiser.step(dict(zip(weights, means, strict=True)))
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    photographs.add_folders_argument(parser)
    parser.add_argument("-o", "--output", type=Path, default=MODEL_PATH, help="an .npz file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scenes", type=int, default=N_SCENES, help="varied pictures to prepare")
    parser.add_argument("--steps", type=int, default=STEPS)
    options = parser.parse_args()
    check_writable(options.output)
    photos = photographs.load(photographs.folders_of(options))
    with threadpool_limits(1):  # our own threads fill the cores
        scenes = make_scenes(photos, options.seed, options.scenes)
        train(scenes, options.seed, options.steps).save(options.output)


if __name__ == "__main__":
    main()
