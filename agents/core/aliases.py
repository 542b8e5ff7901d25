"""Refusing a method that counts on a table's old entries after it has assigned the table.

On an ordinary object, `old = self.V` survives `self.V = new`. A table stays where it is, for
compiled code to find, so there `old` would change too, and a later write to `new` would not reach
the table. What is in doubt is let through.
"""

import ast
from contextlib import suppress
from types import CodeType
from typing import Any, NamedTuple

from agents.engine.sources import assigned_in, syntax_of

RULES = ("choose", "learn", "finish")
_OF_SHAPE = {"shape", "size", "ndim", "dtype", "len", "zeros_like", "ones_like", "empty_like"}
_LOSES = "would lose the old entries. Take them with .copy() first"
_PARTED = "would no longer change it. Change the table itself, or assign a .copy()"


class _View(NamedTuple):
    table: str
    axes: int
    is_lost: bool = False  # whether the table has been assigned since


class _Found(NamedTuple):
    assigned: set[tuple[str, str]]  # a method, and a table that it assigns
    passed: set[tuple[str, int, _View]]  # a method, an argument's place, and what it may be given


Views = dict[str, set[_View]]  # what each variable may be
_SOURCE = " went into"  # After a variable's name, the key of the tables that it was assigned to.


def check_aliases(methods: list[CodeType], axes: dict[str, int]) -> None:
    """Check a class's methods, given each table's number of axes. That needs their source."""
    if not any(assigned_in(code) & axes.keys() for code in methods):
        return
    trees = []
    for code in methods:
        with suppress(OSError, SyntaxError):  # A lambda's lines may be no statement.
            nodes = ast.walk(syntax_of(code))
            trees += [(code, x) for x in nodes if isinstance(x, ast.FunctionDef)][:1]
    found = _Found(set(), set())
    readers = [_Reader(code, tree, axes, found) for code, tree in trees if tree.args.args]
    count = -1
    # Until each knows enough of those that it calls, or that call it.
    while count != (now := len(found.assigned) + len(found.passed)):
        count = now
        for reader in readers:
            reader.read()
    for reader in readers:  # Only now is it known which calls part a table from its source.
        reader.read(checks_writes=True)


class _Reader(ast.NodeVisitor):
    """Follows one method in order, and adds to what has been found of all of them."""

    def __init__(
        self, code: CodeType, tree: ast.FunctionDef, axes: dict[str, int], found: _Found
    ) -> None:
        self._code, self._tree, (self._assigned, self._passed) = code, tree, found
        self._self, *self._given = (each.arg for each in tree.args.args)
        self._tables = {f"{self._self}.{x}": {_View(x, n)} for x, n in axes.items()}
        self._views: Views = {}

    def read(self, checks_writes: bool = False) -> None:
        self._checks_writes = checks_writes
        given = [(at, x) for method, at, x in self._passed if method == self._tree.name]
        views = {name: {x for at, x in given if at == i} for i, name in enumerate(self._given)}
        self._after(self._tree.body, views)

    def _after(self, block: list[ast.stmt], views: Views) -> Views:
        self._views = dict(views)
        for statement in block:
            self.visit(statement)
        leaves = ast.Return | ast.Raise | ast.Break | ast.Continue
        return {} if block and isinstance(block[-1], leaves) else self._views

    def visit_If(self, node: ast.If) -> None:
        self.visit(node.test)
        self._one_of([node.body, node.orelse])

    def visit_Match(self, node: ast.Match) -> None:
        self.visit(node.subject)
        self._one_of([[], *([ast.Expr(x.guard or node.subject), *x.body] for x in node.cases)])

    def visit_Try(self, node: ast.Try) -> None:
        # A last assignment that raises has not been made.
        done = node.body[:-1] if isinstance(node.body[-1], ast.Assign) else node.body
        ways = [node.body + node.orelse, *(done + handler.body for handler in node.handlers)]
        self._one_of([way + node.finalbody for way in ways])

    def _one_of(self, blocks: list[list[ast.stmt]]) -> None:
        before, merged = self._views, Views()
        for block in blocks:
            for name, views in self._after(block, before).items():
                merged[name] = merged.get(name, set()) | views
        self._views = merged

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if node.attr not in _OF_SHAPE or not isinstance(node.value, ast.Name):
            self.generic_visit(node)

    def visit_For(self, node: ast.For | ast.While) -> None:
        self.generic_visit(node)
        self.generic_visit(node)  # A later turn sees what the first has overwritten.

    visit_While = visit_For

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._views.pop(node.id, None)
            self._views.pop(node.id + _SOURCE, None)
        self._refuse(node, [x for x in self._views.get(node.id, ()) if x.is_lost])

    def visit_Subscript(self, node: ast.Subscript) -> None:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            self._write(node)

    def _visit_comprehension(self, node: Any) -> None:
        """Read its loops first, whose variables hide the method's for as long as it lasts."""
        before = dict(self._views)
        for loop in node.generators:
            for part in loop.iter, loop.target, *loop.ifs:
                self.visit(part)
        for part in ast.iter_child_nodes(node):
            if isinstance(part, ast.expr):
                self.visit(part)
        self._views = before

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _visit_comprehension

    def _visit_function(self, node: ast.AST) -> None:
        """Pass over it, as it may be called at any time."""

    visit_Lambda = visit_FunctionDef = _visit_function

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self.visit(node.value)
        self.visit(ast.copy_location(ast.Name(ast.unparse(node.target), ast.Load()), node))
        if isinstance(node.target, ast.Name):
            self._write(node.target)
        else:
            self.visit(node.target)

    def visit_Call(self, node: ast.Call) -> None:
        is_of_shape = ast.unparse(node.func).rpartition(".")[2] in _OF_SHAPE
        if is_of_shape and [*map(type, node.args)] == [ast.Name]:
            return
        self.generic_visit(node)
        match node.func, node.args:
            case ast.Attribute(ast.Name(owner), "append"), [x] if owner in self._code.co_varnames:
                self._views[owner] = self._views.get(owner, set()) | self._viewed(ast.List([x]))
            case ast.Attribute(_, "append"), [x]:
                self._keep(x)
            case ast.Attribute(owner, name), xs if ast.unparse(owner) in (self._self, "super()"):
                self._passed |= {(name, i, v) for i, x in enumerate(xs) for v in self._viewed(x)}
                for table in [x for method, x in self._assigned if method == name]:
                    self._overwrite(table)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.visit_Assign(ast.Assign([node.target], node.value))

    def visit_Assign(self, node: ast.Assign) -> None:
        self.visit(node.value)
        pairs = [(target, node.value) for target in node.targets]
        match pairs:
            case [(ast.Tuple(targets), value)] if len(parts := _parts(value)) == len(targets):
                pairs = list(zip(targets, parts, strict=True))
        # The right side is worked out first, and its parts wait under their places.
        self._views |= {str(i): self._viewed(value) for i, (_, value) in enumerate(pairs)}
        sources: Views = {}
        for i, (target, value) in enumerate(pairs):
            self.visit(target)
            views = self._views.pop(str(i))
            self._refuse(value, [x for x in views if x.is_lost])
            if isinstance(target, ast.Name):
                self._views[target.id] = views
            elif whole := self._tables.get(ast.unparse(target)):
                if views != whole:
                    self._overwrite(min(whole).table)
                    names = [x.id for x in (value, *node.targets) if isinstance(x, ast.Name)]
                    sources |= {name + _SOURCE: whole for name in names}
            elif isinstance(target, ast.Attribute):
                self._keep(value)
        self._views |= sources

    def _write(self, target: ast.expr) -> None:
        """Refuse a change to an array that, on an ordinary object, a table would now be."""
        while isinstance(target, ast.Subscript):
            target = target.value
        tables = self._views.get(ast.unparse(target) + _SOURCE, ())
        if tables and self._checks_writes:
            stores = [x for x in ast.walk(self._tree) if type(getattr(x, "ctx", 0)) is ast.Store]
            later = {ast.unparse(x) for x in stores if _position(x) > _position(target)}
            stale = [x for x in tables if not (x.is_lost or f"{self._self}.{x.table}" in later)]
            self._refuse(target, stale, _PARTED)

    def _overwrite(self, table: str) -> None:
        self._assigned.add((self._tree.name, table))
        for name, views in self._views.items():
            self._views[name] = {x._replace(is_lost=True) if x.table == table else x for x in views}

    def _keep(self, value: ast.expr) -> None:
        """Refuse a view that outlives the method, if a rule assigns its table."""
        views = self._viewed(value)
        self._refuse(value, [x for x in views for r in RULES if (r, x.table) in self._assigned])

    def _viewed(self, value: ast.expr) -> set[_View]:
        match value:
            case ast.IfExp(_, one, other):
                return self._viewed(one) | self._viewed(other)
            case ast.Tuple(parts) | ast.List(parts):  # With no axes, an index leads to nothing.
                return {x._replace(axes=0) for part in parts for x in self._viewed(part)}
            case ast.Attribute(whole, "T") | ast.Call(ast.Attribute(whole, "ravel" | "reshape")):
                return {x._replace(axes=0) for x in self._viewed(whole)}
            case ast.Subscript(whole, index):
                indices = index.elts if isinstance(index, ast.Tuple) else [index]
                single = [x for x in indices if not isinstance(x, ast.Slice)]
                numbers = self._given if self._tree.name in RULES else []  # known to be single
                if not all(type(x) is ast.Constant or ast.unparse(x) in numbers for x in single):
                    return set()  # A tuple may pick one number, and an array makes a copy.
                views = (x._replace(axes=x.axes - len(single)) for x in self._viewed(whole))
                return {x for x in views if x.axes > 0}
        return (self._views | self._tables).get(ast.unparse(value), set())

    def _refuse(self, node: ast.expr, views: list[_View], fault: str = _LOSES) -> None:
        if views:
            raise TypeError(
                f"line {node.lineno} of {self._code.co_filename}: assigning "
                f"{self._self}.{min(views).table} copies into that table, so {ast.unparse(node)} "
                f"{fault}"
            )


def _position(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _parts(value: ast.expr) -> list[ast.expr]:
    """Return what each entry of a tuple may be, if that is written out."""
    if isinstance(value, ast.IfExp):
        either = zip(_parts(value.body), _parts(value.orelse), strict=False)
        return [ast.copy_location(ast.IfExp(value.test, *each), value) for each in either]
    return value.elts if isinstance(value, ast.Tuple) else []
