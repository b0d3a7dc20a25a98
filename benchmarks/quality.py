"""Score segmentations and superpixels on BSDS500's val split, beside their peers.

Run as ``python -m benchmarks.quality DATA``.
"""

import argparse
import functools

import cv2
import numpy as np
from PIL import Image
from skimage import segmentation

import regionkit as rk
from benchmarks.inputs import Inputs
from regionkit.io.read.truth import read_truths

SUPERPIXEL_PHOTOS = 40
SUPERPIXEL_COUNTS = (200, 400, 1200)
ENLARGED_PHOTOS = 20
AGREEMENT = (rk.metrics.covering, rk.metrics.rand_index, rk.metrics.variation_of_information)


def hfs(photo):
    bgr = np.ascontiguousarray(photo[..., ::-1])
    return cv2.hfs.HfsSegment_create(*photo.shape[:2]).performSegmentCpu(bgr, False)


def fast_slic(photo, n):
    from fast_slic.avx2 import SlicAvx2

    return SlicAvx2(num_components=n, compactness=20, min_size_factor=0.1).iterate(photo)


def as_grey(photo):
    return np.array(Image.fromarray(photo).convert("L"))


SEGMENTERS = {
    "`segment`, no arguments": rk.segment,
    "`segment`, no arguments, in grey": lambda photo: rk.segment(as_grey(photo)),
    '`segment`, `linkage="contrast"`': functools.partial(rk.segment, linkage="contrast"),
    "`felzenszwalb`, no arguments": rk.felzenszwalb,
    "OpenCV `hfs`, defaults": hfs,
    "scikit-image `felzenszwalb` (500, 0.8, 500)": lambda photo: segmentation.felzenszwalb(
        photo, scale=500, sigma=0.8, min_size=500
    ),
}
SUPERPIXELS = {
    "`superpixels`": rk.superpixels,
    "`superpixels`, `compactness=0`": functools.partial(rk.superpixels, compactness=0),
    "`superpixels`, `quick`": functools.partial(rk.superpixels, quick=True),
    "`minstpixel`": rk.minstpixel,
    "fast-slic, compactness 20": fast_slic,
    "scikit-image `slic`, compactness 20": functools.partial(segmentation.slic, compactness=20),
}


def segmentation_row(method, examples):
    rows = []
    for photo, truths in examples:
        labels = method(photo)
        rows.append([*(score(labels, truths) for score in AGREEMENT), len(np.unique(labels))])
    covering = np.average([row[0] for row in rows], weights=[len(it) for _, it in examples])
    _, rand_index, variation, count = np.mean(rows, axis=0)
    return f"{covering:.3f} | {rand_index:.3f} | {variation:.2f} | {count:.0f}"


def superpixel_row(method, examples):
    rows = []
    for photo, truths in examples:
        results = {n: method(photo, n) for n in SUPERPIXEL_COUNTS}
        accuracies = [rk.metrics.asa(labels, truths) for labels in results.values()]
        recall = rk.metrics.boundary_recall(results[400], truths)
        rows.append([*accuracies, recall, rk.metrics.compactness(results[400])])
    *accuracies, recall, compactness = np.mean(rows, axis=0)
    return f"{' / '.join(f'{it:.4f}' for it in accuracies)} | {recall:.3f} | {compactness:.3f}"


def enlarged_agreement(photo):
    """Compare the regions of a photograph at 4× its size with those at its own."""
    height, width = photo.shape[:2]
    enlarged = np.array(Image.fromarray(photo).resize((4 * width, 4 * height), Image.BICUBIC))
    small, large = rk.segment(photo), rk.segment(enlarged)[2::4, 2::4]
    return [score(large, small) for score in AGREEMENT]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds bsds500/")
    parser.add_argument("-k", default="", help="only the methods whose names hold this text")
    options = parser.parse_args()
    inputs = Inputs(options.data)
    truths = inputs.bsds / "groundTruth" / "val"
    examples = [
        (np.array(Image.open(path)), read_truths(truths / f"{path.stem}.mat"))
        for path in inputs.val_paths
    ]
    tables = {
        f"{len(examples)} val photographs | Covering | PRI | VI | Regions": (
            SEGMENTERS,
            functools.partial(segmentation_row, examples=examples),
        ),
        f"First {SUPERPIXEL_PHOTOS} | ASA at 200 / 400 / 1200 | Recall at 400 | Compactness": (
            SUPERPIXELS,
            functools.partial(superpixel_row, examples=examples[:SUPERPIXEL_PHOTOS]),
        ),
    }
    for header, (methods, row) in tables.items():
        print(f"| {header} |\n|---|{'--:|' * header.count('|')}")
        for name, method in methods.items():
            if options.k in name:
                print(f"| {name} | {row(method)} |", flush=True)
        print()
    if options.k in "`segment`":
        rows = [enlarged_agreement(photo) for photo, _ in examples[:ENLARGED_PHOTOS]]
        print(
            "The first {} at 4× their size, against their own regions at 1×: "
            "covering {:.3f}, PRI {:.3f}, VI {:.2f}.".format(len(rows), *np.mean(rows, axis=0))
        )


if __name__ == "__main__":
    main()
