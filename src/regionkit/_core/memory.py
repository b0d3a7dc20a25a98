"""How much memory this process may use, and whether a job fits in it."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# Less than Python and Numba take themselves, so the system need not be asked.
_ALWAYS_FITS = 128 << 20
# The rest is left to the system, the interpreter and other programs.
_SHARE_FOR_A_JOB = 0.8
_LARGEST_REUSED_BLOCK = 31 << 20  # glibc goes no further than 32 MiB
_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")


def usable_memory() -> int:
    """Return the machine's memory in bytes, or the limit of the container or batch job if less."""
    import psutil

    memory: int = psutil.virtual_memory().total
    for path in _cgroup_limit_files():
        with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
            memory = min(memory, int(path.read_bytes()))
    return memory


def fits(n_bytes: int) -> bool:
    """Tell whether one job may take this much memory."""
    return n_bytes <= _ALWAYS_FITS or n_bytes <= _SHARE_FOR_A_JOB * usable_memory()


def check_fits(n_bytes: int, what: str) -> None:
    """Raise ``ValueError`` unless the bytes fit. ``what`` is the subject of the message."""
    if not fits(n_bytes):
        raise ValueError(
            f"{what} needs about {n_bytes / 1e9:,.1f} GB of memory, "
            f"and only {_SHARE_FOR_A_JOB * usable_memory() / 1e9:,.1f} GB can be used here"
        )


@functools.cache
def reuse_freed_blocks() -> None:
    """Free one large, untouched block, as any program that has handled a large array has done.

    glibc reuses freed blocks only up to the largest that it has seen freed, and faults the rest in
    anew. That would add a fifth to the time for a thumbnail.
    """
    bytes(_LARGEST_REUSED_BLOCK)


def _cgroup_limit_files() -> Iterator[Path]:
    """Yield where Linux may keep a limit on this process: in its control group, or one above."""
    if not _OWN_CGROUPS.exists():
        return
    for line in _OWN_CGROUPS.read_text(encoding="utf-8").splitlines():
        _, controllers, name = line.split(":", 2)
        group = PurePosixPath(name.lstrip("/"))
        for folder in (group, *group.parents):
            if not controllers:  # version 2
                yield _CGROUP_ROOT / folder / "memory.max"
            elif "memory" in controllers.split(","):
                yield _CGROUP_ROOT / "memory" / folder / "memory.limit_in_bytes"
