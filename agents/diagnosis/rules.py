"""Our real rules, run in Python, and the ways to make a small change to one."""

import copy
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from agents.blocks.traces import Traces
from agents.blocks.window import Window
from agents.core import calls
from agents.core.agent import Agent
from agents.core.arrays import Floats, Ints
from agents.diagnosis.cases import Episode, Step
from agents.diagnosis.scope import Scope

Place = tuple[int, ...]  # of an entry in a table
Draw = tuple[float, bool]  # the chance of a greedy action, and whether one was drawn


class Rule(Agent):
    """The base of the classes that go in front of a real agent, each to override a step of it."""

    compile_after = math.inf
    window_name: ClassVar[str] = ""
    draws: ClassVar[tuple[Draw, ...]] = ()  # made by a form that samples

    if TYPE_CHECKING:  # The real agent supplies the settings and tables.

        def __getattr__(self, name: str) -> Any: ...
        def update_oldest(self, future: float) -> None: ...  # noqa: D102
        def update_previous(self, future: float) -> None: ...  # noqa: D102

    @property
    def table(self) -> Floats:
        """The table `V` or `Q` itself."""
        table: Floats = self._cells["V" if "V" in self._cells else "Q"]
        return table

    @property
    def window(self) -> Window:
        """The steps that wait for their update."""
        return getattr(self, self.window_name)  # type: ignore[no-any-return]

    def waiting(self) -> list[tuple[int, int, float]]:
        """Return the window's steps."""
        return [self.window[i] for i in range(len(self.window))]

    def begin(self) -> None:
        """Prepare the tables."""

    def follow(self, episode: Episode, seen: Floats) -> Self:
        """Learn from an episode, after which the user's learner held `seen`."""
        for step in episode:
            self.take(step)
        return self

    def take(self, step: Step) -> None:
        """Learn from a transition."""
        # Our own steps need none of `update`'s checks, which would double the time.
        if calls.update(self, *step) == calls.NOT_READY:
            self.update(*step)


class Watching(Rule):
    """A rule whose every use of an entry of `V` or `Q` goes through `recall` and `store`."""

    def __getattribute__(self, name: str) -> Any:
        value = object.__getattribute__(self, name)
        return Entries(value, self.recall, self.store) if name in ("V", "Q") else value

    def recall(self, place: Place) -> float:
        """Return an entry."""
        return self.table[place]  # type: ignore[no-any-return]

    def store(self, place: Place, value: float) -> None:
        """Set an entry."""
        self.table[place] = value


@dataclass(slots=True)
class Entries:
    """Stands in for an array, and hands its single entries to two functions."""

    array: Floats
    recall: Callable[[Place], float]
    store: Callable[[Place, float], None]

    @property
    def flat(self) -> Self:
        """The same entries, along one axis."""
        shape = self.array.shape
        return type(self)(
            self.array.ravel(),
            lambda place: self.recall(divmod(place[0], shape[-1])[-len(shape) :]),
            lambda place, value: self.store(divmod(place[0], shape[-1])[-len(shape) :], value),
        )

    def __getitem__(self, key: int | Place) -> float | Floats:
        place = key if isinstance(key, tuple) else (key,)
        return self.recall(place) if len(place) == self.array.ndim else self.array[key]

    def __setitem__(self, key: int | Place, value: float) -> None:
        self.store(key if isinstance(key, tuple) else (key,), value)


class Change(NamedTuple):
    """A small change to a rule.

    Attributes:
        classes: Subclasses of `Rule`, `Window` or `Traces`, which go in front of the real ones.
        settings: Pairs of a setting and its new value.
        agent: Another of our agents, to use instead.
    """

    classes: tuple[type, ...] = ()
    settings: tuple[tuple[str, object], ...] = ()
    agent: type | None = None

    def over(self, inner: Change) -> Change:
        """Return both changes. This one's methods are called first."""
        classes = tuple(dict.fromkeys(self.classes + inner.classes))
        return Change(classes, inner.settings + self.settings, self.agent or inner.agent)


def change(*classes: type, agent: type | None = None, **settings: object) -> Change:
    """Return a `Change`."""
    return Change(classes, tuple(settings.items()), agent)


@lru_cache(maxsize=256)
def variant(cls: type, **attributes: object) -> type:
    """Return a subclass with other class attributes."""
    return type(cls.__name__, (cls,), attributes)


def make_rule(scope: Scope, changed: Change, n_actions: int) -> Rule:
    """Return an agent of ours, with a change, that has learned nothing.

    Even a copy costs more than a short case, so the next such call wipes and returns this one.
    """
    rule, names, unused = _kept_rule(scope, changed, n_actions)
    for name in vars(rule).keys() - names:
        delattr(rule, name)
    rule._memory.learned[...] = unused
    return rule


@lru_cache(maxsize=64)
def _kept_rule(scope: Scope, changed: Change, n_actions: int) -> tuple[Rule, set[str], Ints]:
    """Return a new rule, with the names of its attributes and a copy of its memory."""
    cls, known = _combine(changed.agent or scope.like, changed.classes)
    settings = scope.settings | dict(changed.settings)
    rule: Rule = cls(scope.envs[n_actions], seed=0, **{k: settings[k] for k in known & {*settings}})
    rule.begin()
    return rule, set(vars(rule)), rule._memory.learned.copy()


@lru_cache(maxsize=2048)
def _combine(agent: type, classes: tuple[type, ...]) -> tuple[type, set[str]]:
    """Return the changed class, and the names of its settings."""
    body: dict[str, object] = {}
    for name, part in _parts(agent).items():
        if isinstance(part, Window):
            body["window_name"] = name
        if fronts := tuple(cls for cls in classes if issubclass(cls, type(part))):
            body[name] = changed = copy.copy(part)
            changed.__class__ = type(type(part).__name__, fronts, {})
    rules = tuple(cls for cls in classes if issubclass(cls, Rule))
    cls = type(agent.__name__, (*rules, Rule, agent), body)
    return cls, set(inspect.signature(cls).parameters)


@lru_cache
def _parts(agent: type) -> dict[str, Window | Traces]:
    return dict(inspect.getmembers(agent, lambda member: isinstance(member, Window | Traces)))
