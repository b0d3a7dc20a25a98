"""Score ``cutout`` on BSDS500 objects, from a box, from clicks and from rough masks.

Run as ``python -m benchmarks.cutout_quality DATA``. Constants were tuned with ``--split train``.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

import regionkit as rk
from regionkit.io.read.truth import read_truths

LEAST_AREA = 0.04
BOX_MARGIN = 8
LOOSE_MARGINS = 0.1, 0.2, 0.3
"""Of the object's width and height, on each side."""
GRABCUT_ROUNDS = 5
N_CLICKS = 10
COARSENING = 16
BOUNDARY_WIDTH = 3


class Case(NamedTuple):
    photo: np.ndarray
    wanted: np.ndarray
    box: tuple[int, int, int, int]


def cases(data, split="val"):
    """Yield each photograph's largest region off the border, in its coarsest human partition."""
    folder = Path(data, "bsds500")
    for path in sorted((folder / "images" / split).glob("*.jpg")):
        truth = min(read_truths(folder / "groundTruth" / split / f"{path.stem}.mat"), key=np.max)
        inner = np.setdiff1d(truth, np.r_[truth[[0, -1]].ravel(), truth[:, [0, -1]].ravel()])
        wanted = max((truth == label for label in inner), key=np.sum, default=None)
        if wanted is not None and wanted.mean() > LEAST_AREA:
            places = np.argwhere(wanted)[:, ::-1]
            # GrabCut needs some background on every side.
            first = np.maximum(places.min(axis=0) - BOX_MARGIN, 1)
            last = np.minimum(places.max(axis=0) + BOX_MARGIN, np.subtract(truth.shape[::-1], 2))
            yield Case(np.array(Image.open(path)), wanted, (*first.tolist(), *last.tolist()))


def iou(found, wanted):
    return np.count_nonzero(found & wanted) / np.count_nonzero(found | wanted)


def depths(mask):
    padded = np.pad(mask, 1).view(np.uint8)
    return cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]


def boundary_iou(found, wanted):
    """The IoU of the two masks' rims (Cheng et al. 2021)."""
    return iou(*(mask & (depths(mask) <= BOUNDARY_WIDTH) for mask in (found, wanted)))


def grabcut(photo, box, rounds=GRABCUT_ROUNDS):
    left, top, right, bottom = box
    cv2.setRNGSeed(0)
    rectangle = left, top, right - left, bottom - top
    classes, *_ = cv2.grabCut(photo, None, rectangle, None, None, rounds, cv2.GC_INIT_WITH_RECT)
    return np.isin(classes, (cv2.GC_FGD, cv2.GC_PR_FGD))


def click_session(cutter, wanted, n_clicks=N_CLICKS):
    """Click at the deepest point of the errors. Yield each mask, its CPU time and all clicks."""
    found, clicks = np.zeros_like(wanted), {"points": [], "background": []}
    for _ in range(n_clicks):
        errors = np.maximum(depths(wanted & ~found), depths(found & ~wanted))
        row, column = np.unravel_index(errors.argmax(), errors.shape)
        clicks["points" if wanted[row, column] else "background"].append((column + 0.5, row + 0.5))
        found, seconds = timed(cutter.cut, **clicks)
        yield found, seconds, clicks


def coarsened(wanted):
    """Return the share of the object in each cell of a coarser grid."""
    size = [round(length / COARSENING) for length in wanted.shape[::-1]]
    return np.array(Image.fromarray(wanted.astype(np.float32)).resize(size, Image.BOX)).clip(0, 1)


def enlarged(rough, shape, resampling):
    return np.array(Image.fromarray(rough.astype(np.float32)).resize(shape[::-1], resampling)) > 0.5


def timed(call, *arguments, **options):
    start = time.process_time()
    return call(*arguments, **options), time.process_time() - start


def box_table(examples, with_peer):
    methods = {
        "`cutout`": lambda photo, box: rk.cutout(photo, box=box),
        "`cutout`, in grey": lambda photo, box: rk.cutout(
            cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), box=box
        ),
    }
    if with_peer:
        methods[f"OpenCV `grabCut`, {GRABCUT_ROUNDS} rounds"] = grabcut
    print("| From a box | IoU | Boundary IoU | CPU, ms |\n|---|--:|--:|--:|")
    for name, method in methods.items():
        method(examples[0].photo, examples[0].box)  # may compile
        rows = []
        for photo, wanted, box in examples:
            found, seconds = timed(method, photo, box)
            rows.append((iou(found, wanted), boundary_iou(found, wanted), 1e3 * seconds))
        print("| {} | {:.3f} | {:.3f} | {:.0f} |".format(name, *np.mean(rows, axis=0)))


def loose_table(examples):
    rows = []
    for photo, wanted, _ in examples:
        cutter, places = rk.Cutter(photo), np.argwhere(wanted)[:, ::-1]
        first, last = places.min(axis=0), places.max(axis=0) + 1
        margins = np.outer(LOOSE_MARGINS, last - first)
        rows.append([iou(cutter.cut(box=(first - it, last + it)), wanted) for it in margins])
    print("\n| Margin on each side | IoU |\n|--:|--:|")
    for margin, score in zip(LOOSE_MARGINS, np.mean(rows, axis=0), strict=True):
        print(f"| {margin:.0%} | {score:.3f} |")


def click_table(examples):
    rows = [
        [(iou(found, wanted), 1e3 * it) for found, it, _ in click_session(rk.Cutter(photo), wanted)]
        for photo, wanted, _ in examples
    ]
    scores, times = np.transpose(rows)
    print("\n| Clicks | IoU | CPU of that click, ms |\n|--:|--:|--:|")
    for count in 1, 2, 3, 5, N_CLICKS:
        print(f"| {count} | {scores[count - 1].mean():.3f} | {times[count - 1].mean():.1f} |")
    usual, slow = np.percentile(times[1:], [50, 99])
    print(f"\nFurther clicks: median {usual:.1f} ms, 99th percentile {slow:.1f} ms")


def rough_table(examples):
    forms = {
        "Probabilities": coarsened,
        "Boolean": lambda wanted: coarsened(wanted) > 0.5,
        "Boolean, enlarged to blocks": lambda wanted: enlarged(
            coarsened(wanted), wanted.shape, Image.NEAREST
        ),
    }
    print("\n| Rough mask | Its IoU | Ours | Its boundary IoU | Ours |\n|---|--:|--:|--:|--:|")
    rows = {name: [] for name in forms}
    for photo, wanted, _ in examples:
        cutter = rk.Cutter(photo)
        for name, form in forms.items():
            rough = form(wanted)
            masks = enlarged(rough, wanted.shape, Image.BICUBIC), cutter.cut(rough=rough)
            rows[name].append([score(it, wanted) for score in (iou, boundary_iou) for it in masks])
    for name, scores in rows.items():
        print("| {} | {:.3f} | {:.3f} | {:.3f} | {:.3f} |".format(name, *np.mean(scores, axis=0)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds bsds500/")
    parser.add_argument("--split", default="val", choices=("val", "train"))
    parser.add_argument("--no-peer", action="store_true", help="leave out GrabCut, which is slow")
    options = parser.parse_args()
    if not (examples := list(cases(options.data, options.split))):
        raise SystemExit(f"no photographs in {options.data / 'bsds500'}")
    rk.set_threads(1)
    cv2.setNumThreads(1)
    print(f"{len(examples)} objects, on one thread\n")
    box_table(examples, not options.no_peer)
    loose_table(examples)
    click_table(examples)
    rough_table(examples)


if __name__ == "__main__":
    main()
