"""Where a job's work runs: in memory, chunk by chunk, or on a cluster."""

import contextlib
import dataclasses
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import regionkit as rk
from regionkit._core import memory
from regionkit._core.checks import require_extra
from regionkit._core.notices import gathered_notices, notice
from regionkit._core.routing import is_lazy
from regionkit._core.threads import one_thread
from regionkit.cli.frame.batch import Batch, run_batch
from regionkit.cli.frame.job import Job
from regionkit.cli.frame.memory import Extent
from regionkit.cli.frame.messages import say
from regionkit.cli.frame.plan import Files
from regionkit.cli.frame.reader import Reader
from regionkit.dispatch import runs_on_dask
from regionkit.io.errors import RefusedError, TooLargeError
from regionkit.io.read.options import Header
from regionkit.io.zarr_folder import is_zarr

if TYPE_CHECKING:
    from regionkit.distributed.engine.schedulers import Cluster

Result = TypeVar("Result")

# An image of this many samples keeps all cores busy alone, so a batch takes one such at a time.
_LARGE_IMAGE = 50_000_000
_large_image_turn = threading.Lock()


class _NeedsChunksError(Exception):
    """An image was given to one worker of a cluster, but has to be spread over all of them."""


def run_inputs(
    process: Callable[[Job, Files], Result], job: Job, inputs: Sequence[Files]
) -> Batch[Result]:
    """Process each input here, or on the cluster of the job's scheduler."""
    if job.scheduler is None or not inputs:
        return run_batch({it.source: functools.partial(process, job, it) for it in inputs})
    require_extra("dask", "--scheduler")
    from regionkit.distributed.engine.schedulers import Cluster

    with Cluster(job.scheduler) as cluster:
        if not (n_threads := cluster.n_threads):
            say(f"waiting for workers to join {job.scheduler}")
        if job.lazy is None and len(inputs) == 1:
            job = dataclasses.replace(job, lazy=True)
        work = functools.partial(_on_cluster, cluster, process, job)
        # Twice the threads, so that a worker never waits for its next file.
        at_once = 2 * max(n_threads, rk.get_threads())
        return run_batch({it.source: functools.partial(work, it) for it in inputs}, at_once)


def open_input(read_with: Callable[[Reader], Result], job: Job, files: Files) -> Result:
    """Read an input into memory if the work on it fits there, and otherwise lazily."""

    def read(**choices: Any) -> Result:
        return read_with(dataclasses.replace(job.reader, **choices))

    def fits_or_refuse(header: Header) -> bool:
        try:
            memory.check_fits(_peak_bytes(job, header), f"{job.method.name}, which has no chunks,")
        except ValueError as error:
            raise RefusedError(f"{error}; --in-memory tries all the same") from None
        return True

    if job.lazy is not None:
        return read(lazy=job.lazy)
    if not (job.method.reads_labels or runs_on_dask(job.method.name)):
        return read(fits=fits_or_refuse)
    if not any(map(is_zarr, files.bands or [files.source])):
        try:
            return read(fits=lambda header: memory.fits(_peak_bytes(job, header)))
        except TooLargeError as error:
            require_extra("dask", f"{error}. Without --in-memory, it")
    if job.on_worker:
        raise _NeedsChunksError
    return read(lazy=True)


@contextlib.contextmanager
def share_of_cores(image: "rk.Image", job: Job, n_inputs: int) -> Iterator[None]:
    """Give one of a batch's images all the cores or one. A lazy image gets a progress bar."""
    n_bytes = _peak_bytes(job, Header(image.shape, image.axes, image.pixels.dtype))
    leaves_room = memory.fits(n_bytes * min(n_inputs, rk.get_threads()))
    with contextlib.ExitStack() as stack:
        if is_lazy(image) or image.pixels.size > _LARGE_IMAGE or not leaves_room:
            stack.enter_context(_large_image_turn)
        elif n_inputs >= 2 * rk.get_threads():
            stack.enter_context(one_thread())
        if is_lazy(image):
            from regionkit.distributed.engine.schedulers import with_progress

            stack.enter_context(with_progress(image.name))
        yield


def _peak_bytes(job: Job, header: Header) -> int:
    """Estimate the peak memory for an image, all of whose time points are decoded."""
    shape = header.lengths("ZYX")
    extent = Extent(shape[-2:] if shape[:-2] == (1,) else shape, header.n_channels)
    n_copies = 1 + (header.n_channels > 1)  # pixels that lack some bands are filled in a copy
    return n_copies * header.n_bytes + job.method.memory(extent, job.arguments)


def _on_cluster(
    cluster: "Cluster", process: Callable[[Job, Files], Result], job: Job, files: Files
) -> Result:
    """Hand a file to one worker, unless it has to be spread over all of them in chunks."""

    def on_worker(whole: Files) -> tuple[Result, list[str]]:
        with gathered_notices() as lines:
            return process(dataclasses.replace(job, on_worker=True), whole), lines

    if job.lazy is False or not (job.lazy or is_zarr(files.source)):
        with contextlib.suppress(_NeedsChunksError):
            result, lines = cluster.call(functools.partial(on_worker, _absolute(files)))
            for line in lines:
                notice(line)
            return result
    with cluster.computing():
        return process(dataclasses.replace(job, lazy=True), files)


def _absolute(files: Files) -> Files:
    """Workers have current folders of their own."""
    return Files(
        files.source.absolute(),
        {option: path.absolute() for option, path in files.companions.items()},
        [path.absolute() for path in files.outputs],
        {option: path.absolute() for option, path in files.named.items()},
        tuple(path.absolute() for path in files.bands),
        {path.absolute(): template.absolute() for path, template in files.timed.items()},
    )
