"""The base of the single environments."""

from operator import index
from typing import Any, Protocol

import gymnasium
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from numpy.random import Generator

from gym_randomwalk._checks import bad_action
from gym_randomwalk.problem import METADATA, Info, Problem, Published
from gym_randomwalk.rendering.display import Scene


class Dynamics(Protocol):
    """A problem in play, which trusts its input."""

    running: bool

    def reset(self, rng: Generator) -> int:
        """Start an episode, and return its first observation."""

    def step(self, action: int, rng: Generator) -> tuple[int, float, bool, bool]:
        """Return the next observation, the reward, and the two end flags."""


class SingleEnv[ProblemT: Problem](Published[ProblemT], gymnasium.Env[int, Any]):
    """Spaces, seeding, checks and rendering. A subclass adds `dynamics` and `_scene`."""

    metadata = METADATA
    dynamics: Dynamics
    _np_random: Generator  # `reset` makes it, before any `step`.

    def __init__(self, problem: ProblemT, render_mode: str | None) -> None:
        self._publish(problem, render_mode)
        self.observation_space = Discrete(problem.n_observations)  # type: ignore[assignment]
        self.action_space = Discrete(problem.n_actions)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[int, Info]:
        """Start an episode. There are no options."""
        super().reset(seed=seed)
        observation = self._restart()
        if self.render_mode == "human":
            self.render()
        return observation, self._first_info()

    def step(self, action: Any) -> tuple[int, float, bool, bool, Info]:
        """Take an action."""
        if not self.dynamics.running:
            raise ResetNeeded("call reset before step: the episode has ended or has not begun")
        try:
            place = index(action)
        except TypeError:
            place = -1
        if not 0 <= place < self.problem.n_actions:
            raise bad_action(action, self.problem.n_actions)
        obs, reward, terminated, truncated = self.dynamics.step(place, self._np_random)
        if self.render_mode == "human":
            self.render()
        return obs, reward, terminated, truncated, self._info()

    def render(self) -> Any:
        """Return text (`ansi`) or a frame (`rgb_array`), or show one (`human`)."""
        return self._display.render(self._scene(), self.render_mode, self.metadata["render_fps"])

    def close(self) -> None:
        """Close the window, if there is one."""
        self._display.close()

    def _restart(self) -> int:
        return self.dynamics.reset(self.np_random)

    def _first_info(self) -> Info:
        return {}

    def _info(self) -> Info:
        return {}

    def _scene(self) -> Scene:
        raise NotImplementedError
