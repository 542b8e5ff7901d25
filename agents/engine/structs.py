"""The Numba type of `self`: a pointer to words, whose attributes a `Layout` describes."""

import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numba
import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, imputils, types
from numba.core.base import BaseContext
from numba.core.errors import TypingError
from numba.core.typing import Context, templates
from numba.core.typing.templates import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, typeof_impl
from numba.np import arrayobj
from numpy.typing import NDArray

from agents.engine.generator import GENERATOR
from agents.engine.instructions import word_at
from agents.engine.layout import Layout, Slot
from agents.engine.wide import Wide

if TYPE_CHECKING:
    from agents.core.fields import Setting
    from agents.engine.program import Program

Lowering = tuple[Signature, Callable[..., Value]]
_WORD = ir.IntType(64)
_MISFIT = "a table must be assigned an array of its own shape"
_lowered: set[str] = set()


class Listed(types.Array):
    """A row that is a list or a tuple in Python, where `+` and `*` do not go entry by entry."""

    def __init__(self, element: types.Type, layout: str = "C") -> None:
        super().__init__(element, 1, layout, readonly=True, name=f"{element} row, {layout}")

    def copy(self, *args: object, **changes: object) -> types.Array:
        """Stay a row when sliced, or frozen as a global."""
        array = super().copy(*args, **changes)
        return Listed(array.dtype, array.layout) if array.ndim == 1 and not array.mutable else array


class ListedRow(np.ndarray[tuple[int], np.dtype[np.generic]]):
    """A list of numbers that is frozen into compiled code."""

    def __bool__(self) -> bool:
        return len(self) > 0


typeof_impl.register(ListedRow)(lambda row, context: Listed(_element(row.dtype)))


class Struct(types.Type):
    """An object in one program, which supplies its methods."""

    def __init__(self, layout: Layout, program: Program, label: str) -> None:
        self.layout, self.program = layout, program
        self.slots = {slot.name: slot for slot in layout.slots}
        super().__init__(f"{layout.cls.__name__}_{label[:12]}")

    def type_of(self, slot: Slot) -> types.Type:
        """Return an attribute's type."""
        match slot.kind:
            case "number":
                return _element(slot.detail)
            case "optional":
                return types.Optional(types.float64)
            case "tuple":
                return types.UniTuple(_element(slot.detail[0]), slot.detail[1])
            case "array":
                dtype, ndim, writable = slot.detail
                return types.Array(_element(dtype), ndim, "C", not writable)
            case "listed":
                return Listed(_element(slot.detail))
            case "generator":
                return GENERATOR
            case "objects":
                return types.Array(self.program.struct(slot.detail), 1, "C", readonly=True)
            case "constant":
                return _constant_type(self.program.translate(slot.detail))
            case "foreign":
                raise unreadable(slot.name)
        return self.program.struct(slot.detail)

    def member(self, name: str) -> tuple[str, object]:
        """Return the kind of one of the class's own attributes, and its compiled form."""
        return self.program.member(self.layout.cls, name)


def unreadable(name: str) -> TypingError:
    """Return the error for an attribute whose value compiled code has no form for."""
    kinds = "a number, text, a function, an array, or a tuple of one kind of number"
    return TypingError(f"{name} must hold {kinds}")


def _element(dtype: np.dtype[np.generic]) -> types.Type:
    return Wide(dtype.itemsize // 8) if dtype.names == ("each",) else numba.from_dtype(dtype)


def _constant_type(value: object) -> types.Type:
    return types.literal(value) if isinstance(value, str) else numba.typeof(value)


register_model(Struct)(models.OpaqueModel)
register_model(Listed)(models.ArrayModel)


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = Struct

    def generic_resolve(self, struct: Struct, name: str) -> types.Type:
        if name in struct.slots:
            return struct.type_of(struct.slots[name])
        kind, value = struct.member(name)
        if kind == "property":
            return types.Dispatcher(value).get_call_type(self.context, (struct,), {}).return_type
        if kind != "method":
            return _constant_type(value)
        if name not in _lowered:
            _lowered.add(name)
            lower_builtin((Struct, name), Struct, types.VarArg(types.Any))(_caller(name))

        class Method(templates.AbstractTemplate):
            key = (Struct, name)

            def generic(
                self, args: tuple[types.Type, ...], kws: dict[str, types.Type]
            ) -> Signature | None:
                # One compilation serves every constant argument.
                args = struct, *map(types.unliteral, args)
                return types.Dispatcher(value).get_call_type(self.context, args, kws).as_method()

        return types.BoundFunction(Method, struct)


def _caller(name: str) -> Callable[..., Value]:
    def call(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value]
    ) -> Value:
        method = types.Dispatcher(signature.args[0].member(name)[1])
        function = context.get_function(method, signature)
        result = function(builder, args)
        context.add_linking_libs(getattr(function, "libs", ()))
        return result

    return call


def _forward(function: object, name: str) -> None:
    """Have `x[i]` and the like call a special method."""

    class Operator(templates.AbstractTemplate):
        key = function

        def generic(
            self, args: tuple[types.Type, ...], kws: dict[str, types.Type]
        ) -> Signature | None:
            if isinstance(args[0], Struct):
                method = types.Dispatcher(args[0].member(name)[1])
                return method.get_call_type(self.context, tuple(map(types.unliteral, args)), kws)
            return None

    # Syntax that has no function of its own, such as a `for`, goes by a name.
    (templates.infer if isinstance(function, str) else templates.infer_global(function))(Operator)
    lower_builtin(function, Struct, types.VarArg(types.Any))(_caller(name))


_forward(len, "__len__")
_forward("getiter", "__iter__")
_forward(iter, "__iter__")
_forward(operator.getitem, "__getitem__")
_forward(operator.setitem, "__setitem__")


@imputils.lower_getattr_generic(Struct)
def _get(
    context: BaseContext, builder: IRBuilder, struct: Struct, pointer: Value, name: str
) -> Value:
    slot = struct.slots.get(name)
    if slot is None or slot.kind == "constant":
        kind, value = ("", struct.program.translate(slot.detail)) if slot else struct.member(name)
        if kind == "property":
            signature = types.Dispatcher(value).get_call_type(context.typing_context, (struct,), {})
            return _caller(name)(context, builder, signature, [pointer])
        return context.get_constant_generic(builder, _constant_type(value), value)
    kind = struct.type_of(slot)

    def word(i: int = 0, of: ir.Type = _WORD) -> Value:
        loaded = builder.load(word_at(builder, pointer, slot.offset + i, of), align=8)
        if slot.kind in ("array", "objects", "object"):  # Only Python moves things, between calls.
            loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    match slot.kind:
        case "number" | "tuple":
            model = context.data_model_manager[kind]
            number = model.from_data(builder, word(of=model.get_data_type()))
            # Such an index is spared the test of whether it counts from the end.
            if name in getattr(struct.layout.cls, "_never_negative", ()):
                builder.assume(builder.icmp_signed(">=", number, _WORD(0)))
            return number
        case "optional":
            optional = context.make_helper(builder, kind)
            optional.data = number = word(of=ir.DoubleType())
            optional.valid = builder.fcmp_ordered("ord", number, number)
            return optional._getvalue()
        case "array" | "listed" | "objects":
            return _array(context, builder, kind, word)
        case "generator":
            words = builder.bitcast(word_at(builder, pointer, slot.offset), pointer.type)
            return cgutils.make_anonymous_struct(builder, [words])
        case "object":
            return word(of=pointer.type)
    return pointer


def _array(
    context: BaseContext, builder: IRBuilder, kind: types.Array, word: Callable[..., Value]
) -> Value:
    """Return an array that counts no references, as Python keeps its memory alive."""
    array, element = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    shape = [word(1 + axis) for axis in range(kind.ndim)]
    strides = [size := _WORD(context.get_abi_sizeof(element))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = word(of=element.as_pointer())
    arrayobj.populate_array(array, data, shape, strides[: kind.ndim], size, meminfo=None)
    return array._getvalue()


def _fill(context: BaseContext, builder: IRBuilder, kind: types.Array, *arrays: Value) -> None:
    """Copy the second array into the first, if laid out alike. They are one after `self.z *= x`."""
    table, values = (context.make_array(kind)(context, builder, x) for x in arrays)
    shapes = (cgutils.unpack_tuple(builder, x.shape) for x in (table, values))
    for lengths in zip(*shapes, strict=True):
        with cgutils.if_unlikely(builder, builder.icmp_signed("!=", *lengths)):
            context.call_conv.return_user_exc(builder, ValueError, (_MISFIT,))
    with builder.if_then(builder.icmp_unsigned("!=", table.data, values.data)):
        cgutils.raw_memmove(builder, table.data, values.data, table.nitems, table.itemsize)


def _convert(table: NDArray[Any], given: NDArray[Any]) -> None:
    """Copy a list into a table, or an array with other strides or another kind of number."""
    values = np.asarray(given).copy()  # It may be a view of the table.
    if values.shape != table.shape:
        raise ValueError(_MISFIT)
    table[:] = values


def _check_range(context: BaseContext, builder: IRBuilder, rule: Setting, value: Value) -> None:
    """Refuse what Python would for a setting, at any step size."""
    low, high = max(rule.low, -sys.float_info.max), min(rule.high, sys.float_info.max)
    width = getattr(value.type, "count", 1)
    is_good = builder.and_(
        builder.fcmp_ordered(">" if rule.above else ">=", value, value.type(float(low))),
        builder.fcmp_ordered("<=", value, value.type(float(high))),
    )
    flags = builder.not_(builder.bitcast(is_good, ir.IntType(width)))
    with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, flags)):
        message = f"{rule.name} must be finite, and between {rule.low:g} and {rule.high:g}"
        context.call_conv.return_user_exc(builder, ValueError, (message,))


@imputils.lower_setattr_generic(Struct)
def _set(
    context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value], name: str
) -> None:
    (struct, kind), (pointer, value) = signature.args, args
    slot = struct.slots[name]
    if slot.kind == "array":
        table, arrays = struct.type_of(slot), (_get(context, builder, struct, pointer, name), value)
        if isinstance(kind, types.Array) and kind.key[:3] == table.key[:3]:
            _fill(context, builder, table, *arrays)
        else:
            context.compile_internal(builder, _convert, types.none(table, kind), arrays)
        return
    rule: Any = getattr(struct.layout.cls, name, None)
    if slot.kind == "optional":
        given, none = context.make_helper(builder, kind, value), ir.DoubleType()(float("nan"))
        with builder.if_then(given.valid):
            _check_range(context, builder, rule, given.data)
        value = builder.select(given.valid, given.data, none)
    elif slot.kind in ("number", "tuple"):
        if getattr(rule, "is_real", False):
            _check_range(context, builder, rule, value)
        value = context.data_model_manager[kind].as_data(builder, value)
    else:
        raise TypeError(f"{name} cannot be assigned in compiled code")
    builder.store(value, word_at(builder, pointer, slot.offset, value.type), align=8)


def struct_at(struct: Struct) -> object:
    """Return a compiled function from an address to the object there."""

    def convert(typing: Context, address: types.Type) -> Lowering:
        return struct(address), lambda _, builder, __, args: builder.inttoptr(
            args[0], cgutils.voidptr_t
        )

    return intrinsic(convert)


@intrinsic
def lane(typing: Context, agent: Struct, i: types.Type) -> Lowering:
    """See `forms.lane`."""

    def generate(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value]
    ) -> Value:
        stride = _get(context, builder, agent, args[0], "_stride")
        return cgutils.pointer_add(builder, args[0], builder.mul(stride, args[1]))

    return agent(agent, types.int64), generate


@intrinsic
def copy_bytes(
    typing: Context, destination: types.Type, source: types.Type, count: types.Type
) -> Lowering:
    """See `forms.copy_bytes`."""

    def generate(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value]
    ) -> Value:
        to, start = (builder.inttoptr(address, cgutils.voidptr_t) for address in args[:2])
        cgutils.raw_memcpy(builder, to, start, args[2], 1)
        return context.get_dummy_value()

    return types.none(types.int64, types.int64, types.int64), generate


@intrinsic
def whole(typing: Context, x: types.Type) -> Lowering:
    """See `forms.whole`."""
    if not isinstance(getattr(x, "type", x), types.Integer | types.Boolean):  # None raises.
        raise TypingError(f"choose must always return a whole number, and may return {x}")
    return types.int64(types.int64), lambda context, builder, signature, args: args[0]
