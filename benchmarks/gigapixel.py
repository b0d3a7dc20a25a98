"""``regionkit felzenszwalb`` or ``segment`` on a Zarr image that is too large for memory."""

import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import NamedTuple

import click
import psutil
import zarr
from distributed import LocalCluster

import regionkit as rk
from benchmarks.inputs import Inputs
from benchmarks.scenes import KINDS, Scene

SCALE = 300
STORED_CHUNK = 1024
IN_MEMORY_SIDE = 4096
SECONDS_BETWEEN_SAMPLES = 0.05


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


@click.command()
@click.argument("data", type=click.Path(exists=True))
@click.option("--gigapixels", default=1.0, show_default=True, help="The larger of two sizes.")
@click.option("--kind", type=click.Choice(KINDS), default=KINDS[0], show_default=True)
@click.option("--workers/--no-workers", default=True, help="Compare one worker process with two.")
@click.option("--region-size", type=float, help="Run segment with this, and not felzenszwalb.")
def main(data, gigapixels, kind, workers, region_size):
    """Time the whole command, reading and writing included, at a tenth of a size and at it."""
    inputs = Inputs(data)
    job = (
        ("segment", "region_size", region_size) if region_size else ("felzenszwalb", "scale", SCALE)
    )
    in_memory = _time_in_memory(job, Scene(kind, IN_MEMORY_SIDE, inputs))
    print(f"In memory, {kind}: {in_memory:.0f} ns a pixel.\n")
    print("| Gigapixels | Seconds | CPU seconds | ns a pixel | Against memory | Peak, GB |")
    print("|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        smaller, larger = Path(folder, "smaller.zarr"), Path(folder, "larger.zarr")
        for path, size in ((smaller, gigapixels / 10), (larger, gigapixels)):
            side = math.isqrt(round(size * 1e9))
            _store(Scene(kind, side, inputs), path)
            run = _run_command(job, path)
            per_pixel = 1e9 * run.seconds / side**2
            print(
                f"| {size:g} | {run.seconds:.1f} | {run.cpu_seconds:.1f} | {per_pixel:.0f} "
                f"| {per_pixel / in_memory:.2f}× | {run.peak_bytes / 1e9:.2f} |",
                flush=True,
            )
        if workers:
            one, two = (_time_on_cluster(job, smaller, larger, count) for count in (1, 2))
            print(
                f"\n{gigapixels:g} gigapixels take {one:.1f} s on one worker process, and "
                f"{two:.1f} s on two: {one / two:.2f}×."
            )


def _time_in_memory(job, scene):
    (method, option, value), image = job, scene.window(slice(None), slice(None))
    seconds = timeit.repeat(
        lambda: getattr(rk, method)(image, **{option: value}), number=1, repeat=3
    )
    return 1e9 * min(seconds) / image[..., 0].size


def _store(scene, path):
    chunks = (STORED_CHUNK, STORED_CHUNK, 3)
    array = zarr.create_array(path, shape=scene.shape, chunks=chunks, dtype=scene.dtype)
    step = 4 * STORED_CHUNK
    bands = [slice(start, start + step) for start in range(0, scene.shape[0], step)]
    for rows, columns in itertools.product(bands, bands):
        array[rows, columns] = scene.window(rows, columns)


def _run_command(job, path, *options):
    """Run the command in a process of its own, and sample its resident memory."""
    program = Path(sys.executable).with_name("regionkit")
    (method, option, value), output = job, path.with_suffix(".labels.zarr")
    arguments = [
        program,
        method,
        path,
        f"--{option.replace('_', '-')}={value}",
        "-o",
        output,
        *options,
    ]
    with tempfile.TemporaryFile("w+") as messages:
        before, start, peak = os.times(), time.perf_counter(), 0
        process = psutil.Popen(arguments, stderr=messages, stdin=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(SECONDS_BETWEEN_SAMPLES)
        seconds, after = time.perf_counter() - start, os.times()
        if process.returncode:
            messages.seek(0)
            raise click.ClickException(messages.read()[-2000:])
    return Run(seconds, sum(after[2:4]) - sum(before[2:4]), peak)


def _time_on_cluster(job, first, second, n_workers):
    """Time the second of two images, as a cluster in use has its modules loaded."""
    with LocalCluster(n_workers=n_workers, threads_per_worker=1, dashboard_address=None) as cluster:
        runs = [
            _run_command(job, path, "--scheduler", cluster.scheduler_address)
            for path in (first, second)
        ]
    return runs[-1].seconds


if __name__ == "__main__":
    main()
