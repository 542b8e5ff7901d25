"""Compiled forms of the builtins and NumPy calls that people write first, and Numba lacks."""

import math
import operator
from collections.abc import Callable, Sized

import numpy as np
from numba import literal_unroll
from numba.core import types
from numba.extending import overload, overload_method, register_jitable

from agents.core.arrays import Flags, Floats
from agents.engine.draws import is_none
from agents.engine.mismatches import SHORT
from agents.engine.rewrites import TAKE_AXIS
from agents.engine.structs import Struct

Form = Callable[..., object] | None

_OF_ARRAYS = "argmax argmin max min amax amin sum prod mean std var cumsum median"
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


def _or_default_[T](pick: Callable[[list[T]], T], items: list[T], default: T) -> T:
    return pick(items) if len(items) > 0 else default


def _alike_(rows: tuple[Sized, ...]) -> tuple[Sized, ...]:
    for row in literal_unroll(rows):
        if len(row) != len(rows[0]):
            raise ValueError("zip with strict=True needs rows of one length")
    return rows


# What `rewrites.py` makes of calls with keywords.
HELPERS = {"_np_": np} | {f.__name__: f for f in (_max_, _min_, _or_default_, _alike_)}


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
    has_list = isinstance(a, _LISTS) or isinstance(b, _LISTS)
    are_flags = all(getattr(x, "dtype", None) == types.boolean for x in (a, b))
    return _inner if is_flat and has_list and not are_flags else _of_whole_numbers(a, b)


@overload(operator.matmul, strict=False)
def _of_whole_numbers(a: types.Type, b: types.Type) -> Form:
    kinds = {x.dtype if getattr(x, "ndim", 0) == 1 else None for x in (a, b)}
    is_known = kinds <= {types.float64, types.int64, types.boolean}
    return _inner if is_known and kinds not in ({types.float64}, {types.boolean}) else None


def _inner(a: list[float], b: list[float]) -> float:
    if len(a) != len(b):
        raise ValueError("np.dot needs two rows of one length")
    return sum([a[i] * b[i] for i in range(len(a))])


# Naming the target puts this before Numba's own, which passes over a NaN.
@overload(np.median, target="cpu", strict=False)
def _median(a: types.Type) -> Form:
    def middle(a: Floats) -> float:
        row, n = np.sort(a.flatten()), a.size
        is_lost = n == 0 or math.isnan(row[-1])
        return math.nan if is_lost else float(row[(n - 1) // 2 : n // 2 + 1].mean())

    return middle if isinstance(a, types.Array) and a.dtype == types.float64 else None


@overload(np.unravel_index, strict=False)
def _unravel_index(indices: types.Type, shape: types.Type) -> Form:
    def place(indices: int, shape: tuple[int, int]) -> tuple[int, int]:
        if not 0 <= indices < shape[0] * shape[1]:
            raise ValueError("the index is outside the shape")
        return divmod(indices, shape[1])

    is_pair = isinstance(shape, types.BaseTuple) and len(shape) == 2
    return place if is_pair and isinstance(indices, types.Integer) else None


@overload(abs, strict=False)
def _abs(x: types.Type) -> Form:
    return (lambda x: np.abs(x)) if isinstance(x, types.Array) else None


@overload(math.log, strict=False)
def _log(x: types.Type, base: types.Type) -> Form:
    return lambda x, base: math.log(x) / math.log(base)


@overload(math.isclose, strict=False)
def _isclose(a: object, b: object, rel_tol: object = 1e-9, abs_tol: object = 0.0) -> Form:
    def is_close(a: float, b: float, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
        room = max(rel_tol * max(abs(a), abs(b)), abs_tol)
        return a == b or (math.isfinite(a) and math.isfinite(b) and abs(a - b) <= room)

    return is_close


@overload(operator.getitem, strict=False, jit_options={"boundscheck": True})
def _listed_entries(x: types.Type, index: types.Type) -> Form:
    """Take `x[places]` and `x[s, places]`, for a list of places."""
    *first, last = index if isinstance(index, types.BaseTuple) and len(index) else [index]
    kinds = [*first, last.dtype] if isinstance(last, types.List) else [None]
    if getattr(x, "ndim", 0) != len(kinds) or not all(isinstance(k, types.Integer) for k in kinds):
        return None
    if first:
        return lambda x, index: x[index[:-1]][index[-1]]
    return lambda x, index: np.array([x[index[i]] for i in range(len(index))], x.dtype)


def _bounded(pick: np.ufunc, a: Floats, bound: float | None, otherwise: float) -> Floats:
    raise NotImplementedError


@overload(_bounded, strict=False)
def _bounded_form(pick: object, a: object, bound: types.Type, otherwise: object) -> Form:
    if is_none(bound):
        return lambda pick, a, bound, otherwise: pick(a, a)
    if isinstance(bound, types.Optional):
        return lambda pick, a, bound, otherwise: pick(a, otherwise if bound is None else bound)
    return lambda pick, a, bound, otherwise: pick(a, bound)


# Numba's own would cut the bounds to the array's kind.
@overload(np.clip, target="cpu", strict=False)
def _clip(a: types.Type, a_min: types.Type, a_max: types.Type, out: object = None) -> Form:
    def clipped(a: Floats, a_min: float | None, a_max: float | None, out: None = None) -> Floats:
        return _bounded(np.minimum, _bounded(np.maximum, a, a_min, -np.inf), a_max, np.inf)

    return clipped if isinstance(a, types.Array | types.Number) and is_none(out) else None


def _is_mask(x: types.Type, index: types.Type) -> bool:
    is_table = isinstance(x, types.Array) and x.ndim > 1 and x.layout == "C"
    return is_table and isinstance(index, types.Array) and index.key[:2] == (types.boolean, x.ndim)


@register_jitable
def _flat_mask(x: Floats, mask: Flags) -> Flags:
    if mask.shape != x.shape:
        raise IndexError("a mask must have the shape of its array")
    return mask.ravel()


@overload(operator.getitem, target="cpu", strict=False)
def _masked(x: types.Type, mask: types.Type) -> Form:
    return (lambda x, mask: x.ravel()[_flat_mask(x, mask)]) if _is_mask(x, mask) else None


@overload(operator.setitem, target="cpu", strict=False)
def _set_masked(x: types.Type, mask: types.Type, value: types.Type) -> Form:
    def fill(x: Floats, mask: Flags, value: Floats) -> None:
        x.reshape(-1)[_flat_mask(x, mask)] = value

    return fill if _is_mask(x, mask) else None


@overload_method(types.Array, "tolist", strict=False)
def _tolist(x: types.Array) -> Form:
    return (lambda x: list(x)) if x.ndim == 1 else None


@overload(int, target="cpu", strict=False)
def _int(x: types.Type) -> Form:
    return (lambda x: np.int64(x)) if x in SHORT else None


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


@overload(list, strict=False)
def _steps(x: types.Type) -> Form:
    return (lambda x: [x[i] for i in range(len(x))]) if isinstance(x, Struct) else None
