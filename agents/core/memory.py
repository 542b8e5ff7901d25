"""Where an agent's learners keep what they know, for Python and compiled code alike.

Each learner has one row of 8-byte words: the addresses of its arrays, then its numbers, then its
tables. So a run starts afresh by copying all but the addresses from an unused row.
"""

import copy
import math
from collections.abc import Mapping
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from agents.core import checks
from agents.core.fields import Part, Setting, Supplied, Table, WholeNumbers
from agents.core.settings import read_only, starting_table
from agents.engine.layout import NUMBERS, Layout, Slot, address_of, aligned, spread, wide

# A table with this first axis is scratch space that grows with the agent's windows.
WINDOW = "window"
_FIRST_CAPACITY = 16
_SHARED = ("rng", "n_states", "n_actions", "_crowded")  # by a learner and its parts

Path = tuple[str, ...]


class _Entry(NamedTuple):
    kind: Any  # of its slot, or "scratch" or "shared" for arrays outside the row
    dtype: Any = None
    shape: tuple[int, ...] = ()
    value: Any = None


class Memory:
    """The rows of an agent's learners.

    Args:
        cls: The agent's class.
        fields: What it declares.
        settings: The checked settings.
        sizes: The length of each named axis, and the shape of an `"_observation"` index.
        lanes: The number of learners, or 0 for a single one with no axis for them.
        width: The number of step sizes that each entry which follows `alpha` holds.
    """

    def __init__(
        self,
        cls: type,
        fields: Mapping[str, Any],
        settings: Mapping[str, Any],
        sizes: Mapping[str, Any],
        lanes: int,
        width: int = 1,
    ) -> None:
        self._fields, self._settings, self._sizes = fields, settings, sizes
        self._lanes, self._width = lanes, width
        self._entries: dict[Path, _Entry] = {("rng",): _Entry("generator")}
        for name, size in (
            ("n_states", sizes["state"]),
            ("n_actions", sizes["action"]),
            ("_stride", 0),
        ):
            self._entries[name,] = _Entry("number", NUMBERS[int], (), size)
        self._declare((), fields, {})
        self._offsets: dict[Path, int] = {}  # of each slot
        self._data: dict[Path, int] = {}  # of each number and table
        self.first_data, words = self._arrange()
        self.layout = self._layout(cls, ())
        self.key = cls, hash(self.layout)  # quicker to look up by
        self.rows = aligned((checks.table_size(max(lanes, 1), words // 8)[0], words), np.int64)
        self.outside = {p: e.value for p, e in self._entries.items() if e.kind == "shared"}
        for path, entry in self._entries.items():
            if entry.kind == "scratch":
                self.outside[path] = aligned((len(self.rows), *entry.shape), entry.dtype)
            elif path in self._data and entry.value is not None:
                view = self.view(path)
                (spread(view).T if entry.dtype.names else view.T)[...] = np.transpose(entry.value)
        self.view(("_stride",))[:] = 8 * words

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"key": None, "rows": self.rows[:, self.first_data :].copy()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Take new arrays: those of a pickle may be read-only maps of a file."""
        vars(self).update(state)
        self.key = self.layout.cls, hash(self.layout)
        self.rows = aligned(
            (len(state["rows"]), self.first_data + state["rows"].shape[1]), np.int64
        )
        self.rows[:, self.first_data :] = state["rows"]
        self.outside = dict(self.outside)
        for path, entry in self._entries.items():
            if entry.kind == "scratch":
                self.outside[path] = np.array(self.outside[path], order="C")

    def offset(self, name: str) -> int:
        """Return the word in a row that holds one of the agent's own numbers."""
        return self._data[name,]

    def view(self, path: Path) -> Any:
        """Return a number or a table, with a first axis over the learners."""
        entry = self._entries[path]
        if entry.kind == "scratch":
            return self.outside[path]
        strides = [entry.dtype.itemsize]
        for length in entry.shape[:0:-1]:
            strides.insert(0, strides[0] * length)
        shape, steps = (len(self.rows), *entry.shape), (self.rows.strides[0], *strides)
        return np.ndarray(shape, entry.dtype, self.rows, 8 * self._data[path], steps[: len(shape)])

    def link(self, rng: np.random.Generator) -> None:
        """Write the addresses."""
        base, stride, words = address_of(self.rows), self.rows.strides[0], self.rows.shape[1]
        first, step = [0] * self.first_data, [0] * self.first_data
        for path, (kind, _, shape, _) in self._entries.items():
            if kind == "generator":
                header = [address_of(rng)], 0
            elif kind == "array":
                header = [base + 8 * self._data[path], *shape], stride
            elif path == ("_words",):
                header = [base, words], stride
            elif kind in ("shared", "scratch"):
                array, own = self.outside[path], kind == "scratch"
                header = [address_of(array), *array.shape[own:]], own * array.strides[0]
            else:
                continue
            at = self._offsets[path]
            first[at : at + len(header[0])], step[at] = header
        self.rows[:, : self.first_data] = first + np.arange(len(self.rows))[:, None] * step

    def grow(self) -> None:
        """Double the scratch tables. Repeating a ring keeps each entry at its place."""
        for path, entry in self._entries.items():
            if entry.kind == "scratch":
                lanes, capacity, *rest = (old := self.outside[path]).shape
                new = aligned(checks.table_size(lanes, 2 * capacity, *rest), old.dtype)
                new[:, :capacity] = new[:, capacity:] = old
                self.outside[path] = new
        self.view(("_crowded",))[:] = False

    def bind(
        self, owner: Part, lane: int | None, rng: np.random.Generator, path: Path = ()
    ) -> None:
        """Give an object views of one learner's memory, or of every learner's."""
        cells: dict[str, Any] = {}
        row = self.rows[lane or 0]
        words = row.data.cast("B")
        fields = owner._fields if path else self._fields
        for name, declared in fields.items():
            here = (name,) if name in _SHARED else (*path, name)
            if isinstance(declared, Part):
                cells[name] = copy.copy(declared)
                self.bind(cells[name], lane, rng, here)
            elif isinstance(declared, Setting) and not declared.is_real:
                continue
            elif (entry := self._entries[here]).kind == "shared":
                cells[name] = row.view(float) if name == "_words" else self.outside[here]
            elif lane is None or (entry.dtype.names and not entry.shape):
                cells[name] = self.view(here)
            elif entry.shape:
                cells[name] = self.view(here)[lane]
                if declared.is_checked:
                    cells[name] = cells[name].view(WholeNumbers)
            else:
                at, code = 8 * self._data[here], {"f": "d", "i": "q", "b": "?"}[entry.dtype.kind]
                cells[name] = words[at : at + entry.dtype.itemsize].cast(code)
        layout = self.layout
        for name in path:
            layout = next(slot.detail for slot in layout.slots if slot.name == name)
        sizes = {"n_states": self._sizes["state"], "n_actions": self._sizes["action"]}
        vars(owner).update(sizes, rng=rng, _cells=cells, _place=(layout, address_of(row)))

    def _declare(self, path: Path, fields: Mapping[str, Any], own: Mapping[str, Any]) -> None:
        """Add the entries of the agent or of a part, whose pattern has the attributes `own`."""
        for name, value in own.items():
            if name != "_name":
                self._add_fixed((*path, name), value)
        for name, declared in fields.items():
            here = (name,) if name in _SHARED else (*path, name)
            if isinstance(declared, Part):
                self._entries[here] = _Entry("part", value=type(declared))
                self._declare(here, declared._fields, vars(declared))
            elif isinstance(declared, Table):
                self._add_table(here, declared, own)
            elif isinstance(declared, Supplied):
                blank = np.zeros((0,) * declared.ndim, NUMBERS[declared.dtype])
                self._add_fixed(here, blank)
            elif not declared.is_real:
                self._add_fixed(here, self._settings[name])
            elif name == "alpha" and self._width > 1:
                self._entries[here] = _Entry("number", wide(self._width))
            else:
                kind = "optional" if declared.optional else "number"
                self._entries[here] = _Entry(kind, NUMBERS[float])

    def _add_fixed(self, path: Path, value: Any) -> None:
        """Add what never changes. Compiled code cannot read a value of any other kind."""
        if isinstance(value, tuple | list) and all(type(x) in NUMBERS for x in value):
            value = read_only(value)
        if type(value) in NUMBERS:
            # A count that is never reached stays so.
            number = max(-(2**62), min(value, 2**62)) if type(value) is int else value
            self._entries[path] = _Entry("number", NUMBERS[type(value)], (), number)
        elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.ndim:
            self._entries[path] = _Entry("shared", value.dtype, value.shape, value)
        elif value is None or isinstance(value, str | FunctionType):
            self._entries[path] = _Entry("constant", value=value)

    def _add_table(self, path: Path, table: Table, own: Mapping[str, Any]) -> None:
        lengths = {**self._settings, **self._sizes, WINDOW: _FIRST_CAPACITY}
        shape = []
        for axis in (own.get(axis, axis) if isinstance(axis, str) else axis for axis in table.axes):
            length = lengths.get(axis) if isinstance(axis, str) else axis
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
            shown = (*self._sizes["_observation"], *shape[1:]) if by_state else tuple(shape)
            start = starting_table(name, checks.reals(name, start), self._lanes, shown)
            start = start.reshape(-1, *shape)
        is_blank = type(start) in NUMBERS and start == 0
        if not is_blank and table.dtype.kind != "f" and np.any(np.mod(start, 1)):
            raise ValueError(f"{name} must be whole, for a table of {table.dtype}, got {start}")
        dtype = wide(self._width) if table.follows_alpha else table.dtype
        kind = "scratch" if table.axes[:1] == (WINDOW,) else "array" if shape else "number"
        self._entries[path] = _Entry(kind, dtype, tuple(shape), None if is_blank else start)

    def _arrange(self) -> tuple[int, int]:
        """Give each entry its words. Return where the numbers start, and the length of a row."""
        words = 0
        for path, entry in self._entries.items():
            if entry.kind in ("generator", "array", "shared", "scratch"):
                self._offsets[path], words = words, words + 1 + len(entry.shape)
        first_data = words
        for kinds in ("number", "optional"), ("array",):
            for path, (kind, dtype, shape, _) in self._entries.items():
                if kind in kinds:
                    words += -words % 8 * bool(shape or dtype.names)
                    self._data[path] = words
                    self._offsets.setdefault(path, words)
                    words += -(-dtype.itemsize * math.prod(shape) // 8)
        return first_data, words + -words % 8

    def _layout(self, cls: type, path: Path) -> Layout:
        slots = []
        for here, (kind, dtype, shape, value) in self._entries.items():
            if here[:-1] != path and not (here[0] in _SHARED and len(here) == 1):
                continue
            detail = (
                self._layout(value, here) if kind == "part" else value if dtype is None else dtype
            )
            if kind in ("array", "shared", "scratch"):
                kind, detail = "array", (dtype, len(shape), kind != "shared" or here == ("_words",))
            slots.append(Slot(here[-1], kind, self._offsets.get(here, 0), detail))
        return Layout(cls, tuple(slots))
