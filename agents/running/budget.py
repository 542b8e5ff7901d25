"""How long a run lasts, and the rule that it is spent on one problem."""

from typing import Any, Literal, NamedTuple

from gymnasium.vector import VectorEnv

from agents.core.checks import whole


class Budget(NamedTuple):
    """A number of episodes or of steps."""

    unit: Literal["episode", "step"]
    size: int

    @classmethod
    def of(cls, episodes: int | None, steps: int | None) -> "Budget":
        """Return the one of the two that was given."""
        if (episodes is None) == (steps is None):
            raise ValueError(f"give one of episodes and steps, got {episodes=} and {steps=}")
        if steps is None:
            return cls("episode", whole("episodes", episodes))
        return cls("step", whole("steps", steps))

    def check_one_problem(self, env: Any) -> None:
        """Refuse a run that can be seen to cross a reset which changes the problem."""
        if reset_effect(env):
            longest = 1 if self.unit == "episode" else _episode_limit(env) or self.size
            if self.size > longest:
                raise self.crossing(env)

    def crossing(self, env: Any) -> ValueError:
        """Return the error for such a run."""
        return ValueError(
            f"{self.unit}s={self.size} would cross a reset, and this environment's reset "
            f"{reset_effect(env)}, so one learner would face several problems. Give steps= and an "
            "environment whose episodes do not terminate, with max_episode_steps at least as large"
        )


def reset_effect(env: Any) -> str | None:
    """Return how a reset changes the problem, if the environment says that it does."""
    return env.metadata.get("reset_changes_problem")  # type: ignore[no-any-return]


def _episode_limit(env: Any) -> int | None:
    if env.metadata.get("one_step_episodes"):
        return 1
    if not isinstance(env, VectorEnv):
        return getattr(env.spec, "max_episode_steps", None)
    inner: Any = env.unwrapped
    if hasattr(inner, "get_attr"):
        return getattr(inner.get_attr("spec")[0], "max_episode_steps", None)
    return getattr(inner, "max_episode_steps", None)
