"""The native vector form of the random walk."""

from typing import Any

import numba
import numpy as np
from gymnasium.vector import AutoresetMode

from gym_randomwalk.arrays import Flags, Floats, Ints
from gym_randomwalk.problem import Info
from gym_randomwalk.vector import NativeVectorEnv
from gym_randomwalk.walk.problem import Layout, PublishedWalk, Walk, distance, move
from gym_randomwalk.walk.scene import WalkScene

_move, _distance = (numba.njit(f, inline="always") for f in (move, distance))


@numba.njit
def _move_lanes(
    layout: Layout, slip: float, max_jump: int, states: Ints, actions: Ints, uniforms: Floats
) -> tuple[Floats, Flags]:
    rewards, terminated = np.empty(len(states)), np.empty(len(states), np.bool_)
    for i in range(len(states)):
        ahead = _distance(actions[i], uniforms[0, i], uniforms[1, i], slip, max_jump)
        states[i], rewards[i], terminated[i] = _move(layout, states[i], ahead)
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
        self._uniforms = np.zeros((2, self.num_envs))
        self._restart(self._everyone)

    def _restart(self, lanes: Flags) -> None:
        np.putmask(self._observations, lanes, self.problem.start)

    def _advance(self, actions: Ints) -> tuple[Floats, Flags, Info]:
        walk, states, uniforms = self.problem, self._observations, self._uniforms
        if walk.is_random:
            self.np_random.random(out=uniforms)
        rewards, ends = _move_lanes(
            walk.layout, walk.slip, walk.max_jump, states, actions, uniforms
        )
        return rewards, ends, {}

    def _scene(self, lane: int) -> WalkScene:
        return WalkScene(self.problem, int(self._observations[lane]))
