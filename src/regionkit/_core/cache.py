"""A disk cache for compiled kernels that is never stale and is safe across processes.

Numba's own cache misses edits to other files and to the bounds-checking flag, and its shared index
can pair one signature with another's code. Here each entry is one file, named after all that its
code depends on.
"""

import contextlib
import functools
import hashlib
import inspect
import logging
import pickle
import re
import uuid
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

_SOURCE_ROOT = Path(__file__).parents[2]
_PACKAGE_IMPORT = re.compile(rb"\nfrom (regionkit[\w.]*) import (\([^)]*\)|.*)")
_CHECKSUM_BYTES = 4


def attach_cache(dispatcher: Any) -> None:
    """Cache a Numba dispatcher's code, unless no cache folder can be written."""
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _KernelCache(dispatcher.py_func)


class _KernelCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._codec: Any = caching.CompileResultCacheImpl(function)
        self._folder = Path(self._codec.locator.get_cache_path())
        self._name = f"{function.__name__}-{_digest(function.__module__, function.__qualname__)}"
        # Read now: by the first call, the files may no longer hold the code that was imported.
        self._version = _digest(*sorted(_source_digests(function)))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Kernels use no runtime, so Numba's slow refresh of the context is not needed to load one.
        try:
            entry = self._path(sig, target_context.codegen()).read_bytes()
        except OSError:
            entry = b""
        payload = entry[_CHECKSUM_BYTES:]
        if entry[:_CHECKSUM_BYTES] != _checksum(payload):  # damaged machine code would crash
            _announce_compiling()
            return None
        return self._codec.rebuild(target_context, pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not self._codec.check_cachable(cres):
            return
        path = self._path(sig, cres.codegen)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):  # a full disk only costs the next run its cache
            payload = serialize.dumps(self._codec.reduce(cres))
            draft.write_bytes(_checksum(payload) + payload)
            draft.replace(path)
            for entry in self._folder.glob(f"{self._name}-*"):
                if self._version not in entry.name:
                    entry.unlink()

    def _path(self, signature: Any, codegen: Any) -> Path:
        bounds_checking = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
        variant = _digest(
            signature,
            codegen.magic_tuple(),
            bounds_checking,
            numba.__version__,
            self._codec.filename_base,
        )
        return self._folder / f"{self._name}-{self._version}-{variant}.nbc"


def _checksum(payload: bytes) -> bytes:
    """Return a CRC, started from the length so that an entry of nothing but zeros fails it."""
    return zlib.crc32(payload, len(payload) + 1).to_bytes(_CHECKSUM_BYTES)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _source_digests(function: Callable[..., Any]) -> Iterator[str]:
    """Digest the function's file, the package files it imports, and those of its closure."""
    pending, seen = [Path(inspect.getfile(function))], set()
    while pending:
        if (path := pending.pop()) not in seen:
            seen.add(path)
            digest, imports = _scan(path)
            pending += imports
            yield digest
    for cell in function.__closure__ or ():
        if callable(cell.cell_contents):
            yield from _source_digests(inspect.unwrap(cell.cell_contents))


@functools.cache
def _scan(path: Path) -> tuple[str, list[Path]]:
    """Return a file's digest, and the package files that it imports from at its top level."""
    source = path.read_bytes()
    imports = []
    for module, names in _PACKAGE_IMPORT.findall(b"\n" + source):
        base = _SOURCE_ROOT.joinpath(*module.decode().split("."))
        if base.is_dir():
            imports += [base / f"{name}.py" for name in re.findall(r"\w+", names.decode())]
        else:
            imports.append(base.with_suffix(".py"))
    return hashlib.sha256(source).hexdigest(), [file for file in imports if file.is_file()]


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("regionkit").warning(
        "regionkit is compiling for this machine; later runs start at once."
    )
