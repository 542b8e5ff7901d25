"""What `train` and `sweep` results have in common."""

import json
import math
import unicodedata
from collections.abc import Mapping
from functools import partial

import numpy as np
import psutil

from agents._version import __version__
from agents.core.settings import describe


def attributes(seed: int | None, basis: object, **settings: object) -> dict[str, str]:
    """Return a result's attributes. They are all text, which any netCDF backend can store."""
    return {
        "settings": json.dumps(plain(settings)),
        "seed": json.dumps(plain(seed)),
        "version": __version__,
    } | ({"scored_against": json.dumps(plain(basis))} if basis else {})


def plain(value: object) -> object:
    """Return `value` in JSON's types, or else a description of it."""
    if type(value) in (int, str) or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, partial):
        return plain({"class": value.func, **value.keywords})
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(entry) for entry in value]
    if isinstance(value, np.ndarray | np.generic) and value.size <= 10_000:
        return value.tolist() if value.dtype.kind in "biu" else plain(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # JSON has no such numbers.
    return value if isinstance(value, str | int | float | None) else describe(value)


def check_fits(numbers: int, advice: str) -> None:
    """Refuse a result of so many floats if, with a working copy, it would not fit in memory."""
    size, memory = 8 * numbers, psutil.virtual_memory().total if numbers > 2**24 else np.inf
    if 2 * size > memory:
        raise ValueError(
            f"the result would take {size / 1e9:,.1f} GB, more than half of this machine's "
            f"{memory / 1e9:,.1f} GB of memory: {advice}"
        )


def storable(name: str) -> str:
    """Return a dimension's name in Latin-1, which is all that SciPy's netCDF writer takes.

    Example:
        >>> storable("α"), storable("λ_2"), storable("步")
        ('alpha', 'lambda_2', 'u6b65')
    """

    def spelled(letter: str) -> str:
        words = unicodedata.name(letter, "?").lower().replace("lamda", "lambda").split()
        if words[0] != "greek":
            return f"u{ord(letter):04x}"
        word = words[-2] if words[-1] == "symbol" else words[-1]
        return word.capitalize() if letter.isupper() else word

    return "".join(letter if ord(letter) < 256 else spelled(letter) for letter in name)
