"""Ask the processor for memory that a loop will soon read in no order."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from regionkit._core.arrays import Array

_WRITING, _ALL_CACHES, _DATA = 1, 3, 1  # the arguments of llvm.prefetch
_INLINED: Any = {"_nrt": False, "forceinline": True}


def prefetch(array: Array, index: Any) -> None:
    """Start to load an item of a flat array into the cache. It changes no result."""


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (_WRITING, _ALL_CACHES, _DATA)]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])
        return context.get_dummy_value()

    return types.none(array, types.intp), emit


@overload(prefetch, jit_options=_INLINED)
def _compiled_prefetch(array, index):  # type: ignore[no-untyped-def]
    return lambda array, index: _prefetch(array, index)  # type: ignore[call-arg]
