"""The native vector forms of the bandits."""

from functools import partial
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from gym_randomwalk._checks import MAX_MEANS, at_most, whole
from gym_randomwalk._compile import compiled
from gym_randomwalk.bandit.arms import Arms, BinomialArms, GaussianArms
from gym_randomwalk.bandit.scene import BanditScene
from gym_randomwalk.vector import Flags, Floats, Info, Ints, NativeVectorEnv

# Up to here NumPy samples by inversion too, so both forms get the same rewards from one seed.
_MOST_TRIALS_TO_INVERT = 60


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
        self._means = np.tile(arms.means, (copies, 1, 1))
        self._best = np.tile(arms.means.max(axis=1), (copies, 1))
        self._last_pulls = np.full((self.num_envs, 3), -1.0)  # Kept only for rendering.

    @property
    def means(self) -> Floats:
        """The current expected rewards: read-only, of shape `(num_envs, n_contexts, n_arms)`."""
        return np.broadcast_to(self._means.copy(), (self.num_envs, *self.problem.shape))

    def _restart(self, lanes: Flags) -> None:
        arms, count = self.problem, int(np.count_nonzero(lanes))
        if not arms.is_fixed:
            self._means[lanes] = means = arms.at_reset(self.np_random, count)
            self._best[lanes] = means.max(axis=-1)
        self._observations[lanes] = arms.context(self.np_random, count)
        if self.render_mode:
            self._last_pulls[lanes] = -1

    def _advance(self, actions: Ints) -> tuple[Floats, Flags, Info]:
        arms, n = self.problem, self.num_envs
        pulled, regret, optimal = np.empty(n), np.empty(n), np.empty(n, bool)
        _look_up(self._means, self._best, self._observations, actions, pulled, regret, optimal)
        rewards = self._pay(pulled)
        if self.render_mode:
            self._last_pulls = np.column_stack([self._observations, actions, rewards])
        if arms.n_observations > 1:
            self._observations = arms.context(self.np_random, n)
        if arms.drift:
            self._means = arms.drifted(self.np_random, self._means)
            _find_best(self._means, self._best)
        terminated = self._everyone.copy() if arms.terminate else np.zeros(n, bool)
        return rewards, terminated, {"regret": regret, "optimal": optimal}

    def _pay(self, means: Floats) -> Floats:
        return self.problem.pay(self.np_random, means, self.num_envs)

    def _scene(self, lane: int) -> BanditScene:
        context, arm, reward = self._last_pulls[lane]
        last = (int(context), int(arm), reward) if arm >= 0 else None
        means = self._means[lane % len(self._means)]
        return BanditScene(means, int(self._observations[lane]), last)


class BinomialBanditVectorEnv(BanditVectorEnv):
    """`num_envs` copies of `BinomialBanditEnv`, whose keywords it takes."""

    _arms = BinomialArms
    problem: BinomialArms

    def _pay(self, means: Floats) -> Floats:
        if self.problem.trials > _MOST_TRIALS_TO_INVERT:
            return super()._pay(means)
        draws = self.np_random.random(self.num_envs)
        _invert_binomial(self.problem.trials, means, draws)
        return draws


class GaussianBanditVectorEnv(BanditVectorEnv):
    """`num_envs` copies of `GaussianBanditEnv`, whose keywords it takes."""

    _arms = GaussianArms


@compiled
def _look_up(
    means: Floats,
    best: Floats,
    contexts: Ints,
    arms: Ints,
    pulled: Floats,
    regret: Floats,
    optimal: Flags,
) -> None:
    own_arms = len(means) > 1
    for i in range(len(arms)):
        # Unsigned indices skip Numba's handling of negative ones.
        lane, context = np.uint64(i * own_arms), np.uint64(contexts[i])
        mean, top = means[lane, context, np.uint64(arms[i])], best[lane, context]
        pulled[i], regret[i], optimal[i] = mean, top - mean, mean == top


@partial(compiled, nogil=True)
def _find_best(means: Floats, best: Floats) -> None:
    """Do `means.max(axis=-1)`, at which NumPy is slow when that axis is short."""
    for lane, context in np.ndindex(best.shape):
        top = -np.inf
        for mean in means[lane, context]:
            top = max(top, mean)
        best[lane, context] = top


@partial(compiled, nogil=True)
def _invert_binomial(trials: int, means: Floats, draws: Floats) -> None:
    """Turn uniform `draws` into binomial ones, in place, as `BinomialArms.pay` would give.

    A draw is the number of values of the distribution function that its uniform number exceeds.
    The lanes are the inner loop, so that it vectorises.
    """
    n = len(draws)
    odds, mass, count = np.empty(n), np.ones(n), np.zeros(n)
    for i in range(n):
        odds[i] = min(means[i], trials - means[i]) / trials  # Count the rarer outcome.
    for _ in range(trials):
        for i in range(n):
            mass[i] *= 1 - odds[i]
    for i in range(n):
        odds[i] /= 1 - odds[i]
    for k in range(trials):
        ratio = (trials - k) / (k + 1)
        for i in range(n):
            draws[i] -= mass[i]
            count[i] += 1.0 if draws[i] > 0 else 0.0
            mass[i] *= odds[i] * ratio
    for i in range(n):
        draws[i] = count[i] if 2 * means[i] <= trials else trials - count[i]
