"""Compiled forms of the passes over a row of floats in `forms.py`, sixteen at a time.

LLVM would not vectorise a maximum that must skip NaN, and wraps a short count in long set-up.
"""

import math
from collections.abc import Callable
from functools import reduce

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.extending import intrinsic, overload

from agents.engine import forms
from agents.engine.instructions import call, splat

# Sixteen go as four vectors. As one, their masks would cost AVX2 more than the work.
_STRIDE, _LANES = 16, 4
_WORD, _FLOAT = ir.IntType(64), ir.DoubleType()
_FLOATS = ir.VectorType(_FLOAT, _LANES)

FORMS: dict[object, Callable[..., object]] = {}


def _form(function: object, result: types.Type) -> Callable[[Callable[..., Value]], None]:
    """Register what generates a function's code, given a builder and its rows and floats."""

    def register(generate: Callable[..., Value]) -> None:
        def lower(
            context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value]
        ) -> Value:
            given = zip(signature.args[0], cgutils.unpack_tuple(builder, args[0]), strict=True)
            return generate(
                builder,
                *(
                    context.make_array(kind)(context, builder, x)
                    if isinstance(kind, types.Array)
                    else context.cast(builder, x, kind, types.float64)
                    for kind, x in given
                ),
            )

        FORMS[function] = intrinsic(lambda typing, args: (result(args), lower))

    return register


def _fold(
    builder: IRBuilder, step: Callable[..., Value], start: Value, pad: float, *rows: Value
) -> Value:
    """Pass some rows through `step`, with the first place: the odd entries, then each sixteen."""
    length = rows[0].nitems
    odd = builder.and_(length, _WORD(_STRIDE - 1))

    def places(row: Value, i: Value) -> list[Value]:
        first = builder.bitcast(builder.gep(row.data, [i]), _FLOATS.as_pointer())
        return [builder.gep(first, [_WORD(j)]) for j in range(_STRIDE // _LANES)]

    def masked(j: int, place: Value) -> Value:
        numbers = ir.VectorType(_WORD, _LANES)([*range(_LANES * j, _LANES * (j + 1))])
        mask = builder.icmp_signed("<", numbers, splat(builder, odd, _LANES))
        rest = ir.IntType(32)(8), mask, _FLOATS([pad] * _LANES)
        return call(builder, f"llvm.masked.load.v{_LANES}f64.p0", _FLOATS, place, *rest)

    first = [[masked(*each) for each in enumerate(places(row, _WORD(0)))] for row in rows]
    state = cgutils.alloca_once_value(builder, step(start, _WORD(0), *first))
    with cgutils.for_range_slice(builder, odd, length, _WORD(_STRIDE)) as (i, _):
        entries = [[builder.load(place, align=8) for place in places(row, i)] for row in rows]
        builder.store(step(builder.load(state), i, *entries), state)
    return builder.load(state)


def _bits(builder: IRBuilder, flags: list[Value]) -> Value:
    words = [builder.zext(builder.bitcast(x, ir.IntType(_LANES)), _WORD) for x in flags]
    return reduce(builder.or_, (builder.shl(x, _WORD(_LANES * j)) for j, x in enumerate(words)))


@_form(forms.greatest, types.float64)
def _greatest(builder: IRBuilder, scores: Value) -> Value:
    def higher(top: Value, entries: Value) -> Value:
        return builder.select(builder.fcmp_ordered(">", entries, top), entries, top)

    def step(tops: Value, first: Value, entries: list[Value]) -> Value:
        so_far = cgutils.unpack_tuple(builder, tops)
        return cgutils.pack_array(builder, [*map(higher, so_far, entries, strict=True)])

    start = ir.Constant.literal_array([_FLOATS([-math.inf] * _LANES)] * (_STRIDE // _LANES))
    tops = cgutils.unpack_tuple(builder, _fold(builder, step, start, math.nan, scores))
    while len(tops) > 1:
        tops = [*map(higher, tops[::2], tops[1::2], strict=True)]
    top = call(builder, f"llvm.vector.reduce.fmax.v{_LANES}f64", _FLOAT, *tops)
    top.fastmath.add("nnan")
    return top


@_form(forms.ties, types.UniTuple(types.int64, 2))
def _ties(builder: IRBuilder, scores: Value, top: Value) -> Value:
    def step(found: Value, first: Value, entries: list[Value]) -> Value:
        count, place = cgutils.unpack_tuple(builder, found)
        tops = splat(builder, top, _LANES)
        bits = _bits(builder, [builder.fcmp_ordered("==", x, tops) for x in entries])
        here = builder.add(first, builder.cttz(bits, cgutils.false_bit))
        place = builder.select(cgutils.is_not_null(builder, bits), here, place)
        return cgutils.pack_array(builder, [builder.add(count, builder.ctpop(bits)), place])

    return _fold(builder, step, ir.ArrayType(_WORD, 2)([0, 0]), math.nan, scores)


@_form(forms.differences, types.int64)
def _differences(builder: IRBuilder, one: Value, other: Value) -> Value:
    def step(count: Value, first: Value, *entries: list[Value]) -> Value:
        differ = _bits(
            builder, [builder.fcmp_unordered("!=", *x) for x in zip(*entries, strict=True)]
        )
        return builder.add(count, builder.ctpop(differ))

    return _fold(builder, step, _WORD(0), 0.0, one, other)


def either(quick: Callable[..., object], general: Callable[..., object]) -> Callable[..., object]:
    """Return a function that is `quick` for contiguous rows of floats, and otherwise `general`."""

    def function(*args: object) -> object: ...

    @overload(function, strict=False, jit_options={"forceinline": True})
    def _choose(*args: types.Type) -> Callable[..., object]:
        rows = [x for x in args if not isinstance(x, types.Number)]
        if all(isinstance(x, types.Array) and x.key[:3] == (types.float64, 1, "C") for x in rows):
            return lambda *args: quick(args)
        return lambda *args: general(*args)

    return function
