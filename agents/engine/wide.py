"""One number that stands for many floats, one for each step size.

It has arithmetic, and no comparison or conversion. So a rule whose choices depend on the step size
fails to compile with it, and cannot give a wrong answer.
"""

import functools
import math
import operator
from collections.abc import Callable

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typeconv import Conversion
from numba.core.typing import Context, templates
from numba.core.typing.templates import Signature
from numba.extending import intrinsic, lower_builtin, lower_cast, models, overload, register_model
from numba.np import arrayobj

from agents.core.arrays import Floats
from agents.engine.draws import entry
from agents.engine.instructions import call, splat

_SCALARS = types.Float, types.Integer, types.Boolean


class Wide(types.Type):
    """An LLVM vector of doubles."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"wide{width}")

    def can_convert_from(self, context: Context, other: types.Type) -> object:
        """Let a plain number stand for that number at every step size."""
        return Conversion.safe if isinstance(other, _SCALARS) else None

    def unify(self, context: Context, other: types.Type) -> object:
        """Let a variable hold a plain number on one path."""
        return self if isinstance(other, _SCALARS) else None


@register_model(Wide)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, wide: Wide) -> None:
        super().__init__(manager, wide, ir.VectorType(ir.DoubleType(), wide.width))

    def get_data_type(self) -> ir.Type:
        """Pack it, or LLVM would take any array or list to be aligned to a whole vector's size."""
        return ir.LiteralStructType([self.be_type], packed=True)

    def as_data(self, builder: IRBuilder, value: Value) -> Value:
        return builder.insert_value(self.get_data_type()(ir.Undefined), value, 0)

    def from_data(self, builder: IRBuilder, value: Value) -> Value:
        return builder.extract_value(value, 0)


def _widen(
    context: BaseContext, builder: IRBuilder, scalar: types.Type, wide: Wide, value: Value
) -> Value:
    return splat(builder, context.cast(builder, value, scalar, types.float64), wide.width)


for _scalar in (*_SCALARS, types.IntegerLiteral, types.BooleanLiteral):
    lower_cast(_scalar, Wide)(_widen)


def _define(function: object, arity: int, generate: Callable[..., Value]) -> None:
    class Arithmetic(templates.AbstractTemplate):
        def generic(
            self, args: tuple[types.Type, ...], kws: dict[str, types.Type]
        ) -> Signature | None:
            wide = next((arg for arg in args if isinstance(arg, Wide)), None)
            has_row = any(isinstance(arg, types.Array) for arg in args)
            return wide(*[wide] * arity) if wide and not has_row else None

    templates.infer_global(function)(Arithmetic)
    lower_builtin(function, *[Wide] * arity)(lambda _, builder, __, args: generate(builder, *args))


def _define_for_rows(function: Callable[..., float], in_place: bool) -> None:
    """Have arithmetic go entry by entry, as in `V += alpha * delta * z`."""

    # Naming the target puts this before Numba's own, which would fail on our type.
    @overload(function, target="cpu", strict=False, jit_options={"forceinline": True})
    def _form(x: types.Type, y: types.Type) -> object:
        kinds = [getattr(each, "dtype", each) for each in (x, y)]
        rows = {each.ndim for each in (x, y) if isinstance(each, types.Array)}
        starts_with_row = isinstance(x, types.Array)
        changes_x = in_place and starts_with_row
        wide = next((kind for kind in kinds[: 2 - changes_x] if isinstance(kind, Wide)), None)
        if not (wide and rows == {1} and all(isinstance(k, (Wide, *_SCALARS)) for k in kinds)):
            return None
        new = _row_maker(wide)

        def entries(x: Floats, y: Floats) -> Floats:
            count = np.size(x) if starts_with_row else np.size(y)
            out = x if changes_x else new(count)
            for i in range(count):
                out[i] = function(entry(x, i, count), entry(y, i, count))
            return out

        return entries


@functools.cache
def _row_maker(wide: Wide) -> Callable[[int], Floats]:
    row = types.Array(wide, 1, "C")

    def generate(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value]
    ) -> Value:
        return arrayobj._empty_nd_impl(context, builder, row, args)._getvalue()

    return intrinsic(lambda typing, count: (row(types.intp), generate))  # type: ignore[no-any-return]


def _sqrt(builder: IRBuilder, x: Value) -> Value:
    return call(builder, f"llvm.sqrt.v{x.type.count}f64", x.type, x)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in "", "i":
        _define(getattr(operator, _prefix + _name), 2, getattr(ir.IRBuilder, _instruction))
        _define_for_rows(getattr(operator, _prefix + _name), bool(_prefix))
_define(operator.neg, 1, ir.IRBuilder.fneg)
_define(math.sqrt, 1, _sqrt)
