"""Stepping a vector environment in any autoreset mode, so that real transitions come out."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from agents.core.compile import kernel
from agents.core.learner import Flags, Floats, Ints
from agents.core.spaces import FLOAT, INT, autoreset_mode, lane_array, lane_flags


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

    def __init__(self, env: Any, seed: int | None, options: Any = None) -> None:
        self.env, self._mode, self._lanes = env, autoreset_mode(env), env.num_envs
        self._resetting = np.zeros(self._lanes, bool)
        self.obs = self._own(env.reset(seed=seed, options=options)[0])

    def step(self, actions: Any, answer: Any = None) -> Steps:
        """Take these actions from `obs`, unless the environment's `answer` is in already."""
        n, obs = self._lanes, self.obs
        after, rewards, terminated, truncated, info = answer or self.env.step(actions)
        self.obs = next_obs = np.empty(n, np.int64)
        terminated, truncated = lane_flags(terminated, truncated, n)
        real, ended = np.empty(n, bool), np.empty(n, bool)
        after = lane_array("obs", after, n, INT)
        any_ended = _mark(self._resetting, terminated, truncated, after, next_obs, real, ended)
        if self._mode is AutoresetMode.NEXT_STEP:
            self._resetting = ended
        elif any_ended and self._mode is AutoresetMode.DISABLED:
            self.obs = self._own(self.env.reset(options={"reset_mask": ended.copy()})[0])
        elif any_ended:
            next_obs = next_obs.copy()
            next_obs[ended] = as_dict(info)["final_obs"][ended]
        rewards = lane_array("reward", rewards, n, FLOAT)
        return Steps(obs, rewards, next_obs, terminated, truncated, real, ended, any_ended, info)

    def _own(self, obs: Any) -> Ints:
        checked: Ints = lane_array("obs", obs, self._lanes, INT)
        return checked.copy()  # An environment may write its next step into the same array.


@kernel
def _mark(
    resetting: Flags,
    terminated: Flags,
    truncated: Flags,
    obs: Ints,
    copy: Ints,
    real: Flags,
    ended: Flags,
) -> bool:
    """Fill the last three arrays. NumPy would hand over the GIL for each, which slows threads."""
    for i in range(len(obs)):
        copy[i] = obs[i]
    for i in range(len(obs)):
        real[i] = not resetting[i]
    any_ended = False
    for i in range(len(obs)):
        ended[i] = terminated[i] | truncated[i]
        any_ended |= ended[i]
    return any_ended


def as_dict(info: Any) -> Any:
    """Return a vector environment's `info` as a dict of arrays, as it was before DictInfoToList."""
    if isinstance(info, dict):
        return info
    merged = {}
    for key in {key for lane in info for key in lane}:
        entries = [lane.get(key, {} if key == "final_info" else 0) for lane in info]
        merged[key] = as_dict(entries) if key == "final_info" else np.array(entries, object)
        merged[f"_{key}"] = np.array([key in lane for lane in info])
    return merged
