"""The native vector forms of the bandits."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress
from typing import Any

import numba
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.random import Generator

from gym_randomwalk._checks import MAX_MEANS, at_most, whole
from gym_randomwalk.bandit.arms import Arms, BinomialArms, GaussianArms, Pay, next_context
from gym_randomwalk.bandit.scene import BanditScene
from gym_randomwalk.vector import Flags, Floats, Info, Ints, NativeVectorEnv

_next_context = numba.njit(next_context)


class BanditVectorEnv(NativeVectorEnv[Arms]):
    """`num_envs` copies of a `BanditEnv`. Resampled or drifting arms differ from lane to lane."""

    _arms: type[BinomialArms | GaussianArms]

    def __init__(
        self,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **keywords: Any,
    ) -> None:
        arms = self._arms(**keywords)
        copies = 1 if arms.is_fixed else whole("num_envs", num_envs, 1)
        at_most("num_envs * n_contexts * n_arms", copies * arms.means.size, MAX_MEANS)
        super().__init__(arms, num_envs, max_episode_steps, autoreset_mode, render_mode)
        self._start_from(np.tile(arms.means, (copies, 1, 1)))
        self._problem_rngs: Sequence[Generator] = ()
        self._last_pulls = np.full((self.num_envs, 3), -1.0)  # Kept only for rendering.

    @property
    def means(self) -> Floats:
        """The current expected rewards: read-only, of shape `(num_envs, n_contexts, n_arms)`."""
        return np.broadcast_to(self._means.copy(), (self.num_envs, *self.problem.shape))

    def draw_from(self, problem_rngs: Sequence[Generator], redraw: bool) -> None:
        """As `BanditEnv.draw_from`, with a generator for each lane."""
        self._problem_rngs = problem_rngs
        if redraw:
            self._start_from(self._drawn(self._everyone))

    def _start_from(self, means: Floats) -> None:
        self._first, self._means, self._best = means, means.copy(), means.max(axis=-1)

    def _drawn(self, lanes: Flags) -> Floats:
        means = np.empty((np.count_nonzero(lanes), *self.problem.shape))
        if not self._problem_rngs:
            self.problem.draw(self.np_random, means)
        for rng, own in zip(compress(self._problem_rngs, lanes), means, strict=False):
            self.problem.draw(rng, own)
        return means

    def _restart(self, lanes: Flags) -> None:
        arms = self.problem
        if not arms.is_fixed:
            self._means[lanes] = means = self._drawn(lanes) if arms.resample else self._first[lanes]
            self._best[lanes] = means.max(axis=-1)
        if arms.n_observations > 1:
            _draw_contexts(self.np_random, arms.n_observations, lanes, self._observations)
        if self.render_mode:
            self._last_pulls[lanes] = -1

    def _advance(self, actions: Ints) -> tuple[Floats, Flags, Info]:
        arms, n, rng, contexts = self.problem, self.num_envs, self.np_random, self._observations
        rewards, regret = np.empty(n), np.empty(n)
        pull = _puller(arms.pay)
        pull(rng, arms.pay_setting, self._means, self._best, contexts, actions, rewards, regret)
        if self.render_mode:
            self._last_pulls = np.column_stack([contexts, actions, rewards])
        if arms.n_observations > 1:
            _draw_contexts(rng, arms.n_observations, self._everyone, contexts)
        if arms.drift:
            own = zip(self._problem_rngs, self._means, strict=False)
            for source, means in own if self._problem_rngs else [(rng, self._means)]:
                arms.move(source, means, np.empty_like(means))
            self._best = self._means.max(axis=-1)
        masks = {"_regret": self._everyone.copy(), "_optimal": self._everyone.copy()}
        info = {"regret": regret, "optimal": regret == 0} | masks
        return rewards, self._everyone & arms.terminate, info

    def _scene(self, lane: int) -> BanditScene:
        context, arm, reward = self._last_pulls[lane]
        last = (int(context), int(arm), reward) if arm >= 0 else None
        means = self._means[lane % len(self._means)]
        return BanditScene(means, int(self._observations[lane]), last)


class BinomialBanditVectorEnv(BanditVectorEnv):
    """`num_envs` copies of `BinomialBanditEnv`, whose keywords it takes."""

    _arms = BinomialArms


class GaussianBanditVectorEnv(BanditVectorEnv):
    """`num_envs` copies of `GaussianBanditEnv`, whose keywords it takes."""

    _arms = GaussianArms


@cache
def _puller(pay: Pay) -> Callable[..., None]:
    """Return the compiled loop that pulls an arm in each lane."""
    paid = numba.njit(pay, inline="always", error_model="numpy")

    def pull(
        rng: Generator,
        setting: float,
        means: Floats,
        best: Floats,
        contexts: Ints,
        arms: Ints,
        rewards: Floats,
        regret: Floats,
    ) -> None:
        for i in range(len(arms)):
            lane = i if len(means) > 1 else 0
            mean = means[lane, contexts[i], arms[i]]
            rewards[i], regret[i] = paid(rng, mean, setting), best[lane, contexts[i]] - mean

    return numba.njit(pull, error_model="numpy")  # type: ignore[no-any-return]


@numba.njit  # type: ignore[untyped-decorator]
def _draw_contexts(rng: Generator, n_contexts: int, lanes: Flags, contexts: Ints) -> None:
    for i in range(len(lanes)):
        if lanes[i]:
            contexts[i] = _next_context(rng, n_contexts)
