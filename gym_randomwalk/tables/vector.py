"""The native vector form of the problems that are tables."""

from functools import partial

import numba
import numpy as np
from gymnasium.vector import AutoresetMode

from gym_randomwalk.arrays import Flags, Floats, Ints
from gym_randomwalk.problem import Info
from gym_randomwalk.tables import env
from gym_randomwalk.tables.scene import TableScene
from gym_randomwalk.tables.table import Table, pick
from gym_randomwalk.vector import NativeVectorEnv, Seed

_pick = numba.njit(pick, inline="always")


@numba.njit
def _pick_in_lanes(edges: Floats, bounds: Ints, rows: Ints, uniforms: Floats) -> Ints:
    picked = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        picked[i] = _pick(edges, bounds[rows[i]], bounds[rows[i] + 1], uniforms[i])
    return picked


class TableVectorEnv(NativeVectorEnv[Table]):
    """`num_envs` copies of the class `single`, whose keywords it takes."""

    def __init__(
        self,
        single: type[env.TabularEnv],
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **keywords: object,
    ) -> None:
        table = single.build(**keywords)
        super().__init__(table, num_envs, max_episode_steps, autoreset_mode, render_mode)
        self._actions, self._rewards = np.full(self.num_envs, -1), np.zeros(self.num_envs)
        self._observations[:], self._is_noisy = table.firsts[0], table.noise.any()

    def reset(self, *, seed: Seed = None, options: Info | None = None) -> tuple[Ints, Info]:
        """Restart lanes, and give their action masks."""
        obs, _ = super().reset(seed=seed, options=options)
        return obs, self._masks(obs, (options or {}).get("reset_mask", self._everyone))

    def step(self, actions: object) -> tuple[Ints, Floats, Flags, Flags, Info]:
        """Take one action in each lane, and give the action masks of where they are now."""
        obs, rewards, terminated, truncated, info = super().step(actions)
        if "final_obs" in info:
            info["final_info"] = self._masks(info["final_obs"], info["_final_obs"])
        return obs, rewards, terminated, truncated, info | self._masks(obs, self._everyone)

    def _masks(self, obs: Ints, lanes: Flags) -> Info:
        masks = self.problem.masks.take(obs, axis=0)
        masks[~lanes] = 0
        return {"action_mask": masks, "_action_mask": lanes.copy()}

    def _restart(self, lanes: Flags) -> None:
        table, uniforms = self.problem, self.np_random.random(np.count_nonzero(lanes))
        self._observations[lanes] = table.firsts[
            table.first_edges[:-1].searchsorted(uniforms, "right")
        ]
        self._actions[lanes] = -1

    def _advance(self, actions: Ints) -> tuple[Floats, Flags, Info]:
        table, rng = self.problem, self.np_random
        rows = table.rows[self._observations, actions]
        picked = _pick_in_lanes(table.edges, table.bounds, rows, rng.random(len(rows)))
        rewards = table.rewards[picked]
        if self._is_noisy:
            rewards += table.noise[rows] * rng.standard_normal(len(rows))
        self._observations[:], self._actions[:], self._rewards[:] = (
            table.after[picked],
            actions,
            rewards,
        )
        return rewards, table.ends[picked], {}

    def _scene(self, lane: int) -> TableScene:
        latest = (each[lane].item() for each in (self._observations, self._actions, self._rewards))
        return TableScene(self.problem, *latest)


TabularVectorEnv = partial(TableVectorEnv, env.TabularEnv)
TextGridVectorEnv = partial(TableVectorEnv, env.TextGridEnv)
GamblerVectorEnv = partial(TableVectorEnv, env.GamblerEnv)
MaximizationBiasVectorEnv = partial(TableVectorEnv, env.MaximizationBiasEnv)
