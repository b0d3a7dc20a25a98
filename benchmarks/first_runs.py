"""Time each command's very first run, compiling included: ``python -m benchmarks.first_runs``."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import seconds
from docs.samples import write_samples

COMMANDS = [
    "segment photo.jpg",
    "segment scene.tif -o a.gpkg --simplify 1.5",
    "segment stack.tif",
    "superpixels photo.jpg -o a.npz",
    "felzenszwalb photo.jpg",
    "watershed photos/coffee.jpg --markers masks/",
    "minstpixel photo.jpg",
    "objects stack.tif --split-touching -o a.csv",
    "kmeans photo.jpg -k auto",
    "normalized-cut photo.jpg",
    "export masks/ -o a.json",
    "cutout photo.jpg --box 170,15,410,310",
    "trace logo.png",
    "describe part.png",
    "snake part.png --circle 210,210,200",
]


def main(wanted=""):
    print("| Command | First run, s | Later, s |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        write_samples(Path(folder))
        for at, command in enumerate(COMMANDS):
            if wanted not in command:
                continue
            run = partial(
                subprocess.run,
                [Path(sys.executable).with_name("regionkit"), *command.split()],
                cwd=folder,
                env=os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache{at}"},
                check=True,
                capture_output=True,
            )
            print(f"| `{command}` | {seconds(run):.1f} | {seconds(run):.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
