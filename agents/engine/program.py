"""Compiling a plain function, with every method and helper that it reaches."""

import functools
import inspect
import math
import operator
import random
import uuid
from collections.abc import Callable, Mapping
from enum import Enum
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.compiler import CompileResult
from numba.core.errors import TypingError

from agents.engine import cache, draws, forms, idioms, rows, structs  # noqa: F401 (registers)
from agents.engine.layout import Layout
from agents.engine.pipeline import Apart, Inlined, Pipeline, Whole, place, reason
from agents.engine.rewrites import PARENT
from agents.engine.rewriting import defaults_of, rewritten
from agents.engine.sources import Watch, finish_imports, globals_in, is_ours, references

# The compiled forms of our own functions that are not methods. Others join these as they are met.
_helpers: dict[object, object] = {
    forms.each: range,
    forms.listed: iter,
    forms.accumulated: operator.add,
    forms.summed: operator.add,
    forms.root: math.sqrt,
    forms.whole: structs.whole,
    forms.lane: structs.lane,
    forms.copy_bytes: structs.copy_bytes,
}
_KNOWN_TO_NUMBA = ("numpy", "math", "cmath", "operator", "_operator", "numba", "builtins")
_MISSING = object()


class CompileError(Exception):
    """The message says where and why."""


class Program:
    """The compiled methods of an object with a given layout, and of those that it holds.

    Attributes:
        watch: The user's values that are frozen into it.
    """

    def __init__(self, layout: Layout, is_shared: bool = False) -> None:
        self._layout, self._is_shared, self.watch = layout, is_shared, Watch()
        self._structs = {layout: structs.Struct(layout, self, self._name(None))}
        self._functions: dict[object, Callable[..., object]] = {}
        self._members: dict[tuple[type, str], tuple[str, object]] = {}
        self._faults: list[str] = []
        self._open: set[object] = set()  # the functions that are being copied
        # A user's subclass may call our methods with any index.
        own = (cls for cls in layout.classes if not is_ours(cls))
        self._inherited = {base.__qualname__ for cls in own for base in cls.__mro__}
        self._results: list[object] = []  # keeps the code alive

    @staticmethod
    def of(layout: Layout) -> Program:
        """Return a new program or, for our own classes, the one that every caller shares."""
        return _shared(layout) if _all_ours(layout) else Program(layout)

    def compile(
        self, function: Callable[..., int], examples: tuple[object, ...], releases_gil: bool
    ) -> Callable[..., int]:
        """Return machine code that takes the object's address, and arguments like `examples`.

        It checks no types, which would take longer than a whole update.
        """
        name = self._name(function)
        result = cache.load(name) if self._is_shared else None
        if result is None:
            signature = types.int64, *map(numba.typeof, examples)
            try:
                result = self._build(function, name, signature, releases_gil)
            except Exception as error:
                raise CompileError(self._faults[0] if self._faults else reason(error)) from error
            if self._is_shared:
                cache.save(name, result)
        self._results.append(result)
        return result.entry_point  # type: ignore[no-any-return]

    def _name(self, function: object) -> str:
        """Return a name that only the same code can share, in this process or another."""
        return cache.name(function, self._layout) if self._is_shared else uuid.uuid4().hex

    def _build(
        self, function: object, name: str, signature: tuple[object, ...], releases_gil: bool
    ) -> CompileResult:
        struct = structs.struct_at(self.struct(self._layout))
        scope = {"__name__": __name__, "f": self.translate(function), "struct": struct}
        rest = "".join(f", x{i}" for i in range(1, len(signature)))
        exec(f"def k{name}(at{rest}): return f(struct(at){rest})", scope)
        entry = numba.njit(
            scope[f"k{name}"],
            nogil=releases_gil,
            no_cfunc_wrapper=True,
            pipeline_class=functools.partial(Pipeline, Whole, self._faults),
        )
        entry.compile(signature)
        return entry.overloads[signature]

    def struct(self, layout: Layout) -> structs.Struct:
        """Return the type of the object, or of one that it holds."""
        if layout not in self._structs:
            if _all_ours(layout):
                return self._structs.setdefault(layout, _shared(layout).struct(layout))
            self._structs[layout] = structs.Struct(layout, self, uuid.uuid4().hex)
        return self._structs[layout]

    def member(self, cls: type, name: str) -> tuple[str, object]:
        """Return a class's attribute as a "method", "property" or "constant"."""
        if (cls, name) not in self._members:
            found = inspect.getattr_static(cls, name, _MISSING)
            if found is _MISSING:
                is_declared = hasattr(cls, "_fields")
                what = "declared table or setting" if is_declared else "float, int, tuple or array"
                raise TypingError(f"{name} is not a {what} of {cls.__name__}")
            if _is_unreadable(found) or name in getattr(cls, "_declared", ()):
                raise structs.unreadable(name)
            if not is_ours(cls):
                self.watch.read(getattr, cls, name, None)
            kind = {FunctionType: "method", property: "property"}.get(type(found), "constant")
            found = found.fget if kind == "property" else getattr(cls, name)
            self._members[cls, name] = kind, self.translate(found)
        return self._members[cls, name]

    def translate(self, value: object) -> object:
        """Return what stands for a value in compiled code."""
        if type(value) is list and not _is_unreadable(value):
            return np.array(value).view(structs.ListedRow)
        if not isinstance(value, FunctionType) or _package(value) in _KNOWN_TO_NUMBA:
            return _locked(value)
        if value in _helpers:
            return _helpers[value]
        if value in self._open:  # Its code goes into its caller, so it cannot be its own.
            self._faults.append(f"{place(value)}: it calls itself: write a loop")
            raise CompileError
        if value not in self._functions:
            self._open.add(value)
            try:
                self._clone(value)
            except (OSError, SyntaxError) as error:
                where = place(value)
                self._faults.append(f"{where}: it needs the function's source, and {error}")
                raise
            finally:
                self._open.remove(value)
            if is_ours(value) and "." not in value.__qualname__:
                _helpers[value] = self._functions[value]
        return self._functions[value]

    def _clone(self, function: FunctionType) -> None:
        """Make a compiled copy, whose globals and closure hold the compiled forms of its own."""
        code, ours = function.__code__, is_ours(function)
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        code, defaults = rewritten(function), defaults_of(function)
        scope: dict[str, object] = {"__name__": function.__module__}
        closure = {name: CellType() for name in code.co_freevars}
        clone = FunctionType(code, scope, None, _locked(defaults), tuple(closure.values()))
        library = Apart if hasattr(function, "seldom") else Inlined
        self._functions[function] = numba.njit(
            clone,
            forceinline=library is Inlined,
            error_model="numpy",
            boundscheck=not ours or function.__qualname__.partition(".")[0] in self._inherited,
            no_cpython_wrapper=True,
            no_cfunc_wrapper=True,
            pipeline_class=functools.partial(Pipeline, library, self._faults),
        )
        if function in rows.FORMS:
            self._functions[function] = rows.either(rows.FORMS[function], self._functions[function])
        read = (Watch() if ours else self.watch).read
        read(getattr, function, "__code__")  # IPython's autoreload changes a function in place.
        if function.__kwdefaults__:
            read(defaults_of, function)
        elif defaults:  # The same tuple is quick to recognise, at each `act` and `update`.
            read(getattr, function, "__defaults__")
        finish_imports(function.__globals__, globals_in(code))
        for (name, *attributes), line in references(code):
            value: object
            if name == PARENT:
                owner = cells["__class__"].cell_contents
                value = super(owner, next(c for c in self._layout.classes if issubclass(c, owner)))
            elif name in idioms.HELPERS:
                value = idioms.HELPERS[name]
            elif name in cells:
                value = read(getattr, cells[name], "cell_contents")
            elif (value := read(function.__globals__.get, name, _MISSING)) is _MISSING:
                continue
            if fault := _fault_in_global(name, value, attributes):
                self._faults.append(f"{place(function, line)}: {fault}")
                raise CompileError
            scope[name] = self._stand_in(value, attributes, scope.get(name), read)
            if name in closure:
                closure[name].cell_contents = scope[name]

    def _stand_in(
        self, value: object, attributes: list[str], earlier: object, read: Callable[..., object]
    ) -> object:
        """Translate `value`. A module or a class becomes a module of its translated attributes."""
        is_namespace = isinstance(value, ModuleType | type | super) and not isinstance(
            value, type(Enum)
        )
        if not (attributes and is_namespace) or _package(value) in _KNOWN_TO_NUMBA:
            return self.translate(value)
        module = earlier if isinstance(earlier, ModuleType) else ModuleType("namespace")
        name, *rest = attributes
        found = read(getattr, value, name, _MISSING)
        setattr(module, name, self._stand_in(found, rest, getattr(module, name, None), read))
        return module


@functools.cache
def _shared(layout: Layout) -> Program:
    return Program(layout, is_shared=True)


def _locked(value: Any) -> Any:
    """Return a constant with its arrays read-only. Compiled code would drop what it wrote there."""
    if isinstance(value, tuple) and any(isinstance(x, np.ndarray | tuple) for x in value):
        return tuple.__new__(type(value), map(_locked, value))
    if isinstance(value, np.ndarray):
        (value := value.view()).setflags(write=False)
    return value


def _package(value: object) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(name).partition(".")[0]


def _all_ours(layout: Layout) -> bool:
    """Return whether no class, method or function in a layout is a user's."""
    members = [each for cls in layout.cls.__mro__[:-1] for each in (cls, *vars(cls).values())]
    members += [slot.detail for slot in layout.slots]
    code = all(is_ours(each) for each in members if isinstance(each, type | FunctionType))
    return code and all(_all_ours(each) for each in members if isinstance(each, Layout))


def _is_unreadable(value: object) -> bool:
    """Return whether a value is a dict, a set, or a list of anything but numbers."""
    if type(value) is list and value:
        return not all(isinstance(x, float) or (type(x) is int and abs(x) < 2**63) for x in value)
    return isinstance(value, list | Mapping | set)


def _fault_in_global(name: str, value: object, attributes: list[str]) -> str | None:
    if _is_unreadable(value) or (isinstance(value, list) and attributes):
        kinds = "a tuple, an array, or a list of numbers that it only reads"
        return f"{name} is a {type(value).__name__}, and a global must be {kinds}"
    for attribute in attributes:
        value = getattr(value, attribute, None) if isinstance(value, ModuleType) else value
    # Numba would draw from generators of its own, which no seed of the user's reaches.
    is_method = isinstance(getattr(value, "__self__", None), random.Random | np.random.RandomState)
    if is_method or str(getattr(value, "__module__", "")).startswith("numpy.random"):
        return "it must draw from self.rng"
    return None
