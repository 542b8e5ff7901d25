"""Reading the settings from the body of an agent's class."""

import inspect
from annotationlib import Format, ForwardRef, call_evaluate_function, get_annotations
from dataclasses import replace
from functools import partial
from types import NoneType
from typing import TypeAliasType, Union, get_args, get_origin

from agents.core.fields import REQUIRED, Part, Setting, Table
from agents.core.schedule import Schedule

_SWITCHES = ("vectorized", "compile_after")
_TAKEN = ("env", "seed", "rng", "n_states", "n_actions")


def make_settings(cls: type, has_constructor: bool) -> None:
    """Make a setting of each annotated attribute, and of each new default for an old one."""
    known: dict[str, object] = {}
    for base in cls.__mro__[-2::-1]:
        is_read = base is not cls and issubclass(base, Part)  # A plain mixin has not been.
        notes, body = get_annotations(base, format=Format.FORWARDREF), dict(vars(base))
        body |= {name: REQUIRED for name in notes if base is cls and name not in body}
        for name, value in body.items():
            note, old = _text(notes.get(name, "")), known.get(name)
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


def _text(note: object) -> str:
    """Return an annotation with its aliases spelled out. It may name what is not imported."""
    if isinstance(note, TypeAliasType):
        return _text(call_evaluate_function(note.evaluate_value, Format.FORWARDREF))
    if get_origin(note) is Union:
        return " | ".join("None" if x is NoneType else _text(x) for x in get_args(note))
    if not isinstance(note, ForwardRef):
        return str(note)
    try:
        return _text(note.evaluate(locals={"Schedule": Schedule}))
    except Exception:  # It may make sense only to a type checker.
        return str(note.evaluate(format=Format.STRING))


def _declared(name: str, value: object, note: str, old: object) -> object:
    """Return the setting that an attribute declares, or else its value."""
    if isinstance(value, Setting):
        return replace(value, annotation=note)
    takes_function = isinstance(old, Setting) and inspect.isfunction(old.default)
    binds = hasattr(value, "__get__") and not isinstance(value, partial)
    is_method = binds and not (note or takes_function)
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
