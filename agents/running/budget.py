"""How long a run lasts, and the rule that it is spent on one problem."""

import math
from numbers import Integral
from typing import Literal, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from agents.core.arrays import Ints
from agents.core.checks import whole
from agents.core.layers import lanes_of, time_limit
from agents.core.spaces import Env, spans


class Budget(NamedTuple):
    """A number of episodes or of steps. A curve keeps `every` so many points, and its last."""

    unit: Literal["episode", "step"]
    size: int
    every: int = 1

    @property
    def points(self) -> int:
        """The length of a curve."""
        return -(-self.size // self.every)

    def coordinates(self) -> dict[str, Ints]:
        """Return a result's dimension, which counts from 1."""
        return {self.unit: np.minimum(np.arange(1, self.points + 1) * self.every, self.size)}

    @classmethod
    def of(cls, episodes: int | None, steps: int | None, every: int) -> Budget:
        """Return the one of the two that was given."""
        if (episodes is None) == (steps is None):
            raise ValueError(f"give one of episodes and steps, got {episodes=} and {steps=}")
        size = whole("steps", steps) if episodes is None else whole("episodes", episodes)
        return cls(
            "step" if episodes is None else "episode", size, min(whole("every", every), size)
        )

    def check_one_problem(self, env: Env) -> None:
        """Refuse a run that can be seen to cross a reset which changes the problem."""
        if reset_effect(env):
            is_short = self.unit == "episode" or env.metadata.get("one_step_episodes")
            if self.size > (1 if is_short else _episode_limit(env)):
                raise self.crossing(env)

    def crossing(self, env: Env) -> ValueError:
        """Return the error for such a run."""
        return ValueError(
            f"{self.unit}s={self.size} would cross a reset, and this environment's reset "
            f"{reset_effect(env)}, so one learner would face several problems. Give steps= and an "
            "environment whose episodes do not terminate, with max_episode_steps at least as large"
        )


def reset_effect(env: Env) -> str | None:
    """Return how a reset changes the problem, if the environment says that it does."""
    effects = (each.metadata.get("reset_changes_problem") for each in (env, *lanes_of(env)))
    return next(filter(None, effects), None)


def longest_episode(env: Env, most: int) -> int:
    """Return the length at which to give up on an episode, or -1 if it has a limit of its own."""
    lanes: list[Env] = [*lanes_of(env)] or [env]
    has_own = all(
        isinstance(getattr(lane.unwrapped, "max_steps", None), Integral) for lane in lanes
    )
    if has_own or _episode_limit(env) < math.inf:
        return -1
    # A random walk along S states takes about S² steps, and must not be cut short.
    return max(most, 20 * spans(env)[0].n ** 2)


def endless(steps: int) -> ValueError:
    """Return the error for such an episode."""
    return ValueError(
        f"an episode has gone on for {steps:,} steps, and the environment has no time limit: give "
        "it max_episode_steps, or give steps= in place of episodes="
    )


def _episode_limit(env: Env) -> float:
    if not isinstance(env, VectorEnv):
        return time_limit(env)
    own = getattr(env.unwrapped, "max_episode_steps", None)
    return max(map(time_limit, lanes_of(env)), default=own or math.inf)
