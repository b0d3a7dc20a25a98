"""Felzenszwalb's method against OpenCV's and scikit-image's."""

import functools

import cv2
import skimage.segmentation
from sklearn.metrics import adjusted_rand_score

import regionkit as rk
from benchmarks.harness import Job

SCALE, SIGMA, MIN_SIZE = 300, 0.8, 20
LEAST_AGREEMENT = 0.8


def jobs(inputs):
    ours = functools.partial(rk.felzenszwalb, scale=SCALE, sigma=SIGMA, min_size=MIN_SIZE)
    opencv = cv2.ximgproc.segmentation.createGraphSegmentation(SIGMA, SCALE, MIN_SIZE)
    for size, photo in inputs.sizes.items():
        yield Job(
            "`felzenszwalb`, 8 neighbours",
            size,
            functools.partial(ours, photo),
            # OpenCV has only 4 neighbours, and so half the edges.
            lambda _, theirs, photo=photo: (
                _agreement(ours(photo, connectivity=4), theirs) + " with 4 neighbours"
            ),
            "OpenCV `ximgproc`",
            functools.partial(opencv.processImage, photo),
        )
    yield Job(
        "`felzenszwalb`, 8 neighbours",
        "0.15 MP",
        functools.partial(ours, inputs.small),
        _agreement,
        "scikit-image",
        lambda: skimage.segmentation.felzenszwalb(inputs.small, SCALE, SIGMA, MIN_SIZE),
    )


def _agreement(ours, theirs):
    """The blurs differ at the border and in rounding, which tips a few merges."""
    score = adjusted_rand_score(ours.ravel()[::7], theirs.ravel()[::7])
    assert score > LEAST_AGREEMENT, score
    return f"adjusted Rand index {score:.3f}"
