"""The state that a user's object can reach, through attributes, closures, globals and callbacks.

Other libraries' objects are not looked into.
"""

import gc
import io
import operator
import random
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from types import BuiltinMethodType, CellType, FunctionType, MethodType, NoneType, SimpleNamespace
from typing import Any

import numpy as np

from agents.core.global_state import is_generator, put_back
from agents.engine.sources import globals_in, is_ours

_CONTAINERS: tuple[Any, ...] = OrderedDict, dict, list, deque, set
_CALLABLES = partial, property, staticmethod, classmethod, MethodType, BuiltinMethodType
_HOLDERS = *_CONTAINERS, *_CALLABLES, tuple, CellType, SimpleNamespace
_ATOMS = {int, float, bool, str, NoneType, np.int64, np.float64}
_LONG = 1000  # Beyond so many entries, tuples are taken for records, as in a log.
_SEEDED = [draw.__self__ for draw in (random.random, np.random.random)]  # type: ignore[attr-defined]


class Reach:
    """Some roots, and all that they lead to.

    Args:
        roots: Where to start.
        owners: Classes or functions. Their modules, with `__main__`, count as the user's.
    """

    def __init__(self, roots: Iterable[object], owners: Iterable[object]) -> None:
        bases = [base for x in owners for base in getattr(x, "__mro__", [x]) if not is_ours(base)]
        self._homes = {"__main__", *(getattr(x, "__module__", "") for x in bases)} - {"builtins"}
        self.found: dict[int, Any] = {}
        waiting = list(roots)
        while waiting:
            if id(value := waiting.pop()) not in self.found:
                self.found[id(value)] = value
                skipped = _ATOMS | {tuple} if len(held := self._held(value)) > _LONG else _ATOMS
                waiting += [each for each in held if type(each) not in skipped]

    def has_stream(self) -> bool:
        """Return whether it has an iterator, or a generator that no run's seed reaches."""
        found = [x for x in self.found.values() if not any(x is each for each in _SEEDED)]
        return any(is_generator(value) or is_stream(value) for value in found)

    def watch(self) -> Callable[[], bool]:
        """Return a function that says whether an array or any other holder has changed since."""
        arrays = [(x, x.tobytes()) for x in self.found.values() if _is_writable(x)]
        held = [(value, self._held(value)) for value in self.found.values()]
        return lambda: (
            any(array.tobytes() != was for array, was in arrays)
            or any(_differ(self._held(value), was) for value, was in held)
        )

    def undo_later(self, stack: ExitStack, value: Any) -> None:
        """Have `stack` put one of the objects back as it is now."""
        if kind := next((kind for kind in _CONTAINERS if issubclass(type(value), kind)), None):
            # A subclass may mean anything by its own methods.
            items = [*kind.items(value)] if issubclass(kind, dict) else [*kind.__iter__(value)]
            stack.callback(_refill, kind, value, items, gc.get_referents(value))
        elif _is_writable(value):
            stack.callback(np.copyto, value, value.copy())
        elif is_generator(value):
            put_back(stack, value)
        elif type(value) is CellType and gc.get_referents(value):
            stack.callback(setattr, value, "cell_contents", value.cell_contents)
        elif type(value) is FunctionType:
            stack.callback(value.__globals__.update, self._globals(value))
        elif isinstance(value, type) and value.__module__ in self._homes:
            stack.callback(_rebind, value, dict(vars(value)))

    def _held(self, value: Any) -> list[object]:
        if type(value) is FunctionType:
            return [*self._globals(value).values(), *(value.__closure__ or ()), value.__defaults__]
        if isinstance(value, type):
            is_users = value.__module__ in self._homes
            return [*vars(value).values(), *value.__bases__] if is_users else []
        if type(value).__module__ in self._homes and type(value).__dictoffset__:
            vars(value)  # This makes the dict one of the referents.
        is_open = isinstance(value, _HOLDERS) or type(value).__module__ in self._homes
        return gc.get_referents(value) if is_open else []

    def _globals(self, function: FunctionType) -> dict[str, object]:
        scope = function.__globals__
        names = globals_in(function.__code__) if function.__module__ in self._homes else ()
        return {name: scope[name] for name in names if name in scope}


def is_stream(value: object) -> bool:
    """Return whether a value is an iterator, which cannot be put back, and not a file."""
    return isinstance(value, Iterator) and not isinstance(value, io.IOBase)


def _is_writable(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.flags.writeable


def _differ(now: list[object], was: list[object]) -> bool:
    return len(now) != len(was) or not all(map(operator.is_, now, was))


def _refill(kind: Any, container: object, items: list[object], referents: list[object]) -> None:
    if _differ(gc.get_referents(container), referents):
        kind.clear(container)
        (getattr(kind, "extend", None) or kind.update)(container, items)


def _rebind(cls: type, members: dict[str, object]) -> None:
    for name, member in members.items():
        if vars(cls).get(name) is not member:
            setattr(cls, name, member)
