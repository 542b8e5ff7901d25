"""Reading the body of an agent's class: its settings, and the names that its methods use."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from types import CodeType
from typing import Any

from agents.core.fields import REQUIRED, Part, Setting, Table
from agents.core.reach import Reach
from agents.engine.sources import assigned_in, is_ours, names_in

_SWITCHES = ("vectorized", "compile_after")
_TAKEN = ("env", "seed", "rng", "n_states", "n_actions")
# Private names that no result depends on, or that the base class gives to every subclass.
_HARMLESS = {"_seed", "_name", "_fields", "_declared", "_is_ours"}


def make_settings(cls: type, has_constructor: bool) -> None:
    """Make a setting of each annotated attribute, and of each new default for an old one."""
    known: dict[str, object] = {}
    for base in cls.__mro__[-2::-1]:
        is_read = base is not cls and issubclass(base, Part)  # A plain mixin has not been.
        notes, body = inspect.get_annotations(base), dict(vars(base))
        body |= {name: REQUIRED for name in notes if base is cls and name not in body}
        for name, value in body.items():
            note, old = str(notes.get(name, "")), known.get(name)
            if is_read or (value is REQUIRED and has_constructor and not isinstance(old, Setting)):
                known[name] = value
            else:
                known[name] = _declared(name, value, note, old)
    for name, new in known.items():
        if isinstance(new, Setting) and new is not inspect.getattr_static(cls, name, None):
            if name in _TAKEN:
                raise TypeError(f"{name} cannot be a setting: agents use that name themselves")
            new.name = name
            setattr(cls, name, new)


def _declared(name: str, value: object, note: str, old: object) -> object:
    """Return the setting that an attribute declares, or else its value."""
    if isinstance(value, Setting):
        return replace(value, annotation=note)
    takes_function = isinstance(old, Setting) and inspect.isfunction(old.default)
    is_method = hasattr(value, "__get__") and not (note or takes_function)
    is_member = is_method or isinstance(value, Table | Part)
    if name[0] == "_" or name in _SWITCHES or "ClassVar" in note or is_member:
        return value
    if isinstance(old, Setting):
        return replace(old, default=value, annotation=note or old.annotation)
    return Setting(value, annotation=note) if note else value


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
    defined = set().union(*(_defined(base) for base in cls.__mro__[:-1] if not is_ours(base)))
    own = {name for name in defined - _HARMLESS if name[0] == "_" and name[:2] != "__"}
    for base in filter(is_ours, cls.__mro__ if own else ()):
        for name in sorted(own & _defined(base)):
            raise TypeError(f"{cls.__name__} must rename {name}, which agents use themselves")


@contextmanager
def lanes_kept_apart(agent: Any) -> Iterator[None]:
    """Refuse a vector agent whose rules, in Python, change what all of its lanes share."""
    cls, (used, assigned) = type(agent), _used_by_rules(agent.__class__)
    start = f"on a vector environment, {cls.__name__}"
    for name in overruled_schedules(agent):
        raise TypeError(f"{start} cannot both assign {name} and have a schedule for it")
    fixed = {k: v for base in cls.__mro__[::-1] for k, v in vars(base).items()} | agent._settings
    held = {k: v for k, v in (fixed | vars(agent)).items() if k in used}
    # Watching takes as long as the attributes are large, and a fault seldom waits.
    is_due = (steps := agent._steps_learned[0]) < 100 or steps % 100 == 0
    watches = {k: Reach([v], [cls]).watch() for k, v in held.items() if is_due and not callable(v)}
    if not (changed := assigned - agent._cells.keys()):
        yield
        changed = {name for name, has_changed in watches.items() if has_changed()}
    for name in sorted(changed):
        raise TypeError(
            f"{start} must keep {name} in a table or a Window, for each lane to have one"
        )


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
        yield getattr(inspect.unwrap(function), "__code__", function.__code__)
