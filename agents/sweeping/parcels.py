"""Sending a sweep's calls to other processes, so that each of those compiles a class only once.

Cloudpickle sends a script's or a notebook's code by value, and rebuilds it whenever it arrives. To
a worker, that looks like an edit. So all such code goes in one pickle, which a worker keeps.
"""

import io
import pickle
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Generic, TypeVar

import cloudpickle

T = TypeVar("T")


class Shared:
    """The objects that all of one sweep's calls refer to."""

    def __init__(self, objects: list[object]) -> None:
        self.objects = objects
        self.places = {id(each): place for place, each in enumerate(objects)}

    @cached_property
    def pickled(self) -> bytes:
        """Bytes that no other sweep has, as a class may have changed and changed back since."""
        return cloudpickle.dumps([*self.objects, uuid.uuid4()])  # type: ignore[no-any-return]


@dataclass(eq=False)  # Dask hashes it.
class Parcel(Generic[T]):
    """A call, which is pickled apart from what it shares with the others."""

    call: Callable[[], T]
    shared: Shared

    def __call__(self) -> T:
        """Make the call."""
        return self.call()

    def __reduce__(self) -> tuple[object, ...]:
        _Packer(file := io.BytesIO(), self.shared).dump(self.call)
        return partial, (_call, file.getvalue(), self.shared.pickled)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, shared: Shared) -> None:
        super().__init__(file)
        self._places = shared.places

    def persistent_id(self, value: object) -> int | None:
        return self._places.get(id(value))


class _Unpacker(pickle.Unpickler):
    objects: list[object]

    def persistent_load(self, place: int) -> object:
        return self.objects[place]


_kept = lru_cache(4)(pickle.loads)


def _call(call: bytes, shared: bytes) -> object:
    unpacker = _Unpacker(io.BytesIO(call))
    unpacker.objects = _kept(shared)
    return unpacker.load()()
