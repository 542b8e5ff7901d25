"""LLVM instructions that several parts of the engine build their code from."""

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils

_WORD = ir.IntType(64)


def call(builder: IRBuilder, name: str, result: ir.Type, *args: Value) -> Value:
    """Call one of LLVM's own functions, which returns the type `result`."""
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def splat(builder: IRBuilder, value: Value, width: int) -> Value:
    """Return a vector of `width` copies of a number."""
    blank, index = ir.Constant(ir.VectorType(value.type, width), ir.Undefined), ir.IntType(32)
    first = builder.insert_element(blank, value, index(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(index, width), None))


def word_at(builder: IRBuilder, pointer: Value, offset: int, kind: ir.Type = _WORD) -> Value:
    """Return a pointer to a `kind`, so many 8-byte words on."""
    return cgutils.pointer_add(builder, pointer, 8 * offset, kind.as_pointer())
