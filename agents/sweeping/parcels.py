"""Sending a sweep's calls to other processes, so that each of those compiles a class only once.

Cloudpickle sends a script's or a notebook's class by value, and rebuilds its methods whenever it
arrives. To a worker, that looks like an edit.
"""

import io
import pickle
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Generic, TypeVar

import cloudpickle

T = TypeVar("T")


@dataclass(eq=False)  # Dask hashes it.
class Parcel(Generic[T]):
    """A call. The parcels of one sweep share `classes`: the pickles of those that go by value."""

    call: Callable[[], T]
    classes: dict[type, bytes]

    def __call__(self) -> T:
        """Make the call."""
        return self.call()

    def __reduce__(self) -> tuple[object, ...]:
        _Packer(file := io.BytesIO(), self.classes).dump(self.call)
        return partial, (_call, file.getvalue())


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, classes: dict[type, bytes]) -> None:
        super().__init__(file)
        self._classes = classes

    def reducer_override(self, value: object) -> object:
        reduced = super().reducer_override(value)
        if reduced is NotImplemented or not isinstance(value, type):
            return reduced
        if value not in self._classes:
            # No other sweep may find it unpacked, as the class can have changed in between.
            self._classes[value] = cloudpickle.dumps((value, uuid.uuid4()))
        return _unpacked, (self._classes[value],)


def _call(data: bytes) -> object:
    return pickle.loads(data)()


@lru_cache(64)
def _unpacked(data: bytes) -> object:
    return pickle.loads(data)[0]
