"""What an agent's declarations come to, given its settings and its environment's sizes."""

from collections.abc import Mapping
from enum import Enum
from types import FunctionType
from typing import Any, Self

import numpy as np

from agents.core import checks
from agents.core.fields import Field, Part, Setting, Supplied, Table
from agents.core.settings import read_only, starting_table
from agents.engine.blueprint import SHARED, Entry, Path
from agents.engine.layout import NUMBERS

# A table with this first axis is scratch space that grows with the agent's windows.
WINDOW = "(window)"  # No setting can have this name.
_FIRST_CAPACITY = 16


class Inventory:
    """Everything that one learner holds.

    Args:
        fields: What it declares.
        settings: The checked settings.
        sizes: The length of each named axis, and the shape of an `"_observation"` index.
        lanes: The number of learners, or 0 for a single one with no axis for them.

    Attributes:
        values: What each entry starts as, unless that is 0.
    """

    def __init__(
        self,
        fields: Mapping[str, Field | Part],
        settings: Mapping[str, Any],
        sizes: Mapping[str, Any],
        lanes: int,
    ) -> None:
        self.fields, self._settings, self.sizes, self._lanes = fields, settings, sizes, lanes
        self._lengths = {**settings, **sizes, WINDOW: _FIRST_CAPACITY}
        self.entries: dict[Path, Entry] = {("rng",): Entry("generator", shape=(0,))}
        self.values: dict[Path, Any] = {}
        counts = {"n_states": sizes["state"], "n_actions": sizes["action"], "_stride": 0}
        for name, count in counts.items():
            self._add_fixed((name,), count)
        self._declare((), fields, {})

    def __deepcopy__(self, memo: object) -> Self:
        return self  # It never changes.

    def _declare(
        self, path: Path, fields: Mapping[str, Field | Part], own: Mapping[str, object]
    ) -> None:
        """Add the entries of the agent or of a part, whose pattern has the attributes `own`."""
        for name, value in own.items():
            if name != "_name":
                self._add_fixed((*path, name), value)
        for name, declared in fields.items():
            here = (name,) if name in SHARED else (*path, name)
            if isinstance(declared, Part):
                self.entries[here] = Entry("part", type(declared))
                self._declare(here, declared._fields, vars(declared))
            elif isinstance(declared, Table):
                self._add_table(here, declared, own)
            elif isinstance(declared, Supplied):
                blank = np.zeros((0,) * declared.ndim, NUMBERS[declared.dtype])
                self._add_fixed(here, blank)
            elif not (isinstance(declared, Setting) and declared.is_real):
                self._add_fixed(here, self._settings[name])
            else:
                kind = "optional" if declared.optional else "number"
                self.entries[here] = Entry(kind, NUMBERS[float], widens=name == "alpha")

    def _add_fixed(self, path: Path, value: object) -> None:
        """Add what never changes. Compiled code cannot read a value of any other kind."""
        if isinstance(value, tuple | list) and all(type(x) in NUMBERS for x in value):
            self.values[path] = row = read_only(value)
            self.entries[path] = Entry("listed", row.dtype, row.shape)
        elif type(value) in NUMBERS:
            # A count that is never reached stays so.
            number = max(-(2**62), min(value, 2**62)) if type(value) is int else value
            self.entries[path], self.values[path] = Entry("number", NUMBERS[type(value)]), number
        elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.ndim:
            self.entries[path] = Entry("shared", value.dtype, value.shape)
            self.values[path] = value
        elif value is None or isinstance(value, str | FunctionType | Enum):
            self.entries[path] = Entry("constant", value)

    def _add_table(self, path: Path, table: Table, own: Mapping[str, object]) -> None:
        shape = []
        for axis in (own.get(axis, axis) if isinstance(axis, str) else axis for axis in table.axes):
            length = self._lengths.get(axis) if isinstance(axis, str) else axis
            if type(length) is not int or length < 1:
                rule = "'state', 'action', 'feature', a length, or a setting that holds one"
                raise ValueError(f"each axis of {path[-1]} must be {rule}, got {axis!r}")
            shape.append(length)
        checks.table_size(max(self._lanes, 1), *shape)
        start, name = table.start, f"the start of {path[-1]}"
        if isinstance(start, str):
            if start not in self._settings:
                raise ValueError(f"{name} must name a setting, got {start!r}")
            start, name = self._settings[start], start
        if type(start) not in NUMBERS:
            by_state = table.axes[:1] == ("state",)
            shown = (*self.sizes["_observation"], *shape[1:]) if by_state else tuple(shape)
            read = checks.reals if isinstance(table.start, str) else checks.floats
            start = starting_table(name, read(name, start), self._lanes, shown)
            start = start.reshape(-1, *shape)
        is_blank = type(start) in NUMBERS and start == 0
        if not (
            is_blank
            or table.dtype.kind == "f"
            or np.all(np.isfinite(start) & (np.floor(start) == start))
        ):
            raise ValueError(f"{name} must be whole, for a table of {table.dtype}, got {start}")
        kind = "scratch" if table.axes[:1] == (WINDOW,) else "array" if shape else "number"
        self.entries[path] = Entry(kind, table.dtype, tuple(shape), table.follows_alpha)
        if not is_blank:
            self.values[path] = start
