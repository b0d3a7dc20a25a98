"""Cutting an object out: from a box against GrabCut, and one further click."""

import functools

import numpy as np
from PIL import Image

import regionkit as rk
from benchmarks.cutout_quality import GRABCUT_ROUNDS, cases, click_session, grabcut, iou
from benchmarks.harness import Job

EVERY = 16  # of the objects; GrabCut's time depends on the picture
ENLARGING = 9


def jobs(inputs):
    examples = list(cases(inputs.data))[::EVERY]

    def from_boxes(method):
        return [method(photo, box=box) for photo, _, box in examples]

    def mean_iou(masks):
        return np.mean([iou(mask, it.wanted) for mask, it in zip(masks, examples, strict=True)])

    for rounds in (GRABCUT_ROUNDS, 2):  # the usual number, and the fewest that score as well
        yield Job(
            "`cutout`, from a box",
            f"{len(examples)} × 0.15 MP",
            functools.partial(from_boxes, rk.cutout),
            lambda ours, peer: f"IoU {mean_iou(ours):.2f}, against {mean_iou(peer):.2f}",
            f"OpenCV `grabCut`, {rounds} rounds",
            functools.partial(from_boxes, functools.partial(grabcut, rounds=rounds)),
        )
    photo, wanted, box = examples[0]
    cutter = rk.Cutter(photo)
    *_, (_, _, clicks) = click_session(cutter, wanted, 5)
    yield Job(
        "`Cutter.cut`, a fifth click",
        "0.15 MP",
        functools.partial(cutter.cut, **clicks),
        lambda ours, _: f"IoU {iou(ours, wanted):.2f}",
    )
    size = [ENLARGING * length for length in wanted.shape[::-1]]
    enlarged, middle = np.array(Image.fromarray(photo).resize(size, Image.BICUBIC)), ENLARGING // 2
    yield Job(
        "`cutout`, from a box",
        "12.5 MP, enlarged from 0.15",
        functools.partial(rk.cutout, enlarged, box=np.multiply(box, ENLARGING)),
        lambda ours, _: f"IoU {iou(ours[middle::ENLARGING, middle::ENLARGING], wanted):.2f}",
    )
