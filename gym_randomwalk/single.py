"""The base of the single environments."""

from operator import index
from typing import Any

import gymnasium
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete

from gym_randomwalk._checks import bad_action
from gym_randomwalk.problem import METADATA, ProblemT, Published
from gym_randomwalk.rendering.display import Scene

StepResult = tuple[int, float, bool, bool, dict[str, Any]]


class SingleEnv(Published[ProblemT], gymnasium.Env[int, Any]):
    """Spaces, seeding, checks and rendering. A subclass adds `dynamics` and `_scene`."""

    metadata = METADATA
    dynamics: Any

    def __init__(self, problem: ProblemT, render_mode: str | None) -> None:
        self._publish(problem, render_mode)
        self.observation_space = Discrete(problem.n_observations)  # type: ignore[assignment]
        self.action_space = Discrete(problem.n_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Start an episode. There are no options."""
        super().reset(seed=seed)
        observation = self._restart()
        if self.render_mode == "human":
            self.render()
        return observation, self._first_info()

    def step(self, action: Any) -> StepResult:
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
        return self.dynamics.reset(self.np_random)  # type: ignore[no-any-return]

    def _first_info(self) -> dict[str, Any]:
        return {}

    def _info(self) -> dict[str, Any]:
        return {}

    def _scene(self) -> Scene:
        raise NotImplementedError
