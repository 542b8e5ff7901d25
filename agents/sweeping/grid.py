"""The axes of a sweep: their values, and the coordinates that label them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sized
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.core.checks import show
from agents.core.settings import describe
from agents.running.results import storable
from agents.running.tally import MEASURES

MAX_SETTINGS, MAX_PROBLEMS = 1_000_000, 10_000
_TAKEN = {"agent", "episode", "step", "run", "observation", "seed", *MEASURES}


class Axis(NamedTuple):
    """One dimension of a sweep."""

    name: str
    values: list[object]
    coordinates: NDArray[np.generic]


def grid_axes(grid: object, env_grid: object) -> tuple[list[Axis], list[Axis]]:
    """Return an axis for each key of the two grids."""
    listed = _listed("grid", grid), _listed("env_grid", env_grid)
    keys = [*listed[0], *listed[1]]
    if (count := math.prod(len(v) for each in listed for v in each.values())) > MAX_SETTINGS:
        raise ValueError(f"grid must have at most {MAX_SETTINGS:,} settings, got {count:,}")
    if (count := math.prod(map(len, listed[1].values()))) > MAX_PROBLEMS:
        raise ValueError(f"env_grid must have at most {MAX_PROBLEMS:,} settings, got {count:,}")
    if len(set(map(storable, keys)) - _TAKEN) < len(keys):
        raise ValueError(f"each key names a dimension, so they must all differ, got {keys}")
    axes, env_axes = ([make_axis(*item) for item in each.items()] for each in listed)
    return axes, env_axes


def _listed(what: str, grid: object) -> dict[str, Any]:
    if not isinstance(grid, Mapping | None):
        raise ValueError(f"{what} must be a dict from a setting to its values, got {show(grid)}")
    listed = {}
    for name, values in (grid or {}).items():
        if not isinstance(name, str) or name in _TAKEN:
            raise ValueError(f"{name!r} cannot be a grid key: sweep uses that name itself")
        if isinstance(values, str | Mapping) or not np.iterable(values):
            raise ValueError(f"{what}[{name!r}] must be a list of values, got {show(values)}")
        listed[name] = values if isinstance(values, Sized) else list(values)
        if len(listed[name]) == 0:
            raise ValueError(f"{what}[{name!r}] must have at least one value")
    return listed


def make_axis(name: str, given: Iterable[object]) -> Axis:
    """Return an axis whose coordinates netCDF can store: all numbers, all bools, or else text."""
    values = [_rounded(value) for value in given]
    kinds = {type(value) for value in values}
    if kinds == {bool} or all(type(v) is int and abs(v) < 2**31 for v in values):
        coordinates = np.array(values)
    elif kinds <= {int, float}:
        coordinates = np.array(values, float)
    else:
        labels = [str(v) if isinstance(v, str) else describe(v) for v in values]
        repeats = Counter(labels)
        for i, value in enumerate(values):  # Two tables or lambdas can differ and read alike.
            if repeats[labels[i]] > 1 and not isinstance(value, str | Real | None):
                labels[i] += f" #{i}"
        coordinates = np.array(labels, object)
    label, count = Counter(coordinates.tolist()).most_common(1)[0]
    if count > 1:
        raise ValueError(f"the values of {name} must differ, got {label!r} {count} times")
    return Axis(name, values, coordinates)


def _rounded(value: object) -> object:
    """Return a plain number, rounded so that `sel(alpha=0.1)` works on a `linspace`."""
    if isinstance(value, np.float32):
        return float(str(value))
    if isinstance(value, float | np.floating):
        # Powers of two, such as 2**-20, are exact already and need every digit.
        return float(value) if math.frexp(value)[0] == 0.5 else float(f"{value:.12g}")
    if isinstance(value, bool | np.bool_):
        return bool(value)
    return int(value) if isinstance(value, Integral) else value
