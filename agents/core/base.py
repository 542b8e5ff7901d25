"""An agent's settings and tables."""

import math
import sys
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from agents.core import checks
from agents.core.episode import PAST
from agents.core.learner import CLOCK, Floats, Learner
from agents.core.schedule import Schedule
from agents.core.settings import (
    SCHEDULABLE,
    checked,
    describe,
    read_only,
    scheduled,
    starting_table,
)
from agents.core.spaces import is_next_step, spans

# Keeps an agent's random numbers independent of those of an environment with the same seed.
_AGENT_STREAM = int.from_bytes(b"agent")


class AgentBase:
    """Builds and holds the `Learner` that an agent's rules work on."""

    _can_average = True  # whether `alpha` may be None

    def __init__(self, env: Any, seed: int | None) -> None:
        self._observations, self._actions = spans(env)
        self._is_vector = isinstance(env, VectorEnv)
        self._lanes: int = env.num_envs if self._is_vector else 1
        self._next_step_mode = is_next_step(env)
        self._seed = seed
        self._rng = np.random.Generator(np.random.SFC64(checks.seed_sequence(seed, _AGENT_STREAM)))
        self._settings: dict[str, Any] = {}
        self._schedules: dict[str, Schedule] = {}
        self._reward_range = (-sys.float_info.max, sys.float_info.max)
        self._me = Learner(clock=np.zeros(self._lanes, CLOCK))
        self._window = 0  # the most steps that the rule looks back
        self._full_at: float = math.inf  # the episode length at which `episode` must grow

    def __repr__(self) -> str:
        shown = [f"{name}={describe(value)}" for name, value in self._settings.items()]
        lanes = [f"num_envs={self._lanes}"] * self._is_vector
        return f"{type(self).__name__}({', '.join(shown + lanes)})"

    def _keep(self, **fields: Any) -> None:
        self._me = self._me._replace(**fields)

    def _zeros(self, *shape: int, dtype: Any = float) -> Any:
        return np.zeros(checks.table_size(self._lanes, *shape), dtype)

    def _table(self, initial: Any, *shape: int) -> Floats:
        """Return a table for each learner, filled from the `initial` setting."""
        values, table = checks.reals("initial", initial), self._zeros(*shape)
        table[...] = starting_table("initial", values, self._lanes * self._is_vector, shape)
        self._settings["initial"] = values if values.ndim else float(values)
        return table  # type: ignore[no-any-return]

    def _shown(self, table: Any) -> Any:
        """Return a table as the user sees it."""
        return read_only(table if self._is_vector else table[0])

    def _declare(self, **settings: Any) -> None:
        """Check and store real-valued settings."""
        self._keep(**{name: self._zeros() for name in settings})
        for name, value in settings.items():
            self._set(name, value)

    def _declare_variant(self, name: str, value: Any, chosen: bool) -> None:
        self._settings[name] = value
        self._keep(variant=np.full(self._lanes, chosen))

    def _declare_n(self, n: int) -> None:
        self._settings["n"] = checks.whole("n", n)
        self._keep(n=np.full(self._lanes, min(n, 2**62), np.int64))
        self._look_back(n)

    def _set(self, name: str, value: Any) -> None:
        if isinstance(value, Schedule) and name in SCHEDULABLE:
            numbers = np.ravel(scheduled(name, value, value.first_checks()))[0]
        elif value is None and name == "alpha":
            if not self._can_average:
                raise ValueError(f"alpha must be a number for this {type(self).__name__}, got None")
            numbers = math.nan
        else:
            numbers = checked(name, value)
            if numbers.ndim and (not self._is_vector or numbers.shape != (self._lanes,)):
                each = f", or one for each of {self._lanes} learners" * self._is_vector
                raise ValueError(f"{name} must be one number{each}, got {checks.show(value)}")
            value = numbers if numbers.ndim else float(numbers)
        getattr(self._me, name).T[...] = numbers
        self._settings[name] = value
        self._schedules = {k: v for k, v in self._settings.items() if isinstance(v, Schedule)}

    def _follow_schedules(self, *, learning: bool, closing: bool = False) -> None:
        """Set the scheduled values for the coming step or, if `closing`, for the last one."""
        clock = self._me.clock
        lanes: Any = slice(None)
        if self._is_vector:  # An idle learner may be past the counts that its schedule covers.
            lanes = clock["t"] > 0 if closing else ~(clock["resetting"] | clock["paused"])
            if not lanes.any():
                return
        for name, schedule in self._schedules.items():
            if learning or name != "alpha":
                if schedule.per == "step":
                    counts = (clock["earlier_steps"] + clock["t"])[lanes] + (0 if closing else 1)
                else:
                    counts = clock["episodes"][lanes] + 1
                getattr(self._me, name).T[..., lanes] = scheduled(name, schedule, counts)

    def _look_back(self, steps: int) -> None:
        """Remember the last `steps` transitions, in a ring that grows only as episodes need."""
        self._window, self._full_at = steps, 0
        self._keep(episode=self._zeros(0, dtype=PAST))
        self._make_room(min(steps - 1, 8))

    def _make_room(self, length: int) -> None:
        """Let an episode go on past `length` steps. A ring that must grow has not yet wrapped."""
        if length < self._full_at:
            return
        size = 1 << int(min(length, self._window - 1)).bit_length()
        old, new = self._me.episode, self._zeros(size, dtype=PAST)
        new[:, : old.shape[1]] = old
        self._keep(episode=new)
        self._full_at = size if size < self._window else math.inf
