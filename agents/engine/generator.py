"""`self.rng` in compiled code: Numba's `Generator`, on NumPy's own state, with what that lacks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing.templates import Signature
from numba.extending import (
    lower_builtin,
    models,
    overload_method,
    register_jitable,
    register_model,
    type_callable,
)
from numba.np.random.distributions import random_standard_normal
from numba.np.random.generator_core import next_double, next_uint32, next_uint64
from numpy.random import Generator

from agents.core.arrays import Floats

_INLINE = {"forceinline": True}
_OPTIONS = {"jit_options": _INLINE, "strict": False}  # A lambda has no annotations to match.


class _Bits(types.Type):
    """A pointer to the two words that `layout.addresses_of` gives."""


class _Generator(types.NumPyRandomGeneratorType):
    pass


GENERATOR, _BITS, _WORD = _Generator("rng"), _Bits("bits"), ir.IntType(64)
register_model(_Bits)(models.OpaqueModel)


@register_model(_Generator)
class _Model(models.StructModel):
    def __init__(self, manager: DataModelManager, kind: _Generator) -> None:
        super().__init__(manager, kind, [("bit_generator", _BITS)])


def _define(
    function: object, place: int, result: types.Type, from_word: Callable[..., Value] | None = None
) -> None:
    """Call the function at a place in `bitgen_t`, or else step an SFC64 here, which is quicker."""
    type_callable(function)(lambda _: lambda bits: result if bits == _BITS else None)

    @lower_builtin(function, _Bits)
    def generate(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value]
    ) -> Value:
        def word(words: Value, i: int) -> Value:
            return cgutils.pointer_add(builder, words, 8 * i, _WORD.as_pointer())

        def by_numpy() -> Value:
            bitgen = builder.load(builder.bitcast(args[0], _WORD.as_pointer().as_pointer()))
            kind = ir.FunctionType(context.get_value_type(result), [_WORD]).as_pointer()
            callee = builder.inttoptr(builder.load(word(bitgen, place)), kind)
            return builder.call(callee, [builder.load(bitgen)])

        if from_word is None:
            return by_numpy()
        state, drawn = (
            builder.load(word(args[0], 1)),
            cgutils.alloca_once(builder, context.get_value_type(result)),
        )
        with builder.if_else(cgutils.is_not_null(builder, state), likely=True) as (quick, other):
            with quick:
                places = [word(builder.inttoptr(state, _WORD.as_pointer()), i) for i in range(4)]
                a, b, c, count = map(builder.load, places)
                output = builder.add(builder.add(a, b), count)
                turned = builder.or_(builder.shl(c, _WORD(24)), builder.lshr(c, _WORD(40)))
                after = (
                    builder.xor(b, builder.lshr(b, _WORD(11))),
                    builder.mul(c, _WORD(9)),
                    builder.add(turned, output),
                    builder.add(count, _WORD(1)),
                )
                for value, pointer in zip(after, places, strict=True):
                    builder.store(value, pointer)
                builder.store(from_word(builder, output), drawn)
            with other:
                builder.store(by_numpy(), drawn)
        return builder.load(drawn)


def _fraction(builder: IRBuilder, word: Value) -> Value:
    top = builder.sitofp(builder.lshr(word, _WORD(11)), ir.DoubleType())
    return builder.fmul(top, ir.DoubleType()(2.0**-53))


_define(next_uint64, 1, types.uint64, lambda builder, word: word)
_define(next_uint32, 2, types.uint32)
_define(next_double, 3, types.float64, _fraction)


def _is_none(argument: object) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


def _add_filling(name: str, draw: Callable[..., float]) -> None:
    """Define a method that returns one number, returns a new array, or fills `out`."""

    @overload_method(_Generator, name, **_OPTIONS)
    def method(rng: types.Type, size: types.Type = None, out: types.Type = None) -> object:
        def one(rng: Generator, size: None = None, out: None = None) -> float:
            return draw(rng.bit_generator)

        def fill(rng: Generator, size: None = None, out: Any = None) -> object:
            for i in range(out.size):
                out.flat[i] = draw(rng.bit_generator)
            return out

        def new(rng: Generator, size: Any = None, out: None = None) -> Floats:
            array = np.empty(size)
            for i in range(array.size):
                array.flat[i] = draw(rng.bit_generator)
            return array

        return fill if not _is_none(out) else one if _is_none(size) else new


_add_filling("random", next_double)
_add_filling("standard_normal", random_standard_normal)


@register_jitable(**_INLINE)
def _below(rng: Generator, n: int) -> int:
    """Draw from 0 to n - 1 as NumPy does, by Lemire's multiplication."""
    if not 0 < n < 2**32:
        raise ValueError("compiled code draws whole numbers from ranges of 1 to 2**32 - 1")
    while n > 1:
        product = np.uint64(next_uint32(rng.bit_generator)) * np.uint64(n)
        fraction = np.int64(product & np.uint64(2**32 - 1))
        if fraction >= n or fraction >= 2**32 % n:
            return np.int64(product >> np.uint64(32))  # type: ignore[return-value]
    return 0


@overload_method(_Generator, "integers", **_OPTIONS)
def _integers(rng: types.Type, low: types.Type, high: types.Type = None) -> object:
    if isinstance(low, types.Integer) and _is_none(high):
        return lambda rng, low, high=None: _below(rng, low)
    if isinstance(low, types.Integer) and isinstance(high, types.Integer):
        return lambda rng, low, high=None: low + _below(rng, high - low)
    return None


@register_jitable(**_INLINE)
def _pick(rng: Generator, n: int, p: Floats | None) -> int:
    if p is None:
        return _below(rng, n)  # type: ignore[no-any-return]
    total, least = 0.0, 0.0
    for chance in p:
        total, least = total + chance, min(least, chance)
    if len(p) != n or least < 0 or not abs(total - 1) <= 1.5e-8:
        raise ValueError("p must hold a probability for each choice, and sum to 1")
    u, mass, place = rng.random(), 0.0, 0
    for chance in p:
        mass += chance
        place += mass / total <= u
    return place


@overload_method(_Generator, "choice", **_OPTIONS)
def _choice(
    rng: types.Type,
    a: types.Type,
    size: types.Type = None,
    replace: object = True,
    p: object = None,
) -> object:
    if not _is_none(size) or not isinstance(replace, bool | types.Omitted):
        return None
    if isinstance(a, types.Integer):
        return lambda rng, a, size=None, replace=True, p=None: _pick(rng, a, p)
    return lambda rng, a, size=None, replace=True, p=None: a[_pick(rng, len(a), p)]
