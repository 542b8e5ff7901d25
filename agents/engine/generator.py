"""`self.rng` in compiled code: Numba's `Generator`, on NumPy's own state, with what that lacks."""

from typing import Any

import numpy as np
from numba.core import types
from numba.extending import overload_method, register_jitable, register_model
from numba.np.random import generator_core
from numba.np.random.distributions import random_standard_normal
from numba.np.random.generator_core import next_double, next_uint32

_INLINE = {"forceinline": True}
_OPTIONS = {"jit_options": _INLINE, "strict": False}  # A lambda has no annotations to match.


class _Generator(types.NumPyRandomGeneratorType):
    pass


GENERATOR = _Generator("rng")
register_model(_Generator)(generator_core.NumPyRandomGeneratorTypeModel)


def generator_at(context: Any, builder: Any, bitgen: Any) -> Any:
    """Return the generator for a pointer to the words of NumPy's `bitgen_t`."""
    bits = context.make_helper(builder, types.NumPyRandomBitGeneratorType("bit_generator"))
    for i, name in enumerate(
        ("state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double")
    ):
        setattr(
            bits, name, builder.load(builder.gep(bitgen, [context.get_constant(types.intp, i)]))
        )
    generator = context.make_helper(builder, GENERATOR)
    generator.bit_generator = bits._getvalue()
    return generator._getvalue()


def _is_none(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


def _add_filling(name: str, draw: Any) -> None:
    """Define a method that returns one number, returns a new array, or fills `out`."""

    @overload_method(_Generator, name, **_OPTIONS)
    def method(rng: Any, size: Any = None, out: Any = None) -> Any:
        def one(rng: Any, size: Any = None, out: Any = None) -> Any:
            return draw(rng.bit_generator)

        def fill(rng: Any, size: Any = None, out: Any = None) -> Any:
            for i in range(out.size):
                out.flat[i] = draw(rng.bit_generator)
            return out

        def new(rng: Any, size: Any = None, out: Any = None) -> Any:
            array = np.empty(size)
            for i in range(array.size):
                array.flat[i] = draw(rng.bit_generator)
            return array

        return fill if not _is_none(out) else one if _is_none(size) else new


_add_filling("random", next_double)
_add_filling("standard_normal", random_standard_normal)


@register_jitable(**_INLINE)
def _below(rng: Any, n: int) -> int:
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
def _integers(rng: Any, low: Any, high: Any = None) -> Any:
    if isinstance(low, types.Integer) and _is_none(high):
        return lambda rng, low, high=None: _below(rng, low)
    if isinstance(low, types.Integer) and isinstance(high, types.Integer):
        return lambda rng, low, high=None: low + _below(rng, high - low)
    return None


@register_jitable(**_INLINE)
def _pick(rng: Any, n: int, p: Any) -> int:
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
def _choice(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    if not _is_none(size) or not isinstance(replace, bool | types.Omitted):
        return None
    if isinstance(a, types.Integer):
        return lambda rng, a, size=None, replace=True, p=None: _pick(rng, a, p)
    return lambda rng, a, size=None, replace=True, p=None: a[_pick(rng, len(a), p)]
