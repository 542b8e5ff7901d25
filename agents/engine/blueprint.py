"""Where each thing that a learner holds lies, in a row of 8-byte words.

First come the addresses of its arrays, then its numbers, and then its tables. So a run starts
afresh by copying all but the addresses from an unused row.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple, Self

from agents.engine.layout import Layout, Slot, layout_of, wide

SHARED = ("rng", "n_states", "n_actions", "_crowded")  # by a learner and its parts
_ARRAYS = ("array", "shared", "scratch", "listed")  # All but the first lie outside the row.

Path = tuple[str, ...]


class Entry(NamedTuple):
    """One thing that a learner holds."""

    kind: Any  # of its slot, or another of `_ARRAYS`
    detail: Any = None  # its dtype, a constant's value, or a part's class
    shape: tuple[int, ...] = ()
    widens: bool = False  # whether it holds a number for each step size


class Blueprint:
    """The row of a class with these entries, which learns at `width` step sizes at once.

    Attributes:
        grows: Whether it has scratch tables, which Python enlarges.
        headers: The word at which each address is, with any shape after it.
        data: The word at which each number or table is.
        layouts: Of the learner and of each part.
    """

    def __init__(self, cls: type, entries: tuple[tuple[Path, Entry], ...], width: int) -> None:
        self._arguments = cls, entries, width
        self.entries = dict(entries)
        for path, entry in entries:
            if entry.widens and width > 1:
                kind = "number" if entry.kind == "optional" else entry.kind
                self.entries[path] = entry._replace(kind=kind, detail=wide(width))
        self.grows = any(entry.kind == "scratch" for _, entry in entries)
        self.headers: dict[Path, int] = {}
        self.data: dict[Path, int] = {}
        words = 0
        for path, entry in entries:
            if entry.kind in ("generator", *_ARRAYS):
                self.headers[path], words = words, words + 1 + len(entry.shape)
        self.first_data = words
        for kinds in ("number", "optional"), ("array",):
            for path, (kind, dtype, shape, _) in self.entries.items():
                if kind in kinds:
                    self.data[path] = words = words + -words % 8 * bool(shape or dtype.names)
                    words += -(-dtype.itemsize * math.prod(shape) // 8)
        self.words = words + -words % 8
        self.layouts: dict[Path, Layout] = {}
        self._lay_out(cls, ())

    def __reduce__(self) -> tuple[object, ...]:
        return Blueprint, self._arguments

    def __deepcopy__(self, memo: object) -> Self:
        return self  # It never changes.

    def _lay_out(self, cls: type, path: Path) -> Layout:
        slots = []
        for here, (kind, detail, shape, _) in self.entries.items():
            if here[:-1] != path and not (here[0] in SHARED and len(here) == 1):
                continue
            if kind == "part":
                detail = self._lay_out(detail, here)
            elif kind in _ARRAYS and kind != "listed":
                kind, detail = (
                    "array",
                    (detail, len(shape), kind != "shared" or here == ("_words",)),
                )
            slots.append(
                Slot(here[-1], kind, self.headers.get(here, self.data.get(here, 0)), detail)
            )
        return self.layouts.setdefault(path, layout_of(cls, tuple(slots)))


blueprint = lru_cache(256)(Blueprint)
