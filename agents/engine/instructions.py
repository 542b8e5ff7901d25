"""LLVM instructions that `rows.py` and `wide.py` both build their vectors from."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Call one of LLVM's own functions, which returns the type `result`."""
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def splat(builder: Any, value: Any, width: int) -> Any:
    """Return a vector of `width` copies of a number."""
    blank, index = ir.Constant(ir.VectorType(value.type, width), ir.Undefined), ir.IntType(32)
    first = builder.insert_element(blank, value, index(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(index, width), None))
