"""Reading the body of an agent's class: its settings, and the names that its methods use."""

import inspect
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np

from agents.core.fields import REQUIRED, Part, Setting, Table
from agents.engine.layout import is_plain
from agents.engine.sources import assigned_in, is_ours, names_in

_SWITCHES = ("vectorized", "compile_after")
_TAKEN = ("env", "seed", "rng", "n_states", "n_actions")
_HARMLESS = {"_seed", "_name"}  # private names of ours that no result depends on


def make_settings(cls: type, has_constructor: bool) -> None:
    """Make a setting of each annotated attribute, and of each new default for an old one."""
    # A mixin that is no agent has not been read yet.
    bodies = [base for base in cls.__mro__[:-1] if base is cls or not issubclass(base, Part)]
    for body in bodies:
        notes = inspect.get_annotations(body)
        for name in dict.fromkeys([*vars(body), *(notes if body is cls else ())]):
            owners = [base for base in cls.__mro__ if name in vars(base)]
            if body is not cls and owners[0] is not body:
                continue
            value, note = vars(body).get(name, REQUIRED), str(notes.get(name, ""))
            is_member = isinstance(value, Table | Part) or (hasattr(value, "__get__") and not note)
            old = next((vars(base)[name] for base in owners if base not in bodies), None)
            if isinstance(value, Setting):
                new = replace(value, annotation=note)
            elif name[0] == "_" or name in _SWITCHES or "ClassVar" in note or is_member:
                continue
            elif isinstance(old, Setting):
                new = replace(old, default=value, annotation=note or old.annotation)
            elif note and not (value is REQUIRED and has_constructor):
                new = Setting(value, annotation=note)
            else:
                continue
            if name in _TAKEN:
                raise TypeError(f"{name} cannot be a setting: agents use that name themselves")
            new.name = name
            setattr(cls, name, new)


def signature(settings: dict[str, Setting]) -> inspect.Signature:
    """Return that of a constructor which takes these settings."""
    kind = inspect.Parameter
    defaults = {k: kind.empty if v.default is REQUIRED else v.default for k, v in settings.items()}
    keywords = [
        kind(k, kind.KEYWORD_ONLY, default=v) for k, v in (defaults | {"seed": None}).items()
    ]
    return inspect.Signature([kind("env", kind.POSITIONAL_OR_KEYWORD), *keywords])


def check_private_names(cls: type) -> None:
    """Refuse a user's class that would overwrite the workings of ours."""
    own = {name for name in _defined(cls) - _HARMLESS if name[0] == "_" and name[:2] != "__"}
    for base in filter(is_ours, cls.__mro__ if own and not is_ours(cls) else ()):
        for name in sorted(own & _defined(base)):
            raise TypeError(f"{cls.__name__} must rename {name}, which agents use themselves")


def check_lanes_are_apart(agent: Any) -> None:
    """Refuse a vector agent whose rules would change what all of its lanes share."""
    used, assigned = _used_by_rules(agent.__class__)
    held = {name: vars(agent)[name] for name in used & vars(agent).keys()}
    shared = {k for k, v in held.items() if is_plain(v) or not isinstance(v, Hashable)}
    shared -= {k for k, v in held.items() if isinstance(v, np.ndarray) and not v.flags.writeable}
    start = f"on a vector environment, {type(agent).__name__}"
    for name in sorted((assigned | shared) - agent._cells.keys()):
        advice = "as a table, a Window or a setting, so that each lane has its own"
        raise TypeError(f"{start} must declare {name} {advice}")
    for name in overruled_schedules(agent):
        raise TypeError(f"{start} cannot both assign {name} and have a schedule for it")


def overruled_schedules(agent: Any) -> list[str]:
    """Return the scheduled settings that an agent's rules may assign."""
    return [name for name in agent._timetables if name in _used_by_rules(agent.__class__)[1]]


@lru_cache
def _used_by_rules(cls: type) -> tuple[set[str], set[str]]:
    """Return the attributes that a user's `choose`, `learn` and `finish` may use, and assign."""
    used: set[str] = set()
    assigned: set[str] = set()
    names = [] if is_ours(cls) else ["choose", "learn", "finish"]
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
    if inspect.isfunction(function):
        yield inspect.unwrap(function).__code__
