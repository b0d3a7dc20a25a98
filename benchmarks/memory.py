"""The peak memory of each region command, beside the estimate that it declares."""

import argparse
import contextlib
import math
import shlex
import tempfile
import tracemalloc
from pathlib import Path

import click
import numpy as np
import tifffile
from click.testing import CliRunner

import regionkit as rk
from benchmarks.inputs import Inputs
from regionkit.cli.frame.memory import Extent
from regionkit.cli.main import cli

JOBS = [
    "segment",
    "segment --region-size 100",
    "segment --leaves pixels --linkage ward",
    "segment --leaves pixels",
    "hierarchy",
    "superpixels",
    "superpixels -n {hundredth}",
    "superpixels -n {hundredth} --quick",
    "minstpixel",
    "felzenszwalb",
    "felzenszwalb --connectivity {faces}",
    "watershed --markers markers.npy",
    "objects",
    "objects --split-touching",
    "objects --model nuclei",
    "components",
    "components --min-size 5",
    "export",
    "kmeans -k 8",
    "kmeans -k 8 --position-weight 0.1",
    "isodata --max-k 8",
    "heng --max-k 8",
    "agglomerative",
    "agglomerative --adjacent",
    "divisive",
    "normalized-cut",
    "min-cut",
    "eigenvector",
]
_TAKE_CLASSES = ("components", "export")
_MERGE_PIXELS = ("--leaves pixels", "--adjacent")  # slow, and alike at any size
_MARKER_STEP = 16


def images(inputs):
    """Return, by name, the axes of each kind of image and what makes one of a spatial shape."""
    stack = rk.read(inputs.data / "real" / "nuclei_3d_anisotropic.tif").bands
    return {
        "photos": ("YXS", lambda shape: _mirrored(inputs.large, shape)),
        "12 bands": ("YXC", lambda shape: _bands(_mirrored(inputs.large, shape))),
        "noise": ("YXS", lambda shape: noise(shape, 3)),
        "ramp": ("YXC", ramp),
        "bowl": ("YXC", bowl),
        "stack": ("ZYXC", lambda shape: _mirrored(stack, shape)),
        "3-D noise": ("ZYXC", lambda shape: noise(shape, 6)),
        "3-D ramp": ("ZYXC", ramp),
        "3-D bowl": ("ZYXC", bowl),
    }


def noise(shape, n_bands):
    return np.random.default_rng(0).integers(0, 256, (*shape, n_bands), np.uint8)


def ramp(shape):
    """Make an 8-bit slope, whose terraces cross the whole image."""
    return _slope(shape, 1).astype(np.uint8)


def bowl(shape):
    return _slope(shape, 2).astype(np.float32)


def _slope(shape, power):
    axes = np.ix_(*(np.linspace(0, 1, length) ** power for length in shape))
    return sum(rise * axis for rise, axis in zip((130, 80, 40), axes, strict=False))[..., None]


def _mirrored(bands, shape):
    bands = bands[tuple(map(slice, shape))]
    missing = [(0, want - have) for want, have in zip(shape, bands.shape, strict=False)]
    return np.pad(bands, [*missing, (0, 0)], mode="symmetric")


def _bands(photos):
    """Make a scene of twelve float bands, with a corner missing."""
    scene = np.dstack([np.roll(photos, shift, axis=1) for shift in range(4)]).astype(np.float32)
    scene[: len(scene) // 8, : len(scene) // 8] = np.nan
    return scene


def prepare(job, bands, axes):
    """Write a job's inputs to the current folder. Return its arguments, and the pixels written."""
    shape = bands.shape[:-1]
    if job.startswith(_TAKE_CLASSES):
        bands, axes = np.nan_to_num(bands[..., :1]).astype(np.uint16), axes.replace("S", "C")
    if axes.endswith("S"):
        tifffile.imwrite("image.tif", bands, photometric="rgb")
    else:
        planes, axes = np.moveaxis(bands, -1, 0), f"C{axes[:-1]}"
        tifffile.imwrite("image.tif", planes, photometric="minisblack", metadata={"axes": axes})
    if "markers.npy" in job:
        markers = np.zeros(shape, np.int32)
        seeds = markers[(slice(None, None, _MARKER_STEP),) * len(shape)]
        seeds[...] = np.arange(1, seeds.size + 1).reshape(seeds.shape)
        np.save("markers.npy", markers)
    words = job.format(hundredth=math.prod(shape) // 100, faces=2 * len(shape))
    return [*shlex.split(words), "image.tif", "--in-memory"], bands


def run(arguments):
    result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    if result.exit_code:
        raise RuntimeError(f"{shlex.join(arguments)}: {result.output}")


def traced_peak(arguments, bands):
    """Return the most bytes that a command holds at once, beyond its decoded input."""
    tracemalloc.start()
    try:
        run(arguments)
        return tracemalloc.get_traced_memory()[1] - bands.nbytes
    finally:
        tracemalloc.stop()


def estimate(arguments, bands):
    name, *rest = arguments
    command = cli.get_command(click.Context(cli), name)
    job = command.job(command.make_context(name, rest))
    return job.method.memory(Extent(bands.shape[:-1], bands.shape[-1]), job.arguments)


def _shape(axes, megapixels):
    if "Z" in axes:
        return (round(64 * megapixels), 128, 128)
    return (round(1024 * megapixels), 1024)


def _measure(job, axes, make, megapixels):
    """Return the peak in bytes a pixel, and the estimate over the peak."""
    if any(option in job for option in _MERGE_PIXELS):
        megapixels /= 8
    run(prepare(job, make(_shape(axes, megapixels / 6)), axes)[0])  # imports and compiles
    arguments, bands = prepare(job, make(_shape(axes, megapixels)), axes)
    peak = traced_peak(arguments, bands)
    return peak / math.prod(bands.shape[:-1]), estimate(arguments, bands) / peak


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.memory", description=__doc__)
    parser.add_argument("data", help="a folder that holds bsds500/ and real/")
    parser.add_argument("-k", default="", help="only jobs that contain this text")
    parser.add_argument("--megapixels", type=float, default=2)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    rk.set_threads(arguments.threads)
    kinds = images(Inputs(Path(arguments.data).resolve()))
    print(f"| Command | {' | '.join(kinds)} | Estimate over peak |")
    print("|---|" + "--:|" * (len(kinds) + 1))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for job in (job for job in JOBS if arguments.k in job):
            figures = [_measure(job, *kind, arguments.megapixels) for kind in kinds.values()]
            peaks, ratios = zip(*figures, strict=True)
            cells = " | ".join(f"{peak:,.0f}" for peak in peaks)
            print(f"| `{job}` | {cells} | {min(ratios):.1f}–{max(ratios):.1f}× |", flush=True)


if __name__ == "__main__":
    main()
