"""The base of the single environments."""

from typing import Any

import gymnasium
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete

from gym_randomwalk.problem import METADATA, ProblemT, Published
from gym_randomwalk.rendering.display import Scene

StepResult = tuple[int, float, bool, bool, dict[str, Any]]


class SingleEnv(Published[ProblemT], gymnasium.Env[int, Any]):
    """Spaces, seeding and rendering. A subclass adds `_restart`, `step` and `_scene`."""

    metadata = METADATA

    def __init__(self, problem: ProblemT, render_mode: str | None) -> None:
        self._publish(problem, render_mode)
        self.observation_space = Discrete(problem.n_observations)  # type: ignore[assignment]
        self.action_space = Discrete(problem.n_actions)
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """Start an episode. With `options={"new_problem": True}`, draw new arms and keep them."""
        super().reset(seed=seed)
        if options and options.get("new_problem"):
            self._renew()
        observation = self._restart()
        self._running = True
        if self.render_mode == "human":
            self.render()
        return observation, {}

    def render(self) -> Any:
        """Return text (`ansi`) or a frame (`rgb_array`), or show one (`human`)."""
        return self._display.render(self._scene(), self.render_mode, self.metadata["render_fps"])

    def close(self) -> None:
        """Close the window, if there is one."""
        self._display.close()

    def _reset_needed(self) -> ResetNeeded:
        return ResetNeeded("call reset before step: the episode has ended or has not begun")

    def _renew(self) -> None:
        """Draw what is arbitrary about the problem anew."""

    def _restart(self) -> int:
        raise NotImplementedError

    def _scene(self) -> Scene:
        raise NotImplementedError
