"""One number that stands for many floats, one for each step size.

It has arithmetic, and no comparison or conversion. So a rule whose choices depend on the step size
fails to compile with it, and cannot give a wrong answer.
"""

import math
import operator
from collections.abc import Callable

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typeconv import Conversion
from numba.core.typing import Context, templates
from numba.core.typing.templates import Signature
from numba.extending import lower_builtin, lower_cast, models, register_model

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
            return wide and wide(*[wide] * arity)

    templates.infer_global(function)(Arithmetic)
    lower_builtin(function, *[Wide] * arity)(lambda _, builder, __, args: generate(builder, *args))


def _sqrt(builder: IRBuilder, x: Value) -> Value:
    return call(builder, f"llvm.sqrt.v{x.type.count}f64", x.type, x)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in "", "i":
        _define(getattr(operator, _prefix + _name), 2, getattr(ir.IRBuilder, _instruction))
_define(operator.neg, 1, ir.IRBuilder.fneg)
_define(math.sqrt, 1, _sqrt)
