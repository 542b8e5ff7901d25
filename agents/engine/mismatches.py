"""What Numba would compile, and then do otherwise than Python. Such a method stays in Python."""

import dis
import operator
from collections.abc import Iterator
from types import CodeType
from typing import Any

import numpy as np
from numba.core import compiler, ir, types
from numba.core.errors import TypingError
from numba.core.unsafe import eh

from agents.engine.structs import Listed, Struct

_WHOLE = types.Integer | types.Boolean
_POWERS = operator.pow, operator.ipow, pow, np.power
_SUMS = operator.add, operator.iadd
_SIGNED = operator.sub, operator.isub, operator.mul, operator.imul, operator.neg, operator.invert
_ARITHMETIC = int, *_SUMS, *_POWERS, *_SIGNED
_COMPARISONS = operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt
_IDENTITIES = operator.is_, operator.is_not
_BY_PLACE = np.argsort, "array.argsort", np.argpartition, np.partition
SHORT = {types.int8, types.int16, types.int32}
_NARROW = {types.boolean, types.int8, types.int16, types.uint8, types.uint16}
READ_ONLY = "only a declared table can be changed in place"


def check(typed: compiler.StateDict) -> None:
    """Refuse the first such step of a user's function."""
    steps = [step for block in typed.func_ir.blocks.values() for step in block.body]
    values = {step.target.name: step.value for step in steps if isinstance(step, ir.Assign)}
    is_rule = typed.func_id.func_name in ("learn", "finish")
    for step in steps:
        fault = None
        if isinstance(step, ir.SetAttr | ir.SetItem | ir.StaticSetItem):
            fault = _in_assignment(step, typed.typemap, values)
        elif isinstance(step, ir.Assign) and isinstance(step.value, ir.Expr):
            fault = next(_in_expression(step, typed.typemap, values, is_rule), None)
        if fault:
            raise TypingError(fault, step.loc)
    code = typed.func_id.code
    faults = *_in_code(code, typed.typemap), *_in_reversed(steps, typed.typemap, values)
    for fault, line in faults:
        raise TypingError(fault, ir.Loc(code.co_filename, line))


def _is_parted(index: list[types.Type]) -> bool:
    """Return whether it is as in `x[s, :, places]`, where NumPy alone puts the last axis first."""
    later = iter(index)
    wanted = types.Integer, types.SliceType, types.Array
    return all(any(isinstance(x, kind) for x in later) for kind in wanted)


def _in_code(code: CodeType, kinds: dict[str, types.Type]) -> Iterator[tuple[str, int | None]]:
    """Yield the faults that Numba's own steps no longer show, and their lines."""
    for step in dis.get_instructions(code):
        if step.opname == "SET_FUNCTION_ATTRIBUTE" and "defaults" in step.argrepr:
            yield "an inner function's defaults would be mixed up: pass each", step.line_number
        if step.opname == "LOAD_FAST_CHECK" and isinstance(kinds.get(step.argval), types.List):
            yield f"{step.argval} may be unassigned: give it a value first", step.line_number
        if isinstance(step.argval, CodeType):
            yield from _in_code(step.argval, {})


def _in_reversed(
    steps: list[ir.Stmt], kinds: dict[str, types.Type], values: dict[str, Any]
) -> Iterator[tuple[str, int]]:
    """Yield each write to a list after `reversed`, which takes a copy here."""
    lists = [
        (_viewed(x.args[0], values), x.loc.line)
        for x in values.values()
        if getattr(x, "op", "") == "call"
        and getattr(kinds[x.func.name], "typing_key", None) is reversed
        and isinstance(kinds[x.args[0].name], types.List)
    ]
    for step in steps:
        if isinstance(step, ir.SetItem | ir.StaticSetItem) and any(
            _viewed(step.target, values) == each and step.loc.line >= line for each, line in lists
        ):
            yield "reversed would miss this change: loop over the list's places", step.loc.line


def _in_assignment(
    step: ir.Stmt, kinds: dict[str, types.Type], values: dict[str, Any]
) -> str | None:
    target, value = kinds[step.target.name], kinds[step.value.name]
    if _is_read_only(target):
        return READ_ONLY
    made = values[step.target.name]
    while isinstance(made, ir.Var):
        made = values[made.name]
    method: Any = kinds[made.func.name] if getattr(made, "op", "") == "call" else None
    if getattr(method, "typing_key", "") == "array.ravel" and method.this.layout == "A":
        return "ravel would give a copy here: index the array itself"
    if isinstance(step, ir.SetAttr) and isinstance(target, Struct):
        slot = target.slots.get(step.attr)
        is_fixed = not getattr(getattr(target.layout.cls, step.attr, None), "is_real", True)
        if not slot:
            return f"{step.attr} is assigned, and is not a declared table or setting"
        in_place = _is_augmented(step, values)
        if is_fixed or (slot.kind == "array" and "_stride" not in target.slots and not in_place):
            return f"{step.attr} cannot be assigned"
        target = target.type_of(slot)
    return _in_storing(target, value, isinstance(step, ir.SetAttr) or type(target) is types.List)


def _in_storing(target: types.Type, value: types.Type, keeps_bools: bool) -> str | None:
    target, value = (getattr(x, "dtype", x) for x in map(types.unliteral, (target, value)))
    value = getattr(value, "type", value)  # of an optional
    is_strict = isinstance(target, types.Boolean) and keeps_bools
    allowed = types.Boolean if is_strict else _WHOLE
    if isinstance(target, _WHOLE) and not isinstance(value, allowed):
        return f"a {value} is assigned where a {target} is kept"
    return None


def _in_expression(
    step: ir.Assign, kinds: dict[str, types.Type], values: dict[str, object], is_rule: bool
) -> Iterator[str]:
    expr, parts = step.value, step.value._kws
    if expr.op == "call":
        function, given = getattr(kinds[expr.func.name], "typing_key", None), expr.args
    else:
        function, given = parts.get("fn"), [parts.get(name) for name in ("lhs", "rhs", "value")]
    args = [kinds[each.name] for each in given if isinstance(each, ir.Var)]
    numbers = [x.dtype if isinstance(x, types.Array) else x for x in args]
    keywords = dict(parts.get("kws", ()))
    has_row = numbers != args
    is_whole_power = function in _POWERS and all(isinstance(x, _WHOLE) for x in numbers)
    if is_whole_power and getattr(args[1], "literal_value", 0 if has_row else -1) < 0:
        yield "a whole number to a negative power would be 0: write 2.0 ** n, not 2 ** n"
    if function is operator.invert and isinstance(args[0], types.Boolean):
        yield "~True is -2 in Python: write not"
    is_identity = function in _IDENTITIES and all(isinstance(x, types.Boolean) for x in args)
    if is_identity and not all(_is_pythons(values[x.name], is_rule) for x in given if x):
        yield "one of NumPy's bools is neither True nor False by `is`: write if x, or if not x"
    may_be_or = function is operator.add or (function is operator.iadd and not has_row)
    if may_be_or and all(isinstance(x, types.Boolean) for x in numbers):
        yield "NumPy adds bools as or does: write int(x) + int(y), or use or"
    is_unsigned = any(isinstance(x, types.Integer) and not x.signed for x in numbers)
    if is_unsigned and function in _ARITHMETIC:
        yield "unsigned numbers would wrap round otherwise: use an array of int"
    is_whole = function in _ARITHMETIC and all(isinstance(x, _WHOLE) for x in numbers)
    if is_whole and function is not int and SHORT & {*numbers}:
        yield "short whole numbers would wrap round otherwise: write int(x), or use an array of int"
    if function in _COMPARISONS and {types.float32, types.float64} <= {*numbers}:
        yield "NumPy would compare these as float32: use an array of float"
    result = getattr(kinds[step.target.name], "dtype", kinds[step.target.name])
    if function is np.kron and len({*numbers}) > 1:
        yield "the product would be cut to the first array's kind: give both one dtype"
    is_narrow = getattr(function, "nin", 0) == 1 and _NARROW & {*numbers[:1]}
    if is_narrow and isinstance(result, types.Float):
        yield "NumPy would work this out with few digits: use an array of float"
    is_extended = function is operator.iadd and isinstance(args[0], types.List)
    if is_extended and (fault := _in_storing(args[0], args[1], keeps_bools=True)):
        yield f"{fault}: start the list with a float"
    if function is round and len(args) + len(keywords) > 1:
        yield "halves would be rounded otherwise: write np.round"
    if function in _BY_PLACE and "kind" not in keywords:
        yield "ties would be sorted otherwise: use argsort with kind='mergesort'"
    if function in (sorted, "list.sort") and "key" in keywords:
        yield "ties would be sorted otherwise: sort pairs, with no key"
    if isinstance(kinds[step.target.name], types.Set):
        yield "a set would have another order: use a tuple or a list"
    if expr.op == "call" and getattr(values[expr.func.name], "value", None) is eh.mark_try_block:
        yield "errors such as a division by zero would not be raised: write if, not try"
    written = args[:1] if function is np.fill_diagonal else []
    if function in (np.ascontiguousarray, np.asfortranarray) and any(map(_is_read_only, args)):
        yield "a write to this array would be lost: use the array itself, or a .copy()"
    if any(map(_is_read_only, args[2:] if function is np.dot else written)):
        yield READ_ONLY
    rows = {type(x) for x in args if isinstance(x, types.Array)}
    is_index = "index" in parts and isinstance(kinds.get(str(parts["index"])), Listed)
    is_sum = rows == {Listed} and "binop" in expr.op and function is not operator.contains
    is_copy = parts.get("attr") == "copy" and isinstance(kinds[expr.value.name], Listed)
    if is_index or is_sum or is_copy or (rows == {Listed} and function is bool):
        yield "a list or a tuple would act as an array: make it an array"
    if expr.op == "build_tuple" and _is_parted([kinds[x.name] for x in expr.items]):
        yield "NumPy would order these axes otherwise: write x[s][:, places]"


def _is_pythons(flag: object, is_rule: bool) -> bool:
    """Return whether a bool is surely not NumPy's: a constant, an attribute, or `terminated`."""
    if isinstance(flag, ir.Const | ir.Global | ir.FreeVar):
        return type(flag.value) is bool
    return is_rule if isinstance(flag, ir.Arg) else getattr(flag, "op", "") == "getattr"


def _is_augmented(step: ir.SetAttr, values: dict[str, Any]) -> bool:
    """Return whether this only ends `x.a += ...`, which leaves an array where it is."""
    made = values[step.value.name]
    if getattr(made, "op", "") != "inplace_binop":
        return False
    read = values[made.lhs.name]
    if getattr(read, "op", "") != "getattr" or read.attr != step.attr:
        return False
    return _viewed(read, values) == (_viewed(step.target, values), step.attr)


def _is_read_only(kind: types.Type) -> bool:
    array = getattr(kind, "array_type", kind)  # behind `.flat`
    return isinstance(array, types.Array) and not array.mutable


def _viewed(value: object, values: dict[str, object]) -> object:
    """Return what stands for the table or the array that a value may be a view of."""
    if isinstance(value, ir.Var):
        return _viewed(values[value.name], values)
    if isinstance(value, ir.Expr) and value.op in ("getitem", "static_getitem", "getattr"):
        owner, name = _viewed(value.value, values), value._kws.get("attr", "T")
        return owner if name == "T" else (owner, name)
    return id(value)
