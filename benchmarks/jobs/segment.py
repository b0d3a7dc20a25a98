"""The default segmentation, from one photograph to a scene of a hundred thousand regions."""

import functools

import numpy as np
from PIL import Image

import regionkit as rk
from benchmarks.harness import Job
from benchmarks.quality import hfs
from regionkit.io.read.truth import read_truths


def jobs(inputs):
    photo = inputs.small
    enlarged = np.array(Image.fromarray(photo).resize((4240, 2830), Image.BICUBIC))
    scene = inputs.mosaic(9, 9)
    yield Job(
        "`segment`",
        "0.15 MP",
        functools.partial(rk.segment, photo),
        functools.partial(coverings, inputs),
        "OpenCV `hfs`",
        functools.partial(hfs, photo),
    )
    for name, size, call in [
        ("`segment`", "12 MP, enlarged from 0.15", functools.partial(rk.segment, enlarged)),
        (
            "`segment`, 8 bands",
            "3.7 MP, with RGB repeated",
            functools.partial(rk.segment, inputs.large[..., [0, 1, 2] * 2 + [0, 1]]),
        ),
        (
            "`segment`, `region_size=125`",
            "12.5 MP mosaic",
            functools.partial(rk.segment, scene, region_size=125),
        ),
    ]:
        yield Job(name, size, call, lambda ours, _: connected(ours))


def coverings(inputs, ours, peer):
    path = inputs.val_paths[0]
    truths = read_truths(inputs.bsds / "groundTruth" / "val" / f"{path.stem}.mat")
    upright = [it if it.shape == truths[0].shape else np.rot90(it, -1) for it in (ours, peer + 1)]
    scores = [rk.metrics.covering(it, truths) for it in upright]
    return f"covering {scores[0]:.2f} against {scores[1]:.2f}"


def connected(labels):
    assert np.array_equal(rk.components(labels, connectivity=4), labels)
    return f"{labels.max():,} connected regions"
