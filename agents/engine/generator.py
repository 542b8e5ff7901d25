"""The type of `self.rng` in compiled code: Numba's `Generator`, on NumPy's own state."""

from collections.abc import Callable

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Context
from numba.core.typing.templates import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.random.generator_core import next_double, next_uint32, next_uint64

from agents.engine.instructions import word_at


class _Bits(types.Type):
    """A pointer to the two words that `layout.addresses_of` gives."""


class GeneratorType(types.NumPyRandomGeneratorType):
    """`draws.py` has the methods that are not Numba's own."""


GENERATOR, _BITS, _WORD = GeneratorType("rng"), _Bits("bits"), ir.IntType(64)
register_model(_Bits)(models.OpaqueModel)


@register_model(GeneratorType)
class _Model(models.StructModel):
    def __init__(self, manager: DataModelManager, kind: GeneratorType) -> None:
        super().__init__(manager, kind, [("bit_generator", _BITS)])


def _places(builder: IRBuilder, state: Value) -> list[Value]:
    """Return where the four words of an SFC64 are."""
    return [word_at(builder, builder.inttoptr(state, _WORD.as_pointer()), i) for i in range(4)]


def _output(builder: IRBuilder, a: Value, b: Value, c: Value, count: Value) -> Value:
    return builder.add(builder.add(a, b), count)


def _define(
    function: object, place: int, result: types.Type, from_word: Callable[..., Value] | None = None
) -> None:
    """Call the function at a place in `bitgen_t`, or else step an SFC64 here, which is quicker."""
    type_callable(function)(lambda _: lambda bits: result if bits == _BITS else None)

    @lower_builtin(function, _Bits)
    def generate(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value]
    ) -> Value:
        def by_numpy() -> Value:
            bitgen = builder.load(builder.bitcast(args[0], _WORD.as_pointer().as_pointer()))
            kind = ir.FunctionType(context.get_value_type(result), [_WORD]).as_pointer()
            callee = builder.inttoptr(builder.load(word_at(builder, bitgen, place)), kind)
            return builder.call(callee, [builder.load(bitgen)])

        if from_word is None:
            return by_numpy()
        state, drawn = (
            builder.load(word_at(builder, args[0], 1)),
            cgutils.alloca_once(builder, context.get_value_type(result)),
        )
        with builder.if_else(cgutils.is_not_null(builder, state), likely=True) as (quick, other):
            with quick:
                places = _places(builder, state)
                a, b, c, count = map(builder.load, places)
                output = _output(builder, a, b, c, count)
                turned = builder.or_(builder.shl(c, _WORD(24)), builder.lshr(c, _WORD(40)))
                after = (
                    builder.xor(b, builder.lshr(b, _WORD(11))),
                    builder.mul(c, _WORD(9)),
                    builder.add(turned, output),
                    builder.add(count, _WORD(1)),
                )
                for value, pointer in zip(after, places, strict=True):
                    builder.store(value, pointer)
                builder.store(from_word(builder, output), drawn)
            with other:
                builder.store(by_numpy(), drawn)
        return builder.load(drawn)


def _fraction(builder: IRBuilder, word: Value) -> Value:
    top = builder.sitofp(builder.lshr(word, _WORD(11)), ir.DoubleType())
    return builder.fmul(top, ir.DoubleType()(2.0**-53))


_define(next_uint64, 1, types.uint64, lambda builder, word: word)
_define(next_uint32, 2, types.uint32)
_define(next_double, 3, types.float64, _fraction)


@intrinsic
def coming_word(typing: Context, bits: _Bits) -> tuple[Signature, Callable[..., Value]]:
    """Return the word that an SFC64 will give next, without drawing it. For another, all ones."""

    def generate(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value]
    ) -> Value:
        state = builder.load(word_at(builder, args[0], 1))
        word = cgutils.alloca_once_value(builder, _WORD(-1))
        with builder.if_then(cgutils.is_not_null(builder, state), likely=True):
            builder.store(_output(builder, *map(builder.load, _places(builder, state))), word)
        return builder.load(word)

    return types.int64(bits), generate
