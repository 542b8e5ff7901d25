"""Refusing a method that counts on a table's old entries after it has assigned the table.

On an ordinary object, `old = self.V` survives `self.V = new`. A table stays where it is, for
compiled code to find, so there `old` would change too.
"""

import ast
from contextlib import suppress
from types import CodeType

from agents.engine.sources import assigned_in, syntax_of

# For a variable: the table that it views, its number of axes, and whether it has been overwritten.
Views = dict[str, tuple[str, int, bool]]


def check_aliases(methods: list[CodeType], axes: dict[str, int]) -> None:
    """Check a class's methods, given each table's number of axes. That needs their source."""
    if not any(assigned_in(code) & axes.keys() for code in methods):
        return
    trees = []
    for code in methods:
        with suppress(OSError, SyntaxError):  # A lambda's lines may be no statement.
            nodes = ast.walk(syntax_of(code))
            trees += [(code, x) for x in nodes if isinstance(x, ast.FunctionDef)][:1]
    assigns: dict[str, set[str]] = {}
    readers = [_Reader(code, tree, axes, assigns) for code, tree in trees if tree.args.args]
    before = None
    while before != assigns:  # Until it is known what each assigns through those that it calls.
        before = {name: set(tables) for name, tables in assigns.items()}
        for reader in readers:
            reader.read()


class _Reader(ast.NodeVisitor):
    """Follows one method in order, and notes in `assigns` the tables that it assigns."""

    def __init__(
        self,
        code: CodeType,
        tree: ast.FunctionDef,
        axes: dict[str, int],
        assigns: dict[str, set[str]],
    ) -> None:
        self._code, self._tree, self._assigns = code, tree, assigns
        self._self = tree.args.args[0].arg
        self._tables: Views = {f"{self._self}.{x}": (x, n, False) for x, n in axes.items()}
        self._views: Views = {}

    def read(self) -> None:
        self._views = self._after(self._tree.body, {})

    def _after(self, block: list[ast.stmt], views: Views) -> Views:
        self._views = dict(views)
        for statement in block:
            self.visit(statement)
        return {} if block and isinstance(block[-1], ast.Return | ast.Raise) else self._views

    def visit_If(self, branch: ast.If) -> None:
        self.visit(branch.test)
        before = self._views
        either = [*self._after(branch.body, before).items()]
        either += self._after(branch.orelse, before).items()
        self._views = dict(sorted(either, key=lambda item: item[1][2]))

    def visit_For(self, node: ast.For | ast.While) -> None:
        self.generic_visit(node)
        self.generic_visit(node)  # A later turn sees what the first has overwritten.

    visit_While = visit_For

    def visit_Name(self, name: ast.Name) -> None:
        if isinstance(name.ctx, ast.Store):
            self._views.pop(name.id, None)
        elif (view := self._views.get(name.id)) and view[2]:
            self._refuse(name, view[0])

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> None:
        before = dict(self._views)
        for part in (*node.generators, node.elt):
            self.visit(part)
        self._views = before

    visit_GeneratorExp = visit_ListComp

    def visit_AugAssign(self, step: ast.AugAssign) -> None:
        self.visit(step.value)
        self.visit(ast.copy_location(ast.Name(ast.unparse(step.target), ast.Load()), step))
        if not isinstance(step.target, ast.Name):
            self.visit(step.target)

    def visit_Call(self, call: ast.Call) -> None:
        self.generic_visit(call)
        match call.func:
            case ast.Attribute(_, "append"):
                for given in call.args:
                    self._keep(given)
            case ast.Attribute(owner, name) if ast.unparse(owner) in (self._self, "super()"):
                for table in [*self._assigns.get(name, ())]:
                    self._overwrite(table)

    def visit_Assign(self, step: ast.Assign) -> None:
        self.visit(step.value)
        pairs = [(target, step.value) for target in step.targets]
        match pairs:
            case [(ast.Tuple(targets), ast.Tuple(values))] if len(targets) == len(values):
                pairs = list(zip(targets, values, strict=True))
        # The right side is worked out first, and its parts wait under their places.
        self._views |= {str(i): x for i, (_, v) in enumerate(pairs) if (x := self._viewed(v))}
        for i, (target, value) in enumerate(pairs):
            self.visit(target)
            view = self._views.pop(str(i), None)
            if view and view[2]:
                self._refuse(value, view[0])
            if table := self._tables.get(ast.unparse(target)):
                if view != table:
                    self._overwrite(table[0])
            elif view and isinstance(target, ast.Name):
                self._views[target.id] = view
            elif isinstance(target, ast.Attribute):
                self._keep(value)

    def _overwrite(self, table: str) -> None:
        self._assigns.setdefault(self._tree.name, set()).add(table)
        self._views |= {k: (t, n, True) for k, (t, n, _) in self._views.items() if t == table}

    def _keep(self, value: ast.expr) -> None:
        """Refuse a view that outlives the method, if any method assigns its table."""
        for part in getattr(value, "elts", [value]):
            if (view := self._viewed(part)) and any(view[0] in x for x in self._assigns.values()):
                self._refuse(part, view[0])

    def _viewed(self, value: ast.expr) -> tuple[str, int, bool] | None:
        if not isinstance(value, ast.Subscript):
            return (self._views | self._tables).get(ast.unparse(value))
        indices = value.slice.elts if isinstance(value.slice, ast.Tuple) else [value.slice]
        view, copies = self._viewed(value.value), ast.List | ast.Compare
        if view is None or any(isinstance(index, copies) for index in indices):
            return None
        left = view[1] - sum(not isinstance(index, ast.Slice) for index in indices)
        return (view[0], left, view[2]) if left > 0 else None

    def _refuse(self, node: ast.expr, table: str) -> None:
        raise TypeError(
            f"line {node.lineno} of {self._code.co_filename}: assigning {self._self}.{table} "
            f"copies into that table, so {ast.unparse(node)} would lose the old entries. Take "
            "them with .copy() first"
        )
