"""The default segmentation, from one photograph to a scene of a hundred thousand regions."""

import functools

import numpy as np
from PIL import Image

import regionkit as rk
from benchmarks.harness import Job
from benchmarks.quality import hfs


def jobs(inputs):
    photo = inputs.small
    enlarged = np.array(Image.fromarray(photo).resize((4240, 2830), Image.BICUBIC))
    scene = inputs.mosaic(9, 9)
    yield Job(
        "`segment`",
        "0.15 MP",
        functools.partial(rk.segment, photo),
        lambda ours, peer: f"{connected(ours)}, against {len(np.unique(peer))}",
        "OpenCV `hfs`",
        functools.partial(hfs, photo),
        target=3,
    )
    for name, size, call in [
        ("`segment`", "12 MP", functools.partial(rk.segment, enlarged)),
        (
            "`segment`, 8 bands",
            "3.7 MP",
            functools.partial(rk.segment, inputs.large[..., [0, 1, 2] * 2 + [0, 1]]),
        ),
        (
            "`segment`, `region_size=125`",
            "12.5 MP",
            functools.partial(rk.segment, scene, region_size=125),
        ),
    ]:
        yield Job(name, size, call, lambda ours, _: connected(ours))


def connected(labels):
    assert np.array_equal(rk.components(labels, connectivity=4), labels)
    return f"{labels.max():,} connected regions"
