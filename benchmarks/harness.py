"""Time our call and a peer's in turn, check that they agree, and report the ratio."""

import contextlib
import dataclasses
import os
import statistics
import time
import tracemalloc
from collections.abc import Callable
from unittest import mock

from threadpoolctl import threadpool_limits

SECONDS_PER_JOB = 1.0
MOST_ROUNDS = 40
_ONCE_SECONDS = 30  # a peer that takes longer runs only once
# A slow peer is timed again on one thread only if its CPU time shows that it used more.
_SLOW_SECONDS, _THREADED = 0.2, 1.15
HEADER = (
    "| Job | Input | Ours, ms | Peak, MB | Peer | Peer, ms | Ratio | One thread | Agreement |\n"
    "|---|---|--:|--:|---|--:|--:|--:|---|"
)


@dataclasses.dataclass
class Job:
    """One row of the table.

    ``check`` receives our result and the peer's (``None`` without a peer). It asserts that they
    agree, and returns a few words on how well.
    """

    name: str
    input: str
    ours: Callable
    check: Callable
    peer_name: str = ""
    peer: Callable | None = None
    _: dataclasses.KW_ONLY
    in_process: bool = True
    """False if ours is a process of its own, whose memory is not seen from here."""


def run(job):
    """Return the job's row. Times are medians of alternating calls, after one untimed call each."""
    ours = job.ours()
    started, cpu_started = time.perf_counter(), time.process_time()
    peers = job.peer() if job.peer else None
    first_time = time.perf_counter() - started
    cpu_share = (time.process_time() - cpu_started) / first_time
    agreement = job.check(ours, peers)
    our_time, peer_time = _medians(job.ours, job.peer if first_time < _ONCE_SECONDS else None)
    peer_time = peer_time or first_time
    peak = _figure(peak_bytes(job.ours) / 1e6) if job.in_process else ""
    cells = [job.name, job.input, _figure(1e3 * our_time), peak]
    if job.peer:
        is_unchanged = peer_time > _SLOW_SECONDS and cpu_share < _THREADED and job.in_process
        with one_thread():
            alone, peer_alone = _medians(job.ours, None if is_unchanged else job.peer)
        ratios = peer_time / our_time, (peer_alone or peer_time) / alone
        cells += [job.peer_name, _figure(1e3 * peer_time), *(f"{_figure(it)}×" for it in ratios)]
    else:
        cells += [""] * 4
    return f"| {' | '.join([*cells, agreement])} |"


@contextlib.contextmanager
def one_thread():
    """Hold regionkit, the peers and any processes that they start to one thread each."""
    import cv2
    import dask

    variables = dict.fromkeys(["REGIONKIT_THREADS", "OMP_NUM_THREADS"], "1")
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with (
            mock.patch.dict(os.environ, variables),
            threadpool_limits(1),
            dask.config.set(num_workers=1),
        ):
            yield
    finally:
        cv2.setNumThreads(before)


def _medians(our_call, peer_call):
    ours, peers = [], []
    while len(ours) < 3 or (len(ours) < MOST_ROUNDS and sum(ours + peers) < SECONDS_PER_JOB):
        ours.append(seconds(our_call))
        if peer_call and sum(peers) < 2 * SECONDS_PER_JOB:
            peers.append(seconds(peer_call))
    return statistics.median(ours), statistics.median(peers) if peers else None


def peak_bytes(call):
    """Return the most memory that a call holds at once. Kernels allocate nothing unseen."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
