"""The state that a user's object can reach, through attributes, closures, globals and callbacks.

Other libraries' objects are not looked into.
"""

import gc
import pickle
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from types import BuiltinMethodType, CellType, FunctionType, MethodType, SimpleNamespace
from typing import Any, get_args

import numpy as np

from agents.core.global_state import Generator, put_back
from agents.engine.sources import is_ours, names_in

_CONTAINERS: tuple[type, ...] = list, deque, dict, set
_CALLABLES = partial, property, staticmethod, classmethod, MethodType, BuiltinMethodType
_HOLDERS = *_CONTAINERS, *_CALLABLES, tuple, CellType, SimpleNamespace


class Reach:
    """Some roots, and all that they lead to.

    Args:
        roots: Where to start.
        owner: A class or a function. Its modules, with `__main__`, count as the user's.
    """

    def __init__(self, roots: Iterable[object], owner: object) -> None:
        owners = owner.__mro__[:-1] if isinstance(owner, type) else [owner]
        self._homes = {
            "__main__",
            *(getattr(x, "__module__", "") for x in owners if not is_ours(x)),
        }
        self.found: dict[int, Any] = {}
        waiting = list(roots)
        while waiting:
            if id(value := waiting.pop()) not in self.found:
                self.found[id(value)] = value
                waiting += self._held(value)

    def state(self, draws: bool = True) -> list[object]:
        """Return what equals an earlier `state` only if nothing has changed, or just generators."""
        found: list[object] = []
        for value in self.found.values():
            if isinstance(value, np.ndarray):
                found.append(value.tobytes())
            elif type(value) in get_args(Generator) or isinstance(value, Iterator):
                with suppress(TypeError):
                    found.append(draws and pickle.dumps(value))
            else:  # `found` keeps the earlier objects alive, so no new one has their id.
                found.append([*map(id, self._held(value))])
        return found

    def undo_later(self, stack: ExitStack, value: Any) -> None:
        """Have `stack` put one of the objects back as it is now."""
        if issubclass(type(value), _CONTAINERS):
            stack.callback(getattr(value, "extend", None) or value.update, value.copy())
            stack.callback(value.clear)
        elif isinstance(value, np.ndarray) and value.flags.writeable:
            stack.callback(np.copyto, value, value.copy())
        elif type(value) in get_args(Generator):
            put_back(stack, value)
        elif isinstance(value, CellType) and gc.get_referents(value):
            stack.callback(setattr, value, "cell_contents", value.cell_contents)
        elif isinstance(value, FunctionType):
            stack.callback(value.__globals__.update, self._globals(value))
        elif isinstance(value, type) and value.__module__ in self._homes:
            for name, entry in vars(value).items():
                if isinstance(entry, int | float | np.ndarray):
                    stack.callback(setattr, value, name, entry)

    def _held(self, value: Any) -> list[object]:
        if isinstance(value, FunctionType):
            return [*self._globals(value).values(), *(value.__closure__ or ()), value.__defaults__]
        if isinstance(value, type):
            is_users = value.__module__ in self._homes
            return [*vars(value).values(), *value.__bases__] if is_users else []
        if self._is_users(value):  # Asking for the dict first makes it one of the referents.
            return [getattr(value, "__dict__", None), *gc.get_referents(value)]
        return gc.get_referents(value) if isinstance(value, _HOLDERS) else []

    def _globals(self, function: FunctionType) -> dict[str, object]:
        scope = function.__globals__
        names = names_in(function.__code__) if function.__module__ in self._homes else ()
        return {name: scope[name] for name in sorted(names) if name in scope}

    def _is_users(self, value: object) -> bool:
        return type(value).__module__ in self._homes or type(value) is SimpleNamespace
