"""Where a command's work runs: in memory, chunk by chunk, or on a cluster."""

import contextlib
import dataclasses
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

import regionkit as rk
from regionkit._core import memory
from regionkit._core.checks import require_extra
from regionkit._core.notices import gathered_notices, notice
from regionkit._core.routing import is_lazy
from regionkit._core.threads import one_thread
from regionkit.cli.batch import Batch, run_batch
from regionkit.cli.messages import say
from regionkit.cli.plan import Files
from regionkit.cli.workload import NeedsChunksError, Workload
from regionkit.io.zarr_folder import is_zarr

if TYPE_CHECKING:
    from regionkit.distributed.engine.schedulers import Cluster

Result = TypeVar("Result")

# An image of this many samples keeps all cores busy alone, so a batch takes one such at a time.
_LARGE_IMAGE = 50_000_000
_large_image_turn = threading.Lock()


def run_jobs(
    process: Callable[[Workload, Files], Result],
    workload: Workload,
    jobs: Sequence[Files],
    scheduler: str | None,
) -> Batch[Result]:
    """Process each input here, or on the cluster of a scheduler."""
    if scheduler is None or not jobs:
        return run_batch({job.source: functools.partial(process, workload, job) for job in jobs})
    require_extra("dask", "--scheduler")
    from regionkit.distributed.engine.schedulers import Cluster

    if workload.lazy is None and len(jobs) == 1:
        workload = dataclasses.replace(workload, lazy=True)
    with Cluster(scheduler) as cluster:
        if not (n_threads := cluster.n_threads):
            say(f"waiting for workers to join {scheduler}")
        work = functools.partial(_on_cluster, cluster, process, workload)
        # Twice the threads, so that a worker never waits for its next file.
        at_once = 2 * max(n_threads, rk.get_threads())
        return run_batch({job.source: functools.partial(work, job) for job in jobs}, at_once)


@contextlib.contextmanager
def share_of_cores(image: "rk.Image", workload: Workload, n_jobs: int) -> Iterator[None]:
    """Give one of a batch's images all the cores or one. A lazy image gets a progress bar."""
    from regionkit.io.read.options import Header

    n_bytes = workload.bytes_for(Header(image.shape, image.axes, image.pixels.dtype))
    leaves_room = memory.fits(n_bytes * min(n_jobs, rk.get_threads()))
    with contextlib.ExitStack() as stack:
        if is_lazy(image) or image.pixels.size > _LARGE_IMAGE or not leaves_room:
            stack.enter_context(_large_image_turn)
        elif n_jobs >= 2 * rk.get_threads():
            stack.enter_context(one_thread())
        if is_lazy(image):
            from regionkit.distributed.engine.schedulers import with_progress

            stack.enter_context(with_progress(image.name))
        yield


def _on_cluster(
    cluster: "Cluster", process: Callable[[Workload, Files], Result], workload: Workload, job: Files
) -> Result:
    """Hand a file to one worker, unless it has to be spread over all of them in chunks."""
    if workload.lazy is False or not (workload.lazy or is_zarr(job.source)):
        whole = dataclasses.replace(workload, on_worker=True)
        work = functools.partial(process, whole, _absolute(job))
        with contextlib.suppress(NeedsChunksError):
            result, lines = cluster.call(functools.partial(_with_notices, work))
            for line in lines:
                notice(line)
            return result
    with cluster.computing():
        return process(dataclasses.replace(workload, lazy=True), job)


def _with_notices(work: Callable[[], Result]) -> tuple[Result, list[str]]:
    with gathered_notices() as lines:
        return work(), lines


def _absolute(job: Files) -> Files:
    """Workers have current folders of their own."""
    return Files(
        job.source.absolute(),
        {option: path.absolute() for option, path in job.companions.items()},
        [path.absolute() for path in job.outputs],
        {option: path.absolute() for option, path in job.named.items()},
        tuple(path.absolute() for path in job.bands),
    )
