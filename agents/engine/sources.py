"""Reading what a function refers to, and noticing when that changes."""

import ast
import copy
import dis
import inspect
import itertools
import textwrap
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

import numpy as np

PARENT = "_parent_"
_OURS = ("agents", "gym_randomwalk")


def is_ours(value: object) -> bool:
    """Return whether a function or a class is part of this distribution."""
    return str(getattr(value, "__module__", "")).partition(".")[0] in _OURS


def references(code: CodeType) -> Iterator[tuple[list[str], int]]:
    """Yield each dotted name that starts at a global or a closure's variable, and its line."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for i, step in enumerate(steps):
        is_free = step.opname == "LOAD_DEREF" and step.argval in code.co_freevars
        if step.opname == "LOAD_GLOBAL" or is_free:
            rest = itertools.takewhile(
                lambda s: s.opname in ("LOAD_ATTR", "LOAD_METHOD"), steps[i + 1 :]
            )
            line = step.positions.lineno if step.positions else None
            yield [step.argval, *(s.argval for s in rest)], line or code.co_firstlineno
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from references(inner)


class Watch:
    """Values that compiled code has frozen."""

    def __init__(self) -> None:
        self.seen: list[tuple[Callable[..., object], tuple[object, ...], object]] = []

    def read(self, getter: Callable[..., object], *arguments: object) -> object:
        """Return `getter(*arguments)`, and remember it."""
        value = getter(*arguments)
        frozen = copy.deepcopy(value) if _holds_arrays(value) else value
        self.seen.append((getter, arguments, frozen))
        return value

    def has_changed(self) -> bool:
        """Return whether any would now read otherwise."""
        for getter, arguments, frozen in self.seen:
            if (value := getter(*arguments)) is not frozen and not _same(value, frozen):
                return True
        return False


def _holds_arrays(value: object) -> bool:
    return any(map(_holds_arrays, value)) if isinstance(value, tuple) else type(value) is np.ndarray


def _same(a: Any, b: Any) -> bool:
    if type(a) is not type(b):
        return False
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, np.ndarray):
        return (a.shape, a.dtype, a.tobytes()) == (b.shape, b.dtype, b.tobytes())
    return a is b or (isinstance(a, int | float | str | np.generic) and bool(a == b))


def without_super(function: FunctionType) -> CodeType:
    """Return the code with each `super().f(...)`, which Numba lacks, as `_parent_.f(self, ...)`."""
    code = function.__code__
    # The result is kept on the function, and so reaches a worker that has no source.
    if _gist(code) == vars(function).get("_gist"):
        return function._rewritten  # type: ignore[attr-defined, no-any-return]
    tree = ast.parse(textwrap.dedent(inspect.getsource(code)))
    ast.increment_lineno(tree, code.co_firstlineno - 1)

    def compiled() -> CodeType:
        module = compile(ast.fix_missing_locations(tree), code.co_filename, "exec")
        inner = (each for each in module.co_consts if isinstance(each, CodeType))
        return next(each for each in inner if each.co_name == code.co_name)

    if _gist(compiled()) != _gist(code):
        raise OSError("its file has changed since it was loaded")
    for call in ast.walk(tree):
        match call:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super"), [])) as method):
                method.value = ast.copy_location(ast.Name(PARENT, ast.Load()), call)
                call.args.insert(0, ast.Name(code.co_varnames[0], ast.Load()))
    vars(function).update(_gist=_gist(code), _rewritten=(rewritten := compiled()))
    return rewritten


def _gist(code: CodeType) -> list[object]:
    """Return the names, numbers and operators, which do not depend on what encloses the code."""
    telling = [s for s in dis.get_instructions(code) if s.argval != "__class__"]
    kinds = "_OP", "ATTR", "METHOD", "GLOBAL", "DEREF", "CONST", "SMALL_INT"
    found = [s.argval for s in telling if s.opname.endswith(kinds)]
    return [value for value in found if isinstance(value, str | int | float)]
