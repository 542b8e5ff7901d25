"""Whether a worker, which imports the user's modules for itself, has them as the caller does.

Its import may be older or newer, and has nothing that was assigned since. To send the modules by
value would give it two of each class, as soon as anything imported them.
"""

import hashlib
import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from agents.core.reach import Reach, is_frame
from agents.engine.sources import is_local

Name = tuple[str, str]  # a module, and one of its globals


def imported_names(reach: Reach) -> list[Name]:
    """Return what a worker will look up in its own import of the user's modules."""
    names: set[Name] = set()
    for value in reach.found.values():
        if isinstance(value, type | FunctionType) and "<" not in value.__qualname__:
            names.add((value.__module__, value.__qualname__.partition(".")[0]))
        for scope, named in reach.scopes(value)[1:] if type(value) is FunctionType else ():
            names.update((str(scope["__name__"]), name) for name in named)
    return sorted(name for name in names if _is_comparable(sys.modules.get(name[0])))


def _is_comparable(module: object) -> bool:
    # Another loader, such as pytest's, compiles other code than a worker's would.
    return is_local(module) and type(vars(module).get("__loader__")) is SourceFileLoader


def digest(names: list[Name]) -> bytes:
    """Return what two processes agree on, if these names lead to the same code and data."""
    values = [(vars(import_module(module)).get(name),) for module, name in names]
    reach = Reach(values, ())
    parts = {
        _text([x, *(x.items() if type(x) is dict else reach.held(x))], type(x) in (set, dict))
        for x in reach.found.values()
    }
    whole = [_text([*map(_text, values)]), *sorted(parts)]
    return hashlib.sha256("\n".join(whole).encode()).digest()


def _text(values: Any, is_set: bool = False) -> str:
    labels = [*map(_label, values)]
    return repr(sorted(labels) if is_set else labels)


def _label(value: Any) -> str:
    """Return a number, a text, an array or code in full, and anything else by its name."""
    if isinstance(value, int | float | str | bytes | np.generic):
        return repr(value.item() if isinstance(value, np.generic) else value)
    if is_frame(value):
        return str(value.to_csv())
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return f"{value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, CodeType):
        return _text([value.co_code, value.co_names, value.co_consts, value.co_exceptiontable])
    if type(value) in (tuple, frozenset, dict):
        return _text(value, type(value) is not tuple)
    if type(value) is FunctionType:
        is_own = is_local(sys.modules.get(value.__module__))
        return value.__qualname__ + (_label(value.__code__) if is_own else "")
    return value.__qualname__ if isinstance(value, type) else type(value).__qualname__
