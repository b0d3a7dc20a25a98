"""The one way to compile: ``kernel`` for loops that Python calls, ``inline`` for their helpers."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from regionkit._core.cache import attach_cache

F = TypeVar("F", bound=Callable[..., Any])

# Without Numba's runtime a kernel cannot allocate, and passing arrays costs no reference counts.
# NumPy's error model drops the zero-division branches that keep loops from vectorising.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a loop on first use, cached on disk and free of the GIL.

    A kernel neither allocates nor returns arrays: its caller passes them in.
    """
    return _compile(function, fastmath=False)


def sum_kernel(function: F) -> F:
    """Compile a kernel whose floating-point sums may be reordered and fused, to vectorise them.

    Its results repeat on one machine, but their last bits can depend on the length of a loop.
    """
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def inline(function: F) -> F:
    """Mark a helper that is compiled into the kernels that call it. From Python it runs as is."""
    _name_after_closure(function)
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def subroutine(function: F) -> F:
    """Mark a long helper that kernels call from several places, so that it is compiled once."""
    return register_jitable(**_OPTIONS)(function)


def _compile(function: F, fastmath: Any) -> F:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    _name_after_closure(function)
    dispatcher = numba.njit(nogil=True, fastmath=fastmath, **_OPTIONS)(function)
    attach_cache(dispatcher)
    return cast(F, dispatcher)


def _name_after_closure(function: Callable[..., Any]) -> None:
    """Give each product of a kernel factory its own name, and so its own symbols and cache."""
    for cell in function.__closure__ or ():
        value = cell.cell_contents
        function.__qualname__ += f"_{getattr(value, '__qualname__', value)}"


if hasattr(os, "register_at_fork"):
    # A child forked during another thread's compile would wait for this lock for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )
