"""Reading the table of any agent, ours or a user's."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike

from agents.core.agent import Agent
from agents.core.arrays import Floats, Ints
from agents.core.fields import Part
from agents.core.settings import describe
from agents.core.spaces import Env, Span, spans


def table_name(agent: object) -> str | None:
    """Return `"values"` or `"q"`, whichever the agent has."""
    return next((name for name in ("values", "q") if not callable(getattr(agent, name, len))), None)


def read_table(table: object, axes: tuple[Span, ...], missing: ArrayLike = 0.0) -> Floats:
    """Return an array, a list or a dict as a new array, with an axis for each space.

    A dict may be keyed by observation or by (observation, action). An entry that it lacks comes
    from its default if it has one, and otherwise from `missing`.
    """
    shape = tuple(axis.n for axis in axes)
    if not isinstance(table, Mapping):
        array = np.array(table, float)
        if array.shape != (shown := sum((axis.shape for axis in axes), ())):
            raise ValueError(f"the agent's table must have shape {shown}, got shape {array.shape}")
        return array.reshape(shape)
    array = np.array(np.broadcast_to(missing, shape), float)
    if default := getattr(table, "default_factory", None):
        blank = default()
        flat = np.ndim(blank) == 0 and not isinstance(blank, Mapping)
        array[...] = blank if flat else read_table(blank, axes[1:], array[0])
    for key, entry in table.items():
        is_pair = isinstance(key, tuple) and (type(axes[0]) is Span or isinstance(key[0], tuple))
        keys = key if is_pair else (key,)
        place = tuple(axis.check("a table's key", k) for axis, k in zip(axes, keys, strict=False))
        rest = axes[len(keys) :]
        array[place] = read_table(entry, rest, array[place]) if rest else entry
    return array


def table_axes(agent: object, env: Env) -> dict[str, Span]:
    """Return the dimensions of an agent's table. A bandit's may have only one, over its arms."""
    name, (observations, actions) = table_name(agent), spans(env)
    if name is None:
        raise ValueError(f"record=True needs an agent with values or q, got {describe(agent)}")
    table = getattr(agent, name)
    if isinstance(table, Mapping):
        flat = all(np.isscalar(key) and np.isscalar(entry) for key, entry in table.items())
        flat &= np.isscalar((getattr(table, "default_factory", None) or float)())
        shape = (actions.n,) if flat and observations.n == 1 else None
    else:
        shape = np.shape(table)[isinstance(env, VectorEnv) :]
    if shape == (actions.n,) and (name == "q" or actions.n != observations.n):
        return {"action": actions}
    return {"observation": observations} | ({"action": actions} if name == "q" else {})


class Shown:
    """Called, it gives an agent's `values` or `q` as they are now, flat."""

    def __init__(self, agent: object, env: Env) -> None:
        self._agent, self._env = agent, env
        self._axes: tuple[Span, ...] = ()

    def __call__(self) -> Floats:
        """Read the table."""
        if not self._axes:
            self._name = table_name(self._agent) or ""
            self._axes = tuple(table_axes(self._agent, self._env).values())
        return read_table(getattr(self._agent, self._name), self._axes).ravel()


def flat_table(agent: Agent, env: Env, like: Agent | None = None) -> Floats | Part | Shown:
    """Return the declared table that `values` or `q` shows or, if none does, a `Shown`.

    An agent with many step sizes cannot show its table, so the one that it is `like` is asked.
    """
    table = agent._cells.get(table_behind(like or agent))
    if isinstance(table, np.ndarray):
        return table.reshape(-1)
    return table if isinstance(table, Part) else Shown(agent, env)


def lane_tables(agent: object, count: int) -> Callable[[Ints | slice], Floats]:
    """Return what reads `values` or `q` in some lanes: without copying the rest, if it can."""
    if isinstance(agent, Agent) and (declared := table_behind(agent)):
        return partial(agent._table_in, declared)
    name = table_name(agent) or ""
    return lambda lanes: one_for_each_lane(name, getattr(agent, name), count)[lanes]


def one_for_each_lane(name: str, table: ArrayLike, lanes: int) -> Floats:
    """Return a vector agent's table as an array, if it has an axis for the lanes."""
    array = np.asarray(table)
    if array.ndim < 2 or len(array) != lanes:
        raise ValueError(
            f"{name} must hold a table for each of {lanes} lanes, got shape {array.shape}"
        )
    return array


def table_behind(agent: Agent) -> str:
    """Return the name of the table that `values` or `q` shows, unless the class has its own."""
    name = table_name(agent) or ""
    if name in agent._cells:
        return name
    is_inherited = name and getattr(type(agent), name, None) is getattr(Agent, name)
    return {"values": "V", "q": "Q"}[name] if is_inherited else ""
