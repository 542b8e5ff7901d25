"""What an agent declares in its class body: settings, tables and parts."""

import copy
import math
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from agents.core import checks
from agents.core.arrays import Floats
from agents.core.outline import Outline
from agents.core.schedule import Schedule
from agents.core.settings import read_only
from agents.engine.layout import NUMBERS, Layout

REQUIRED = object()


class Field:
    """A declared attribute. Its value is in its owner's `_cells`, which are views of the memory."""

    name = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = self.name or name

    def __get__(self, owner: Any, cls: type | None = None) -> Any:
        if owner is None:
            return self
        cell = owner._cells[self.name]
        return cell[0] if type(cell) is memoryview else cell

    def __set__(self, owner: Part, value: ArrayLike) -> None:
        cell = owner._cells[self.name]
        if type(cell) is not memoryview:
            # A value with fewer axes may be meant as a new attribute.
            if np.ndim(value) < len(getattr(self, "axes", ())):
                advice = f"write {self.name}[:] = ... to fill it, or use another name"
                raise ValueError(f"{self.name} is a table of shape {cell.shape}: {advice}")
            try:
                np.copyto(cell, value)
            except (TypeError, ValueError) as error:
                what = f"{self.name} is a table of {cell.dtype}, of shape {cell.shape}"
                raise type(error)(f"{what}: assign it one like it, or use another name") from None
            return
        try:
            cell[0] = value
        except TypeError:
            kind = {"d": "a number", "q": "a whole number"}[cell.format]
            raise TypeError(f"{self.name} holds {kind}, got {checks.show(value)}") from None


@dataclass
class Table(Field):
    """See `table`."""

    axes: tuple[str | int, ...]
    start: Any
    dtype: np.dtype[np.generic]
    follows_alpha: bool


def table(
    *axes: str | int, start: object = 0.0, dtype: DTypeLike = float, follows: str | None = None
) -> Any:
    """Declare some of an agent's memory, which is new at the start of each run.

    Args:
        *axes: Each is `"state"`, `"action"`, `"feature"`, a length, or the name of a whole-number
            setting. With none, the table is one number.
        start: The starting value or values, or the name of a setting that holds them.
        dtype: `float`, `int` or `bool`.
        follows: `"alpha"` says that the entries depend on the step size, and that no choice depends
            on them. A sweep then takes many step sizes through the rule at once.
    """
    kind = np.dtype(dtype)
    if kind not in NUMBERS.values():  # Compiled code would widen a smaller kind, and NumPy not.
        raise ValueError(f"dtype must be float, int or bool, got {dtype!r}")
    if follows not in (None, "alpha") or (follows and kind != NUMBERS[float]):
        raise ValueError(f"follows must be None or, for floats, 'alpha', got {follows!r}")
    lengths = [a if isinstance(a, str) else checks.whole("an axis", a) for a in axes]
    return Table(tuple(lengths), start, kind, follows is not None)


@dataclass
class Supplied(Field):
    """An array that `Memory` or the agent supplies, and may replace."""

    dtype: type
    ndim: int


@dataclass
class Setting(Field):
    """See `setting`."""

    default: object = REQUIRED
    low: float = -math.inf
    high: float = math.inf
    above: bool = False
    scheduled: bool = True
    read: Callable[[Any, Outline], object] | None = None
    annotation: str = ""
    kind: type = field(init=False, default=object)
    optional: bool = field(init=False, default=False)

    def __post_init__(self) -> None:
        words = set(re.findall(r"\w+", self.annotation)) - {"typing", "class", "Union"}
        self.optional = self.default is None or bool(words & {"None", "Optional"})
        words -= {"None", "Optional", "Schedule", "agents", "core", "schedule"}
        kinds = {"float": float, "float int": float, "int": int, "bool": bool}
        self.kind = kinds.get(" ".join(sorted(words)), object) if words else type(self.default)

    @property
    def fills_table(self) -> bool:
        """Whether it is starting values: a number or an array, fixed once the tables are made."""
        return self.name == "initial"

    @property
    def is_real(self) -> bool:
        """Whether it can be changed later, scheduled, and given for each lane."""
        return self.kind is float and not self.fills_table

    def __get__(self, owner: Any, cls: type | None = None) -> Any:
        if owner is None:
            return self
        cell = owner._cells.get(self.name)
        if type(cell) is memoryview:
            return cell[0] if cell[0] == cell[0] else None
        if cell is None:
            return owner._settings[self.name]
        if np.isnan(cell).all():
            return None
        is_shared = np.ndim(owner._settings[self.name]) == 0 and (cell == cell[0]).all()
        return float(cell[0]) if is_shared else read_only(cell)

    def __set__(self, owner: Any, value: object) -> None:
        if not self.is_real:
            advice = "declare what changes by table(), or leave out its annotation"
            raise AttributeError(f"{self.name} is set only when the agent is made: {advice}")
        owner._change(self.name, value)

    def checked(self, value: object, lanes: int, outline: Outline | None = None) -> Any:
        """Return the value as it is kept, if it is allowed. A single agent has 0 `lanes`."""
        name = self.name
        if self.read and outline:
            value = self.read(value, outline)
            return read_only(value) if isinstance(value, np.ndarray) else value
        if value is None and self.optional:
            return None
        if isinstance(value, Schedule) and self.is_real and self.scheduled:
            for count in value.first_checks():
                self.numbers(value(np.array([count])), f"{name} from its schedule")
            return value
        if self.kind is float or self.fills_table:
            if value is None:
                raise ValueError(f"{name} must be a number, got None")
            numbers = self.numbers(value, name)
            if self.is_real and numbers.ndim and (not lanes or numbers.shape != (lanes,)):
                each = f", or one for each of {lanes} learners" * bool(lanes)
                raise ValueError(f"{name} must be one number{each}, got {checks.show(value)}")
            return read_only(numbers) if numbers.ndim else float(numbers)
        if self.kind is int:
            return checks.whole(name, value, self.low + self.above, self.high)
        if self.kind is bool:
            return checks.flag(name, value)
        # A method may fill it, so each agent has its own.
        if isinstance(value, list | dict | set | deque):
            return copy.deepcopy(value)
        return read_only(value) if isinstance(value, np.ndarray) else value

    def numbers(self, value: object, name: str) -> Floats:
        """Return floats, if they are in range."""
        return checks.reals(name, value, self.low, self.high, above=self.above)


def setting(
    default: object = REQUIRED,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    above: bool = False,
    scheduled: bool = True,
    read: Callable[[Any, Outline], object] | None = None,
) -> Any:
    """Declare a setting with a range.

    For example, `epsilon: float = setting(0.1, low=0, high=1)`.

    Args:
        default: The value when none is given.
        low: The least value.
        high: The greatest.
        above: Whether `low` itself is ruled out.
        scheduled: Whether a `Schedule` may stand in for a real number.
        read: Checks and converts the given value instead, with the environment's spaces at hand.
    """
    return Setting(default, low, high, above, scheduled, read)


class Part:
    """Tables with methods of their own, which an agent declares as it declares a table.

    The one in the class body is a pattern: each learner gets a copy, with its own memory.
    """

    _fields: ClassVar[dict[str, Any]]
    _name = ""
    _cells: dict[str, Any]
    _place: tuple[Layout, int]
    rng: np.random.Generator
    n_states: int
    n_actions: int
    _crowded = table(dtype=bool)  # One for the whole learner: a window is nearly full.

    def __init_subclass__(cls) -> None:
        members = {k: v for base in cls.__mro__[::-1] for k, v in vars(base).items()}
        cls._fields = {k: v for k, v in members.items() if isinstance(v, Field | Part)}
        for name, declared in cls._fields.items():
            first = declared._name if isinstance(declared, Part) else declared.name
            if first and first != name:
                raise TypeError(f"{name} and {first} are one declaration: give each its own")

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = self._name or name

    def __get__(self, owner: Any, cls: type | None = None) -> Self:
        return self if owner is None else owner._cells[self._name]

    def _struct(self) -> tuple[Layout, int]:
        return self._place


class WholeNumbers(np.ndarray[tuple[int, ...], np.dtype[np.int64]]):
    """A table of whole numbers that refuses a float, which NumPy would round."""

    def __setitem__(self, where: Any, value: Any) -> None:
        if np.asarray(value).dtype.kind == "f" and self.dtype.kind != "f":
            raise TypeError(f"this table holds whole numbers, got {checks.show(value)}")
        super().__setitem__(where, value)

    def __array_wrap__(self, array: ArrayLike, *context: object) -> Any:
        return np.asarray(array)[()]
