"""Values that wait for a later pass: in memory up to a budget, and on disk beyond it."""

import contextlib
import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import dask.config
from dask.utils import parse_bytes

Value = TypeVar("Value")

_BUDGET_SETTING = "regionkit.waiting-memory"
_DEFAULT_BUDGET = "256 MiB"

_lock = threading.RLock()  # re-entrant, as a finaliser may run at any allocation
_bytes_in_memory = 0
_open_spools: "weakref.WeakSet[_Spool]" = weakref.WeakSet()


class Stored(Generic[Value]):
    """A value put aside. It travels between processes whole, wherever it is kept."""

    def __init__(self, value: Value) -> None:
        self.__setstate__(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    def load(self) -> Value:
        """Return a fresh copy of the value."""
        value: Value = pickle.loads(self.__getstate__())
        return value

    def __getstate__(self) -> bytes:
        return self._spool.read(self._offset, self._size) if self._spool else self._bytes

    def __setstate__(self, pickled: bytes) -> None:
        budget = parse_bytes(dask.config.get(_BUDGET_SETTING, _DEFAULT_BUDGET))
        self._size, self._bytes = len(pickled), b""
        self._spool: _Spool | None = None
        with _lock:
            if _bytes_in_memory + self._size <= budget:
                self._bytes = pickled
                _account(self._size)
                weakref.finalize(self, _account, -self._size)
            else:
                self._spool = next(iter(_open_spools), None) or _Spool()
                self._offset = self._spool.append(pickled)

    def __sizeof__(self) -> int:
        return len(self._bytes)


@contextlib.contextmanager
def scratch_folder() -> Iterator[str]:
    """Yield the folder for temporary files, and explain any failure to write there."""
    folder = dask.config.get("temporary-directory", None) or tempfile.gettempdir()
    try:
        yield folder
    except OSError as error:
        raise OSError(
            f"cannot keep intermediate results in {folder}: {error.strerror}; "
            "set DASK_TEMPORARY_DIRECTORY to a folder with more room"
        ) from error


class _Spool:
    """A nameless file that lives as long as its values, and that even a killed process frees."""

    def __init__(self) -> None:
        with scratch_folder() as folder:
            self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (finalised below)
        weakref.finalize(self, _close, self._file)
        _open_spools.add(self)

    def append(self, content: bytes) -> int:
        _open_spools.discard(self)  # for good, if the write fails
        with scratch_folder():
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(content)
            self._file.flush()
        _open_spools.add(self)
        return offset

    def read(self, offset: int, size: int) -> bytes:
        with _lock:
            self._file.seek(offset)
            return self._file.read(size)


def _close(file: Any) -> None:
    with contextlib.suppress(OSError):  # closing retries a write that a full disk refused
        file.close()


def _account(size: int) -> None:
    global _bytes_in_memory
    with _lock:
        _bytes_in_memory += size
