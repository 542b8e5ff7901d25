"""How compiled code sees a Python object: as a pointer to words, and a `Layout` of them."""

import ctypes
import struct
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, lru_cache
from numbers import Real
from types import FunctionType
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from agents.core.arrays import Ints

_CAPSULE = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
NUMBERS = {bool: np.dtype(bool), int: np.dtype(np.int64), float: np.dtype(float)}


class Slot(NamedTuple):
    """One attribute.

    | Kind | Words at `offset` | `detail` |
    |---|---|---|
    | number | the number | its dtype |
    | optional | a float, or NaN for None | |
    | tuple | its numbers, all floats or all whole | their dtype, and how many |
    | array | its address, and then its shape | dtype, dimensions, whether it is writable |
    | listed | the same, for a row that is a list or a tuple in Python | its dtype |
    | generator | what `addresses_of` gives | |
    | object | its address | its layout |
    | objects | the address and length of an array of addresses | their layout |
    | part | none: its slots are among its owner's | its layout |
    | constant | none | the value |
    | foreign | none: it cannot be read, and hides the class's attribute of that name | |
    """

    name: str
    kind: Literal[
        "number",
        "optional",
        "tuple",
        "array",
        "listed",
        "generator",
        "object",
        "objects",
        "part",
        "constant",
        "foreign",
    ]
    offset: int = 0
    detail: Any = None


@dataclass(frozen=True)
class Layout:
    """A class, for its methods, and its attributes. No size is in it, so all share one code."""

    cls: type
    slots: tuple[Slot, ...]

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return layout_of, (self.cls, self.slots)  # A class has another hash in another process.

    @cached_property
    def _hash(self) -> int:
        return hash((self.cls, self.slots))

    @cached_property
    def classes(self) -> tuple[type, ...]:
        """Its class, and those of all that it holds."""
        held = (slot.detail.classes for slot in self.slots if type(slot.detail) is Layout)
        return tuple(dict.fromkeys(sum(held, (self.cls,))))


@lru_cache(1024)
def layout_of(cls: Any, slots: tuple[tuple[Any, ...], ...]) -> Layout:
    """Return a layout. Equal ones are mostly one object, which makes them quick to compare."""
    return Layout(cls, tuple(Slot(*slot) for slot in slots))


def wide(width: int) -> np.dtype[np.generic]:
    """Return the dtype of one number that stands for `width` floats, one for each step size."""
    return np.dtype([("each", float, (width,))] if width > 1 else float)


def spread(array: Any) -> Any:
    """Return floats, with a last axis over the step sizes."""
    return array["each"] if array.dtype.names else array[..., None]


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Any:
    """Return zeros that start on a cache line, where vector instructions are faster."""
    size = np.dtype(dtype).itemsize
    for length in shape:
        size *= length
    room = np.zeros(size + 128, np.uint8)  # Nor does another thread's data share its last line.
    return np.ndarray(shape, dtype, room, -address_of(room) % 64)


def address_of(array: NDArray[np.generic]) -> int:
    """Return where an array's data are."""
    return array.ctypes.data


def addresses_of(rng: object) -> list[int]:
    """Return where a generator's `bitgen_t` is, and its state if that is an SFC64's, or else 0."""
    if not isinstance(rng, np.random.Generator):  # An agent with another kind stays in Python.
        return [0, 0]
    bitgen = _CAPSULE(rng.bit_generator.capsule, b"BitGenerator")
    is_known = type(rng.bit_generator) is np.random.SFC64
    return [bitgen, ctypes.c_size_t.from_address(bitgen).value if is_known else 0]


class Packed:
    """A copy in words of a plain object's numbers, and of those of the objects that it holds.

    Arrays and generators are not copied, so Python and compiled code share them. An attribute of
    any other kind is left out, and code that reads it does not compile. An object that lives in
    words already says where by a `_struct` method.
    """

    def __init__(self, root: object) -> None:
        self._found: dict[int, tuple[Layout, int]] = {}
        self._copies: dict[int, tuple[object, Layout, Ints]] = {}
        self.kept: list[object] = []  # what the words point to, and nothing else holds
        self.layout, self.address = self._pack(root)

    def words(self, value: object) -> Ints:
        """Return the words of one of the objects."""
        return self._copies[id(value)][2]

    def unpack(self) -> None:
        """Bring the objects' numbers up to date."""
        for value, layout, words in self._copies.values():
            whole, real = words.tolist(), words.view(float).tolist()
            for name, kind, offset, detail in layout.slots:
                if kind == "number":
                    number = (real if detail.kind == "f" else whole)[offset]
                    vars(value)[name] = bool(number) if detail.kind == "b" else number
                elif kind == "tuple":
                    numbers = real if detail[0].kind == "f" else whole
                    vars(value)[name] = tuple(numbers[offset : offset + detail[1]])

    def _pack(self, value: Any) -> tuple[Layout, int]:
        if hasattr(value, "_struct"):
            return value._struct()  # type: ignore[no-any-return]
        if id(value) not in self._found:
            self._found[id(value)] = layout_of(object, ()), 0  # for one that refers back to it
            slots, words = [], [0]
            for name, entry in vars(value).items():
                if found := self._slot(entry):
                    slots.append((name, found[0], len(words), found[1]))
                    words += found[2]
                elif hasattr(type(value), name):
                    slots.append((name, "foreign", 0, None))
            layout, array = (
                layout_of(value.__class__, tuple(slots)),
                aligned((len(words),), np.int64),
            )
            array[:] = words
            self._copies[id(value)] = value, layout, array
            self._found[id(value)] = layout, address_of(array)
        return self._found[id(value)]

    def _slot(self, value: Any) -> tuple[str, object, list[int]] | None:
        if isinstance(value, np.generic):
            if isinstance(value, np.float32 | np.float16 | np.unsignedinteger):
                return None  # It would round or wrap otherwise as a word.
            value = value.item()
        if type(value) is float:
            return "number", NUMBERS[float], [*struct.unpack("q", struct.pack("d", value))]
        if type(value) in NUMBERS:
            return ("number", NUMBERS[type(value)], [int(value)]) if abs(value) < 2**63 else None
        if type(value) is tuple:
            slots = [self._slot(x) if isinstance(x, Real) else None for x in value]
            dtypes = {slot and slot[1] for slot in slots}
            if dtypes not in ({NUMBERS[int]}, {NUMBERS[float]}):
                return None
            return "tuple", (dtypes.pop(), len(value)), [slot[2][0] for slot in slots if slot]
        if isinstance(value, np.ndarray):
            if not value.flags.c_contiguous or value.dtype.hasobject:
                return None
            detail = value.dtype, value.ndim, value.flags.writeable
            return "array", detail, [address_of(value), *value.shape]
        if isinstance(value, np.random.Generator):
            return "generator", None, addresses_of(value)
        if value is None or isinstance(value, str | FunctionType | Enum):
            return "constant", value, []
        if isinstance(value, Several):
            layouts, addresses = zip(*map(self._pack, value), strict=True)
            self.kept.append(array := np.array(addresses, np.int64))
            return "objects", layouts[0], [address_of(array), len(array)]
        if is_plain(value):
            layout, address = self._pack(value)
            return "object", layout, [address]
        return None


class Several[T](list[T]):
    """A list of objects that have one layout."""


def is_plain(value: object) -> bool:
    """Return whether `value` is an object that only holds attributes and has methods."""
    is_special = callable(value) or isinstance(value, Enum) or type(value).__module__ == "builtins"
    return hasattr(value, "__dict__") and not is_special
