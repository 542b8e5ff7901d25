"""Where a user's methods would clash with the base class, with a schedule, or with other lanes."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType
from typing import Any

from agents.core.aliases import RULES, check_aliases
from agents.core.reach import Reach, homes_of
from agents.engine.sources import assigned_in, is_ours, names_in

# Private names that no result depends on, or that the base class gives to every subclass.
_HARMLESS = {"_seed", "_name", "_fields", "_declared", "_is_ours"}


def check_private_names(cls: type) -> None:
    """Refuse a user's class that would overwrite the workings of ours."""
    defined = set().union(*(_defined(base) for base in cls.__mro__[:-1] if not is_ours(base)))
    own = {name for name in defined - _HARMLESS if name[0] == "_" and name[:2] != "__"}
    for base in filter(is_ours, cls.__mro__ if own else ()):
        for name in sorted(own & _defined(base)):
            raise TypeError(f"{cls.__name__} must rename {name}, which agents use themselves")


def check_tables(cls: Any) -> None:
    """Refuse a user's class whose methods would lose entries by assigning a table."""
    axes = {name: len(x.axes) for name, x in cls._fields.items() if getattr(x, "axes", ())}
    members = [x for base in cls.__mro__ if not is_ours(base) for x in vars(base).values()]
    check_aliases([code for member in members for code in _code_of(member)], axes)


@contextmanager
def lanes_kept_apart(agent: Any) -> Iterator[None]:
    """Refuse a vector agent whose rules, in Python, change what all of its lanes share."""
    used, assigned = used_by_rules(agent.__class__)
    start = f"on a vector environment, {type(agent).__name__}"
    for name in overruled_schedules(agent):
        raise TypeError(f"{start} cannot both assign {name} and have a schedule for it")
    # Watching takes as long as the attributes are large, and a fault seldom waits.
    steps = agent._steps_learned[0]
    watches = _watches(agent, used) if steps < 100 or steps % 100 == 0 else {}
    if not (changed := assigned - agent._cells.keys()):
        yield
        changed = {name for name, has_changed in watches.items() if has_changed()}
    for name in sorted(changed):
        raise TypeError(
            f"{start} must keep {name} in a table or a Window, for each lane to have one"
        )


def _watches(agent: Any, names: set[str]) -> dict[str, Callable[[], bool]]:
    """Return, for each of these attributes that holds data, what says whether it has changed."""
    cls, homes = type(agent), homes_of(type(agent))
    held = {k: v for base in cls.__mro__[::-1] for k, v in vars(base).items()}
    held |= agent._settings | vars(agent)
    return {k: Reach([v], homes).watch() for k, v in held.items() if k in names and not callable(v)}


def overruled_schedules(agent: Any) -> list[str]:
    """Return the scheduled settings that an agent's rules may assign."""
    return [name for name in agent._timetables if name in used_by_rules(agent.__class__)[1]]


@lru_cache
def used_by_rules(cls: type) -> tuple[set[str], set[str]]:
    """Return the attributes that a user's `choose`, `learn` and `finish` may use, and assign."""
    used: set[str] = set()
    assigned: set[str] = set()
    names = [] if is_ours(cls) else [*RULES]
    for name in names:  # It grows, by the methods that those may call.
        for base, code in ((b, c) for b in cls.__mro__ for c in _code_of(vars(b).get(name))):
            names += names_in(code).difference(names)
            if not is_ours(base):
                used, assigned = used | names_in(code), assigned | assigned_in(code)
            if name not in code.co_names:  # It does not call the method that it overrides.
                break
    return used, assigned


def _defined(cls: type) -> set[str]:
    codes = (code for member in vars(cls).values() for code in _code_of(member))
    return set(vars(cls)).union(*map(assigned_in, codes))


def _code_of(member: object) -> Iterator[CodeType]:
    function = member.fget if isinstance(member, property) else member
    if inspect.isfunction(function) and function.__name__ != "__annotate__":
        yield getattr(inspect.unwrap(function), "__code__", function.__code__)
