"""Short vectors that live in registers, for loops too irregular for the compiler to vectorise.

In Python a vector is a small array, and each function's body defines it. In a kernel it is one of
LLVM's vectors, which compile for any processor. Both have ``+ - * /``, also with a scalar.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from regionkit._core.arrays import Array

Lanes: TypeAlias = Array
F = TypeVar("F", bound=Callable[..., Any])

_INT = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        scalar = manager.lookup(lanes.dtype).get_value_type()
        kind = ir.VectorType(scalar, lanes.count)
        super().__init__(manager, lanes, kind)  # type: ignore[no-untyped-call]


def _compiled(typer: Callable[..., Any], emit: Callable[..., Any], *takes: Any) -> Callable[[F], F]:
    """Give kernels ``emit(context, builder, signature, *values)`` in place of a function."""

    def register(function: F) -> F:
        type_callable(function)(lambda _: typer)
        lower_builtin(function, *takes)(lambda *call: emit(*call[:3], *call[3]))
        return function

    return register


def _shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(picks))(list(picks)))


def _spread(builder: Any, value: Any, vector_type: Any) -> Any:
    """Return a vector as it is, and a scalar in every lane."""
    if value.type == vector_type:
        return value
    vector = builder.insert_element(vector_type(None), value, _INT(0))
    return _shuffle(builder, vector, vector, [0] * vector_type.count)


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    function_type = ir.FunctionType(kind, [kind] * len(vectors))
    name = f"llvm.{name}.v{kind.count}f32"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, function_type, name), vectors
    )


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, kind: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), kind.as_pointer())


def _emit_load(context: Any, builder: Any, signature: Any, array: Any, at: Any) -> Any:
    kind = context.get_value_type(signature.return_type)
    return builder.load(_address(context, builder, signature.args[0], array, at, kind), align=4)


def _emit_store(context: Any, builder: Any, signature: Any, array: Any, at: Any, lanes: Any) -> Any:
    builder.store(lanes, _address(context, builder, signature.args[0], array, at, lanes.type), 4)
    return context.get_dummy_value()


def _emit_pack(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = context.get_value_type(signature.return_type)(None)
    for lane, value in enumerate(cgutils.unpack_tuple(builder, values)):
        vector = builder.insert_element(vector, value, _INT(lane))
    return vector


def _emit_total(_: Any, builder: Any, __: Any, lanes: Any) -> Any:
    while (count := lanes.type.count) > 1:
        halves = range(count // 2), range(count // 2, count)
        lanes = builder.fadd(*(_shuffle(builder, lanes, lanes, half) for half in halves))
    return builder.extract_element(lanes, _INT(0))


def _emit_matches(_: Any, builder: Any, __: Any, lanes: Any, value: Any) -> Any:
    equal = builder.icmp_signed("==", lanes, _spread(builder, value, lanes.type))
    return builder.zext(builder.bitcast(equal, ir.IntType(lanes.type.count)), ir.IntType(64))


def _emit_positive(_: Any, builder: Any, __: Any, lanes: Any) -> Any:
    return builder.select(
        builder.fcmp_ordered(">", lanes, lanes.type(None)), lanes, lanes.type(None)
    )


def _emit_where_less(_: Any, builder: Any, __: Any, a: Any, b: Any, chosen: Any, other: Any) -> Any:
    return builder.select(
        builder.fcmp_ordered("<", a, b), _spread(builder, chosen, other.type), other
    )


def _emit_rough_log(_: Any, builder: Any, __: Any, lanes: Any) -> Any:
    integers = ir.VectorType(_INT, lanes.type.count)
    exponents = builder.sub(builder.bitcast(lanes, integers), integers(127 << 23))
    return builder.fmul(builder.sitofp(exponents, lanes.type), lanes.type(2.0**-23))


def _emit_weigh(context: Any, builder: Any, signature: Any, *values: Any) -> Any:
    inputs, weights, at = values
    kind = context.get_value_type(signature.return_type)
    rows = _address(context, builder, signature.args[1], weights, at, kind)
    sums = [kind(None), kind(None)]  # two chains wait half as long as one
    for lane in range(inputs.type.count):
        row = builder.load(builder.gep(rows, [_INT(lane)]), align=4)
        factor = _shuffle(builder, inputs, inputs, [lane] * kind.count)
        sums[lane % 2] = _call(builder, "fmuladd", factor, row, sums[lane % 2])
    return builder.fadd(*sums)


@_compiled(lambda array, at: _LanesType(array.dtype, 4), _emit_load, types.Array, types.Integer)
def load_4(array: Array, at: Any) -> Lanes:
    """Return four items of a C-ordered array, from a flat index on."""
    return array.flat[at : at + 4]


@_compiled(lambda array, at: _LanesType(array.dtype, 16), _emit_load, types.Array, types.Integer)
def load_16(array: Array, at: Any) -> Lanes:
    """Return sixteen items of a C-ordered array, from a flat index on."""
    return array.flat[at : at + 16]


@_compiled(lambda array, at, lanes: types.none, _emit_store, types.Array, types.Integer, _LanesType)
def store(array: Array, at: Any, lanes: Lanes) -> None:
    """Write a vector to a C-ordered array, from a flat index on."""
    array.flat[at : at + len(lanes)] = lanes


@_compiled(lambda values: _LanesType(values.dtype, values.count), _emit_pack, types.UniTuple)
def pack(values: tuple[Any, ...]) -> Lanes:
    """Return scalars of one type as a vector."""
    return np.array(values)


@_compiled(
    lambda first, second: _LanesType(first.dtype, 2 * first.count),
    lambda _, builder, __, a, b: _shuffle(builder, a, b, range(2 * a.type.count)),
    _LanesType,
    _LanesType,
)
def chain(first: Lanes, second: Lanes) -> Lanes:
    """Return two vectors of one length, end to end."""
    return np.concatenate([first, second])


@_compiled(lambda lanes: lanes.dtype, _emit_total, _LanesType)
def total(lanes: Lanes) -> Any:
    """Return the sum of a vector of floats."""
    return lanes.sum()


@_compiled(lambda lanes, value: types.uint64, _emit_matches, _LanesType, types.Integer)
def matches(lanes: Lanes, value: Any) -> np.uint64:
    """Set bit k where integer lane k equals a value of its own type."""
    return np.uint64((lanes == value) @ (1 << np.arange(len(lanes))))


@_compiled(lambda lanes: lanes, _emit_positive, _LanesType)
def positive(lanes: Lanes) -> Lanes:
    """Return floats with all but the positive ones set to 0."""
    return np.fmax(lanes, np.float32(0))


@_compiled(
    lambda a, b, chosen, other: other,
    _emit_where_less,
    _LanesType,
    _LanesType,
    types.Any,
    _LanesType,
)
def where_less(a: Lanes, b: Lanes, chosen: Any, other: Lanes) -> Lanes:
    """Return ``chosen``, which may be a scalar, where float ``a < b``, and elsewhere ``other``."""
    return np.where(a < b, chosen, other)


@_compiled(lambda lanes: lanes, lambda _, builder, __, a: _call(builder, "sqrt", a), _LanesType)
def root(lanes: Lanes) -> Lanes:
    """Return the square roots of float32 lanes."""
    return np.sqrt(lanes)


@_compiled(lambda lanes: lanes, _emit_rough_log, _LanesType)
def rough_log(lanes: Lanes) -> Lanes:
    """Return log2 of positive float32 lanes: exact at powers of two, and straight in between."""
    return (lanes.view(np.int32) - (127 << 23)).astype(np.float32) * np.float32(2.0**-23)


@_compiled(
    lambda inputs, weights, at: _LanesType(types.float32, 16),
    _emit_weigh,
    _LanesType,
    types.Array,
    types.Integer,
)
def weigh(inputs: Lanes, weights: Array, at: Any) -> Lanes:
    """Multiply a vector by the float32 matrix of sixteen columns that starts at a flat index."""
    return inputs @ weights.flat[at : at + 16 * len(inputs)].reshape(-1, 16)


def _register_operator(symbol: Callable[..., Any], instruction: str) -> None:
    def result_type(first: Any, second: Any) -> Any:
        return next((it for it in (first, second) if isinstance(it, _LanesType)), None)

    def emit(context: Any, builder: Any, signature: Any, *values: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        return getattr(builder, instruction)(*(_spread(builder, it, kind) for it in values))

    _compiled(result_type, emit, _LanesType, _LanesType)(symbol)
    for takes in ((_LanesType, types.float32), (types.float32, _LanesType)):
        lower_builtin(symbol, *takes)(lambda *call: emit(*call[:3], *call[3]))


_register_operator(operator.add, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")
_register_operator(operator.truediv, "fdiv")
_compiled(
    lambda lanes, lane: lanes.dtype if isinstance(lanes, _LanesType) else None,
    lambda _, builder, __, lanes, lane: builder.extract_element(lanes, lane),
    _LanesType,
    types.Integer,
)(operator.getitem)
