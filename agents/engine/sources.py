"""Reading what a function refers to, and noticing when that changes."""

import ast
import copy
import dis
import inspect
import itertools
import sys
from annotationlib import Format
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePath
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, Self

import numpy as np

_OURS = ("agents", "gym_randomwalk")


def is_ours(value: object) -> bool:
    """Return whether a function or a class is part of this distribution."""
    return str(getattr(value, "__module__", "")).partition(".")[0] in _OURS


def is_local(module: object) -> bool:
    """Return whether a module is imported from the user's own files, and not installed."""
    scope = vars(module) if isinstance(module, ModuleType) else {}
    path = scope.get("__file__") or next(iter(scope.get("__path__", ())), None)
    return isinstance(path, str) and _is_local(scope["__name__"].partition(".")[0], path)


@lru_cache(1024)
def _is_local(package: str, path: str) -> bool:
    is_installed = {"site-packages", "dist-packages"} & set(PurePath(path).parts)
    return not (is_installed or package in (*_OURS, "__main__", *sys.stdlib_module_names))


def signature_of(function: Callable[..., object]) -> inspect.Signature:
    """Return a signature, whose annotations may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def finish_imports(scope: dict[str, Any], names: Iterable[str]) -> None:
    """Make those of these globals that `lazy import` has put off, as using them would."""
    for name in names:
        if type(value := scope.get(name)).__name__ == "lazy_import":
            with suppress(ImportError):  # The line that needs it may never run.
                scope[name] = value.resolve()  # type: ignore[union-attr]


def syntax_of(code: CodeType) -> ast.Module:
    """Return a function's source as a tree, with its file's line numbers, or raise `OSError`."""
    # `inspect` finds what was typed at a prompt only for a function of `__main__`.
    cells = tuple(CellType() for _ in code.co_freevars)
    typed = FunctionType(code, {"__name__": "__main__"}, closure=cells)
    source = inspect.getsource(typed if code.co_filename.startswith("<") else code)
    is_indented = source[0].isspace()  # Dedenting would fail on a comment at the margin.
    tree = ast.parse("if 1:\n" * is_indented + source)
    return ast.increment_lineno(tree, code.co_firstlineno - 1 - is_indented)


@lru_cache(1024)
def names_in(code: CodeType) -> set[str]:
    """Return the globals and attributes that code names."""
    return set(code.co_names).union(*(names_in(x) for x in code.co_consts if type(x) is CodeType))


@lru_cache(1024)
def globals_in(code: CodeType) -> list[str]:
    """Return the globals that code reads or assigns."""
    own = [step.argval for step in dis.get_instructions(code) if step.opname.endswith("_GLOBAL")]
    own = [name for name in own if name.isidentifier()]  # pytest adds some of its own.
    return own + [name for x in code.co_consts if type(x) is CodeType for name in globals_in(x)]


@lru_cache(1024)
def assigned_in(code: CodeType) -> set[str]:
    """Return the attributes that code assigns, of any object."""
    return {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_ATTR"}


@lru_cache(1024)
def references(code: CodeType) -> list[tuple[list[str], int]]:
    """Return each dotted name that starts at a global or a closure's variable, and its line."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    found = []
    for i, step in enumerate(steps):
        is_free = step.opname == "LOAD_DEREF" and step.argval in code.co_freevars
        if step.opname == "LOAD_GLOBAL" or is_free:
            rest = itertools.takewhile(lambda s: s.opname == "LOAD_ATTR", steps[i + 1 :])
            line = step.positions.lineno if step.positions else None
            found.append(([step.argval, *(s.argval for s in rest)], line or code.co_firstlineno))
    return found + [each for x in code.co_consts if type(x) is CodeType for each in references(x)]


class Watch:
    """Values that compiled code has frozen."""

    def __init__(self) -> None:
        self.seen: list[tuple[Callable[..., object], tuple[object, ...], object]] = []
        self._same = _same

    def read(self, getter: Callable[..., object], *arguments: object) -> object:
        """Return `getter(*arguments)`, and remember it."""
        value = getter(*arguments)
        frozen = _frozen(value)
        self.seen.append((getter, arguments, frozen))
        return value

    def keep_kinds(self) -> Self:
        """From now on watch only the kinds of data, as other numbers would mend no fault."""
        self._same = _same_kind
        return self

    def has_changed(self) -> bool:
        """Return whether any would now read otherwise."""
        for getter, arguments, frozen in self.seen:
            if (value := getter(*arguments)) is not frozen and not self._same(value, frozen):
                return True
        return False


def _frozen(value: Any) -> object:
    if isinstance(value, tuple) and any(_frozen(x) is not x for x in value):
        return copy.deepcopy(value)
    return value.copy() if type(value) in (np.ndarray, list) else value


def _same_kind(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return (a.dtype, a.ndim) == (b.dtype, b.ndim)
    if type(a) is type(b) and isinstance(a, int | float | list | np.generic):
        return bool(a) == bool(b)  # A flag may switch the faulty line off.
    return _same(a, b)


def _same(a: Any, b: Any) -> bool:
    if type(a) is not type(b):
        return False
    if isinstance(a, tuple | list):
        return len(a) == len(b) and all(map(_same, a, b, strict=True))
    if isinstance(a, np.ndarray):
        return (a.shape, a.dtype, a.tobytes()) == (b.shape, b.dtype, b.tobytes())
    return a is b or (isinstance(a, int | float | str | np.generic) and bool(a == b))
