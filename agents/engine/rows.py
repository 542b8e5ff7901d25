"""Compiled forms of two passes over a row of floats, eight at a time.

LLVM would not vectorise a maximum that must skip NaN, and wraps a short count in long set-up.
"""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

from agents.engine import forms
from agents.engine.instructions import call, splat

_LANES = 8
_WORD = ir.IntType(64)
_FLOATS, _WORDS = ir.VectorType(ir.DoubleType(), _LANES), ir.VectorType(_WORD, _LANES)


def _fold(context: Any, builder: Any, kind: Any, row: Any, start: Any, step: Any) -> Any:
    """Pass each eight entries, and their first place, through `step`. NaN pads the last."""
    array, state = (
        context.make_array(kind)(context, builder, row),
        cgutils.alloca_once(builder, start.type),
    )
    builder.store(start, state)
    with cgutils.for_range_slice(builder, _WORD(0), array.nitems, _WORD(_LANES)) as (i, _):
        left = splat(builder, builder.sub(array.nitems, i), _LANES)
        mask = builder.icmp_signed("<", _WORDS(list(range(_LANES))), left)
        pointer = builder.bitcast(builder.gep(array.data, [i]), _FLOATS.as_pointer())
        arguments = pointer, ir.IntType(32)(8), mask, _FLOATS([math.nan] * _LANES)
        entries = call(builder, "llvm.masked.load.v8f64.p0", _FLOATS, *arguments)
        builder.store(step(builder.load(state), entries, i), state)
    return builder.load(state)


@intrinsic
def _greatest(typing: Any, scores: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def step(top: Any, entries: Any, first: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", entries, top), entries, top)

        tops = _fold(context, builder, scores, args[0], _FLOATS([-math.inf] * _LANES), step)
        top = call(builder, "llvm.vector.reduce.fmax.v8f64", ir.DoubleType(), tops)
        top.fastmath.add("nnan")
        return top

    return types.float64(scores), generate


@intrinsic
def _ties(typing: Any, scores: Any, top: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def step(found: Any, entries: Any, first: Any) -> Any:
            equal = builder.fcmp_ordered("==", entries, splat(builder, args[1], _LANES))
            bits = builder.zext(builder.bitcast(equal, ir.IntType(_LANES)), _WORD)
            count = builder.add(builder.extract_value(found, 0), builder.ctpop(bits))
            place = builder.add(first, builder.cttz(bits, cgutils.false_bit))
            is_here = builder.icmp_unsigned("!=", bits, _WORD(0))
            place = builder.select(is_here, place, builder.extract_value(found, 1))
            return cgutils.pack_array(builder, [count, place])

        return _fold(context, builder, scores, args[0], ir.ArrayType(_WORD, 2)([0, 0]), step)

    return types.UniTuple(types.int64, 2)(scores, types.float64), generate


FORMS: dict[object, object] = {forms.greatest: _greatest, forms.ties: _ties}


def either(quick: Any, general: Any) -> Callable[..., Any]:
    """Return a function that is `quick` for a contiguous row of floats, and otherwise `general`."""

    def function(scores: Any, *rest: Any) -> Any: ...

    @overload(function, strict=False, jit_options={"forceinline": True})
    def _choose(scores: Any, *rest: Any) -> Any:
        is_row = isinstance(scores, types.Array) and (scores.ndim, scores.layout) == (1, "C")
        chosen = quick if is_row and scores.dtype == types.float64 else general
        return lambda scores, *rest: chosen(scores, *rest)

    return function
