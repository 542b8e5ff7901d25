"""Compiled forms of the passes over a row of floats in `forms.py`, sixteen at a time.

LLVM would not vectorise a maximum that must skip NaN, and wraps a short count in long set-up.
"""

import math
from collections.abc import Callable

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.extending import intrinsic, overload

from agents.engine import forms
from agents.engine.instructions import call, splat

_LANES = 16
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
    odd = builder.and_(length, _WORD(_LANES - 1))
    bits = builder.trunc(builder.sub(builder.shl(_WORD(1), odd), _WORD(1)), ir.IntType(_LANES))
    mask = builder.bitcast(bits, ir.VectorType(ir.IntType(1), _LANES))

    def places(i: Value) -> list[Value]:
        return [builder.bitcast(builder.gep(row.data, [i]), _FLOATS.as_pointer()) for row in rows]

    rest = ir.IntType(32)(8), mask, _FLOATS([pad] * _LANES)
    first = [
        call(builder, "llvm.masked.load.v16f64.p0", _FLOATS, p, *rest) for p in places(_WORD(0))
    ]
    state = cgutils.alloca_once_value(builder, step(start, _WORD(0), *first))
    with cgutils.for_range_slice(builder, odd, length, _WORD(_LANES)) as (i, _):
        entries = [builder.load(place, align=8) for place in places(i)]
        builder.store(step(builder.load(state), i, *entries), state)
    return builder.load(state)


def _bits(builder: IRBuilder, flags: Value) -> Value:
    return builder.zext(builder.bitcast(flags, ir.IntType(_LANES)), _WORD)


@_form(forms.greatest, types.float64)
def _greatest(builder: IRBuilder, scores: Value) -> Value:
    def step(top: Value, first: Value, entries: Value) -> Value:
        return builder.select(builder.fcmp_ordered(">", entries, top), entries, top)

    tops = _fold(builder, step, _FLOATS([-math.inf] * _LANES), math.nan, scores)
    top = call(builder, "llvm.vector.reduce.fmax.v16f64", _FLOAT, tops)
    top.fastmath.add("nnan")
    return top


@_form(forms.ties, types.UniTuple(types.int64, 2))
def _ties(builder: IRBuilder, scores: Value, top: Value) -> Value:
    def step(found: Value, first: Value, entries: Value) -> Value:
        count, place = cgutils.unpack_tuple(builder, found)
        bits = _bits(builder, builder.fcmp_ordered("==", entries, splat(builder, top, _LANES)))
        here = builder.add(first, builder.cttz(bits, cgutils.false_bit))
        place = builder.select(cgutils.is_not_null(builder, bits), here, place)
        return cgutils.pack_array(builder, [builder.add(count, builder.ctpop(bits)), place])

    return _fold(builder, step, ir.ArrayType(_WORD, 2)([0, 0]), math.nan, scores)


@_form(forms.differences, types.int64)
def _differences(builder: IRBuilder, one: Value, other: Value) -> Value:
    def step(count: Value, first: Value, *entries: Value) -> Value:
        differ = _bits(builder, builder.fcmp_unordered("!=", *entries))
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
