"""Changing an array in place while a part of it is read, as in `Q -= Q[0]`.

NumPy reads from a copy then, and Numba would read entries that it has already changed.
"""

from typing import Any

import numpy as np
from numba.core import compiler, ir, types
from numba.extending import overload, register_jitable
from numpy.typing import NDArray


@register_jitable
def _extent(array: NDArray[Any]) -> tuple[int, int]:
    """Return the first address of an array's entries, and the one after them."""
    low = high = np.int64(array.ctypes.data)
    for axis in range(array.ndim):
        reach = (array.shape[axis] - 1) * array.strides[axis]
        low, high = low + min(reach, 0), high + max(reach, 0)
    return int(low), int(high + array.itemsize)


@register_jitable
def _is_in_the_way(read: NDArray[Any], changed: NDArray[Any]) -> bool:
    (low, high), (first, end) = _extent(read), _extent(changed)
    is_same = low == first and read.shape == changed.shape and read.strides == changed.strides
    return low < end and first < high and not is_same


def _apart(read: NDArray[Any], changed: NDArray[Any]) -> None:
    """Return `read`, or a copy if changing the other array entry by entry would disturb it."""


@overload(_apart, strict=False, jit_options={"forceinline": True})
def _apart_form(read: types.Array, changed: types.Array) -> object:
    if read.layout == "F":
        return lambda read, changed: read.T.copy().T if _is_in_the_way(read, changed) else read
    return lambda read, changed: read.copy() if _is_in_the_way(read, changed) else read


def copy_first(state: compiler.StateDict) -> None:
    """Have each such step of a typed function read through `_apart`."""
    for block in state.func_ir.blocks.values():
        steps, block.body = block.body, []
        for step in steps:
            if isinstance(step, ir.Assign) and isinstance(step.value, ir.Expr):
                _guard(state, block, step.value)
            block.append(step)


def _guard(state: compiler.StateDict, block: ir.Block, expr: ir.Expr) -> None:
    if expr.op == "inplace_binop":
        expr.rhs = _guarded(state, block, expr.rhs, expr.lhs)
    elif expr.op == "call":
        function = getattr(state.typemap[expr.func.name], "typing_key", None)
        if isinstance(function, np.ufunc):
            for out in expr.args[function.nin :]:
                for i, read in enumerate(expr.args[: function.nin]):
                    expr.args[i] = _guarded(state, block, read, out)


def _guarded(state: compiler.StateDict, block: ir.Block, read: ir.Var, changed: ir.Var) -> ir.Var:
    """Add the call to a block, if it may be needed. Return what to read."""
    kinds = state.typemap[read.name], state.typemap[changed.name]
    is_new = all(getattr(x, "op", "") == "binop" for x in state.func_ir._definitions[read.name])
    if is_new or not all(isinstance(x, types.Array) and x.mutable for x in kinds):
        return read

    def assigned(value: object, kind: types.Type) -> ir.Var:
        variable = block.scope.redefine("$apart", read.loc)
        state.typemap[variable.name], state.func_ir._definitions[variable.name] = kind, [value]
        block.append(ir.Assign(value, variable, read.loc))
        return variable

    kind = state.typingctx.resolve_value_type(_apart)
    function = assigned(ir.Global("_apart", _apart, read.loc), kind)
    call = ir.Expr.call(function, [read, changed], (), read.loc)
    state.calltypes[call] = state.typingctx.resolve_function_type(kind, kinds, {})
    return assigned(call, state.calltypes[call].return_type)
