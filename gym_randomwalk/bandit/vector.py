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
from gym_randomwalk.arrays import Flags, Floats, Ints
from gym_randomwalk.bandit.arms import Arms, BinomialArms, GaussianArms, Pay
from gym_randomwalk.bandit.scene import BanditScene
from gym_randomwalk.problem import Info
from gym_randomwalk.vector import NativeVectorEnv

_MANY = 1000  # normal numbers, from which it pays to hand a generator to compiled code


class BanditVectorEnv(NativeVectorEnv[Arms]):
    """`num_envs` copies of a `BanditEnv`. Arms that are not fixed differ from lane to lane."""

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
        most = max(self.num_envs, self._means.size * bool(arms.drift))
        self._draws_many = isinstance(arms, GaussianArms) and most > _MANY
        self._problem_rngs: Sequence[Generator] = ()
        self._pulls = np.zeros(self.num_envs, np.int64)  # Kept only for `change_every`.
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

    def _contexts(self, count: int | np.intp) -> Ints:
        return np.asarray(self.np_random.random(count) * self.problem.n_observations, np.int64)

    def _restart(self, lanes: Flags) -> None:
        arms = self.problem
        if not arms.is_fixed:
            self._means[lanes] = means = self._drawn(lanes) if arms.resample else self._first[lanes]
            self._best[lanes], self._pulls[lanes] = means.max(axis=-1), 0
        if arms.n_observations > 1:
            self._observations[lanes] = self._contexts(np.count_nonzero(lanes))
        if self.render_mode:
            self._last_pulls[lanes] = -1

    def _advance(self, actions: Ints) -> tuple[Floats, Flags, Info]:
        arms, n, contexts = self.problem, self.num_envs, self._observations
        rng: Any = _QuickNormals(self.np_random) if self._draws_many else self.np_random
        rewards, regret, flags = _look_up(
            self._means, self._best, contexts, actions, arms.terminate
        )
        chances = arms.chance(rng, rewards, arms.setting, n)
        if len(arms.noises) > 0:
            chances *= arms.noises[contexts, actions]
        _payer(arms.pay, arms.setting)(rewards, chances)
        if self.render_mode:
            self._last_pulls = np.column_stack([contexts, actions, rewards])
        if arms.n_observations > 1:
            self._observations = self._contexts(n)
        if arms.drift:
            own = zip(self._problem_rngs, self._means, strict=False)
            for source, means in own if self._problem_rngs else [(rng, self._means)]:
                arms.move(source, means, np.empty_like(means))
            _find_best(self._means, self._best)
        if arms.change_every:
            self._pulls += 1
            if (due := self._pulls == arms.change_every).any():
                self._means[due] = means = self._drawn(due)
                self._best[due], self._pulls[due] = means.max(axis=-1), 0
        info = {"regret": regret, "optimal": flags[1], "_regret": flags[2], "_optimal": flags[3]}
        return rewards, flags[0], info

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


class _QuickNormals:
    """Gives a generator's own normal numbers, which Numba draws twice as fast as NumPy."""

    def __init__(self, rng: Generator) -> None:
        self._rng = rng

    def standard_normal(self, size: int = 0, out: Floats | None = None) -> Floats:
        out = np.empty(size) if out is None else out
        if out.size <= _MANY:
            return self._rng.standard_normal(out=out)
        _fill_normals(self._rng, out.reshape(-1))
        return out


@numba.njit
def _fill_normals(rng: Generator, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = rng.standard_normal()


@numba.njit
def _look_up(
    means: Floats, best: Floats, contexts: Ints, arms: Ints, terminate: bool
) -> tuple[Floats, Floats, Flags]:
    """Return the pulled means, their regret, and rows for terminated, optimal and two masks."""
    pulled, regret, flags = (
        np.empty(len(arms)),
        np.empty(len(arms)),
        np.ones((4, len(arms)), np.bool_),
    )
    for i in range(len(arms)):
        lane = i if len(means) > 1 else 0
        pulled[i] = means[lane, contexts[i], arms[i]]
        regret[i] = best[lane, contexts[i]] - pulled[i]
    for i in range(len(arms)):
        flags[0, i], flags[1, i] = terminate, regret[i] == 0
    return pulled, regret, flags


@cache
def _payer(pay: Pay, setting: float) -> Callable[[Floats, Floats], None]:
    """Return a loop that turns means into rewards. With the setting fixed in it, it vectorises."""
    paid = numba.njit(pay, inline="always")

    def payer(means: Floats, chances: Floats) -> None:
        for i in range(len(means)):
            means[i] = paid(means[i], setting, chances[i])

    return numba.njit(payer, error_model="numpy")  # type: ignore[no-any-return]


@numba.njit
def _find_best(means: Floats, best: Floats) -> None:
    """Do `means.max(axis=-1)`, at which NumPy is slow when that axis is short."""
    for lane, context in np.ndindex(best.shape):
        top = -np.inf
        for arm in range(means.shape[2]):
            top = means[lane, context, arm] if means[lane, context, arm] > top else top
        best[lane, context] = top
