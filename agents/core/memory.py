"""Where an agent's learners keep what they know, for Python and compiled code alike."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.core import checks
from agents.core.arrays import Ints
from agents.core.fields import Part, Setting, WholeNumbers
from agents.core.inventory import Inventory
from agents.engine.blueprint import SHARED, Path, blueprint
from agents.engine.layout import address_of, addresses_of, aligned, spread
from agents.engine.sources import is_ours

_CODES = {"f": "d", "i": "q", "b": "?"}  # a dtype's kind, as `memoryview` knows it


class Memory:
    """A row of words for each of an agent's learners, and their arrays that lie outside those.

    Args:
        cls: The agent's class.
        inventory: What each learner holds.
        learners: How many there are.
        width: The number of step sizes that each entry which follows `alpha` holds.
    """

    def __init__(self, cls: type, inventory: Inventory, learners: int, width: int = 1) -> None:
        self.inventory = inventory
        self.plan = plan = blueprint(cls, tuple(inventory.entries.items()), width)
        self.layout = plan.layouts[()]
        self.rows: Ints = aligned(
            (checks.table_size(learners, plan.words // 8)[0], plan.words), np.int64
        )
        self.outside: dict[Path, NDArray[Any]] = {
            path: aligned((learners, *shape), dtype)
            for path, (kind, dtype, shape, _) in plan.entries.items()
            if kind == "scratch"
        }
        for path, value in inventory.values.items():
            if path in plan.data:
                self.fill(path, value)
            elif path not in self.outside:
                self.outside[path] = value
        self.fill(("_stride",), 8 * plan.words)

    @property
    def learned(self) -> Ints:
        """A view of the rows' numbers and tables, without the addresses."""
        return self.rows[:, self.plan.first_data :]

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"rows": self.learned.copy()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Take new arrays: those of a pickle may be read-only maps of a file."""
        vars(self).update(state)
        self.rows = aligned((len(state["rows"]), self.plan.words), np.int64)
        self.learned[:] = state["rows"]
        self.outside = {
            path: np.array(array, order="C") if self.plan.entries[path].kind == "scratch" else array
            for path, array in self.outside.items()
        }

    def view(self, path: Path) -> NDArray[Any]:
        """Return a number or a table, with a first axis over the learners."""
        kind, dtype, shape, _ = self.plan.entries[path]
        if kind == "scratch":
            return self.outside[path]
        strides = [dtype.itemsize] * bool(shape)
        for length in shape[:0:-1]:
            strides.insert(0, strides[0] * length)
        rows, at = self.rows, 8 * self.plan.data[path]
        return np.ndarray((len(rows), *shape), dtype, rows, at, (rows.strides[0], *strides))

    def fill(self, path: Path, value: object) -> None:
        """Set a number or a table, alike at every step size."""
        view = self.view(path)
        if view.dtype.names:
            view, value = spread(view), np.asarray(value)[..., None]
        view[...] = value

    def link(self, rng: np.random.Generator) -> None:
        """Write the addresses."""
        plan, base, stride = self.plan, address_of(self.rows), self.rows.strides[0]
        first: list[int] = []
        steps = [0] * plan.first_data  # from each learner to the next
        for path, at in plan.headers.items():
            kind, _, shape, _ = plan.entries[path]
            if kind == "generator":
                header = addresses_of(rng)
            elif kind == "array":
                header, steps[at] = [base + 8 * plan.data[path], *shape], stride
            elif path == ("_words",):
                header, steps[at] = [base, plan.words], stride
            else:
                array, own = self.outside[path], kind == "scratch"
                header, steps[at] = [address_of(array), *array.shape[own:]], own * array.strides[0]
            first += header
        self.rows[:, : plan.first_data] = first
        if len(self.rows) > 1:
            self.rows[:, : plan.first_data] += np.arange(len(self.rows))[:, None] * steps

    def grow(self) -> None:
        """Double the scratch tables. Repeating a ring keeps each entry at its place."""
        for path, entry in self.plan.entries.items():
            if entry.kind == "scratch":
                lanes, capacity, *rest = (old := self.outside[path]).shape
                new = aligned(checks.table_size(lanes, 2 * capacity, *rest), old.dtype)
                new[:, :capacity] = new[:, capacity:] = old
                self.outside[path] = new
        self.fill(("_crowded",), False)

    def bind(
        self, owner: Part, lane: int | None, rng: np.random.Generator, path: Path = ()
    ) -> None:
        """Give an object views of one learner's memory, or of every learner's."""
        cells: dict[str, object] = {}
        had = getattr(owner, "_cells", {})
        plan, sizes, row = self.plan, self.inventory.sizes, self.rows[lane or 0]
        words = row.data.cast("B")
        for name, declared in (owner._fields if path else self.inventory.fields).items():
            here = (name,) if name in SHARED else (*path, name)
            if isinstance(declared, Part):
                # A user may hold a part, so one that the owner has stays the same object.
                cells[name] = part = had[name] if name in had else copy.copy(declared)
                self.bind(part, lane, rng, here)
            elif isinstance(declared, Setting) and not declared.is_real:
                continue
            elif (entry := plan.entries[here]).kind == "shared":
                cells[name] = row.view(float) if name == "_words" else self.outside[here]
            elif lane is None or (entry.detail.names and not entry.shape):
                cells[name] = self.view(here)
            elif entry.shape:
                table = self.view(here)[lane]
                # As in compiled code, only a user's class pays for the check.
                is_checked = table.dtype.kind == "i" and not is_ours(type(owner))
                cells[name] = table.view(WholeNumbers) if is_checked else table
            else:
                at, dtype = 8 * plan.data[here], entry.detail
                cells[name] = words[at : at + dtype.itemsize].cast(_CODES[dtype.kind])
        vars(owner).update(n_states=sizes["state"], n_actions=sizes["action"], rng=rng)
        owner._cells, owner._place = cells, (plan.layouts[path], address_of(row))
