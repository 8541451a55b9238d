"""Short arrays that live in the processor's vector registers.

A processor can add 4, 8 or 16 numbers in one instruction. Numba finds such instructions for simple
loops, but it will not keep a whole array in registers from one loop to the next, which is where the
kernels get their speed. So this file teaches it a new type, ``Lanes``, that behaves like a NumPy
array of fixed length. LLVM turns it into whatever the processor has: AVX-512, AVX2, SSE or NEON.

The kernels can be read without the code below; the docstrings are enough. Each function is called
while a kernel is being compiled, with the *types* of its arguments. It returns the type of the
result and a function that writes the LLVM instructions.
"""

import math
import operator
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from rbm_tutor.kernels.backend import undisturbed

WIDTH = 64  # so that one yes or no from each lane fills a 64-bit word
# Numba notices edits only to a kernel's own file. With this in its name, it notices all the others.
SOURCE = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile ``function`` at its first call, and let other threads run beside it."""
    function.__qualname__ += f"_{SOURCE:08x}"
    try:
        compiled = numba.njit(function, nogil=True, cache=True)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        compiled = numba.njit(function, nogil=True)
    compiled.compile = partial(undisturbed, compiled.compile)
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """Compile ``function`` into the kernels that call it, so that its lanes stay in registers."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Like ``np.empty``, but starting on a cache line, so that no load straddles two of them."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, raw, offset=-raw.ctypes.data % 64)


class Lanes(types.Type):
    """``count`` numbers of one ``dtype``. A single number in an operation serves every lane."""

    def __init__(self, dtype: Any, count: int = WIDTH) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _indices(values: Any) -> ir.Constant:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(values)), list(values))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    if isinstance(given, Lanes):
        return value
    number = context.cast(builder, value, given, wanted.dtype)
    first = builder.insert_element(context.get_constant_null(wanted), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _indices([0] * wanted.count))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, index_kind = signature.args[:2]
    parts = zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True)
    index = [context.cast(builder, i, i_kind, types.intp) for i, i_kind in parts]
    array = context.make_array(kind)(context, builder, values[0])
    first = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(first, context.get_value_type(Lanes(kind.dtype)).as_pointer())


def _define(function: Any, for_integers: str, for_floats: str = "") -> None:
    """Give lanes a Python operator, by naming the LLVM instruction or comparison that does it."""
    compares = function in (operator.lt, operator.le, operator.eq)

    def result_type(a: Any, b: Any) -> Lanes | None:
        if not isinstance(a, Lanes) or not (a == b or isinstance(b, types.Number)):
            return None
        return Lanes(types.boolean, a.count) if compares else a

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, other = signature.args
        a, b = values[0], _as_lanes(context, builder, values[1], other, lanes)
        is_float = isinstance(lanes.dtype, types.Float)
        if not compares:
            if is_float:  # "contract" lets a product and a sum become one instruction
                return getattr(builder, for_floats)(a, b, flags=["contract"])
            return getattr(builder, for_integers)(a, b)
        if is_float:
            return builder.fcmp_ordered(for_floats, a, b)
        compare = builder.icmp_signed if lanes.dtype.signed else builder.icmp_unsigned
        return compare(for_integers, a, b)

    type_callable(function)(lambda _: result_type)
    lower_builtin(function, Lanes, Lanes)(write)
    lower_builtin(function, Lanes, types.Number)(write)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, "", "fdiv")
_define(operator.and_, "and_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")  # shifts zeros in, whatever the sign
_define(operator.lt, "<", "<")
_define(operator.le, "<=", "<=")
_define(operator.eq, "==", "==")


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The 64 entries of ``array`` from the tuple ``index`` on. Bounds are not checked."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(address, align=array.dtype.bitwidth // 8)

    return Lanes(array.dtype)(array, index), write


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The reverse of :func:`load`."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        address = builder.bitcast(address, values[2].type.as_pointer())
        builder.store(values[2], address, align=array.dtype.bitwidth // 8)

    return types.none(array, index, Lanes(array.dtype, lanes.count)), write


@intrinsic
def filled(_: Any, number: Any) -> Any:
    """64 lanes of float32 that all hold ``number``."""
    result = Lanes(types.float32)
    return result(number), lambda context, builder, _, values: _as_lanes(
        context, builder, values[0], number, result
    )


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    """As ``np.where``."""
    result = next((x for x in (yes, no) if isinstance(x, Lanes)), Lanes(yes, mask.count))

    def write(context: Any, builder: Any, _: Any, values: Any) -> Any:
        a = _as_lanes(context, builder, values[1], yes, result)
        return builder.select(values[0], a, _as_lanes(context, builder, values[2], no, result))

    return result(mask, yes, no), write


def _unary(argument: Any, result: Any, write: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation whose instructions ``write(builder, value, the result's LLVM type)`` gives."""
    return result(argument), lambda context, builder, _, values: write(
        builder, values[0], context.get_value_type(result)
    )


@intrinsic
def to_float(_: Any, lanes: Any) -> Any:
    """Integers below 2³¹ in size as float32."""
    return _unary(lanes, Lanes(types.float32, lanes.count), ir.IRBuilder.sitofp)


@intrinsic
def to_integer(_: Any, lanes: Any) -> Any:
    """float32 below 2³¹ in size, rounded to the nearest int32."""

    def write(builder: Any, x: Any, result: Any) -> Any:
        kind = ir.FunctionType(x.type, [x.type])
        rint = cgutils.get_or_insert_function(builder.module, kind, f"llvm.rint.v{lanes.count}f32")
        return builder.fptosi(builder.call(rint, [x]), result)

    return _unary(lanes, Lanes(types.int32, lanes.count), write)


def _fold(instruction: str) -> Any:
    """Lanes combined into one number, half against half: the same order on every processor."""

    def write(builder: Any, x: Any, _: Any) -> Any:
        while half := x.type.count // 2:
            parts = (builder.shuffle_vector(x, x, _indices(range(i, i + half))) for i in (0, half))
            x = getattr(builder, instruction)(*parts)
        return builder.extract_element(x, ir.IntType(32)(0))

    return intrinsic(lambda _, lanes: _unary(lanes, lanes.dtype, write))


sum_of, product_of = _fold("fadd"), _fold("fmul")


@intrinsic
def to_mask(_: Any, word: Any) -> Any:
    """The reverse of :func:`to_word`."""
    return _unary(types.uint64, Lanes(types.boolean), ir.IRBuilder.bitcast)


@intrinsic
def to_word(_: Any, mask: Any) -> Any:
    """The 64 results of a comparison as the bits of one integer, lane 0 lowest."""
    return _unary(mask, types.uint64, ir.IRBuilder.bitcast)


@intrinsic
def count_ones(_: Any, word: Any) -> Any:
    """How many bits of a 64-bit integer are set."""
    return _unary(word, types.int64, lambda builder, x, _: builder.ctpop(x))


@intrinsic
def lowest_one(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a 64-bit integer."""
    return _unary(word, types.int64, lambda builder, x, _: builder.cttz(x, cgutils.false_bit))


@intrinsic
def view(_: Any, lanes: Any, dtype: Any) -> Any:
    """The same bits read as another type, as ``ndarray.view`` does."""
    result = Lanes(dtype.dtype, lanes.count * lanes.dtype.bitwidth // dtype.dtype.bitwidth)

    def write(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(result))

    return result(lanes, dtype), write


@intrinsic
def join(_: Any, first: Any, second: Any) -> Any:
    """Two sets of lanes, end to end."""

    def write(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.shuffle_vector(*values, _indices(range(2 * first.count)))

    return Lanes(first.dtype, 2 * first.count)(first, first), write


@intrinsic
def zero_to_fifteen(_: Any) -> Any:
    """Sixteen lanes of uint64 that hold their own numbers."""
    result = Lanes(types.uint64, 16)
    return result(), lambda context, *_: context.get_value_type(result)(list(range(16)))


@intrinsic
def transpose_eight(_: Any, source: Any, target: Any, i: Any, j: Any) -> Any:
    """``target[j:j + 8, i:i + 8] = source[i:i + 8, j:j + 8].T``, for rows without gaps."""

    def write(context: Any, builder: Any, _: Any, values: Any) -> None:
        def rows(kind: Any, value: Any, top: Any, left: Any) -> Any:
            array = context.make_array(kind)(context, builder, value)
            eight = context.get_value_type(Lanes(kind.dtype, 8)).as_pointer()
            for k in range(8):
                index = [builder.add(top, top.type(k)), left]
                first = cgutils.get_item_pointer(context, builder, kind, array, index)
                yield builder.bitcast(first, eight)

        x = [builder.load(row, align=4) for row in rows(source, values[0], *values[2:])]
        # Each round exchanges one bit of the row's number with that bit of the column's.
        for bit in 1, 2, 4:
            low = [8 + k - bit if k & bit else k for k in range(8)]
            x = [
                builder.shuffle_vector(
                    x[k & ~bit], x[k | bit], _indices([m + (k & bit) for m in low])
                )
                for k in range(8)
            ]
        for value, row in zip(x, rows(target, values[1], values[3], values[2]), strict=True):
            builder.store(value, row, align=4)

    return types.none(source, target, types.intp, types.intp), write
