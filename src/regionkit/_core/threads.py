"""One thread pool for all kernels, safe to use from many threads, from itself and after a fork."""

import contextlib
import contextvars
import functools
import os
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from regionkit._core.checks import check_count
from regionkit._core.memory import reuse_freed_blocks

Item = TypeVar("Item")
Result = TypeVar("Result")

_chosen_threads: int | None = None
_alone = contextvars.ContextVar("alone", default=False)


def set_threads(n: int | None) -> None:
    """Set how many threads regionkit uses. Results are the same on any number.

    Parameters
    ----------
    n : int or None
        ``None`` restores the default: ``REGIONKIT_THREADS``, or else the usable cores.
    """
    global _chosen_threads
    _chosen_threads = None if n is None else check_count("n", n)


def get_threads() -> int:
    """Return how many threads regionkit uses."""
    if _alone.get():
        return 1
    if _chosen_threads is not None:
        return _chosen_threads
    if text := os.environ.get("REGIONKIT_THREADS", "").strip():
        return check_count("REGIONKIT_THREADS", int(text) if text.isdecimal() else text)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Keep the calling thread's work to itself, when other tasks already fill the cores."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


def parallel_map(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply ``work`` to each item on the pool, and return the results in order.

    The caller works too, so nested calls cannot deadlock. After an error or Ctrl-C no further
    item starts.
    """
    reuse_freed_blocks()
    pending = deque(enumerate(items))
    if len(pending) < 2 or (threads := get_threads()) == 1:
        return [work(item) for _, item in pending]
    results: dict[int, Result] = {}

    def drain() -> None:
        try:
            while True:
                try:
                    index, item = pending.popleft()
                except IndexError:
                    return
                results[index] = work(item)
        finally:
            pending.clear()

    # A cancelled call stays in a busy pool's queue, and must not keep the work's arrays alive.
    weakly, n_helpers = weakref.proxy(drain), min(threads, len(pending)) - 1
    helpers = [_pool(threads - 1).submit(weakly) for _ in range(n_helpers)]
    try:
        drain()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[index] for index in range(len(results))]


def spans(length: int, item_size: int = 1, *, span_size: int = 1 << 17) -> list[slice]:
    """Cut ``range(length)`` into even slices of about ``span_size`` elements each.

    An item, such as a row, holds ``item_size`` elements. The cuts ignore the thread count, so that
    sums over them do too.
    """
    count = max(1, min(length, -(-length * item_size // span_size)))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


@functools.lru_cache(maxsize=1)
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="regionkit")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits no threads
