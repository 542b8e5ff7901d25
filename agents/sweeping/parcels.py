"""Sending a sweep's calls to other processes, with the user's code as it is now.

A worker's own import of a module may be older, and has none of what was assigned since. So the
user's code goes by value. Cloudpickle rebuilds such code whenever it arrives, which to a worker
looks like an edit, to be compiled again. So it all goes in one pickle, which a worker keeps.
"""

import io
import marshal
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from types import CodeType
from typing import Any, Generic, TypeVar

import cloudpickle

from agents.core.global_state import SEEDED
from agents.core.reach import Reach
from agents.engine.sources import is_local
from agents.sweeping.source import EnvSource

T = TypeVar("T")


class Shared:
    """What all of one sweep's calls refer to.

    Args:
        sources: The environments' sources.
        roots: The user's classes, functions and settings.
        homes: The modules that count as the user's.
    """

    def __init__(self, sources: list[EnvSource], roots: list[object], homes: set[str]) -> None:
        self._sources, self._roots, self.reach = sources, roots, _reach(sources, roots, homes)
        self.places = _places([*SEEDED, *sources, *roots])

    @cached_property
    def pickled(self) -> bytes:
        """Bytes that no other sweep has, as a class may have changed and changed back since."""
        local = self.reach.homes - cloudpickle.list_registry_pickle_by_value()
        with ExitStack() as stack:
            for module in filter(is_local, map(sys.modules.get, local)):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            whole = self._sources, self._roots, self.reach.homes, uuid.uuid4()
            return _dumps(whole, _places(SEEDED))


@dataclass(eq=False)  # Dask hashes it.
class Parcel(Generic[T]):
    """A call, which is pickled apart from what it shares with the others.

    In another process it returns None once that copy of the user's state has changed.
    """

    call: Callable[[], T]
    shared: Shared

    def __call__(self) -> T:
        """Make the call."""
        return self.call()

    def __reduce__(self) -> tuple[object, ...]:
        return partial, (_call, _dumps(self.call, self.shared.places), self.shared.pickled)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    places: dict[int, int]

    def persistent_id(self, value: object) -> int | None:
        return self.places.get(id(value))

    def reducer_override(self, value: object) -> Any:
        if type(value) is CodeType:  # Cloudpickle would drop the file's name from tracebacks.
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


class _Unpacker(pickle.Unpickler):
    objects: list[Any]

    def persistent_load(self, place: int) -> object:
        return self.objects[place]


def _reach(sources: list[EnvSource], roots: list[object], homes: set[str]) -> Reach:
    return Reach(roots, homes, max(x.rules.observations.n * x.rules.actions.n for x in sources))


def _places(objects: list[Any]) -> dict[int, int]:
    return {id(each): place for place, each in enumerate(objects)}


def _dumps(value: object, places: dict[int, int]) -> bytes:
    """Pickle a value, less the objects that the other side has at these places."""
    packer = _Packer(file := io.BytesIO())
    packer.places = places
    packer.dump(value)
    return file.getvalue()


def _loads(data: bytes, objects: list[Any]) -> Any:
    unpacker = _Unpacker(io.BytesIO(data))
    unpacker.objects = objects
    return unpacker.load()


@lru_cache(4)
def _kept(shared: bytes) -> tuple[list[object], Callable[[], bool]]:
    sources, roots, homes, _ = _loads(shared, SEEDED)
    return [*SEEDED, *sources, *roots], _reach(sources, roots, homes).watch()


def _call(call: bytes, shared: bytes) -> object:
    objects, has_changed = _kept(shared)
    result = _loads(call, objects)()
    return None if has_changed() else result
