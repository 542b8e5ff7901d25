"""Where a sweep's environments come from."""

from contextlib import closing
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import SyncVectorEnv

from agents.core.checks import show
from agents.running.budget import Budget, reset_effect


class EnvSource:
    """Makes single and vector environments from an id, a spec or a function.

    It holds the spec and not the id, because a worker has not imported what registered the id.
    """

    def __init__(self, env: Any, kwargs: dict[str, Any], budget: Budget) -> None:
        self._kwargs, self._spec = dict(kwargs), None
        if kwargs.get("max_episode_steps", 0) is None:  # To `make` alone, None means the default.
            del self._kwargs["max_episode_steps"]
        if isinstance(env, str | EnvSpec):
            if isinstance(env, str):
                with closing(gymnasium.make(env, **kwargs)) as made:  # This resolves "module:id".
                    env = gymnasium.spec(made.unwrapped.spec.id)  # type: ignore[union-attr]
            self._spec, self._make = env, partial(gymnasium.make, env)
        elif callable(env):
            self._make = env
        else:
            raise ValueError(f"env must be an id, or a function that makes one, got {show(env)}")
        with closing(self.single()) as made:
            self.changes_at_reset = bool(reset_effect(made))
            # One arbitrary problem would make the error bars say nothing of any other.
            renews = self._spec is not None and made.metadata.get("arbitrary_problem")
            self.options = {"new_problem": True} if renews else None
            if self._spec is None:
                with closing(self.single()) as other:
                    if other.unwrapped is made.unwrapped:
                        raise ValueError("the env function must make a new environment each time")
        if self.changes_at_reset and self._spec and budget.unit == "step":
            self._kwargs.setdefault("max_episode_steps", budget.size)
        spec = self._spec
        self.is_native = bool(spec and spec.vector_entry_point and not spec.additional_wrappers)

    def single(self) -> Any:
        """Return a new single environment."""
        env = self._make(**self._kwargs)
        if not isinstance(env, gymnasium.Env):
            raise ValueError(f"the env function must return a single environment, got {show(env)}")
        return env

    def vector(self, lanes: int) -> Any:
        """Return a new vector environment: the native form if there is one."""
        if self._spec and self.is_native:
            kwargs = {k: v for k, v in self._kwargs.items() if k != "disable_env_checker"}
            return gymnasium.make_vec(self._spec, lanes, **kwargs)
        return SyncVectorEnv([self.single] * lanes, copy=False)
