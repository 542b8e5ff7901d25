"""Sending a sweep's calls to other processes, so that each of those compiles a class only once.

Cloudpickle sends a script's or a notebook's code by value, and rebuilds it whenever it arrives. To
a worker, that looks like an edit. So all such code goes in one pickle, which a worker keeps.
"""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

from agents.core.global_state import SEEDED
from agents.core.pickling import dumps, loads
from agents.core.reach import Reach
from agents.sweeping.imports import Imports
from agents.sweeping.source import EnvSource


class Shared:
    """What all of one sweep's calls refer to.

    Args:
        sources: The environments' sources.
        roots: The user's classes, functions and settings.
        homes: The modules that count as the user's.
    """

    def __init__(self, sources: list[EnvSource], roots: list[object], homes: set[str]) -> None:
        self._sources, self._roots, self._homes = sources, roots, homes
        self.reach = _reach(sources, roots, homes)
        self.places = _places([*SEEDED, *sources, *roots])

    def fault(self) -> str | None:
        """Return why it cannot be sent to another process, if it cannot."""
        try:
            _ = self.pickled
        except Exception as error:  # A user's object may refuse in any way.
            return f"{type(error).__name__}: {error}"
        return None

    @cached_property
    def pickled(self) -> bytes:
        """Bytes that no other sweep has, as a class may have changed and changed back since."""
        whole = self._roots, self._sources, self._homes, Imports(self.reach), uuid.uuid4()
        return dumps(whole, _places(SEEDED))


@dataclass(eq=False)  # Dask hashes it.
class Parcel[T]:
    """A call, which is pickled apart from what it shares with the others.

    Another process returns text in place of a result, if the caller has to make the call. That says
    why, or is empty once that process's copy of the user's state has changed.
    """

    call: Callable[[], T]
    shared: Shared

    def __call__(self) -> T:
        """Make the call."""
        return self.call()

    def __reduce__(self) -> tuple[object, ...]:
        return partial, (_call, dumps(self.call, self.shared.places), self.shared.pickled)


def _reach(sources: list[EnvSource], roots: list[object], homes: set[str]) -> Reach:
    return Reach(roots, homes, max(x.rules.observations.n * x.rules.actions.n for x in sources))


def _places(objects: list[Any]) -> dict[int, int]:
    return {id(each): place for place, each in enumerate(objects)}


@lru_cache(4)
def _kept(shared: bytes) -> tuple[list[object], Callable[[], bool]]:
    roots, sources, homes, imports, _ = loads(shared, SEEDED)
    imports.check()
    return [*SEEDED, *sources, *roots], _reach(sources, roots, homes).watch()


def _call(call: bytes, shared: bytes) -> object:
    try:
        objects, has_changed = _kept(shared)
    except Exception as error:  # A user's object may refuse in any way.
        return f"{type(error).__name__}: {error}"
    if has_changed():
        return ""
    result = loads(call, objects)()
    return "" if has_changed() else result
