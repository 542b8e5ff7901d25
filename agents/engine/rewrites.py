"""The ordinary Python that Numba lacks, and what each such call is rewritten as."""

import ast
from types import FunctionType

import numpy as np

PARENT = "_parent_"
TAKE_AXIS = {"max", "min", "mean"}
_USE_ALL = {"sum", "max", "min", "list", "sorted"}  # of a generator's items
_EFFECTS = {ast.Call, ast.NamedExpr}
_AXES = ("0", "1", "-1")
_JOINERS = {"concatenate", "stack", "hstack", "vstack", "column_stack"}
_OF_EACH = {"exp", "log", "sqrt", "abs"}
_OF_ITEMS = {"enumerate", "zip"}
_DTYPES = {"int": "int64", "float": "float64", "bool": "bool_"}
# Numba lacks these with some arguments.
MAY_LACK = {*TAKE_AXIS, *_JOINERS, *_OF_EACH, *_DTYPES, *_OF_ITEMS, "sum"}


class Rewriter(ast.NodeTransformer):
    """Changes the tree of one function."""

    def __init__(self, function: FunctionType) -> None:
        code = self._code = function.__code__
        self._own_super = [*code.co_qualname.split(".")[-2:-1], *code.co_varnames[:1]]
        self._not_builtin = {*function.__globals__, *code.co_varnames, *code.co_freevars}
        self._numpy = {name for name, value in function.__globals__.items() if value is np}

    def visit_Call(self, call: ast.Call) -> ast.AST:
        """Rewrite a call, after those within it."""
        self.generic_visit(call)
        match call:
            # super().f(x) → _parent_.f(self, x)
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super"), given)) as method) if (
                not given or list(map(ast.unparse, given)) == self._own_super
            ):
                method.value = ast.copy_location(_name(PARENT), call)
                call.args.insert(0, _name(self._code.co_varnames[0]))
            case ast.Call(ast.Attribute(owner)) if ast.unparse(owner) != "self":
                return self._of_numpy(call)
            case ast.Call(ast.Name(name)) if name in self._not_builtin:
                pass
            # max(xs, key=f) → _max_([(f(x), x) for x in xs])
            case ast.Call(ast.Name("max" | "min" as name), [items], [ast.keyword("key", key)]):
                pair = ast.Tuple([ast.Call(key, [_name("_x_")], []), _name("_x_")], ast.Load())
                loop = ast.comprehension(ast.Name("_x_", ast.Store()), items, [], 0)
                call.func, call.keywords = _name(f"_{name}_"), []
                call.args = [ast.ListComp(pair, [loop])]
            # max(xs, default=d) → _or_default_(max, xs, d)
            case ast.Call(ast.Name("max" | "min") as pick, [items], [ast.keyword("default", d)]):
                if isinstance(items, ast.GeneratorExp):
                    items = ast.ListComp(items.elt, items.generators)
                call.func, call.args, call.keywords = _name("_or_default_"), [pick, items, d], []
            # zip(x, y, strict=True) → zip(*_alike_((x, y)))
            case ast.Call(ast.Name("zip"), rows, [ast.keyword("strict", ast.Constant(strict))]):
                alike = ast.Starred(ast.Call(_name("_alike_"), [ast.Tuple(rows)]))
                call.args, call.keywords = [alike] if strict else rows, []
            # enumerate(self.recent) → enumerate(iter(self.recent))
            case ast.Call(ast.Name(name), rows) if name in _OF_ITEMS:
                call.args = [
                    ast.Call(_name("iter"), [x]) if type(x) is ast.Attribute else x for x in rows
                ]
            # `any` and `all` may stop early, which only an effect could tell from going on.
            case ast.Call(ast.Name(name), [ast.GeneratorExp(item, loops), *_]) if (
                name in _USE_ALL
                or (name in ("any", "all") and _EFFECTS.isdisjoint(map(type, ast.walk(item))))
            ):
                call.args[0] = ast.ListComp(item, loops)
        return call

    def _of_numpy(self, call: ast.Call) -> ast.Call:
        """Rewrite what may be one of NumPy's functions, or a method of an array."""
        if isinstance(f := call.func, ast.Attribute) and (
            f.attr == "astype" or ast.unparse(f.value) in self._numpy
        ):
            call.args = [self._for_numpy(f.attr, each) for each in call.args]
        match call:
            # x.sum(axis=1, keepdims=True) → _np_.expand_dims(x.sum(axis=1), 1)
            case ast.Call(
                ast.Attribute(_, "sum" | "max" | "min" | "mean"),
                keywords=[ast.keyword("axis", axis), ast.keyword("keepdims", ast.Constant(True))],
            ) if ast.unparse(axis) in _AXES:
                call.keywords.pop()
                expand = ast.Attribute(_name("_np_"), "expand_dims")
                return ast.copy_location(ast.Call(expand, [self._of_numpy(call), axis]), call)
            # x.max(axis=1) → _np_.max(x, axis=1)
            case ast.Call(ast.Attribute(x, name) as method, [], [ast.keyword("axis")]) if (
                name in TAKE_AXIS
            ):
                call.args, method.value = [x], ast.copy_location(_name("_np_"), call)
            # x.max(1) → _np_.max(x, 1)
            case ast.Call(ast.Attribute(x, name) as method, [axis], []) if (
                name in TAKE_AXIS and ast.unparse(axis) in _AXES
            ):
                call.args, method.value = [x, axis], ast.copy_location(_name("_np_"), call)
        return call

    def _for_numpy(self, function: str, given: ast.expr) -> ast.expr:
        match given:
            # np.stack([x, y]) → np.stack((x, y))
            case ast.List(rows) if function in _JOINERS:
                return ast.Tuple(rows)
            # np.exp([...]) → np.exp(_np_.array([...]))
            case ast.List() | ast.ListComp() if function in _OF_EACH:
                return ast.Call(ast.Attribute(_name("_np_"), "array"), [given])
        return self._as_dtype(given)

    def _visit_comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> ast.AST:
        """Rename its variables, or a compiled inner function would take them for outer ones."""
        self.generic_visit(node)
        targets = [x for loop in node.generators for x in ast.walk(loop.target)]
        names = {x.id for x in targets if isinstance(x, ast.Name)} & {*self._code.co_cellvars}
        outside = {*ast.walk(node.generators[0].iter)}
        for x in (x for x in ast.walk(node) if x not in outside):
            field = {ast.Name: "id", ast.arg: "arg"}.get(type(x))
            if field and (name := getattr(x, field)) in names:
                setattr(x, field, f"{name}_{node.lineno}_{node.col_offset}_")
        return node

    visit_ListComp = visit_GeneratorExp = _visit_comprehension

    def visit_keyword(self, keyword: ast.keyword) -> ast.keyword:
        """Rewrite `dtype=int`, in any call."""
        self.generic_visit(keyword)
        if keyword.arg == "dtype":
            keyword.value = self._as_dtype(keyword.value)
        return keyword

    def _as_dtype(self, given: ast.expr) -> ast.expr:
        """Take `int` to `_np_.int64`, and so on."""
        if isinstance(given, ast.Name) and given.id in _DTYPES.keys() - self._not_builtin:
            return ast.copy_location(ast.Attribute(_name("_np_"), _DTYPES[given.id]), given)
        return given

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
