"""What a copy of a learner shares with the real one: globals, closures, its class and callbacks."""

import gc
from collections import deque
from collections.abc import Container, Iterable
from contextlib import ExitStack
from functools import partial
from types import BuiltinMethodType, CellType, FunctionType, MethodType, SimpleNamespace
from typing import Any, get_args

import numpy as np

from agents.core.global_state import Generator, put_back
from agents.engine.sources import is_ours, names_in

_CONTAINERS: tuple[type, ...] = list, deque, dict, set
_CALLABLES = partial, property, staticmethod, classmethod, MethodType, BuiltinMethodType
_HOLDERS = *_CONTAINERS, *_CALLABLES, tuple, CellType, SimpleNamespace


def undo_later(stack: ExitStack, learner: object, copied: Container[int]) -> None:
    """Have `stack` put back all that the learner can reach, but for the objects with these ids."""
    homes = {cls.__module__ for cls in type(learner).__mro__[:-1] if not is_ours(cls)}
    homes.add("__main__")
    seen: dict[int, object] = {}
    waiting = [learner]
    while waiting:
        value = waiting.pop()
        if id(value) not in seen and not isinstance(value, int | float | str):
            seen[id(value)] = value
            waiting += _held(stack, value, homes)
            if id(value) not in copied:
                _save(stack, value, homes)


def _held(stack: ExitStack, value: Any, homes: set[str]) -> Iterable[object]:
    if isinstance(value, FunctionType):
        scope = value.__globals__
        names = names_in(value.__code__) & scope.keys() if value.__module__ in homes else ()
        stack.callback(scope.update, named := {name: scope[name] for name in names})
        return [*named.values(), *(value.__closure__ or ()), value.__defaults__]
    if isinstance(value, type):
        return [*vars(value).values(), *value.__bases__] if value.__module__ in homes else []
    is_open = isinstance(value, _HOLDERS) or type(value).__module__ in homes
    return gc.get_referents(value) if is_open else []


def _save(stack: ExitStack, value: Any, homes: set[str]) -> None:
    if issubclass(type(value), _CONTAINERS):
        stack.callback(getattr(value, "extend", None) or value.update, value.copy())
        stack.callback(value.clear)
    elif isinstance(value, np.ndarray) and value.flags.writeable:
        stack.callback(np.copyto, value, value.copy())
    elif type(value) in get_args(Generator):
        put_back(stack, value)
    elif isinstance(value, CellType) and gc.get_referents(value):
        stack.callback(setattr, value, "cell_contents", value.cell_contents)
    elif isinstance(value, type) and value.__module__ in homes:
        for name, entry in vars(value).items():
            if isinstance(entry, int | float | np.ndarray):
                stack.callback(setattr, value, name, entry)
    elif type(value).__module__ in {*homes, "types"} and hasattr(value, "__dict__"):
        stack.callback(vars(value).update, vars(value).copy())
