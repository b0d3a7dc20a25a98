"""How often a boundary lies on a chunk border, against other rows and columns.

Boundaries through flat areas stay where a coarse level put them, so lines at round numbers hold
more of them, with or without chunks. Those lines are the fair comparison.

Run as ``python -m benchmarks.seams DATA``.
"""

import argparse

import dask.array as da
import numpy as np

import regionkit as rk
from benchmarks.inputs import Inputs

CHUNK_SIDE = 512  # also that of the tiles in which `segment` merges small regions
ROUND_NUMBER = 32
METHODS = {
    "`superpixels`, 9,600 regions": lambda image: rk.superpixels(image, 9600),
    "`superpixels`, 400 regions": lambda image: rk.superpixels(image, 400),
    "`segment`, regions of 2,000 pixels": lambda image: rk.segment(image, region_size=2000),
    "`segment`, regions of 125 pixels": lambda image: rk.segment(image, region_size=125),
}


def boundary_shares(labels):
    """Return the share of sides that are boundaries: on borders, round lines and all others."""
    per_line = [(lines[1:] != lines[:-1]).mean(axis=1) for lines in (labels, labels.T)]
    shares = np.concatenate(per_line)
    places = np.concatenate([np.arange(len(it)) + 1 for it in per_line])
    is_border, is_round = places % CHUNK_SIDE == 0, places % ROUND_NUMBER == 0
    return [shares[chosen].mean() for chosen in (is_border, is_round & ~is_border, ~is_border)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds bsds500/")
    photo = Inputs(parser.parse_args().data).mosaic(7, 5)
    lazy = da.from_array(photo, (CHUNK_SIDE, CHUNK_SIDE, 3))
    print("| Method | Chunk borders | Other multiples of 32 | All other lines | Equal to memory |")
    print("|---|--:|--:|--:|--:|")
    for name, method in METHODS.items():
        labels = method(lazy).compute()
        shares = " | ".join(f"{share:.2%}" for share in boundary_shares(labels))
        print(f"| {name} | {shares} | {np.mean(labels == method(photo)):.1%} |")


if __name__ == "__main__":
    main()
