"""Calling the code under test, and reading what it returns."""

import reprlib
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gym_randomwalk.arrays import Floats
from gym_randomwalk.probes.env import Observation
from gym_randomwalk.probes.report import Report, write

Train = Callable[[str, float, int, int], Callable[[Any], object]]
BUDGETS = (1000, 2000, 4000, 8000, 16_000, 32_000, 64_000)


class UserCodeError(Exception):
    """The code under test raised an exception, or returned something unusable."""

    def __init__(self, headline: str, details: str = "") -> None:
        super().__init__(headline)
        self.details = details

    def report(self) -> Report:
        """Return this as a check's outcome."""
        return write("error", str(self), self.details, unchecked=["anything, until this is fixed"])


def require_function(name: str, value: object) -> None:
    """Refuse an argument that cannot be called."""
    if not callable(value):
        raise TypeError(f"{name} must be a function, got {reprlib.repr(value)}")


def call(what: str, function: Callable[..., object], *arguments: object) -> object:
    """Return `function(*arguments)`. Errors refer to the call as `what`."""
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:  # A script's argument parser exits.
        own_frames = error.__traceback__ and error.__traceback__.tb_next
        lines = traceback.format_exception(type(error), error, own_frames)
        headline = f"{what} raised {type(error).__name__}."
        raise UserCodeError(headline, "".join(lines).rstrip()) from error


def numbers(what: str, result: object, shapes: Sequence[tuple[int, ...]]) -> Floats:
    """Return a result as a finite array with one of `shapes`, whichever library made it."""
    wanted = f"must return an array of shape {' or '.join(map(str, shapes))}"
    try:
        array = np.array(_listed(result))
    except Exception:  # ragged, or an object whose own conversion fails
        array = np.array(None)
    if array.dtype.kind not in "biuf":
        kind = type(result).__name__
        raise UserCodeError(f"{what} {wanted}, but its {kind} is no array of numbers.")
    if array.shape not in shapes:
        raise UserCodeError(f"{what} {wanted}, but returned shape {array.shape}.")
    if not np.isfinite(array).all():
        raise UserCodeError(f"{what} returned {'NaN' if np.isnan(array).any() else 'infinity'}.")
    return array.astype(float)


def _listed(result: object) -> object:
    # Unlike NumPy's conversion, tolist takes a tensor on any device, and one with a gradient.
    if isinstance(result, list | tuple):
        return [_listed(item) for item in result]
    return result.tolist() if hasattr(result, "tolist") else result


def trained(
    train: Train, arguments: tuple[str, float, int, int], batch: Observation, widths: Sequence[int]
) -> Floats:
    """Train, and return the trained function's answers: a row for each observation in `batch`."""
    what = f"train{arguments}"
    function = call(what, train, *arguments)
    if not callable(function):
        got = type(function).__name__
        raise UserCodeError(f"{what} must return a function of observations, not {got}.")
    what = f"the function from {what}, given a NumPy array of shape {batch.shape},"
    shapes = [(len(batch),), *((len(batch), width) for width in widths)]
    return numbers(what, call(what, function, batch), shapes).reshape(len(batch), -1)
