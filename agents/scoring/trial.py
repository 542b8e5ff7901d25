"""Trying things on a copy of a user's learner, which leaves the learner itself as it was."""

import copy
from contextlib import ExitStack
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike

from agents.core.agent import Agent
from agents.core.arrays import Floats, Ints
from agents.core.reach import Reach, homes_of, is_opaque, is_stream
from agents.core.spaces import INT, Env, is_next_step, spans
from agents.running.tables import read_table


class Trial(ExitStack):
    """A copy of a learner, for a `with` block. On a vector environment, all lanes get the same."""

    def __init__(self, agent: Any, env: Env) -> None:
        super().__init__()
        self._observations, self._actions = spans(env)
        copies: dict[int, object] = {id(env): env}
        self._real, self.agent = agent, copy.deepcopy(agent, copies)
        own = set(map(id, copies.values())) - {id(env)}
        # A closure or a callback is not copied, and may lead back to the real learner.
        reach = Reach([self.agent], homes_of(type(agent)), self._observations.n * self._actions.n)
        reach.undo_later(self, vars(env.unwrapped))
        shared = [value for key, value in reach.found.items() if key not in own]
        for value in shared:
            reach.undo_later(self, value)
        # These cannot be put back. Only learning changes the opaque ones.
        for value in filter(is_stream, shared):
            raise _shares(value)
        self._opaque = [*filter(is_opaque, shared)]
        self._lanes = env.num_envs if isinstance(env, VectorEnv) else 0
        self._autoresets, self._start = is_next_step(env), self._read(agent)

    def values(self) -> Floats:
        """Return the table that is being learned, or the first lane's."""
        real = self._read(self._real)
        return self._read(self.agent) if np.array_equal(real, self._start, True) else real

    def _read(self, agent: Any) -> Floats:
        table = agent.values
        return read_table(table[0] if self._lanes else table, (self._observations,))

    def act(self, s: int) -> object:
        """Return an action in state `s`, or one for each lane."""
        action = self.agent.act(self._spread(s + self._observations.start))
        return action if self._lanes else action + 0  # As in `train`, a bool becomes a number.

    def acts(self, states: list[int]) -> Ints:
        """Return what `act` gives in each of these states in turn."""
        if isinstance(self.agent, Agent) and self.agent._has_base_calls() and not self._lanes:
            return self.agent._act_in_states(np.array(states, INT)) + self._actions.start
        return np.array([self.act(s) for s in states], INT)

    def episode(self, *steps: tuple[int, float], last: int) -> object:
        """Feed (state, reward) steps that terminate in state `last`. Return the last action."""
        if self._opaque:
            raise _shares(self._opaque[0])
        states = [s + self._observations.start for s, _ in (*steps, (last, 0))]
        for t, (s, reward) in enumerate(steps):
            action, ends = self.act(s), t == len(steps) - 1
            obs, *rest = map(self._spread, (states[t], reward, states[t + 1], ends, False))
            self.agent.update(obs, action, *rest)
        if self._autoresets:
            obs, *rest = map(self._spread, (states[-1], 0.0, states[0], False, False))
            self.agent.update(obs, self.act(last), *rest)
        return action

    def _spread(self, value: float) -> ArrayLike:
        return np.full(self._lanes, value) if self._lanes else value


def _shares(value: object) -> ValueError:
    return ValueError(f"its copies share a {type(value).__name__}, which may change")
