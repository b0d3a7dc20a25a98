"""How ``felzenszwalb`` grows in memory, and how much a chunk leaves to its neighbours.

Usage: python -m benchmarks.felzenszwalb DATA
"""

import sys
import time
import timeit

import numpy as np

import regionkit as rk
from benchmarks.harness import peak_bytes
from benchmarks.inputs import Inputs
from benchmarks.memory import images
from benchmarks.scenes import KINDS, Scene
from regionkit._core.box import Box
from regionkit.image.arguments import as_raster
from regionkit.segmentation.felzenszwalb.block import ImageBlock, sweep_block
from regionkit.segmentation.felzenszwalb.method import plan_sweeps

OPTIONS = {"scale": 300, "sigma": 0.8, "min_size": 20, "connectivity": None}
SIDES = (2000, 6325)
CHUNK_SIDES = (512, 2048)
STACK_SHAPES = ((37, 104, 104), (74, 232, 232), (111, 330, 330))
MARGIN = 64
EVERYTHING = np.s_[:, :]


def main(data):
    inputs = Inputs(data)
    print("| Photographs | ns a pixel | Against the first | Peak, bytes a pixel |")
    print("|---|--:|--:|--:|")
    costs = [_cost(Scene("photographs", side, inputs).window(*EVERYTHING)) for side in SIDES]
    for side, (ns, peak) in zip(SIDES, costs, strict=True):
        print(f"| {side**2 / 1e6:.0f} MP | {ns:.0f} | {ns / costs[0][0]:.2f}× | {peak:.0f} |")

    print("\n| A real stack, mirrored | CPU ns a voxel | Peak, bytes a voxel |\n|---|--:|--:|")
    _, mirrored_stack = images(inputs)["stack"]
    for stack in map(mirrored_stack, STACK_SHAPES):
        ns, peak = _cost(stack, {"channel_axis": -1}, time.process_time)
        print(f"| {stack.size / 1e6:.1f} million voxels | {ns:.0f} | {peak:.0f} |")

    seams = " | ".join(f"Seam of a {side}² chunk, MB" for side in CHUNK_SIDES)
    print(f"\n| Image | ns a pixel | Peak, bytes a pixel | {seams} | Bytes a border pixel |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind in KINDS:
        image = Scene(kind, CHUNK_SIDES[-1] + 2 * MARGIN, inputs).window(*EVERYTHING)
        ns, peak = _cost(image)
        sizes = [_seam_bytes(image, side) for side in CHUNK_SIDES]
        seams = " | ".join(f"{size / 1e6:.2f}" for size in sizes)
        per_border_pixel = sizes[-1] / (4 * CHUNK_SIDES[-1])
        print(f"| {kind} | {ns:.0f} | {peak:.0f} | {seams} | {per_border_pixel:,.0f} |")


def _cost(image, options=OPTIONS, timer=time.perf_counter):
    """Return nanoseconds and peak bytes, a pixel."""

    def segment():
        return rk.felzenszwalb(image, **options)

    segment()  # loads the kernels
    n_pixels, peak = image[..., 0].size, peak_bytes(segment)
    return 1e9 * min(
        timeit.repeat(segment, timer=timer, number=1, repeat=3)
    ) / n_pixels, peak / n_pixels


def _seam_bytes(image, side):
    """Return the size of what a chunk with neighbours on all sides hands up the tree."""
    raster = as_raster(image)
    plan = plan_sweeps(raster, **OPTIONS)
    window = Box.of(raster.bands.shape[:3])
    box = window._replace(start=(0, MARGIN, MARGIN), stop=(1, MARGIN + side, MARGIN + side))
    block = ImageBlock(box, window, raster.samples, None)
    return sum(array.nbytes for array in sweep_block(block, plan).seam)


if __name__ == "__main__":
    main(*sys.argv[1:])
