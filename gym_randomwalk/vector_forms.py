"""Each id's vector entry point, as an attribute named like the id without its version."""

from functools import partial
from importlib import import_module

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from gym_randomwalk.arrays import Flags, Floats
from gym_randomwalk.problem import Info
from gym_randomwalk.registration import PROBLEMS


class VectorOneHot(VectorWrapper):
    """`OneHot` for a native vector environment, in any autoreset mode."""

    only_encodes = True

    def __init__(self, env: VectorEnv, n: int) -> None:
        super().__init__(env)
        self._states = np.arange(n)
        self.single_observation_space = Box(0, 1, self._states.shape, np.float32)
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)

    def observation(self, observation: ArrayLike) -> NDArray[np.float32]:
        """Return the encoding of one observation, or of an array of them."""
        return np.asarray(np.equal.outer(observation, self._states), np.float32)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[NDArray[np.float32], Info]:
        """Reset, and encode the observations."""
        obs, info = self.env.reset(seed=seed, options=options)
        return self.observation(obs), info

    def step(self, actions: ArrayLike) -> tuple[NDArray[np.float32], Floats, Flags, Flags, Info]:
        """Step, and encode the observations, the final ones too."""
        obs, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            info["final_obs"] = self.observation(info["final_obs"])
        return self.observation(obs), rewards, terminated, truncated, info


def _make(name: str, *, max_episode_steps: int | None = None, **keywords: object) -> VectorEnv:
    (package, stem), limit, _ = PROBLEMS[name.removesuffix("OneHot")]
    cls = getattr(import_module(f"gym_randomwalk.{package}.vector"), f"{stem}VectorEnv")
    # None means the registered limit, as it does to `gymnasium.make`.
    env = cls(
        max_episode_steps=limit if max_episode_steps is None else max_episode_steps, **keywords
    )
    return VectorOneHot(env, env.problem.n_observations) if name.endswith("OneHot") else env


def __getattr__(name: str) -> partial[VectorEnv]:
    if name.removesuffix("OneHot") not in PROBLEMS:
        raise AttributeError(name)
    return partial(_make, name)
