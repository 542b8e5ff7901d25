"""A function's code as Numba can take it, made again from its source where that is needed."""

import ast
import dis
import inspect
from contextlib import suppress
from types import CodeType, FunctionType

from agents.engine.rewrites import MAY_LACK, Rewriter
from agents.engine.sources import is_ours, names_in, syntax_of

_TELLING = "_OP", "ATTR", "GLOBAL", "DEREF", "CONST", "CONSTANT", "SMALL_INT"


def rewritten(function: FunctionType) -> CodeType:
    """Return a function's code, rewritten if that may be needed.

    Raises:
        OSError: The source is needed, and cannot be had.
    """
    return _by_position(_without_cleanups(_with_idioms_rewritten(function)))


def _by_position(code: CodeType) -> CodeType:
    """Leave no parameter keyword-only, as Numba would then misplace the arguments."""
    if code.co_flags & inspect.CO_VARARGS and code.co_kwonlyargcount:
        raise TypeError(f"{code.co_name} has parameters after *args")
    return code.replace(co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0)


def defaults_of(function: FunctionType) -> tuple[object, ...] | None:
    """Return the defaults that go with its rewritten code."""
    code, named = function.__code__, function.__kwdefaults__ or {}
    defaults = [*(function.__defaults__ or ())]
    for name in code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]:
        if defaults or name in named:
            defaults.append(named.get(name))
    return tuple(defaults) or None


def _without_cleanups(code: CodeType) -> CodeType:
    """Drop the handlers that tidy up after a comprehension, which Numba may take for a `try`."""
    inner = [_without_cleanups(x) if type(x) is CodeType else x for x in code.co_consts]
    if code.co_exceptiontable and not (_has(code, "PUSH_EXC_INFO") or _has(code, "YIELD_VALUE")):
        code = code.replace(co_exceptiontable=b"")
    return code.replace(co_consts=tuple(inner))


def _with_idioms_rewritten(function: FunctionType) -> CodeType:
    code = function.__code__
    has_generator = any(getattr(x, "co_name", "") == "<genexpr>" for x in code.co_consts)
    has_key = ("key",) in code.co_consts and bool({"max", "min"} & {*code.co_names})
    if (
        has_generator
        or has_key
        or _shadows_a_cell(code)
        or {"super", "errstate"} & {*code.co_names}
    ):
        return _from_source(function)
    if MAY_LACK & names_in(code) and not is_ours(function):
        with suppress(OSError, SyntaxError):  # Numba may have this call as it stands.
            return _from_source(function)
    return code


def _shadows_a_cell(code: CodeType) -> bool:
    """Return whether a comprehension's variable has the name of one that is captured."""
    steps = dis.get_instructions(code) if code.co_cellvars else ()
    return any(x.opname == "LOAD_FAST_AND_CLEAR" and x.argval in code.co_cellvars for x in steps)


def _has(code: CodeType, operation: str) -> bool:
    return any(step.opname == operation for step in dis.get_instructions(code))


def _from_source(function: FunctionType) -> CodeType:
    code = function.__code__
    # The result is kept on the function, and so reaches a worker that has no source.
    if _gist(code) == vars(function).get("_gist"):
        return function._rewritten  # type: ignore[attr-defined, no-any-return]
    tree = syntax_of(code)

    def compiled() -> CodeType:
        found = [compile(ast.fix_missing_locations(tree), code.co_filename, "exec")]
        for each in found:  # It grows. Type parameters put a function one level down.
            found += [x for x in each.co_consts if isinstance(x, CodeType)]
        return next(each for each in found if each.co_name == code.co_name)

    if _gist(compiled()) != _gist(code):
        raise OSError("its file has changed since it was loaded")
    before = ast.dump(tree)
    if ast.dump(Rewriter(function).visit(tree)) == before:
        return code
    vars(function).update(_gist=_gist(code), _rewritten=(new := compiled()))
    return new


def _gist(code: CodeType, outer: set[str] | None = None) -> list[object]:
    """Return the names, constants and operators, which do not depend on what encloses the code."""
    found: list[object] = []
    outer = {*code.co_freevars} if outer is None else outer
    for step in dis.get_instructions(code):
        if "FAST" in step.opname:  # One step may name two variables.
            names = step.argval if isinstance(step.argval, tuple) else [step.argval]
            found += [name for name in names if name not in outer]
        elif step.opname.startswith(("UNARY", "POP_JUMP")):
            found.append(step.opname)
        elif step.opname.endswith(_TELLING):
            found.append(
                _gist(step.argval, outer) if type(step.argval) is CodeType else step.argval
            )
    # Only within its class does `super()` load these.
    hidden = ("__class__", *code.co_varnames[: "super" in code.co_names])
    return [each for each in found if each not in hidden]
