"""Reading the text of a grid, as people paste it."""

import re
import reprlib
from collections.abc import Iterable

from gym_randomwalk._checks import MAX_SIZE, at_most

Layout = str | Iterable[Iterable[str]]

WALL, FLOOR, START = "#.S"
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")


def symbol(name: str, value: object) -> str:
    """Return a character that a user gives a meaning to."""
    if not isinstance(value, str) or len(value) != 1 or value == WALL or _SEPARATOR.match(value):
        rule = "one character, and not a space, a comma, a semicolon or #"
        raise ValueError(f"{name} must be {rule}, got {value!r}")
    return value


def _has_blank_cells(lines: list[str], text: str) -> bool:
    """Return whether blanks stand for cells, so that dropping them would give another grid."""
    margins = {re.split(r"[^\s,;]", line, maxsplit=1)[0] for line in lines}
    is_picture = len(set(map(len, lines))) == 1 < len(set(map(len, margins)))
    is_shifted = len({margin.count(",") + margin.count(";") for margin in margins}) > 1
    lacks_floor = set(text) <= {*" \t\n", WALL, START, "G"}
    has_gap = re.search(r"[,;] *[,;]", text) or (lacks_floor and re.search(r"[ \t]{2}", text))
    return bool(is_picture or is_shifted or has_gap)


def read_layout(layout: Layout, known: set[str]) -> tuple[str, ...]:
    """Return rows of equal length, with one known character for each cell."""
    try:
        lines = layout.splitlines() if isinstance(layout, str) else list(map("".join, layout))
    except TypeError:
        rule = "a string, or a list of rows that are strings"
        raise ValueError(f"layout must be {rule}, got {reprlib.repr(layout)}") from None
    # A saved file may begin with a byte-order mark, and a spreadsheet pads its rows with commas.
    lines = [line.strip("\ufeff\r\n") for line in lines]
    text = "\n".join(re.sub(r"^[\s,;]+", "", line).rstrip().rstrip(",; \t") for line in lines)
    rows = text.strip().splitlines()
    if not rows:
        raise ValueError(f"layout must have at least one cell, got {reprlib.repr(layout)}")
    if _has_blank_cells([line for line in lines if re.search(r"[^\s,;]", line)], text):
        raise ValueError(
            f"the layout has blank cells: write {FLOOR} for floor, and {WALL} for a wall"
        )
    cells = [_SEPARATOR.split(row) for row in rows]
    if all(len(cell) <= 1 for row in cells for cell in row):  # The cells are set apart.
        rows = list(map("".join, cells))
    at_most("the layout's cells", sum(map(len, rows)), MAX_SIZE)
    for r, row in enumerate(rows, 1):
        if unknown := set(row) - known:
            c = min(map(row.index, unknown))
            raise ValueError(
                f"the layout has the unknown character {row[c]!r} at row {r}, column {c + 1}, "
                f"counting from 1: use one of {' '.join(sorted(known))}, or name it in rewards"
            )
        if len(row) != len(rows[0]):
            raise ValueError(
                f"the layout is ragged: row {r}, counting from 1, has {len(row)} cells, and row 1 "
                f"has {len(rows[0])}"
            )
    return tuple(rows)
