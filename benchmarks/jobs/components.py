"""Connected components against cc3d and OpenCV."""

import functools

import cc3d
import cv2
import numpy as np
from PIL import Image

import regionkit as rk
from benchmarks.harness import Job


def jobs(inputs):
    for size, photo in inputs.sizes.items():
        classes = sixteen_classes(photo)
        yield Job(
            "`components`, 16 classes",
            size,
            functools.partial(rk.components, classes),
            same_partition,
            "cc3d",
            functools.partial(cc3d.connected_components, classes, connectivity=8),
        )
    for size, photo in inputs.sizes.items():
        mask = bright_half(photo)
        yield Job(
            "`components`, binary",
            size,
            functools.partial(rk.components, mask),
            same_partition,
            "OpenCV",
            lambda mask=mask: cv2.connectedComponents(mask, connectivity=8)[1],
        )
    volume = sixteen_classes(inputs.large)[:1920, :1920].reshape(15, 128, 15, 128)
    volume = np.ascontiguousarray(volume.swapaxes(1, 2)).reshape(225, 128, 128)
    yield Job(
        "`components`, 16 classes, 3-D",
        "3.7 MP",
        functools.partial(rk.components, volume),
        same_partition,
        "cc3d",
        functools.partial(cc3d.connected_components, volume, connectivity=26),
    )


def sixteen_classes(photo):
    """The photograph in 16 colours, as classes 1..16."""
    return np.array(Image.fromarray(photo).quantize(16, dither=Image.Dither.NONE)) + 1


def bright_half(photo):
    grey = photo.mean(axis=2)
    return (grey > np.median(grey)).astype(np.uint8)


def same_partition(ours, theirs):
    their_label = np.zeros(ours.max() + 1, theirs.dtype)
    their_label[ours] = theirs
    assert np.array_equal(their_label[ours], theirs)
    assert ours.max() == theirs.max()
    return f"same {ours.max():,} regions"
