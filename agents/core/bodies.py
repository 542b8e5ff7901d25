"""Reading the settings from the body of an agent's class."""

import inspect
from dataclasses import replace

from agents.core.fields import REQUIRED, Part, Setting, Table

_SWITCHES = ("vectorized", "compile_after")
_TAKEN = ("env", "seed", "rng", "n_states", "n_actions")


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
