"""LLVM instructions that `rows.py` and `wide.py` both build their vectors from."""

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils


def call(builder: IRBuilder, name: str, result: ir.Type, *args: Value) -> Value:
    """Call one of LLVM's own functions, which returns the type `result`."""
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def splat(builder: IRBuilder, value: Value, width: int) -> Value:
    """Return a vector of `width` copies of a number."""
    blank, index = ir.Constant(ir.VectorType(value.type, width), ir.Undefined), ir.IntType(32)
    first = builder.insert_element(blank, value, index(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(index, width), None))
