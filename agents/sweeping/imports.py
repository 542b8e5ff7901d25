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

from agents.core.reach import DICTS, Reach, is_frame
from agents.engine.sources import is_local

# Users' classes inherit from these, whose own caches differ from one process to the next.
_LIBRARIES = {"__main__", "gymnasium", "numpy", *sys.stdlib_module_names}


class Imports:
    """What a worker will look up in its own import of the user's modules, and what it must find."""

    def __init__(self, reach: Reach) -> None:
        names: set[tuple[str, str]] = set()
        for value in reach.found.values():
            if isinstance(value, type | FunctionType) and "<" not in value.__qualname__:
                names.add((value.__module__, value.__qualname__.partition(".")[0]))
            for scope, named in reach.scopes(value)[1:] if type(value) is FunctionType else ():
                names.update((str(scope["__name__"]), name) for name in named)
        specs = {
            module: getattr(sys.modules.get(module), "__spec__", None)
            for module, _ in names
            if reach.is_users(module) and module.partition(".")[0] not in _LIBRARIES
        }
        self._modules = {module for module, spec in specs.items() if spec}
        self._names = sorted(name for name in names if name[0] in self._modules)
        # Another loader, such as pytest's, compiles other code than a worker's would.
        self._foreign = {
            m for m, x in specs.items() if x and type(x.loader) is not SourceFileLoader
        }
        self._wanted = self._digest()

    def check(self) -> None:
        """Raise an `ImportError` if the names lead to other code or data in this process."""
        if self._digest() != self._wanted:
            modules = ", ".join(sorted(self._modules))
            raise ImportError(f"their import differs from this process's, in one of {modules}")

    def _digest(self) -> bytes:
        values = [(getattr(import_module(module), name, None),) for module, name in self._names]
        reach, text = Reach(values, self._modules), self._text
        parts = {
            text([x, *x.items()], is_set=True)
            if type(x) in DICTS
            else text([x, *reach.held(x)], type(x) is set)
            for x in reach.found.values()
        }
        whole = [text([*map(text, values)]), *sorted(parts)]
        return hashlib.sha256("\n".join(whole).encode()).digest()

    def _text(self, values: Any, is_set: bool = False) -> str:
        labels = [*map(self._label, values)]
        return repr(sorted(labels) if is_set else labels)

    def _label(self, x: Any) -> str:
        """Return a number, a text, an array or code in full, and anything else by its name."""
        if isinstance(x, int | float | complex | str | bytes | slice | range | np.generic):
            return repr(x.item() if isinstance(x, np.generic) else x)
        if is_frame(x):
            return str(x.to_csv())
        if isinstance(x, np.ndarray) and not x.dtype.hasobject:
            return f"{x.shape} {hashlib.sha256(x.tobytes()).hexdigest()}"
        if isinstance(x, CodeType):
            return self._text([x.co_code, x.co_names, x.co_consts, x.co_exceptiontable])
        if type(x) in (tuple, frozenset, *DICTS):
            return self._text(x, type(x) is not tuple)
        if type(x) is FunctionType:
            is_own = is_local(sys.modules.get(x.__module__)) and x.__module__ not in self._foreign
            return x.__qualname__ + (self._label(x.__code__) if is_own else "")
        return x.__qualname__ if isinstance(x, type) else type(x).__qualname__
