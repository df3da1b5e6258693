"""Sixteen numbers handled as one, for the innermost loops of kernels.

Numba vectorises only an innermost loop, through memory. Lanes stay in registers across any loop,
and LLVM fits them to whatever vector unit the machine has. They take `+ - * /`, `<`, `>`, `abs`,
`min` and `max`, between lanes of one type. Nothing here checks bounds: pad the arrays.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import models, overload, register_model

from trueplume.engine.kernels import kernel

WIDTH = 16
PAD = 2 * WIDTH

# Numba's own hints would have callers pass the typing context.
intrinsic: Callable[[Callable], Any] = extending.intrinsic


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


FLOATS, DOUBLES = Lanes(types.float32), Lanes(types.float64)
KEYS, MASK = Lanes(types.uint64), Lanes(types.boolean)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    lanes = context.get_value_type(Lanes(array_type.dtype))
    return builder.bitcast(builder.gep(data, [index]), lanes.as_pointer())


def _repeat(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, WIDTH), None)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _call(name: str) -> Callable:
    def emit(builder: Any, value: Any) -> Any:
        signature = ir.FunctionType(value.type, [value.type])
        function = get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f32")
        return builder.call(function, [value])

    return emit


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The values from a flat index on, of a contiguous array."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=1)

    return Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=1)

    return types.none(array, types.intp, Lanes(array.dtype)), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number, as float32, in every lane."""
    return FLOATS(types.float32), lambda _, builder, __, args: _repeat(builder, args[0])


@intrinsic
def widen(_: Any, values: Any) -> Any:
    """The same values as float64."""
    double = ir.VectorType(ir.DoubleType(), WIDTH)
    return DOUBLES(FLOATS), lambda _, builder, __, args: builder.fpext(args[0], double)


@intrinsic
def present(_: Any, values: Any) -> Any:
    """Which lanes are not NaN."""
    return MASK(values), lambda _, builder, __, args: builder.fcmp_ordered("ord", *args, *args)


@intrinsic
def anywhere(_: Any, mask: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        bits = ir.IntType(WIDTH)
        return builder.icmp_unsigned("!=", builder.bitcast(args[0], bits), bits(0))

    return types.boolean(MASK), emit


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    return yes(MASK, yes, yes), lambda _, builder, __, args: builder.select(*args)


@intrinsic
def sqrt(_: Any, values: Any) -> Any:
    return FLOATS(FLOATS), lambda _, builder, __, args: _call("sqrt")(builder, *args)


@intrinsic
def tagged(_: Any, values: Any, tag: Any) -> Any:
    """Keys that sort by magnitude, NaN last, and then by a tag held in their lower 32 bits."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        bits = builder.bitcast(
            _call("fabs")(builder, args[0]), ir.VectorType(ir.IntType(32), WIDTH)
        )
        wide = builder.zext(bits, context.get_value_type(KEYS))
        upper = builder.shl(wide, _repeat(builder, ir.IntType(64)(32)))
        return builder.or_(upper, _repeat(builder, args[1]))

    return KEYS(FLOATS, types.uint64), emit


@kernel
def rows(count: int, dtype: Any) -> np.ndarray:
    """An empty (count, WIDTH) array whose rows do not straddle cache lines."""
    spare = np.empty((count + 1) * WIDTH, dtype)
    skip = -np.int64(spare.ctypes.data) % 64 // spare.itemsize
    return spare[skip : skip + count * WIDTH].reshape(count, WIDTH)


def padded(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Room for (..., day, lead) tables, flat with `PAD` NaNs at each end, and a view to fill."""
    flat = np.empty((*shape[:-2], shape[-2] * shape[-1] + 2 * PAD), np.float32)
    flat[..., :PAD] = flat[..., -PAD:] = np.nan
    return flat, flat[..., PAD:-PAD].reshape(shape, copy=False)


def _less(builder: Any, a: Any, b: Any) -> Any:
    whole = isinstance(a.type.element, ir.IntType)
    return (builder.icmp_unsigned if whole else builder.fcmp_ordered)("<", a, b)


def _binary(function: Callable, emit: Callable, result: Lanes | None = None) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return (result or a)(a, a), lambda _, builder, __, args: emit(builder, *args)

    overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Lanes) else None)


_FUSE = ("contract",)
_binary(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
_binary(operator.iadd, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
_binary(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FUSE))
_binary(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSE))
_binary(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_binary(operator.lt, _less, MASK)
_binary(operator.gt, lambda builder, a, b: _less(builder, b, a), MASK)
_binary(min, lambda builder, a, b: builder.select(_less(builder, b, a), b, a))
_binary(max, lambda builder, a, b: builder.select(_less(builder, a, b), b, a))


@intrinsic
def _magnitude(_: Any, values: Any) -> Any:
    return FLOATS(FLOATS), lambda _, builder, __, args: _call("fabs")(builder, *args)


overload(abs)(lambda a: (lambda a: _magnitude(a)) if isinstance(a, Lanes) else None)
