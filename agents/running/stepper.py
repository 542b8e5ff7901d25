"""Stepping a vector environment in any autoreset mode, so that real transitions come out."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from agents.core.compile import kernel
from agents.core.learner import Flags, Floats, Ints
from agents.core.spaces import autoreset_mode, lane_array, lane_flags


class Steps(NamedTuple):
    """One step of every lane."""

    obs: Ints
    rewards: Floats
    next_obs: Ints
    terminated: Flags
    truncated: Flags
    real: Flags  # False where the step was only an autoreset
    ended: Flags
    any_ended: bool
    info: Any


class Stepper:
    """Resets a vector environment, and then keeps it going."""

    def __init__(self, env: Any, seed: int | None) -> None:
        self._env, self._mode, self._lanes = env, autoreset_mode(env), env.num_envs
        self._resetting = np.zeros(self._lanes, bool)
        self.obs = self._own(env.reset(seed=seed)[0])

    def step(self, actions: Any) -> Steps:
        """Take these actions from `obs`."""
        n, obs = self._lanes, self.obs
        after, rewards, terminated, truncated, info = self._env.step(actions)
        self.obs = next_obs = self._own(after)
        terminated, truncated = lane_flags(terminated, truncated, n)
        real, ended = np.empty(n, bool), np.empty(n, bool)
        any_ended = _mark(self._resetting, terminated, truncated, real, ended)
        if self._mode is AutoresetMode.NEXT_STEP:
            self._resetting = ended
        elif any_ended and self._mode is AutoresetMode.DISABLED:
            self.obs = self._own(self._env.reset(options={"reset_mask": ended.copy()})[0])
        elif any_ended:
            next_obs = next_obs.copy()
            next_obs[ended] = info["final_obs"][ended]
        rewards = lane_array("reward", rewards, n, np.float64)
        return Steps(obs, rewards, next_obs, terminated, truncated, real, ended, any_ended, info)

    def _own(self, obs: Any) -> Ints:
        checked: Ints = lane_array("obs", obs, self._lanes, np.int64)
        return checked.copy()  # An environment may write its next step into the same array.


def reported(steps: Steps, key: str) -> Any:
    """Return what `info` holds for each lane's step, or None. A final step's is kept apart."""
    if not isinstance(steps.info, dict):
        return None
    values, final = steps.info.get(key), steps.info.get("final_info", {}).get(key)
    if final is None:
        return values
    return final if values is None else np.where(steps.ended, final, values)


@kernel
def _mark(resetting: Flags, terminated: Flags, truncated: Flags, real: Flags, ended: Flags) -> bool:
    count = 0
    for i in range(len(real)):
        real[i], ended[i] = not resetting[i], terminated[i] | truncated[i]
        count += ended[i]
    return count > 0
