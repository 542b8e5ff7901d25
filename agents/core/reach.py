"""The state that a user's object can reach, through attributes, closures, globals and callbacks.

Other libraries' objects are not looked into.
"""

import builtins
import gc
import io
import math
import operator
import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    MappingProxyType,
    MethodType,
    NoneType,
    SimpleNamespace,
)
from typing import Any

import numpy as np
from gymnasium import Env, Space

from agents.core.global_state import SEEDED, is_generator, put_back
from agents.engine.sources import (
    finish_imports,
    globals_in,
    is_local,
    is_ours,
    names_in,
    references,
)

_CONTAINERS: tuple[Any, ...] = OrderedDict, dict, list, deque, set
_CALLABLES = partial, property, staticmethod, classmethod, MethodType, BuiltinMethodType
DICTS = dict, MappingProxyType, vars(builtins).get("frozendict", dict)  # from Python 3.15
_HOLDERS = *_CONTAINERS, *_CALLABLES, *DICTS, tuple, CellType, SimpleNamespace
_ATOMS = {int, float, bool, str, NoneType, np.int64, np.float64}
_UNSEEN = io.IOBase, np.random.SeedSequence, np.random.BitGenerator  # `watch` misses their changes.
# Python writes these into a class by itself, and a dataclass's text may hold an address.
_GENERATED = {"__slotnames__", "__doc__", "__firstlineno__"}
_GENERATED |= {"__annotations__", "__annotations_cache__", "__annotate_func__"}
LONG = 1000  # So many tuples, or so many entries more than a table has, are taken for a log.

Scope = dict[str, object]


class Reach:
    """Some roots, and all that they lead to.

    Args:
        roots: Where to start.
        homes: Modules that count as the user's, beside `__main__` and those that are not installed.
        entries: The size of a table. A much longer list is a log, whose records are not followed.
        known: Objects that count as found already, and so are not followed either.
    """

    def __init__(
        self,
        roots: Iterable[object],
        homes: Iterable[str],
        entries: float = math.inf,
        known: Iterable[object] = (),
    ) -> None:
        self._homes = {"__main__", *homes}
        self.found: dict[int, Any] = {id(x): x for x in known}
        waiting = list(roots)
        while waiting:
            if id(value := waiting.pop()) not in self.found:
                self.found[id(value)] = value
                skipped = _ATOMS | {tuple} if len(held := self.held(value)) > LONG else _ATOMS
                if not (isinstance(value, list | deque) and len(held) > LONG + entries):
                    waiting += [each for each in held if type(each) not in skipped]

    def has_hidden_state(self) -> bool:
        """Return whether something may change unseen by `watch`, and is not seeded for each run."""
        found = [x for x in self.found.values() if not any(x is each for each in SEEDED)]
        return any(
            is_generator(x) or is_stream(x) or is_opaque(x) or isinstance(x, _UNSEEN) for x in found
        )

    def watch(self) -> Callable[[], bool]:
        """Return a function that says whether an array or any other holder has changed since."""
        arrays = [(x, x.tobytes()) for x in self.found.values() if _is_writable(x)]
        frames = [(x, x.copy()) for x in self.found.values() if is_frame(x)]
        held = [(value, self.held(value)) for value in self.found.values()]
        return lambda: (
            any(array.tobytes() != was for array, was in arrays)
            or not all(frame.equals(was) for frame, was in frames)
            or any(_differ(self.held(value), was) for value, was in held)
        )

    def undo_later(self, stack: ExitStack, value: Any) -> None:
        """Have `stack` put one of the objects back as it is now."""
        if kind := next((kind for kind in _CONTAINERS if issubclass(type(value), kind)), None):
            # A subclass may mean anything by its own methods.
            items = [*kind.items(value)] if issubclass(kind, dict) else [*kind.__iter__(value)]
            stack.callback(_refill, kind, value, items, gc.get_referents(value))
        elif _is_writable(value):
            stack.callback(np.copyto, value, value.copy())
        elif is_frame(value):
            stack.callback(value.__setstate__, value.copy().__getstate__())
        elif is_generator(value):
            put_back(stack, value)
        elif type(value) is CellType and gc.get_referents(value):
            stack.callback(setattr, value, "cell_contents", value.cell_contents)
        elif type(value) is FunctionType:
            for scope, named in self.scopes(value):
                stack.callback(scope.update, named)
        elif isinstance(value, type) and self.is_users(value.__module__):
            stack.callback(_rebind, value, dict(vars(value)))
        elif hasattr(type(value), "__slots__") and self.is_users(type(value).__module__):
            state: Any = object.__getstate__(value)
            for name, entry in (state[1] if type(state) is tuple else {}).items():
                stack.callback(object.__setattr__, value, name, entry)

    def is_users(self, module: str) -> bool:
        """Return whether a module is looked into."""
        return module in self._homes or is_local(sys.modules.get(module))

    def held(self, value: Any) -> list[object]:
        """Return what an object leads to directly."""
        if type(value) is FunctionType:
            named = [x for _, scope in self.scopes(value) for x in scope.values()]
            if "sample" in names_in(value.__code__):
                spaces = (x.action_space if isinstance(x, Env) else x for x in named)
                named += [space.np_random for space in spaces if isinstance(space, Space)]
            return [*named, *(value.__closure__ or ()), value.__defaults__, value.__kwdefaults__]
        if isinstance(value, type):
            members = [member for name, member in vars(value).items() if name not in _GENERATED]
            return [*members, *value.__bases__] if self.is_users(value.__module__) else []
        is_users = self.is_users(type(value).__module__)
        if is_users and type(value).__dictoffset__:
            vars(value)  # This makes the dict one of the referents.
        if is_users or isinstance(value, _HOLDERS):
            return gc.get_referents(value)
        # A decorator, such as `lru_cache`, keeps the user's function here.
        return [getattr(value, "__dict__", {}).get("__wrapped__")] if callable(value) else []

    def scopes(self, function: FunctionType) -> list[tuple[Scope, Scope]]:
        """Return its globals and the user's modules that it uses, each with what it names there."""
        if not self.is_users(function.__module__):
            return []
        code, scope = function.__code__, function.__globals__
        scopes = [_named(scope, globals_in(code))]
        imported = [
            *filter(is_local, map(sys.modules.get, sorted(names_in(code) - {*scopes[0][1]})))
        ]
        read = [rest for (name, *rest), _ in references(code) if is_local(scope.get(name))]
        # A module that is held in a variable may be asked for any of the names.
        names = sorted(names_in(code) if imported or not all(read) else set().union(*read))
        for _, named in scopes:  # It grows.
            for module in (*named.values(), *imported):
                if is_local(module) and all(vars(module) is not known for known, _ in scopes[1:]):
                    scopes.append(_named(vars(module), names))
        return scopes


def homes_of(*owners: object) -> set[str]:
    """Return the modules of a user's functions, or of classes and their bases."""
    bases = [base for x in owners for base in getattr(x, "__mro__", [x]) if not is_ours(base)]
    modules = {getattr(x, "__module__", "") for x in bases}
    return modules - sys.stdlib_module_names  # `typing.Generic` is a base of every environment.


def _named(scope: Scope, names: list[str]) -> tuple[Scope, Scope]:
    finish_imports(scope, names)
    return scope, {name: scope[name] for name in names if name in scope}


def is_opaque(value: object) -> bool:
    """Return whether a value is PyTorch's, which learning may change for good."""
    return any(callable(getattr(type(value), name, None)) for name in ("state_dict", "backward"))


def is_frame(value: object) -> bool:
    """Return whether a value is one of pandas' tables."""
    return type(value).__name__ in ("Series", "DataFrame") and hasattr(value, "iloc")


def is_stream(value: object) -> bool:
    """Return whether a value is an iterator, which cannot be put back, and not a file."""
    return isinstance(value, Iterator) and not isinstance(value, io.IOBase)


def _is_writable(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.flags.writeable


def _differ(now: list[object], was: list[object]) -> bool:
    return len(now) != len(was) or not all(map(operator.is_, now, was, strict=True))


def _refill(kind: Any, container: object, items: list[object], referents: list[object]) -> None:
    if _differ(gc.get_referents(container), referents):
        kind.clear(container)
        (getattr(kind, "extend", None) or kind.update)(container, items)


def _rebind(cls: type, members: dict[str, object]) -> None:
    for name in vars(cls).keys() - {*members, *_GENERATED}:
        delattr(cls, name)
    for name, member in members.items():
        if vars(cls).get(name) is not member:
            setattr(cls, name, member)
