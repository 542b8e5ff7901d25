"""Rewriting the ordinary Python that Numba lacks, from a function's source, as what it has."""

import ast
import dis
from contextlib import suppress
from types import CodeType, FunctionType

from agents.engine.sources import syntax_of

PARENT = "_parent_"
TAKE_AXIS = {"max", "min", "mean"}
_USE_ALL = {"sum", "max", "min", "list", "sorted"}  # of a generator's items


def rewritten(function: FunctionType) -> CodeType:
    """Return a function's code, rewritten if that may be needed.

    Raises:
        OSError: The source is needed, and cannot be had.
    """
    return _without_cleanups(_with_idioms_rewritten(function))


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
    has_axis = ("axis",) in code.co_consts and bool(TAKE_AXIS & {*code.co_names})
    if has_generator or has_key or {"super", "errstate"} & {*code.co_names}:
        return _from_source(function)
    if has_axis or ("array" in code.co_names and _has(code, "LIST_APPEND")):
        with suppress(OSError, SyntaxError):  # Numba may have this call as it stands.
            return _from_source(function)
    return code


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
    _Rewriter(function).visit(tree)
    vars(function).update(_gist=_gist(code), _rewritten=(new := compiled()))
    return new


class _Rewriter(ast.NodeTransformer):
    def __init__(self, function: FunctionType) -> None:
        code = self._code = function.__code__
        self._own_super = [*code.co_qualname.split(".")[-2:-1], *code.co_varnames[:1]]
        self._not_builtin = {*function.__globals__, *code.co_varnames, *code.co_freevars}

    def visit_Call(self, call: ast.Call) -> ast.AST:
        self.generic_visit(call)
        match call:
            # super().f(x) → _parent_.f(self, x)
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super"), given)) as method) if (
                not given or list(map(ast.unparse, given)) == self._own_super
            ):
                method.value = ast.copy_location(_name(PARENT), call)
                call.args.insert(0, _name(self._code.co_varnames[0]))
            # x.max(axis=1) → _np_.max(x, axis=1)
            case ast.Call(ast.Attribute(x, name) as method, [], [ast.keyword("axis")]) if (
                name in TAKE_AXIS
            ):
                call.args, method.value = [x], ast.copy_location(_name("_np_"), call)
            # np.array([... for x in xs]) → np.array([...][:]), or Numba would ask for len(iter(xs))
            case ast.Call(ast.Attribute(_, "array"), [ast.ListComp(_, [loop]) as made, *_]) if (
                not ast.unparse(loop.iter).startswith("range(")
            ):
                call.args[0] = ast.Subscript(made, ast.Slice(), ast.Load())
            case ast.Call(ast.Name(name)) if name in self._not_builtin:
                pass
            # max(xs, key=f) → _max_([(f(x), x) for x in xs])
            case ast.Call(ast.Name("max" | "min" as name), [items], [ast.keyword("key", key)]):
                pair = ast.Tuple([ast.Call(key, [_name("_x_")], []), _name("_x_")], ast.Load())
                loop = ast.comprehension(ast.Name("_x_", ast.Store()), items, [], 0)
                call.func, call.keywords = _name(f"_{name}_"), []
                call.args = [ast.ListComp(pair, [loop])]
            # `any` and `all` may stop early, which only a call could tell from going on.
            case ast.Call(ast.Name(name), [ast.GeneratorExp(item, loops), *_]) if (
                name in _USE_ALL
                or (name in ("any", "all") and ast.Call not in map(type, ast.walk(item)))
            ):
                call.args[0] = ast.ListComp(item, loops)
        return call

    def visit_With(self, block: ast.With) -> ast.AST | list[ast.stmt]:
        """Drop an `np.errstate` that only ignores, as compiled code always does."""
        self.generic_visit(block)
        match block.items:
            case [ast.withitem(ast.Call(ast.Attribute(_, "errstate"), [], modes), None)] if all(
                getattr(mode.value, "value", "") == "ignore" for mode in modes
            ):
                return block.body
        return block


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _gist(code: CodeType) -> list[object]:
    """Return the names, constants and operators, which do not depend on what encloses the code."""
    telling = [s for s in dis.get_instructions(code) if s.argval != "__class__"]
    kinds = "_OP", "ATTR", "GLOBAL", "DEREF", "CONST", "CONSTANT", "SMALL_INT"
    found = [s.argval for s in telling if s.opname.endswith(kinds)]
    return [_gist(value) if isinstance(value, CodeType) else value for value in found]
