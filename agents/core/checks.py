"""Checks of arguments. An error gives the name, the rule and the value."""

import math
import reprlib
from numbers import Integral

import numpy as np

from agents.core.arrays import Floats

MAX_ENTRIES = 2**28  # in one table, over all of an agent's learners: 2 GB


def show(value: object) -> str:
    """Return a short `repr`."""
    return reprlib.repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)


def whole(name: str, value: object, low: float = 1, high: float = math.inf) -> int:
    """Return `value` as an int, if it is a whole number within the bounds."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        bounds = [
            f"at {word} {x:g}" for word, x in (("least", low), ("most", high)) if abs(x) < math.inf
        ]
        rule = f" of {' and '.join(bounds)}" * bool(bounds)
        raise ValueError(f"{name} must be a whole number{rule}, got {show(value)}")
    return int(value)


def flag(name: str, value: object) -> bool:
    """Return `value` as a bool, if it is one."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {show(value)}")
    return bool(value)


def floats(name: str, value: object) -> Floats:
    """Return a float copy of a number or an array."""
    try:
        return np.asarray(value).astype(float, order="C", casting="same_kind")
    except TypeError, ValueError:
        raise ValueError(f"{name} must be numeric, got {show(value)}") from None


def reals(
    name: str, value: object, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> Floats:
    """Return a float copy of a number or an array, if it is all finite and within the bounds.

    With `above`, `low` itself is ruled out.
    """
    array = floats(name, value)
    good = np.isfinite(array) & (array > low if above else array >= low) & (array <= high)
    if not good.all():
        if high < math.inf and low == -math.inf:
            rule = f"finite and at most {high:g}"
        elif high < math.inf:
            rule = f"between {low:g} and {high:g}"
        elif low > -math.inf:
            rule = f"finite and {'above' if above else 'at least'} {low:g}"
        else:
            rule = "finite"
        raise ValueError(f"{name} must be {rule}, got {show(np.asarray(value)[~good][0])}")
    return array


def real(
    name: str, value: object, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """Like `reals`, for exactly one number."""
    array = reals(name, value, low, high, above=above)
    if array.ndim:
        raise ValueError(f"{name} must be one number, got {show(value)}")
    return float(array)


def table_size(*shape: int) -> tuple[int, ...]:
    """Return `shape`, if a table that large is within the limit."""
    if math.prod(shape) > MAX_ENTRIES:
        raise ValueError(f"a table must have at most {MAX_ENTRIES:,} entries, got shape {shape}")
    return shape


def seed_sequence(seed: object, *stream: int) -> np.random.SeedSequence:
    """Return one of the independent streams of a seed, or of fresh entropy if that is None."""
    entropy = None if seed is None else whole("seed", seed, 0)
    return np.random.SeedSequence(entropy, spawn_key=stream)
