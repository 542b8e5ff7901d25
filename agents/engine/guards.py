"""Steps that are added to a user's typed function, where Numba would depart from NumPy."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

import numpy as np
from numba.core import compiler, ir, types
from numba.extending import overload, register_jitable
from numpy.typing import NDArray

from agents.engine.structs import Struct

# Where each kind of step holds what it indexes, and the index.
_INDEXING = {
    "getitem": ("value", "index"),
    "static_getitem": ("value", "index_var"),
    ir.SetItem: ("target", "index"),
    ir.StaticSetItem: ("target", "index_var"),
}
_INPUTS: dict[object, int] = {np.dot: 2, np.clip: 3}  # before `out`


@register_jitable
def _extent(array: NDArray[Any]) -> tuple[int, int]:
    """Return the first address of an array's entries, and the one after them."""
    low = high = np.int64(array.ctypes.data)
    for axis in range(array.ndim):
        reach = (array.shape[axis] - 1) * array.strides[axis]
        low, high = low + min(reach, 0), high + max(reach, 0)
    return int(low), int(high + array.itemsize)


@register_jitable
def _is_in_the_way(read: NDArray[Any], changed: NDArray[Any], by_entry: bool) -> bool:
    (low, high), (first, end) = _extent(read), _extent(changed)
    is_same = low == first and read.shape == changed.shape and read.strides == changed.strides
    return low < end and first < high and not (is_same and by_entry)


def _apart(read: NDArray[Any], changed: NDArray[Any], by_entry: bool) -> Any:
    """Return `read`, or a copy if changing the other array would disturb it."""


@overload(_apart, strict=False, jit_options={"forceinline": True})
def _apart_form(read: types.Array, changed: object, by_entry: object) -> object:
    def apart(read: NDArray[Any], changed: NDArray[Any], by_entry: bool) -> NDArray[Any]:
        return read.copy() if _is_in_the_way(read, changed, by_entry) else read

    if read.layout == "F":
        return lambda read, changed, by_entry: _apart(read.T, changed.T, by_entry).T
    return apart


@register_jitable(forceinline=True)
def _within(flat: NDArray[Any], i: int) -> int:
    """Return a place in `array.flat`, which Numba neither checks nor counts from the end."""
    if not -len(flat) <= i < len(flat):
        raise IndexError("index is out of bounds")
    return int(i + len(flat) if i < 0 else i)


def add_guards(state: compiler.StateDict) -> None:
    """Change a typed function."""
    for block in state.func_ir.blocks.values():
        steps, block.body, adder = block.body, [], _Adder(state, block)
        for i, step in enumerate(steps):
            adder.guard(step.value if isinstance(step, ir.Assign) else step)
            if isinstance(step, ir.Assign) and adder.must_come_first(step, steps[i + 1 :]):
                step.value = adder.assigned(step.value, state.typemap[step.target.name])
                state.func_ir._definitions[step.target.name] = [step.value]
            block.append(step)


class _Adder:
    """Adds typed steps at the end of a block."""

    def __init__(self, state: compiler.StateDict, block: ir.Block) -> None:
        self._state, self._kinds, self._block = state, state.typemap, block

    def guard(self, step: Any) -> None:
        operation = step.op if isinstance(step, ir.Expr) else type(step)
        if operation == "inplace_binop":  # `Q -= Q[0]` would read entries that it has changed.
            step.rhs = self._read(step.rhs, step.lhs)
        elif operation == "call":
            function = getattr(self._kinds[step.func.name], "typing_key", None)
            count = function.nin if isinstance(function, np.ufunc) else _INPUTS.get(function, 0)
            if count and (outs := [*step.args[count:], *(x for k, x in step.kws if k == "out")]):
                given, by_entry = step.args[:count], function is not np.dot
                step.args = [*(self._read(x, outs[0], by_entry) for x in given), *step.args[count:]]
        elif operation in _INDEXING:
            owner, index = _INDEXING[operation]
            whole, places = getattr(step, owner), getattr(step, index)
            if isinstance(self._kinds[whole.name], types.NumpyFlatType):
                setattr(step, index, self._call(_within, whole, places))
            elif operation is ir.SetItem:
                step.index = self._read(places, whole, by_entry=False)

    def must_come_first(self, step: ir.Assign, later: list[ir.Stmt]) -> bool:
        """Return whether Numba might fuse this into a later step, past a call that changes it."""
        is_array = isinstance(self._kinds[step.target.name], types.Array)
        is_fused = getattr(step.value, "op", "") in ("binop", "unary", "call")
        if not (is_array and is_fused and step.target.is_temp):
            return False
        between = takewhile(lambda x: step.target not in x.list_vars(), later)
        calls = [x.value for x in between if isinstance(x, ir.Assign)]
        called = [self._kinds[x.func.name] for x in calls if getattr(x, "op", "") == "call"]
        return any(
            isinstance(x, types.Dispatcher) or isinstance(getattr(x, "this", None), Struct)
            for x in called
        )

    def assigned(self, value: object, kind: types.Type) -> ir.Var:
        variable = self._block.scope.redefine("$guard", self._block.loc)
        self._kinds[variable.name], self._state.func_ir._definitions[variable.name] = kind, [value]
        self._block.append(ir.Assign(value, variable, self._block.loc))
        return variable

    def _read(self, read: ir.Var, changed: ir.Var, by_entry: bool = True) -> ir.Var:
        made = self._state.func_ir._definitions[read.name]
        kinds = self._kinds[read.name], self._kinds[changed.name]
        is_new = all(getattr(x, "op", "") == "binop" for x in made)
        if is_new or not all(isinstance(x, types.Array) and x.mutable for x in kinds):
            return read
        flag = self.assigned(ir.Const(by_entry, read.loc), types.boolean)
        return self._call(_apart, read, changed, flag)

    def _call(self, function: Callable[..., object], *args: ir.Var) -> ir.Var:
        typing, loc = self._state.typingctx, self._block.loc
        kind = typing.resolve_value_type(function)
        call = ir.Expr.call(
            self.assigned(ir.Global("guard", function, loc), kind), [*args], (), loc
        )
        given = tuple(self._kinds[x.name] for x in args)
        self._state.calltypes[call] = signature = typing.resolve_function_type(kind, given, {})
        return self.assigned(call, signature.return_type)
