"""Compute the chunks' values, to keep them or to hand them to the caller one at a time."""

import contextlib
import sys
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, TypeVar

import dask.array as da
import dask.config
import dask.threaded
import numpy as np
from dask.base import get_scheduler
from dask.callbacks import Callback
from dask.system import CPU_COUNT

from regionkit._core.progress import Progress
from regionkit.distributed.engine.chunks import Key, PerChunk, map_chunks
from regionkit.distributed.engine.stored import Stored

Value = TypeVar("Value")

PROGRESS_SETTING = "regionkit.cluster-progress"


def stream(values: PerChunk[Value]) -> Iterator[Value]:
    """Compute the values, and yield them as they come, in raster order of their chunks.

    Those that are ready before their turn wait as ``Stored``, on the workers if there are any.
    """
    waiting = map_chunks(Stored, values)
    keys = waiting.__dask_keys__()
    results = _from_cluster if _is_on_cluster() else _from_this_machine
    for result in results(
        get_scheduler() or dask.threaded.get, waiting.graph.cull(set(keys)), keys
    ):
        yield result.load()


def hold(values: PerChunk[Value]) -> PerChunk[Value]:
    """Compute the values now, for several later uses. A cluster recomputes any that it loses."""
    waiting = map_chunks(Stored, values)
    one_a_chunk = tuple((1,) * len(lengths) for lengths in values.grid.chunks)
    meta = np.empty((0, 0, 0), object)
    held = da.Array(waiting.graph, waiting.name, one_a_chunk, meta=meta).persist()
    if _is_on_cluster() and dask.config.get(PROGRESS_SETTING, False):
        from distributed import progress

        with contextlib.redirect_stdout(sys.stderr):
            progress(held, notebook=False)
    return map_chunks(Stored.load, PerChunk(values.grid, held.name, held.dask))


def _is_on_cluster() -> bool:
    return hasattr(get_scheduler(), "__self__")  # it is then the method of a client


def _from_cluster(compute: Any, graph: Any, keys: list[Key]) -> Iterator[Stored[Any]]:
    futures = deque(compute(graph, keys, sync=False))
    for _ in Progress(
        keys, unit="chunk", leave=False, disable=not dask.config.get(PROGRESS_SETTING, False)
    ):
        yield futures.popleft().result()


def _from_this_machine(compute: Any, graph: Any, keys: list[Key]) -> Iterator[Stored[Any]]:
    """Run Dask's scheduler on a thread of its own, which stops when the caller loses interest."""
    futures: dict[Key, Future[Stored[Any]]] = {key: Future() for key in keys}
    abandoned = threading.Event()

    def deliver(key: Key, result: Any, *_: object) -> None:
        if abandoned.is_set():
            raise CancelledError
        if key in futures:
            futures[key].set_result(result)

    callbacks = [(None, None, None, deliver, None), *Callback.active]
    # Off the main thread Dask would make a pool with more threads than cores, and never free it.
    own_pool = ThreadPoolExecutor(dask.config.get("num_workers", None) or CPU_COUNT)
    pool = dask.config.get("pool", None) or own_pool

    def run() -> None:
        try:
            with own_pool:
                compute(graph, keys, callbacks=callbacks, pool=pool)
        except BaseException as error:
            for future in futures.values():
                if not future.done():
                    future.set_exception(error)

    scheduler = threading.Thread(target=run, daemon=True)
    scheduler.start()
    try:
        for future in futures.values():
            yield future.result()
    finally:
        abandoned.set()
        scheduler.join()
