"""Pickling a user's functions and classes by value, for another process."""

import io
import marshal
import pickle
from annotationlib import Format, ForwardRef
from collections.abc import Mapping, Sequence
from types import CodeType, FunctionType
from typing import Any

import cloudpickle


def dumps(value: object, places: Mapping[int, int] | None = None) -> bytes:
    """Pickle a value, less the objects, by id, that the other side has at these places."""
    packer = _Packer(file := io.BytesIO())
    packer.places = places or {}
    packer.dump(value)
    return file.getvalue()


def loads(data: bytes, objects: Sequence[object] = ()) -> Any:
    """Undo `dumps`, given the objects that it left out, in their places."""
    unpacker = _Unpacker(io.BytesIO(data))
    unpacker.objects = objects
    return unpacker.load()


class _Unpacker(pickle.Unpickler):
    objects: Sequence[object]

    def persistent_load(self, place: int) -> object:
        return self.objects[place]


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    places: Mapping[int, int]

    def persistent_id(self, value: object) -> int | None:
        return self.places.get(id(value))

    def reducer_override(self, value: object) -> Any:
        if type(value) is CodeType:  # Cloudpickle would drop the file's name from tracebacks.
            return marshal.loads, (marshal.dumps(value),)
        if type(value) is ForwardRef:  # It holds all of its module's globals.
            return ForwardRef, (value.evaluate(format=Format.STRING),)
        try:
            return super().reducer_override(value)
        except Exception:
            if type(value) is not FunctionType:
                raise
            # It evaluates annotations, which may make sense only to a type checker.
            return super().reducer_override(_unannotated(value))


def _unannotated(f: FunctionType) -> FunctionType:
    twin = FunctionType(
        f.__code__, f.__globals__, f.__name__, f.__defaults__, f.__closure__, f.__kwdefaults__
    )
    vars(twin).update(vars(f))
    return twin
