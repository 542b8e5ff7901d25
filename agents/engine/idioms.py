"""Compiled forms of the builtins and NumPy calls that people write first, and Numba lacks."""

import operator
from collections.abc import Callable

import numpy as np
from numba.core import types
from numba.extending import overload, overload_method

from agents.core.arrays import Floats
from agents.engine.rewriting import TAKE_AXIS
from agents.engine.structs import Struct

Form = Callable[..., object] | None

_OF_ARRAYS = "argmax argmin max min amax amin sum prod mean std var cumsum"
_LISTS = types.List | types.UniTuple


def _max_[T](pairs: list[tuple[float, T]]) -> T:
    top, best = pairs[0]
    for key, item in pairs:
        if key > top:
            top, best = key, item
    return best


def _min_[T](pairs: list[tuple[float, T]]) -> T:
    bottom, best = pairs[0]
    for key, item in pairs:
        if key < bottom:
            bottom, best = key, item
    return best


# What `rewriting.py` makes of a call with `key=` or `axis=`.
HELPERS = {"_np_": np, "_max_": _max_, "_min_": _min_}


def _take_lists(function: Callable[..., object]) -> None:
    @overload(function, strict=False)
    def _form(x: types.Type) -> Form:
        return (lambda x: function(np.array(x))) if isinstance(x, _LISTS) else None


for _name in _OF_ARRAYS.split():
    _take_lists(getattr(np, _name))


def _take_axis(function: Callable[..., object]) -> None:
    def along(a: Floats, axis: int) -> Floats:
        if not -2 <= axis < 2:
            raise ValueError("a table of two dimensions has no such axis")
        return np.array(
            [function(a[i] if axis % 2 else a[:, i]) for i in range(a.shape[1 - axis % 2])]
        )

    @overload(function, strict=False)
    def _form(a: types.Type, axis: types.Type) -> Form:
        return along if getattr(a, "ndim", 0) == 2 and isinstance(axis, types.Integer) else None


for _name in TAKE_AXIS:
    _take_axis(getattr(np, _name))


@overload(np.dot, strict=False)
def _dot(a: types.Type, b: types.Type) -> Form:
    is_flat = all(isinstance(x, _LISTS) or getattr(x, "ndim", 0) == 1 for x in (a, b))
    return _inner if is_flat and (isinstance(a, _LISTS) or isinstance(b, _LISTS)) else None


def _inner(a: list[float], b: list[float]) -> float:
    if len(a) != len(b):
        raise ValueError("np.dot needs two rows of one length")
    return sum([a[i] * b[i] for i in range(len(a))])


@overload(np.clip, strict=False)
def _clip(a: types.Type, a_min: types.Type, a_max: types.Type) -> Form:
    if all(isinstance(x, types.Number) for x in (a, a_min, a_max)):
        return lambda a, a_min, a_max: np.minimum(np.maximum(a, a_min), a_max)
    return None


@overload_method(types.Array, "tolist", strict=False)
def _tolist(x: types.Array) -> Form:
    return (lambda x: list(x)) if x.ndim == 1 else None


@overload(float, strict=False)
def _float(x: types.Type) -> Form:
    return (lambda x: 1.0 if x else 0.0) if isinstance(x, types.Boolean) else None


@overload(bool, strict=False)
def _bool(x: types.Type) -> Form:
    if isinstance(x, types.Optional):
        return lambda x: x is not None and x != 0
    return (lambda x: len(x) > 0) if isinstance(x, Struct) else None


def _search(function: Callable[..., bool], wanted: bool) -> None:
    def found(items: list[object]) -> bool:
        for item in items:
            if bool(item) == wanted:
                return wanted
        return not wanted

    overload(function, strict=False)(lambda items: found)


_search(any, True)
_search(all, False)


@overload(operator.getitem, strict=False)
def _part_of_range(x: types.Type, part: types.Type) -> Form:
    def sliced(x: range, part: slice) -> range:
        start, stop, step = part.indices(len(x))
        return range(x.start + start * x.step, x.start + stop * x.step, step * x.step)

    return sliced if isinstance(x, types.RangeType) and isinstance(part, types.SliceType) else None


@overload(reversed, strict=False)
def _reversed(x: types.Type) -> Form:
    if isinstance(x, types.RangeType):
        return lambda x: range(x.start + (len(x) - 1) * x.step, x.start - x.step, -x.step)
    if isinstance(x, types.Array):
        return lambda x: x[::-1]
    return lambda x: [x[i] for i in range(len(x) - 1, -1, -1)]
