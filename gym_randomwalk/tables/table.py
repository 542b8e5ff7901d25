"""A checked table of outcomes, and its dynamics. Row s·A + a is state s with action a."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from gym_randomwalk._checks import MAX_SIZE, MAX_TRANSITIONS, at_most, real, whole
from gym_randomwalk.arrays import Flags, Floats, Ints
from gym_randomwalk.problem import Model, Problem


def check_size(n_states: int, n_actions: int, outcomes: int = 0) -> None:
    """Refuse a table that is too large, before it is built."""
    at_most("the number of states", n_states, MAX_SIZE)
    at_most("states times actions", n_states * n_actions, MAX_TRANSITIONS)
    at_most("the number of outcomes", outcomes, MAX_TRANSITIONS)


def numbers(name: str, value: object) -> Floats:
    """Return `value` as a new array of floats."""
    try:
        return np.array(value, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None


def pick(edges: Floats, low: int, high: int, u: float) -> int:
    """Return the first place from `low` whose edge is above `u`, or else the last before `high`."""
    high -= 1
    while low < high:
        middle = (low + high) // 2
        if edges[middle] <= u:
            low = middle + 1
        else:
            high = middle
    return low


class Table(Problem):
    """A finite Markov decision process, which `TabularEnv` describes.

    Args:
        shape: The numbers of states and of actions.
        outcomes: A line for each: state, action, chance, next state, reward, terminated. An action
            with none is illegal, and a state with none is terminal.
        start: A state, or the chance of each.
        noise: The standard deviations of the rewards.
    """

    def __init__(
        self, shape: tuple[int, int], outcomes: Floats, start: object = None, noise: object = 0.0
    ) -> None:
        self.n_observations, self.n_actions = n, n_actions = shape
        check_size(n, n_actions, len(outcomes))
        outcomes = _possible(outcomes, shape)
        terminal = np.bincount(outcomes[:, 0].astype(int), minlength=n) == 0
        s, a = np.nonzero(np.broadcast_to(terminal[:, None], shape))
        outcomes = np.vstack([outcomes, np.c_[s, a, np.ones(len(s)), s, np.zeros((len(s), 2))]])
        rows = (outcomes[:, 0] * n_actions + outcomes[:, 1]).astype(int)
        order, counts = np.argsort(rows, kind="stable"), np.bincount(rows, minlength=n * n_actions)
        rows, (states, _, chances, after, self.rewards, ends) = (
            rows[order],
            outcomes[order].T.copy(),
        )

        self.bounds = np.append(0, counts.cumsum())
        self.chances, self.after = chances / np.bincount(rows, chances)[rows], after.astype(int)
        self.ends = (ends != 0) | terminal[self.after]
        self.edges = self.chances.copy()  # the running sum within each row
        for i in range(1, counts.max()):
            later = self.bounds[:-1][counts > i] + i
            self.edges[later] += self.edges[later - 1]
        self.masks = (counts > 0).reshape(shape).astype(np.int8)
        self.rows = _nearest_legal(self.masks > 0)
        self.noise = (_noise(noise, shape) * ~terminal[:, None]).ravel()
        acts = (after != states) | (self.rewards != 0)
        self.starts = _starts(int(states[acts.argmax()]) if start is None else start, n)
        self.firsts = np.flatnonzero(self.starts)
        self.first_edges = self.starts[self.firsts].cumsum()
        self.metadata: dict[str, Any] = {}
        for array in vars(self).values():
            if isinstance(array, np.ndarray):
                array.flags.writeable = False  # So the runs of a sweep share it.

    def start_distribution(self) -> Floats:
        """Return the chance of each first observation."""
        return self.starts.copy()

    def model(self) -> Model:
        """Return the toy-text model, without the illegal actions."""
        columns = (x.tolist() for x in (self.chances, self.after, self.rewards, self.ends))
        listed, bounds = list(zip(*columns, strict=True)), self.bounds.tolist()
        model: Model = {s: {} for s in range(self.n_observations)}
        for row in np.flatnonzero(self.masks).tolist():
            s, a = divmod(row, self.n_actions)
            model[s][a] = listed[bounds[row] : bounds[row + 1]]
        return model


class Player:
    """One table in play. `agents` can compile this, and the single form only checks its input."""

    def __init__(self, table: Table) -> None:
        self.table, self.state, self.running = table, int(table.firsts[0]), False
        self.action, self.reward = -1, 0.0  # the latest, for rendering

    def reset(self, rng: Generator) -> int:
        """Start an episode, and return its first state."""
        table = self.table
        self.state = int(table.firsts[pick(table.first_edges, 0, len(table.firsts), rng.random())])
        self.action, self.running = -1, True
        return self.state

    def step(self, action: int, rng: Generator) -> tuple[int, float, bool, bool]:
        """Return the next state, the reward, and the two end flags."""
        table = self.table
        row = table.rows[self.state, action]
        i, end = table.bounds[row], table.bounds[row + 1]
        if end - i > 1:
            i = pick(table.edges, i, end, rng.random())
        self.state, self.action, self.reward = int(table.after[i]), action, float(table.rewards[i])
        if table.noise[row] > 0:
            self.reward += float(table.noise[row]) * rng.standard_normal()
        self.running = not table.ends[i]
        return self.state, self.reward, not self.running, False


def _possible(outcomes: Floats, shape: tuple[int, int]) -> Floats:
    """Check the outcomes, and drop those with no chance and the actions that pay -inf."""
    s, a, chance, after, reward, terminated = outcomes.T
    rows = (s * shape[1] + a).astype(int)
    legal = ~np.isin(rows, rows[(reward == -np.inf) & (chance > 0)])
    mass, used = np.bincount(rows, chance)[rows], legal & (chance > 0)
    outside = ~np.isin(after, np.arange(shape[0]))
    for fault, rule, column in (
        (legal & ~(chance >= 0), "probabilities must be at least 0", chance),
        (legal & ~(np.abs(mass - 1) <= 1e-5), "probabilities must sum to 1", mass),
        (used & ~np.isfinite(reward), "a reward must be finite", reward),
        (used & outside, f"a next state must be a whole number from 0 to {shape[0] - 1}", after),
        (used & ~np.isin(terminated, (0, 1)), "terminated must be True or False", terminated),
    ):
        if fault.any():
            i = fault.argmax()
            raise ValueError(f"state {s[i]:.0f}, action {a[i]:.0f}: {rule}, got {column[i]:.7g}")
    return np.asarray(outcomes[used])


def _nearest_legal(legal: Flags) -> Ints:
    """Return the row that each action uses: that of the nearest legal one below, or else above."""
    n, n_actions = legal.shape
    below = np.maximum.accumulate(np.where(legal, np.arange(n_actions), 0), axis=1)
    actions = np.maximum(below, legal.argmax(axis=1)[:, None])
    return np.asarray(np.arange(n)[:, None] * n_actions + actions)


def _starts(start: object, n: int) -> Floats:
    if np.isscalar(start):
        start = {start: 1}
    if isinstance(start, Mapping):
        given, start = start, [0] * n
        for state, chance in given.items():
            start[key("start", state, n)] = chance
    chances = numbers("start", start)
    if chances.shape != (n,) or not (chances.min() >= 0 and abs(chances.sum() - 1) <= 1e-5):
        raise ValueError(
            f"start must be a state, or {n} probabilities that sum to 1, got "
            f"{np.array2string(chances, threshold=8)}"
        )
    return np.asarray(chances / chances.sum())


def _noise(noise: object, shape: tuple[int, int]) -> Floats:
    sizes = np.zeros(shape)
    if isinstance(noise, Mapping):
        for where, size in noise.items():
            keys = where if isinstance(where, tuple) and len(where) == 2 else (where,)
            names = "a state in noise", "an action in noise"
            place = tuple(map(key, names, keys, shape, strict=False))
            sizes[place] = real(f"noise[{where!r}]", size, 0)
        return sizes
    given = numbers("noise", noise)
    if given.shape != shape[: given.ndim]:
        raise ValueError(f"noise must have shape (), {shape[:1]} or {shape}, got {given.shape}")
    sizes.T[...] = given.T
    for s, a in np.argwhere(~(np.isfinite(sizes) & (sizes >= 0)))[:1]:
        real(f"the noise of state {s}, action {a}", float(sizes[s, a]), 0)
    return sizes


def key(name: str, value: object, n: int = MAX_SIZE) -> int:
    """Return a state or an action below `n`. JSON turns the keys of a dict into text."""
    return whole(
        name, int(value) if isinstance(value, str) and value.isdecimal() else value, 0, n - 1
    )
