"""Small functions that compiled code has a form of its own for, in `program.py`.

`each` and `summed` let one loop be whole-array NumPy in Python and a plain loop once compiled, with
the same rounding:

    >>> x, total = np.array([1.0, 2.0, 3.0]), 0.0
    >>> for i in each(0, len(x)):
    ...     total = summed(total, x[i] * x[i])
    >>> print(total)
    14.0
"""

import ctypes
import math
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np

from agents.core.arrays import Floats


def each(start: int, stop: int) -> Any:
    """Return the indices from `start` up to `stop`, as one slice."""
    return [slice(start, stop)] if start < stop else []


def accumulated(total: float, terms: Any) -> Any:
    """Return `total` after each of the terms for one of `each`'s indices."""
    terms = np.array(terms)
    terms[0] += total
    return np.add.accumulate(terms, out=terms)


def summed(total: float, terms: Any) -> Any:
    """Return `total` after all of them, added in order."""
    return accumulated(total, terms)[-1]


def root(x: float | Floats) -> Floats:
    """Return the square root of one number, or of one for each step size."""
    return np.sqrt(x)


def lane[T](agent: T, i: int) -> T:
    """Return one of a vector agent's learners."""
    return agent._learner(i)  # type: ignore[attr-defined, no-any-return]


def copy_bytes(destination: int, source: int, count: int) -> None:
    """Copy memory."""
    ctypes.memmove(destination, source, count)


def whole(action: SupportsIndex) -> int:
    """Return what `choose` gave as an int."""
    try:
        return operator.index(int(action) if isinstance(action, np.bool_) else action)
    except TypeError:
        raise TypeError(f"choose must return a whole number, got {action!r}") from None


def seldom[T](function: T) -> T:
    """Mark a function to be called, and not copied into a loop that it would only clutter."""
    function.seldom = True  # type: ignore[attr-defined]
    return function


def listed(row: Floats) -> Iterable[float]:
    """Return a row to loop over. Python's own floats are several times as quick as NumPy's."""
    return row.tolist() if type(row) is np.ndarray else row


def greatest(scores: Floats) -> float:
    """Return the greatest score."""
    top = -math.inf
    for score in listed(scores):
        top = score if score > top else top
    return top


def ties(scores: Floats, top: float) -> tuple[int, int]:
    """Return how many scores equal `top` and, if only one does, its place."""
    count = place = 0
    for a, score in enumerate(listed(scores)):
        if score == top:
            count, place = count + 1, a
    return count, place


def differences(one: Floats, other: Floats) -> int:
    """Return how many entries differ, in two rows of one length."""
    return int(np.count_nonzero(one != other))
