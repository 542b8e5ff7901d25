"""The methods of `self.rng` that Numba lacks, has only for single numbers, or does not check.

Each draws what NumPy would. `generator.py` supplies the bits.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import overload, overload_method, register_jitable
from numba.np.random import distributions
from numba.np.random._constants import ki_double, wi_double
from numba.np.random.generator_core import next_double, next_uint32, next_uint64
from numpy.random import BitGenerator, Generator

from agents.core.arrays import Floats
from agents.engine.generator import GeneratorType, coming_word

Form = Callable[..., object] | None
Size = int | tuple[int, ...] | None
Numbers = Any  # one, or a row of them
_OPTIONS = {"jit_options": {"forceinline": True}, "strict": False}  # Annotations need not match.
_inlined = register_jitable(forceinline=True)
# A word's low 8 bits pick one of the ziggurat's layers, and the next is the sign.
_LAYER_EDGES, _LAYER_SCALES = ki_double.astype(np.int64), np.append(wi_double, -wi_double)


def is_none(argument: object) -> bool:
    """Return whether an overload's argument is None, or left out."""
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


def entry(numbers: Numbers, i: int, count: int) -> float:
    """Return entry `i` of so many, where one number stands for them all."""
    raise NotImplementedError


@overload(entry, **_OPTIONS)
def _entry_form(numbers: types.Type, i: types.Type, count: types.Type) -> Form:
    def of_row(numbers: Floats, i: int, count: int) -> object:
        if len(numbers) != count and len(numbers) != 1:
            raise ValueError("rows must be of one length")
        return numbers[i if len(numbers) > 1 else 0]

    is_row = isinstance(numbers, types.Array | types.Sequence)
    return of_row if is_row else lambda numbers, i, count: numbers


def _drawn(one: object, dtype: object, rng: Generator, x: Numbers, y: Numbers, size: Size) -> Any:
    """Return `one(bits, x, y)`, or an array of those if there is a size or a row."""
    raise NotImplementedError


@overload(_drawn, **_OPTIONS)
def _drawn_form(
    one: object, dtype: object, rng: object, x: types.Type, y: types.Type, size: types.Type
) -> Form:
    def many(one: Any, dtype: Any, rng: Generator, x: Numbers, y: Numbers, size: Any) -> object:
        out = np.empty(size, dtype)
        flat, count = out.reshape(-1), out.shape[-1]
        for i in range(len(flat)):
            j = i if out.ndim == 1 else i % count
            flat[i] = one(rng.bit_generator, entry(x, j, count), entry(y, j, count))
        return out

    if any(getattr(each, "ndim", 1) != 1 for each in (x, y)):
        return None
    if not is_none(size):
        return many
    if isinstance(x, types.Number) and isinstance(y, types.Number):
        return lambda one, dtype, rng, x, y, size: one(rng.bit_generator, x, y)
    return lambda one, dtype, rng, x, y, size: _drawn(
        one, dtype, rng, x, y, max(np.size(x), np.size(y))
    )


def _method(function: Callable[..., object]) -> None:
    overload_method(GeneratorType, function.__name__, **_OPTIONS)(
        functools.wraps(function)(lambda *args, **keywords: function)
    )


@_inlined
def _standard_normal(bits: BitGenerator) -> float:
    """Take the ziggurat's usual case here, as Numba's has a branch on the random sign."""
    word = coming_word(bits)
    along = word >> 9 & (2**52 - 1)
    if along < _LAYER_EDGES[word & 255]:
        next_uint64(bits)
        return float(along * _LAYER_SCALES[word & 511])
    return float(distributions.random_standard_normal(bits))


@_inlined
def _normal(bits: BitGenerator, loc: float, scale: float) -> float:
    if scale < 0:
        raise ValueError("scale must be at least 0")
    return loc + scale * float(_standard_normal(bits))


@_inlined
def _uniform(bits: BitGenerator, low: float, high: float) -> float:
    if not 0 <= high - low < math.inf:
        raise ValueError("high - low must be finite, and at least 0")
    return low + (high - low) * float(next_double(bits))


@_inlined
def _gumbel(bits: BitGenerator, loc: float, scale: float) -> float:
    if scale < 0:
        raise ValueError("scale must be at least 0")
    u = 1.0
    while u == 1:
        u = 1 - next_double(bits)
    return loc - scale * math.log(-math.log(u))


@_inlined
def _beta(bits: BitGenerator, a: float, b: float) -> float:
    if a <= 0 or b <= 0:
        raise ValueError("a and b must be above 0")
    return float(distributions.random_beta(bits, float(a), float(b)))


@_inlined
def _gamma(bits: BitGenerator, shape: float, scale: float) -> float:
    if shape < 0 or scale < 0:
        raise ValueError("shape and scale must be at least 0")
    return scale * float(distributions.random_standard_gamma(bits, float(shape)))


@_inlined
def _binomial(bits: BitGenerator, n: int, p: float) -> int:
    if n < 0 or not 0 <= p <= 1:
        raise ValueError("n must be at least 0, and p between 0 and 1")
    return int(distributions.random_binomial(bits, int(n), float(p)))


@_inlined
def _integer(bits: BitGenerator, low: int, high: int) -> int:
    """Draw as NumPy does, by Lemire's multiplication."""
    n = high - low
    if not 0 < n < 2**32:
        raise ValueError("compiled code draws whole numbers from ranges of 1 to 2**32 - 1")
    while n > 1:
        product = np.uint64(next_uint32(bits)) * np.uint64(n)
        fraction = np.int64(product & np.uint64(2**32 - 1))
        if fraction >= n or fraction >= 2**32 % n:
            return low + int(np.int64(product >> np.uint64(32)))
    return low


@_method
def normal(rng: Generator, loc: Numbers = 0.0, scale: Numbers = 1.0, size: Size = None) -> Numbers:
    """See NumPy's."""
    return _drawn(_normal, np.float64, rng, loc, scale, size)


@_method
def uniform(rng: Generator, low: Numbers = 0.0, high: Numbers = 1.0, size: Size = None) -> Numbers:
    """See NumPy's."""
    return _drawn(_uniform, np.float64, rng, low, high, size)


@_method
def gumbel(rng: Generator, loc: Numbers = 0.0, scale: Numbers = 1.0, size: Size = None) -> Numbers:
    """See NumPy's."""
    return _drawn(_gumbel, np.float64, rng, loc, scale, size)


@_method
def beta(rng: Generator, a: Numbers, b: Numbers, size: Size = None) -> Numbers:
    """See NumPy's."""
    return _drawn(_beta, np.float64, rng, a, b, size)


@_method
def gamma(rng: Generator, shape: Numbers, scale: Numbers = 1.0, size: Size = None) -> Numbers:
    """See NumPy's."""
    return _drawn(_gamma, np.float64, rng, shape, scale, size)


@_method
def binomial(rng: Generator, n: Numbers, p: Numbers, size: Size = None) -> Numbers:
    """See NumPy's."""
    return _drawn(_binomial, np.int64, rng, n, p, size)


@overload_method(GeneratorType, "integers", **_OPTIONS)
def _integers(rng: object, low: types.Type, high: types.Type = None, size: object = None) -> Form:
    if isinstance(low, types.Integer) and is_none(high):
        return lambda rng, low, high=None, size=None: _drawn(_integer, np.int64, rng, 0, low, size)
    if isinstance(low, types.Integer) and isinstance(high, types.Integer):
        return lambda rng, low, high=None, size=None: _drawn(
            _integer, np.int64, rng, low, high, size
        )
    return None


def _add_filling(name: str, draw: Callable[..., float]) -> None:
    """Define a method that returns one number, returns a new array, or fills `out`."""

    @overload_method(GeneratorType, name, **_OPTIONS)
    def method(rng: types.Type, size: types.Type = None, out: types.Type = None) -> Form:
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

        if not is_none(out):  # NumPy fills any other in the order of its memory, or refuses it.
            return fill if out.layout == "C" else None
        return one if is_none(size) else new


_add_filling("random", next_double)
_add_filling("standard_normal", _standard_normal)


@_inlined
def _pick(rng: Generator, n: int, p: Floats | None) -> int:
    if p is None:
        return _integer(rng.bit_generator, 0, n)  # type: ignore[no-any-return]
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


@overload_method(GeneratorType, "choice", **_OPTIONS)
def _choice(
    rng: object, a: types.Type, size: types.Type = None, replace: object = True, p: object = None
) -> Form:
    if not isinstance(replace, bool | types.Omitted):
        return None
    if isinstance(size, types.Integer) and getattr(a, "ndim", 1) == 1:
        return lambda rng, a, size=None, replace=True, p=None: np.array(
            [rng.choice(a, p=p) for _ in range(size)]
        )
    if not is_none(size):
        return None
    if isinstance(a, types.Integer):
        return lambda rng, a, size=None, replace=True, p=None: _pick(rng, a, p)
    if isinstance(a, types.RangeType):
        return lambda rng, a, size=None, replace=True, p=None: (
            a.start + a.step * _pick(rng, len(a), p)
        )
    return lambda rng, a, size=None, replace=True, p=None: a[_pick(rng, len(a), p)]
