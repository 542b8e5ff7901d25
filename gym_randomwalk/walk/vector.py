"""The native vector form of the random walk."""

from typing import Any

import numba
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.random import Generator

from gym_randomwalk.vector import Flags, Floats, Info, Ints, NativeVectorEnv
from gym_randomwalk.walk.problem import Layout, PublishedWalk, Walk, draw_distance, move
from gym_randomwalk.walk.scene import WalkScene

_move, _draw_distance = (numba.njit(f, inline="always") for f in (move, draw_distance))


@numba.njit  # type: ignore[untyped-decorator]
def _move_lanes(
    rng: Generator, layout: Layout, slip: float, max_jump: int, states: Ints, actions: Ints
) -> tuple[Floats, Flags]:
    rewards, terminated = np.empty(len(states)), np.empty(len(states), np.bool_)
    for i in range(len(states)):
        distance = _draw_distance(rng, actions[i], slip, max_jump)
        states[i], rewards[i], terminated[i] = _move(layout, states[i], distance)
    return rewards, terminated


class RandomWalkVectorEnv(PublishedWalk, NativeVectorEnv[Walk]):
    """`num_envs` copies of `RandomWalkEnv`, whose keywords it takes."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **keywords: Any,
    ) -> None:
        super().__init__(Walk(**keywords), num_envs, max_episode_steps, autoreset_mode, render_mode)
        self._max_steps = self.problem.max_steps
        self._restart(self._everyone)

    def _restart(self, lanes: Flags) -> None:
        np.putmask(self._observations, lanes, self.problem.start)

    def _advance(self, actions: Ints) -> tuple[Floats, Flags, Info]:
        walk, rng, states = self.problem, self.np_random, self._observations
        rewards, ends = _move_lanes(rng, walk.layout, walk.slip, walk.max_jump, states, actions)
        return rewards, ends, {}

    def _scene(self, lane: int) -> WalkScene:
        return WalkScene(self.problem, int(self._observations[lane]))
