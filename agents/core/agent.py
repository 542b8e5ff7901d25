"""The interface that all agents share: `act`, `update` and `end_episode`, with their checks."""

from math import isfinite
from operator import index
from typing import Any, ClassVar

import numpy as np

from agents.core import checks, loops
from agents.core.base import AgentBase
from agents.core.compile import entry_point
from agents.core.learner import Flags, Floats, Ints
from agents.core.spaces import FLOAT, INT, lane_array, lane_flags

_BOOLS = (False, True)


class Agent(AgentBase):
    """One learner or, given a vector environment, `num_envs` independent ones.

    With a vector environment, every argument and table has a leading axis over its lanes.
    """

    vectorized: ClassVar[bool] = True
    _rules: ClassVar[loops.Rules]
    _takes_generator: ClassVar[bool] = False  # whether `choose` needs more than one uniform number

    def __init_subclass__(cls) -> None:
        # A new `act` or `update` is written for one environment, unless its class says otherwise.
        if "vectorized" not in vars(cls) and vars(cls).keys() & {"act", "update"}:
            cls.vectorized = False

    def __init__(self, env: Any, seed: int | None) -> None:
        super().__init__(env, seed)
        self._bounds = (*self._observations, *self._actions)
        self._uniforms: list[Any] = []
        self._act: Any = None  # Both kernels are looked up at their first use.
        self._update: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_act": None, "_update": None}

    def act(self, obs: Any) -> Any:
        """Return an action for `obs`."""
        if self._schedules:
            self._follow_schedules(learning=False)
        if self._is_vector:
            return self._act_lanes(lane_array("obs", obs, self._lanes, INT))
        state = self._observations.check("obs", obs)
        chance = self._rng if self._takes_generator else (self._uniforms or self._restock()).pop()
        if self._act is None:
            act = loops.act_one(self._rules.choose, self._takes_generator)
            self._act = entry_point(act, self._me, 0, chance)
        return self._act(self._me, state, chance) + self._bounds[2]

    def update(
        self, obs: Any, action: Any, reward: Any, next_obs: Any, terminated: Any, truncated: Any
    ) -> None:
        """Learn from one transition, which need not have come from `act`.

        In a vector environment's same-step mode, `next_obs` of a lane that has ended is its entry
        in `info["final_obs"]`. In next-step mode, pass every step: autoresets are skipped.

        Raises:
            ValueError: An argument is out of range. The agent is unchanged.
        """
        if self._is_vector:
            self._update_lanes(obs, action, reward, next_obs, terminated, truncated)
            return
        first_obs, n_obs, first_action, n_actions = self._bounds
        low, high = self._reward_range
        try:  # A quick test. `_refuse` finds the words.
            s, after = index(obs) - first_obs, index(next_obs) - first_obs
            a = index(action) - first_action
            good = 0 <= s < n_obs and 0 <= after < n_obs and 0 <= a < n_actions
            good = good and isfinite(reward) and low <= float(reward) <= high
            good = good and terminated in _BOOLS and truncated in _BOOLS
        except (TypeError, ValueError, OverflowError):
            good = False
        if not good:
            self._refuse(obs, action, reward, next_obs, terminated, truncated)
        if self._schedules:
            self._follow_schedules(learning=True)
        if self._update is None:
            update = loops.update_one(self._rules.on_step, self._rules.on_end)
            self._update = entry_point(update, self._me, 0, 0, 0.0, 0, False, False)
        length = self._update(self._me, s, a, reward, after, terminated, truncated)
        if length >= self._full_at:
            self._make_room(length)

    def end_episode(self) -> None:
        """Finish open episodes as truncated, and forget a pending autoreset.

        Call this when you reset the environment yourself in mid-episode.
        """
        if self._me.clock["t"].any():
            self._follow_schedules(learning=True, closing=True)
            loops.end_lanes(self._rules.on_end)(self._me)
        self._me.clock["resetting"] = False

    def _pause(self, lanes: Flags | bool) -> None:
        """Make `update` ignore exactly these lanes."""
        self._me.clock["paused"] = lanes

    def _restock(self) -> list[Any]:
        """Draw the uniform numbers of the next few actions, which is quicker than one by one."""
        steps = max(1, min(256, 2**15 // self._lanes))
        drawn = self._rng.random((steps, self._lanes))
        self._uniforms = list(drawn) if self._is_vector else drawn[:, 0].tolist()
        return self._uniforms

    def _act_lanes(self, obs: Ints) -> Ints:
        chance = self._rng if self._takes_generator else (self._uniforms or self._restock())[-1]
        actions = np.empty(self._lanes, np.int64)
        if self._act is None:
            act = loops.act_lanes(self._rules.choose, self._takes_generator)
            self._act = entry_point(act, self._me, self._bounds, actions, chance, actions)
        if not self._act(self._me, self._bounds, obs, chance, actions):
            self._observations.check_all("obs", obs)
        del self._uniforms[-1:]  # Only now, so that a refused call spends nothing.
        return actions

    def _update_lanes(
        self, obs: Any, action: Any, reward: Any, next_obs: Any, terminated: Any, truncated: Any
    ) -> None:
        n = self._lanes
        arrays = (
            lane_array("obs", obs, n, INT),
            lane_array("action", action, n, INT),
            lane_array("reward", reward, n, FLOAT),
            lane_array("next_obs", next_obs, n, INT),
            *lane_flags(terminated, truncated, n),
        )
        fixed = self._bounds, self._reward_range, self._next_step_mode
        if self._schedules:
            self._follow_schedules(learning=True)
        if self._update is None:
            update = loops.update_lanes(self._rules.on_step, self._rules.on_end)
            self._update = entry_point(update, self._me, *fixed, arrays)
        length = self._update(self._me, *fixed, arrays)
        if length < 0:
            self._observations.check_all("obs", arrays[0])
            self._actions.check_all("action", arrays[1])
            self._observations.check_all("next_obs", arrays[3])
            self._check_rewards(arrays[2])
        self._make_room(length)

    def _refuse(
        self, obs: Any, action: Any, reward: Any, next_obs: Any, terminated: Any, truncated: Any
    ) -> None:
        self._observations.check("obs", obs)
        self._actions.check("action", action)
        self._observations.check("next_obs", next_obs)
        self._check_rewards(checks.real("reward", reward))
        flags = f"{checks.show(terminated)} and {checks.show(truncated)}"
        raise ValueError(f"terminated and truncated must be True or False, got {flags}")

    def _check_rewards(self, rewards: Any) -> None:
        checks.reals("reward", rewards)

    def _read(self, read: Any, obs: Any) -> Floats:
        """Return the number for each action that the rule `read` gives at `obs`."""
        if self._is_vector:
            obs = lane_array("obs", obs, self._lanes, INT)
            self._observations.check_all("obs", obs)
            states = obs - self._observations.start
        else:
            states = np.array([self._observations.check("obs", obs)], np.int64)
        self._follow_schedules(learning=False)
        out: Floats = self._zeros(self._actions.n)
        loops.read_lanes(read)(self._me, states, out)
        return out if self._is_vector else out[0]
