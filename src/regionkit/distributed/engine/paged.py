"""Working arrays that live in temporary files once they are large."""

import mmap
import os
import tempfile
import threading
import time
import weakref

import dask.config
import numpy as np
from dask.utils import parse_bytes
from numpy.typing import DTypeLike

from regionkit._core.arrays import Array
from regionkit.distributed.engine.stored import scratch_folder

_LIMIT_SETTING = "regionkit.largest-array"
_DEFAULT_LIMIT = "32 MiB"
_SECONDS_BETWEEN_RELEASES = 0.25


def paged_empty(count: int, dtype: DTypeLike) -> Array:
    """Return a 1-D array as ``np.empty`` does, on a nameless file if it is past the limit."""
    size = int(count) * np.dtype(dtype).itemsize
    if size <= parse_bytes(dask.config.get(_LIMIT_SETTING, _DEFAULT_LIMIT)):
        return np.empty(count, dtype)
    with scratch_folder() as folder, tempfile.TemporaryFile(dir=folder) as file:
        if hasattr(os, "posix_fallocate"):  # or a full disk would kill the process later
            os.posix_fallocate(file.fileno(), 0, size)
        file.truncate(size)
        mapping = mmap.mmap(file.fileno(), size)
    if hasattr(mmap, "MADV_DONTNEED"):
        threading.Thread(target=_keep_releasing, args=[weakref.ref(mapping)], daemon=True).start()
    return np.frombuffer(mapping, dtype)


def is_paged(array: Array) -> bool:
    """Tell whether an array is on a file."""
    return isinstance(array.base, memoryview) and isinstance(array.base.obj, mmap.mmap)


def _keep_releasing(reference: "weakref.ref[mmap.mmap]") -> None:
    """Hand a mapping's pages back to the file's cache for as long as the mapping lives.

    Left mapped they would count as the process's memory, and Dask kills a worker for that.
    """
    while (mapping := reference()) is not None:
        mapping.madvise(mmap.MADV_DONTNEED)
        del mapping
        time.sleep(_SECONDS_BETWEEN_RELEASES)
