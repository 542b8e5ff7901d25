"""Checks of keywords, and the size limits. An error gives the name, the rule and the value."""

import math
from numbers import Integral, Real

import numpy as np

MAX_SIZE = 1_000_000  # states, arms, contexts, or lanes of a vector environment
MAX_MEANS = 100_000_000  # over all contexts and lanes
MAX_TRANSITIONS = 5_000_000  # in a published model
MAX_STEPS = 2**62


def whole(name: str, value: object, low: int, high: float = MAX_SIZE) -> int:
    """Return `value` as an int, if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        rule = f"from {low} to {high:,}" if high < math.inf else f"of at least {low}"
        raise ValueError(f"{name} must be a whole number {rule}, got {value!r}")
    return int(value)


def real(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a float, if it is finite and from `low` to `high`."""
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, got {value!r}")
    if not low <= float(value) <= high:
        rule = f"between {low:g} and {high:g}" if high < math.inf else f"at least {low:g}"
        raise ValueError(f"{name} must be {rule}, got {value!r}")
    return float(value)


def flag(name: str, value: object) -> bool:
    """Return `value` as a bool, if it is one."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def at_most(what: str, count: int, limit: int) -> None:
    """Refuse something too large, before it is built."""
    if count > limit:
        raise ValueError(f"{what} must be at most {limit:,}, got {count:,}")


def bad_action(action: object, n_actions: int) -> ValueError:
    """Return the error for an action that is not in the space."""
    return ValueError(f"action must be a whole number from 0 to {n_actions - 1}, got {action!r}")
