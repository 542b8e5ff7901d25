"""The base of the native vector environments: time limits, autoreset and `info` masks."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete, MultiDiscrete
from gymnasium.vector import AutoresetMode, VectorEnv

from gym_randomwalk._checks import MAX_STEPS, bad_action, whole
from gym_randomwalk.arrays import Flags, Floats, Ints
from gym_randomwalk.problem import Info, Problem, Published
from gym_randomwalk.rendering.display import Scene

Seed = int | Sequence[int | None] | None


class NativeVectorEnv[ProblemT: Problem](Published[ProblemT], VectorEnv[Ints, Any, Any]):
    """Many copies (lanes) of one problem, stepped as arrays, with one generator for all.

    A subclass adds `_restart`, `_advance` and `_scene`.
    """

    _max_steps = MAX_STEPS  # The problem's own limit, if it has one.

    def __init__(
        self,
        problem: ProblemT,
        num_envs: int,
        max_episode_steps: int | None,
        autoreset_mode: AutoresetMode | str,
        render_mode: str | None,
    ) -> None:
        self._publish(problem, render_mode)
        self.num_envs = whole("num_envs", num_envs, 1)
        self.max_episode_steps = (
            None
            if max_episode_steps in (None, -1)
            else whole("max_episode_steps", max_episode_steps, 1, MAX_STEPS)
        )
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
            raise ValueError(f"autoreset_mode must be one of {modes}, got {autoreset_mode!r}")
        self.autoreset_mode = self.metadata["autoreset_mode"] = AutoresetMode(autoreset_mode)
        self.single_observation_space = Discrete(problem.n_observations)
        self.single_action_space = Discrete(problem.n_actions)
        self.observation_space = MultiDiscrete(np.full(self.num_envs, problem.n_observations))
        self.action_space = MultiDiscrete(np.full(self.num_envs, problem.n_actions))
        self._observations = np.zeros(self.num_envs, np.int64)
        self._elapsed = np.zeros(self.num_envs, np.int64)
        self._everyone = np.ones(self.num_envs, bool)
        self._ended = np.zeros(self.num_envs, bool)  # and not yet restarted
        self._any_ended = self._started = False

    def reset(self, *, seed: Seed = None, options: Info | None = None) -> tuple[Ints, Info]:
        """Restart every lane, or those in `options["reset_mask"]`.

        A list of seeds, one for each lane, is entropy for the one generator.
        """
        lanes = (options or {}).get("reset_mask", self._everyone)
        if getattr(lanes, "dtype", None) != np.bool_ or lanes.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be an array of {self.num_envs} bools, got {lanes!r}")
        if not self._started and not lanes.all():
            raise ResetNeeded("reset every lane once before using reset_mask")
        super().reset(seed=self._one_seed(seed))
        self._restart(lanes)
        self._elapsed[lanes] = 0
        self._ended[lanes] = False
        self._any_ended, self._started = bool(self._ended.any()), True
        if self.render_mode == "human":
            self.render()
        return self._observations.copy(), {}

    def step(self, actions: object) -> tuple[Ints, Floats, Flags, Flags, Info]:
        """Take one action in each lane."""
        n, any_resetting = self.num_envs, self._any_ended
        rewards, terminated, info = self._advance(self._checked(actions))
        if any_resetting:  # In next-step mode, these lanes spend this step on their reset.
            self._restart(self._ended)
            info = _only(info, ~self._ended) if info else info
        observations, truncated = self._observations.copy(), np.zeros(n, bool)
        self._any_ended = _tick(
            (self.max_episode_steps or MAX_STEPS, self._max_steps),
            any_resetting,
            self._elapsed,
            self._ended,
            rewards,
            terminated,
            truncated,
        )
        if self._any_ended and self.autoreset_mode is AutoresetMode.SAME_STEP:
            ended, self._ended, self._any_ended = self._ended, np.zeros(n, bool), False
            info = _only(info, ~ended) | {
                "final_obs": observations,
                "_final_obs": ended,
                "final_info": _only(info, ended),
                "_final_info": ended.copy(),
            }
            self._restart(ended)
            self._elapsed[ended] = 0
            observations = self._observations.copy()
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, info

    def render(self) -> Any:
        """Return a frame for each lane. In `human` mode, show the first lane."""
        mode, fps = self.render_mode, self.metadata["render_fps"]
        if mode in (None, "human"):
            return self._display.render(self._scene(0), mode, fps)
        return tuple(self._display.render(self._scene(i), mode, fps) for i in range(self.num_envs))

    def close_extras(self, **kwargs: object) -> None:
        """Close the window, if there is one."""
        self._display.close()

    def _one_seed(self, seed: Any) -> int | None:
        if np.ndim(seed) == 0:
            return None if seed is None else whole("seed", seed, 0, np.inf)
        if len(seed) != self.num_envs:
            raise ValueError(f"seed must list {self.num_envs} seeds, got {len(seed)}")
        entropy = [whole("seed", each, 0, np.inf) for each in seed if each is not None]
        if not entropy:
            return None
        return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0])

    def _checked(self, actions: object) -> Ints:
        if not self._started:
            raise ResetNeeded("call reset before step")
        if self._any_ended and self.autoreset_mode is AutoresetMode.DISABLED:
            lane = self._ended.argmax()
            raise ResetNeeded(f"lane {lane} has ended and autoreset is off: reset it by reset_mask")
        given = np.asarray(actions)
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            raise ValueError(f"actions must be {self.num_envs} whole numbers, got {actions!r}")
        checked = np.ascontiguousarray(given, np.int64)
        n = self.problem.n_actions
        if not _all_within(checked, n):
            raise bad_action(given[(given < 0) | (given >= n)][0].item(), n)
        return checked

    def _restart(self, lanes: Flags) -> None:
        raise NotImplementedError

    def _advance(self, actions: Ints) -> tuple[Floats, Flags, Info]:
        """Move every lane on, and return rewards, terminations and `info`."""
        raise NotImplementedError

    def _scene(self, lane: int) -> Scene:
        raise NotImplementedError


def _only(info: Info, lanes: Flags) -> Info:
    """Keep `info` for some lanes. As in Gymnasium, `_key` marks the lanes that have a `key`."""
    return {key: values * lanes for key, values in info.items()} if info and lanes.any() else {}


@numba.njit
def _all_within(actions: Ints, n: int) -> bool:
    inside = True
    for i in range(len(actions)):
        inside &= (actions[i] >= 0) & (actions[i] < n)
    return inside


@numba.njit
def _tick(
    limits: tuple[int, int],
    any_resetting: bool,
    elapsed: Ints,
    ended: Flags,
    rewards: Floats,
    terminated: Flags,
    truncated: Flags,
) -> bool:
    """Count a step, or void it in lanes that had ended. Return whether any lane ends now.

    The loops are kept apart so that each vectorises.
    """
    max_episode_steps, max_steps = limits
    if any_resetting:
        for i in range(len(elapsed)):
            if ended[i]:
                elapsed[i], rewards[i], terminated[i] = -1, 0.0, False
    longest = 0
    for i in range(len(elapsed)):
        elapsed[i] += 1
        longest = max(longest, elapsed[i])
    if longest >= min(limits):
        for i in range(len(elapsed)):
            # Gymnasium's TimeLimit truncates even a step that terminates. Our own limit does not.
            own = elapsed[i] >= max_steps and not terminated[i]
            truncated[i] = own or elapsed[i] >= max_episode_steps
    any_ended = False
    for i in range(len(elapsed)):
        ended[i] = terminated[i] | truncated[i]
        any_ended |= ended[i]
    return any_ended
