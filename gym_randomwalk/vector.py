"""The base of the native vector environments: time limits, autoreset and `info` masks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from gym_randomwalk._checks import MAX_STEPS, bad_action, whole
from gym_randomwalk._compile import compiled
from gym_randomwalk.problem import ProblemT, Published
from gym_randomwalk.rendering.display import Scene

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Info = dict[str, Any]


class NativeVectorEnv(Published[ProblemT], VectorEnv[Ints, Any, Any]):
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
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._observations = np.zeros(self.num_envs, np.int64)
        self._elapsed = np.zeros(self.num_envs, np.int64)
        self._everyone = np.ones(self.num_envs, bool)
        self._ended = np.zeros(self.num_envs, bool)  # and not yet restarted
        self._any_ended = self._started = False

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Ints, Info]:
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

    def step(self, actions: Any) -> tuple[Ints, Floats, Flags, Flags, Info]:
        """Take one action in each lane."""
        actions = self._checked(actions)
        rewards, terminated, info = self._advance(actions)
        reporting = self._everyone
        if self._any_ended:  # In next-step mode, these lanes spend this step on their reset.
            self._restart(self._ended)
            reporting = ~self._ended if info else reporting
        truncated = np.empty(self.num_envs, bool)
        limits = self.max_episode_steps or MAX_STEPS, self._max_steps
        self._any_ended = _tick(self._elapsed, self._ended, rewards, terminated, truncated, limits)
        if self._any_ended and self.autoreset_mode is AutoresetMode.SAME_STEP:
            ended, self._ended, self._any_ended = self._ended, np.zeros(self.num_envs, bool), False
            info = self._masked(info, ~ended) | {
                "final_obs": self._observations.copy(),
                "_final_obs": ended,
                "final_info": self._masked(info, ended),
                "_final_info": ended.copy(),
            }
            self._restart(ended)
        elif info:
            info = self._masked(info, reporting)
        if self.render_mode == "human":
            self.render()
        return self._observations.copy(), rewards, terminated, truncated, info

    def render(self) -> Any:
        """Return a frame for each lane. In `human` mode, show the first lane."""
        mode, fps = self.render_mode, self.metadata["render_fps"]
        if mode in (None, "human"):
            return self._display.render(self._scene(0), mode, fps)
        return tuple(self._display.render(self._scene(i), mode, fps) for i in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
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

    def _checked(self, actions: Any) -> Ints:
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

    def _masked(self, info: Info, lanes: Flags) -> Info:
        """Lay `info` out as Gymnasium does: `_key` marks the lanes that have a `key`."""
        if lanes is not self._everyone:
            if not info or not lanes.any():
                return {}
            info = {key: values * lanes for key, values in info.items()}
        return info | {f"_{key}": lanes.copy() for key in info}

    def _restart(self, lanes: Flags) -> None:
        raise NotImplementedError

    def _advance(self, actions: Ints) -> tuple[Floats, Flags, Info]:
        """Move every lane on, and return rewards, terminations and `info` without masks."""
        raise NotImplementedError

    def _scene(self, lane: int) -> Scene:
        raise NotImplementedError


@compiled
def _all_within(actions: Ints, n: int) -> bool:
    inside = True
    for i in range(len(actions)):
        inside &= (actions[i] >= 0) & (actions[i] < n)
    return inside


@compiled
def _tick(
    elapsed: Ints,
    ended: Flags,
    rewards: Floats,
    terminated: Flags,
    truncated: Flags,
    limits: tuple[int, int],
) -> bool:
    """Count a step, or void it in lanes that had ended. Return whether any lane ends now."""
    max_episode_steps, max_steps = limits
    any_ended = False
    for i in range(len(elapsed)):
        real = not ended[i]
        steps = elapsed[i] + real
        rewards[i] = rewards[i] if real else 0.0
        exits = terminated[i] & real
        # Gymnasium's TimeLimit truncates even a step that terminates. Our own limit does not.
        cut = (steps >= max_episode_steps) | ((steps >= max_steps) & (not exits))
        terminated[i], truncated[i], ended[i] = exits, cut, exits | cut
        elapsed[i] = 0 if exits | cut else steps
        any_ended |= exits | cut
    return any_ended
